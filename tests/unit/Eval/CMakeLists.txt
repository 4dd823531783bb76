pq_add_unit_tests(EvalTests
  ComparisonTest.cpp
  DiagnosisTest.cpp
  ForecastTest.cpp
  MetricsTest.cpp
  ReportTest.cpp
  LINK PQReport)
