pq_add_unit_tests(LibraryTests
  CNamesTest.cpp
  LibraryTest.cpp
  LINK PQExecution GTest::gmock)
target_compile_definitions(LibraryTests PRIVATE
  PQ_C_COMPILER="${CMAKE_C_COMPILER}"
  PQ_READELF="${LLVM_TOOLS_BINARY_DIR}/llvm-readelf")
