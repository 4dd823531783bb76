pq_add_unit_tests(QuantizerTests
  AssignmentTest.cpp
  ChannelSourcesTest.cpp
  ChoosePlanTest.cpp
  FitTest.cpp
  GptqTest.cpp
  GridTest.cpp
  PlanTest.cpp
  LINK PQCodegen PQExecution PQQuantizer)
