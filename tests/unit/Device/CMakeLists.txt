pq_add_unit_tests(DeviceTests EmulatorTest.cpp LINK PQExecution GTest::gmock)
target_compile_definitions(DeviceTests PRIVATE PQ_CLANG="${PQ_CLANG}")
