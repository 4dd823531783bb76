pq_add_unit_tests(DialectTests ExtentTest.cpp LINK PQNNDialect)
