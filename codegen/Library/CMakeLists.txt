pq_add_library(PQLibrary
  Board.cpp
  CNames.cpp
  EmitExample.cpp
  EmitFirmware.cpp
  EmitHeader.cpp
  EmitSketch.cpp
  EmitSource.cpp
  EmitWebFiles.cpp
  Library.cpp
  Linker.cpp
  Packages.cpp
  SharedLibrary.cpp
  Usage.cpp
  WeightsObject.cpp
  LINK PQCodegen PQDeviceFiles PQLld)
