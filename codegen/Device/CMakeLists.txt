pq_add_library(PQDevice
  EmulatedCore.cpp
  EmulatedExecutable.cpp
  Image.cpp
  Process.cpp
  Workspace.cpp
  LINK PQLibrary)
