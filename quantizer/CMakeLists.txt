find_package(nlohmann_json REQUIRED)

pq_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Quantizer)

pq_add_library(PQQuantizer
  ApplyPlan.cpp
  ApplyShifts.cpp
  Assignment.cpp
  ChannelSources.cpp
  ChoosePlan.cpp
  FitActivation.cpp
  FitWeight.cpp
  Histogram.cpp
  Homogeneity.cpp
  KernelEditor.cpp
  Masks.cpp
  MatchPlan.cpp
  ParsePlan.cpp
  Passes.cpp
  Plan.cpp
  Request.cpp
  RoundedWeights.cpp
  RoundingError.cpp
  Search.cpp
  StoredTensors.cpp
  VerifyBoundaries.cpp
  LINK PQNNDialect nlohmann_json::nlohmann_json)
