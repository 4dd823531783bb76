find_package(LLD REQUIRED CONFIG HINTS ${PQ_LLVM_ROOT}/lib/cmake/lld)

pq_add_library(PQLibrary
  Board.cpp
  CNames.cpp
  ElfFlags.cpp
  EmitExample.cpp
  EmitFirmware.cpp
  EmitHeader.cpp
  Executable.cpp
  Library.cpp
  LinkInMemory.cpp
  Linker.cpp
  MemoryFile.cpp
  OpenShared.cpp
  SystemNames.cpp
  WeightsObject.cpp
  LINK PQCodegen PQDeviceFiles lldELF lldCommon ${CMAKE_DL_LIBS})
