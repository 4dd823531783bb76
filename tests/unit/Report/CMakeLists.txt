pq_add_unit_tests(ReportTests DiagnosisTest.cpp ReportTest.cpp LINK PQReport)
