add_subdirectory(Data)
add_subdirectory(benchmarks)

find_package(nlohmann_json REQUIRED)

pq_add_library(PQEval
  Classifier.cpp
  Comparison.cpp
  Json.cpp
  Latency.cpp
  Layers.cpp
  Metrics.cpp
  ReportJson.cpp
  ReportTable.cpp
  Runner.cpp
  Text.cpp
  LINK PQData PQLibrary PQQuantizer nlohmann_json::nlohmann_json)
