pq_add_unit_tests(DataTests
  DatasetTest.cpp
  ElementsTest.cpp
  FormatTest.cpp
  NpzWriterTest.cpp
  LINK PQData GTest::gmock)
