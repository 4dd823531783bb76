pq_add_unit_tests(QuantizerTests
  AssignmentTest.cpp
  ChoosePlanTest.cpp
  FitTest.cpp
  PlanTest.cpp
  LINK PQQuantizer)
