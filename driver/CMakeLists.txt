find_package(cereal REQUIRED)
find_package(CLI11 REQUIRED)

pq_add_library(PQDriver
  Commands/Bench.cpp
  Commands/Evaluate.cpp
  Commands/Export.cpp
  Commands/Inspect.cpp
  Commands/Program.cpp
  Commands/ProgressLine.cpp
  Commands/Quantize.cpp
  Commands/Run.cpp
  Commands/Sweep.cpp
  Compare/Baselines.cpp
  Compare/Budgets.cpp
  Compare/CompareBuild.cpp
  Compare/PageDetails.cpp
  Compare/Reporting.cpp
  Folder/EarlierBuild.cpp
  Folder/Files.cpp
  Folder/Manifest.cpp
  Folder/ModelLocation.cpp
  Folder/OutputFolder.cpp
  Folder/Overwriting.cpp
  Folder/PlanFiles.cpp
  Folder/PublicPaths.cpp
  Folder/Signals.cpp
  Folder/StageFiles.cpp
  Folder/StagingFolder.cpp
  Model/BuiltLibrary.cpp
  Model/DataLoader.cpp
  Model/Network.cpp
  Model/States.cpp
  Options/CommandLine.cpp
  Options/OptionTable.cpp
  Options/Values.cpp
  Planning/CalibrationRunner.cpp
  Planning/ConstantInputs.cpp
  Planning/LibraryChecker.cpp
  Planning/LibraryJudge.cpp
  Planning/Planning.cpp
  Planning/Probes.cpp
  Session/Entries.cpp
  Session/Session.cpp
  Workers/Shards.cpp
  Workers/Tasks.cpp
  LINK PQCodegen PQEval PQExporter PQHtml PQImporter PQNNTransforms PQQuantizer)
target_link_libraries(PQDriver PRIVATE cereal::cereal CLI11::CLI11)
target_compile_definitions(PQDriver PUBLIC PQ_VERSION="${PROJECT_VERSION}")
