find_package(LLD REQUIRED CONFIG HINTS ${PQ_LLVM_ROOT}/lib/cmake/lld)

pq_add_library(PQLibrary
  CNames.cpp
  EmitExample.cpp
  EmitHeader.cpp
  Executable.cpp
  Library.cpp
  LinkInMemory.cpp
  OpenShared.cpp
  WeightsObject.cpp
  LINK PQCodegen lldELF lldCommon ${CMAKE_DL_LIBS})
