find_path(PQ_BOOST_HEADERS boost/math/distributions.hpp REQUIRED)

add_subdirectory(benchmarks)

pq_add_library(PQEval
  Accuracy.cpp
  Channels.cpp
  Classifier.cpp
  Comparison.cpp
  Forecast.cpp
  FoundSizes.cpp
  Intervals.cpp
  LanguageModel.cpp
  Latency.cpp
  Layers.cpp
  Metrics.cpp
  Runner.cpp
  Scores.cpp
  LINK PQData PQExecution PQQuantizer)
target_include_directories(PQEval SYSTEM PRIVATE ${PQ_BOOST_HEADERS})
