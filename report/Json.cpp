//===- Json.cpp - What our JSON documents have in common ------------------===//

#include "report/Json.h"

#include "report/Report.h"

using namespace pq;
using namespace pq::eval;
using namespace pq::report;

std::string report::dump(const Json &document) {
  return document.dump(2, ' ', /*ensure_ascii=*/false,
                       Json::error_handler_t::replace) +
         '\n';
}

Json report::merge(Json first, const Json &second) {
  first.update(second);
  return first;
}

Json report::toJson(llvm::ArrayRef<TensorSpec> tensors) {
  Json list = Json::array();
  for (const TensorSpec &tensor : tensors) {
    list.push_back({{"name", tensor.name},
                    {"type", getInfo(tensor.type).name.str()},
                    {"shape", tensor.shape}});
    if (!tensor.extents.empty())
      list.back()["extents"] = formatExtents(tensor.extents);
  }
  return list;
}

Json report::toJson(const Footprint &footprint) {
  return {{"weight_bytes", footprint.weightBytes},
          {"fp32_weight_bytes", footprint.fp32WeightBytes},
          {"arena_bytes", footprint.arenaBytes},
          {"state_bytes", footprint.stateBytes},
          {"arena_lower_bound", footprint.arenaLowerBound},
          {"code_bytes", orNull(footprint.codeBytes)},
          {"flash_bytes", orNull(footprint.getFlashBytes())},
          {"optional_flash_bytes", footprint.optionalBytes},
          {"stack_bytes", orNull(footprint.stackBytes)}};
}

Json report::toJson(const Storage &storage, const Footprint &footprint) {
  Json memory = toJson(footprint);
  memory["bits_per_weight"] = orNull(storage.bitsPerWeight);
  memory["bits_per_weight_with_scales"] =
      orNull(storage.bitsPerWeightWithScales);
  return {{"formats",
           {{"weights", storage.weightFormats},
            {"activations", storage.activationFormats}}},
          {"memory", std::move(memory)}};
}

Json report::toJson(const Simulated &simulated) {
  return merge({{"format", toString(simulated.format)},
                {"activations", simulated.format.activations->name.str()},
                {"simulated", true},
                {"memory",
                 {{"weight_bytes", simulated.weightBytes},
                  {"bits_per_weight", simulated.format.weights->width}}}},
               toJson(simulated.accuracy));
}

Json report::toJson(const Latency &latency) {
  return {{"median_ms", latency.medianMs},
          {"min_ms", latency.minMs},
          {"p90_ms", latency.p90Ms},
          {"runs", latency.runs}};
}
