add_subdirectory(Html)

find_package(nlohmann_json REQUIRED)

pq_add_library(PQReport
  AccuracyJson.cpp
  AccuracyText.cpp
  Diagnosis.cpp
  Json.cpp
  Report.cpp
  ReportJson.cpp
  ReportTable.cpp
  SweepReport.cpp
  Text.cpp
  Verdict.cpp
  LINK PQEval nlohmann_json::nlohmann_json)
