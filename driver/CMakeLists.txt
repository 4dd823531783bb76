find_package(cereal REQUIRED)

pq_add_library(PQDriver
  Baselines.cpp
  Bench.cpp
  Budgets.cpp
  BuiltLibrary.cpp
  CalibrationRunner.cpp
  CompareBuild.cpp
  ConstantInputs.cpp
  EarlierBuild.cpp
  Entries.cpp
  Evaluate.cpp
  Files.cpp
  Inspect.cpp
  LibraryChecker.cpp
  LibraryJudge.cpp
  Manifest.cpp
  ModelTrail.cpp
  Network.cpp
  OutputFolder.cpp
  Overwriting.cpp
  PageDetails.cpp
  PictureSteps.cpp
  PlanFiles.cpp
  Planning.cpp
  Probes.cpp
  PublicPaths.cpp
  Quantize.cpp
  Reporting.cpp
  Run.cpp
  Session.cpp
  Shards.cpp
  SignalCleanup.cpp
  StageFiles.cpp
  StagingFolder.cpp
  States.cpp
  Sweep.cpp
  Tasks.cpp
  LINK PQCodegen PQEval PQHtml PQImporter PQNNTransforms PQQuantizer)
target_link_libraries(PQDriver PRIVATE cereal::cereal)
