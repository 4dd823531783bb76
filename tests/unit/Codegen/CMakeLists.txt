pq_add_unit_tests(CodegenTests ArenaPlannerTest.cpp IndexTest.cpp
  LINK PQCodegen)
