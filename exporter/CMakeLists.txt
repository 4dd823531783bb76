find_package(nlohmann_json REQUIRED)

pq_embed(BenchFiles.cpp exporter/BenchFiles.h pq::getBenchFile
  ${CMAKE_CURRENT_SOURCE_DIR}/quire_bench.sv)

pq_add_library(PQExporter
  ArrayFiles.cpp
  GraphBuilder.cpp
  LoweredNetwork.cpp
  Ops.cpp
  Rounding.cpp
  Scalars.cpp
  TestBench.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/BenchFiles.cpp
  LINK PQData PQQuantizer)
target_link_libraries(PQExporter PRIVATE onnx_proto)
