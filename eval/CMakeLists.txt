add_subdirectory(Data)
add_subdirectory(Html)
add_subdirectory(benchmarks)

find_package(nlohmann_json REQUIRED)

pq_add_library(PQEval
  Accuracy.cpp
  AccuracyJson.cpp
  AccuracyText.cpp
  Channels.cpp
  Classifier.cpp
  Comparison.cpp
  Diagnosis.cpp
  Intervals.cpp
  Forecast.cpp
  Json.cpp
  LanguageModel.cpp
  Latency.cpp
  Layers.cpp
  Metrics.cpp
  Report.cpp
  ReportJson.cpp
  ReportTable.cpp
  Runner.cpp
  Scores.cpp
  SweepReport.cpp
  Text.cpp
  LINK PQData PQLibrary PQQuantizer nlohmann_json::nlohmann_json)
