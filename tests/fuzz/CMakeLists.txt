# Every build compiles the fuzzers, so that they stay in step with the code.
# Only one under PQ_SANITIZE links them.

# pq_add_fuzzer(NAME SOURCES... LINK LIBRARIES...)
function(pq_add_fuzzer name)
  if(PQ_SANITIZE)
    pq_add_program(${name} ${ARGN} PQFuzz)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    pq_add_library(${name} ${ARGN} PQFuzz)
  endif()
endfunction()

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

pq_add_library(PQFuzz Fuzz.cpp)
pq_add_fuzzer(fuzz-model FuzzModel.cpp MutateModel.cpp
  LINK PQImporter PQNNTransforms onnx_proto)
pq_add_fuzzer(fuzz-plan FuzzPlan.cpp LINK PQQuantizer)
pq_add_fuzzer(fuzz-extent FuzzExtent.cpp LINK PQNNDialect)
pq_add_fuzzer(fuzz-data FuzzData.cpp LINK PQData)

if(PQ_SANITIZE)
  foreach(library PQData PQImporter PQNNDialect PQNNTransforms PQQuantizer)
    target_compile_options(${library} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endforeach()
  # Following comparisons finds the words of a format, but slows arithmetic.
  foreach(library PQData PQImporter)
    target_compile_options(${library} PRIVATE -fsanitize-coverage=trace-cmp)
  endforeach()
endif()
