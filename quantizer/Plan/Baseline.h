//===- Baseline.h - The formats that posits are compared with -------------===//

#ifndef PQ_QUANTIZER_PLAN_BASELINE_H
#define PQ_QUANTIZER_PLAN_BASELINE_H

#include "llvm/ADT/StringRef.h"

#include <array>

namespace pq::quantizer {

/// These are only ever simulated.
enum class Baseline : uint8_t { Int8, Fp8, Fp16, Bf16 };

inline constexpr std::array baselines = {Baseline::Int8, Baseline::Fp8,
                                         Baseline::Fp16, Baseline::Bf16};

inline llvm::StringRef toString(Baseline baseline) {
  constexpr std::array names = {"int8", "fp8-e4m3", "fp16", "bf16"};
  return names.at(static_cast<size_t>(baseline));
}

inline unsigned getWidth(Baseline baseline) {
  return baseline == Baseline::Int8 || baseline == Baseline::Fp8 ? 8 : 16;
}

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_PLAN_BASELINE_H
