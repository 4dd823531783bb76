pq_add_unit_tests(ExecutionTests EmulatorTest.cpp LINK PQExecution GTest::gmock)
target_compile_definitions(ExecutionTests PRIVATE PQ_CLANG="${PQ_CLANG}")
