find_package(CLI11 REQUIRED)

pq_add_program(posit-quantize
  CommandLine.cpp
  DataFlags.cpp
  JsonResults.cpp
  ProgressLine.cpp
  TextResults.cpp
  Values.cpp
  posit-quantize.cpp
  LINK PQDriver CLI11::CLI11)
target_compile_definitions(posit-quantize PRIVATE
  PQ_VERSION="${PROJECT_VERSION}")
