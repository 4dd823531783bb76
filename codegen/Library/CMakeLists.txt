find_package(LLD REQUIRED CONFIG HINTS ${PQ_LLVM_ROOT}/lib/cmake/lld)

pq_add_library(PQLibrary
  Board.cpp
  CNames.cpp
  EmitExample.cpp
  EmitFirmware.cpp
  EmitHeader.cpp
  EmitSketch.cpp
  EmitSource.cpp
  Library.cpp
  Linker.cpp
  Packages.cpp
  WeightsObject.cpp
  LINK PQCodegen PQDeviceFiles lldELF lldCommon)
