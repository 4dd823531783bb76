pq_add_unit_tests(QuantizerTests
  AssignmentTest.cpp
  ChoosePlanTest.cpp
  FitTest.cpp
  ChannelSourcesTest.cpp
  PlanTest.cpp
  LINK PQQuantizer)
