//===- Baseline.h - The formats that posits are compared with ---*- C++ -*-===//

#ifndef PQ_QUANTIZER_PLAN_BASELINE_H
#define PQ_QUANTIZER_PLAN_BASELINE_H

#include "quantizer/Plan/Request.h"

#include "llvm/ADT/ArrayRef.h"

namespace pq::quantizer {

/// A format that is only ever simulated. Most are a float with subnormals, and
/// an integer is all subnormals.
struct BaselineFormat {
  enum class Values : uint8_t {
    Symmetric,
    /// With one more below zero.
    TwosComplement,
    /// QLoRA's NF4: quantiles of a normal distribution.
    Normal,
  };

  /// Null if there is none of that name.
  static const BaselineFormat *find(llvm::StringRef name);

  bool isFp8() const { return name.starts_with("fp8"); }

  llvm::StringLiteral name;
  unsigned width;
  Values values;
  int fractionBits;
  int minExponent;
  float largest;
  /// The value that calibration takes for 1, where a posit is most precise.
  float unit;
  ScaleKind scales;
  /// The neighbours that share a scale; 0 where calibration chooses.
  int64_t blockSize;
  /// What goes with weights of this format, unless another is named.
  llvm::StringLiteral activations;
};

struct Baseline {
  /// Reads a format's name, or two as WEIGHTS/ACTIVATIONS.
  static std::optional<Baseline> parse(llvm::StringRef text);
  static Baseline getInt8() { return *parse("int8"); }

  const BaselineFormat *weights;
  const BaselineFormat *activations;

  bool operator==(const Baseline &) const = default;
};

/// As `Baseline::parse` reads it.
std::string toString(Baseline baseline);

std::vector<Baseline> listAllBaselines();
/// The few that every build is compared with.
std::vector<Baseline> listUsualBaselines();

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_PLAN_BASELINE_H
