find_package(LLD REQUIRED CONFIG HINTS ${PQ_LLVM_ROOT}/lib/cmake/lld)

pq_add_library(PQLibrary
  Board.cpp
  CNames.cpp
  ElfFlags.cpp
  EmitExample.cpp
  EmitFirmware.cpp
  EmitHeader.cpp
  Library.cpp
  Linker.cpp
  SystemNames.cpp
  WeightsObject.cpp
  LINK PQCodegen PQDeviceFiles lldELF lldCommon)
