find_library(PQ_GMP_LIBRARY gmp REQUIRED)
find_library(PQ_GMPXX_LIBRARY gmpxx REQUIRED)
find_library(PQ_MPFR_LIBRARY mpfr REQUIRED)

add_library(PQOracle STATIC Oracle.cpp)
target_include_directories(PQOracle PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(PQOracle PUBLIC
  ${PQ_MPFR_LIBRARY} ${PQ_GMPXX_LIBRARY} ${PQ_GMP_LIBRARY})
