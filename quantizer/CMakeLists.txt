find_package(nlohmann_json REQUIRED)

pq_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Quantizer)

add_subdirectory(Dense)

pq_add_library(PQQuantizer
  ApplyPlan.cpp
  ApplyShifts.cpp
  Assignment.cpp
  Calibration.cpp
  ChannelSources.cpp
  Homogeneity.cpp
  Inventory.cpp
  KernelEditor.cpp
  MatchPlan.cpp
  MigratePlan.cpp
  ParsePlan.cpp
  Passes.cpp
  Plan.cpp
  Request.cpp
  RoundedWeights.cpp
  RoundingError.cpp
  ScaleStream.cpp
  StoredTensors.cpp
  VerifyBoundaries.cpp
  Analysis/Dependents.cpp
  Analysis/Facts.cpp
  Analysis/OutputRoles.cpp
  Analysis/Uses.cpp
  Choose/Costs.cpp
  Choose/DefaultWidths.cpp
  Choose/Encoder.cpp
  Choose/Frontier.cpp
  Choose/InputRounding.cpp
  Choose/Mend.cpp
  Choose/Overrides.cpp
  Choose/Planner.cpp
  Choose/SearchWidths.cpp
  Choose/SimulateBaseline.cpp
  Fit/Compensate.cpp
  Fit/FitActivation.cpp
  Fit/FitWeight.cpp
  Fit/Grid.cpp
  Fit/Search.cpp
  Fit/WeightMatrix.cpp
  Measure/Balance.cpp
  Measure/Distortion.cpp
  Measure/Fidelity.cpp
  Measure/Histogram.cpp
  Measure/InputMoments.cpp
  Measure/JudgeFidelity.cpp
  Measure/Outliers.cpp
  Measure/Patches.cpp
  Measure/Rounder.cpp
  Measure/RowShifts.cpp
  Measure/Sensitivity.cpp
  Measure/Simulator.cpp
  Measure/Survey.cpp
  LINK PQDense PQNNDialect PQSupport nlohmann_json::nlohmann_json)
