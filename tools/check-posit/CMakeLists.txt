find_library(PQ_GMP_LIBRARY gmp REQUIRED)
find_library(PQ_GMPXX_LIBRARY gmpxx REQUIRED)
find_library(PQ_MPFR_LIBRARY mpfr REQUIRED)

add_library(PQOracle STATIC Oracle.cpp)
target_include_directories(PQOracle PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(PQOracle PUBLIC
  ${PQ_MPFR_LIBRARY} ${PQ_GMPXX_LIBRARY} ${PQ_GMP_LIBRARY})

find_package(CLI11 REQUIRED)

pq_add_library(PQCheck
  Cases.cpp
  Check.cpp
  Engine.cpp
  Jit.cpp
  LibraryEngines.cpp
  LoweringEngines.cpp
  Number.cpp
  Operation.cpp
  Tally.cpp
  TestFunctions.cpp
  Vectors.cpp
  LINK PQCodegen PQOracle PQReport)

pq_add_program(check-posit CommandLine.cpp check-posit.cpp
  LINK PQCheck PQQuantizer CLI11::CLI11)
