pq_add_library(PQDriver
  Bench.cpp
  BuiltLibrary.cpp
  Evaluate.cpp
  Files.cpp
  Inspect.cpp
  Manifest.cpp
  Network.cpp
  OutputFolder.cpp
  PlanFiles.cpp
  Planning.cpp
  Quantize.cpp
  Reporting.cpp
  Run.cpp
  SignalCleanup.cpp
  StageFiles.cpp
  States.cpp
  LINK PQCodegen PQEval PQImporter PQNNTransforms PQQuantizer)
