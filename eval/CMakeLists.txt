add_subdirectory(Data)
add_subdirectory(benchmarks)

find_package(nlohmann_json REQUIRED)

pq_add_library(PQEval
  Accuracy.cpp
  AccuracyJson.cpp
  AccuracyText.cpp
  Channels.cpp
  Classifier.cpp
  Comparison.cpp
  Intervals.cpp
  Forecast.cpp
  Json.cpp
  LanguageModel.cpp
  Latency.cpp
  Layers.cpp
  Metrics.cpp
  ReportJson.cpp
  ReportTable.cpp
  Runner.cpp
  Scores.cpp
  Text.cpp
  LINK PQData PQLibrary PQQuantizer nlohmann_json::nlohmann_json)
