pq_add_library(PQExecution
  Emulator/EmulatedCore.cpp
  Emulator/EmulatedExecutable.cpp
  Emulator/Image.cpp
  Emulator/Process.cpp
  Emulator/Workspace.cpp
  Host/CompileSource.cpp
  Host/Executable.cpp
  Host/LinkInMemory.cpp
  Host/OpenShared.cpp
  Host/QuireTrace.cpp
  LINK PQLibrary ${CMAKE_DL_LIBS})
