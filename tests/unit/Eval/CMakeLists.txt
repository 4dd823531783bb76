pq_add_unit_tests(EvalTests
  ComparisonTest.cpp
  ForecastTest.cpp
  MetricsTest.cpp
  LINK PQEval)
