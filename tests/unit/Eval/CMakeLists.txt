pq_add_unit_tests(EvalTests
  ComparisonTest.cpp
  DiagnosisTest.cpp
  MetricsTest.cpp
  ReportTest.cpp
  LINK PQEval)
