pq_add_unit_tests(QuantizerTests
  AssignmentTest.cpp
  ChannelSourcesTest.cpp
  ChoosePlanTest.cpp
  CompensateTest.cpp
  FitTest.cpp
  GridTest.cpp
  PlanTest.cpp
  LINK PQCodegen PQExecution PQQuantizer)
