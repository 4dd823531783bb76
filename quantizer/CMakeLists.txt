find_package(nlohmann_json REQUIRED)

pq_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Quantizer)

add_subdirectory(Numerics)

pq_add_library(PQQuantizer
  Analysis/ChannelSources.cpp
  Analysis/Dependents.cpp
  Analysis/Facts.cpp
  Analysis/Homogeneity.cpp
  Analysis/Inventory.cpp
  Analysis/OutputRoles.cpp
  Analysis/StoredTensors.cpp
  Analysis/Uses.cpp
  Apply/ApplyPlan.cpp
  Apply/ApplyShifts.cpp
  Apply/KernelEditor.cpp
  Apply/MatchPlan.cpp
  Apply/MigratePlan.cpp
  Apply/VerifyBoundaries.cpp
  Calibration.cpp
  Choose/ChooseWindows.cpp
  Choose/Costs.cpp
  Choose/DefaultWidths.cpp
  Choose/Encoder.cpp
  Choose/Frontier.cpp
  Choose/InputRounding.cpp
  Choose/Overrides.cpp
  Choose/Planner.cpp
  Choose/Reconstruct.cpp
  Choose/RefineWidths.cpp
  Choose/SearchWidths.cpp
  Choose/SimulateBaseline.cpp
  Choose/WindowSteps.cpp
  Fit/Aim.cpp
  Fit/Emphasis.cpp
  Fit/FitActivation.cpp
  Fit/FitWeight.cpp
  Fit/Gptq.cpp
  Fit/Search.cpp
  Measure/Centring.cpp
  Measure/ChannelSizes.cpp
  Measure/Distortion.cpp
  Measure/Equalization.cpp
  Measure/Fidelity.cpp
  Measure/Histogram.cpp
  Measure/InputMoments.cpp
  Measure/JudgeFidelity.cpp
  Measure/Outliers.cpp
  Measure/Patches.cpp
  Measure/RoundedNetwork.cpp
  Measure/Rounder.cpp
  Measure/RowShifts.cpp
  Measure/Sensitivity.cpp
  Measure/Simulator.cpp
  Measure/Statistics.cpp
  Numerics/Grid.cpp
  Numerics/WeightMatrix.cpp
  Passes.cpp
  Plan/Assignment.cpp
  Plan/Baseline.cpp
  Plan/ParsePlan.cpp
  Plan/Plan.cpp
  Plan/Request.cpp
  Plan/RoundedWeights.cpp
  Plan/ScaleStream.cpp
  LINK PQDense PQNNDialect PQSupport nlohmann_json::nlohmann_json)
