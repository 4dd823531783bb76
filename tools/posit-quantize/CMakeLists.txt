find_package(CLI11 REQUIRED)

pq_add_library(PQCommandLine
  CommandLine.cpp
  DataFlags.cpp
  JsonResults.cpp
  ProgressLine.cpp
  TextResults.cpp
  Values.cpp
  LINK PQDriver CLI11::CLI11)
target_compile_definitions(PQCommandLine PUBLIC
  PQ_VERSION="${PROJECT_VERSION}")

pq_add_program(posit-quantize posit-quantize.cpp LINK PQCommandLine)
