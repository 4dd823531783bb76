pq_add_unit_tests(CodegenTests ArenaPlannerTest.cpp CrashRecoveryTest.cpp
  IeeeCheckTest.cpp IndexTest.cpp
  LINK PQCodegen)
pq_add_unit_tests(KernelTests DotProductTest.cpp ScalingTest.cpp
  LINK PQExecution)
