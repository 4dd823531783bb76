//===- Request.h - The formats that a user asks for -----------------------===//

#ifndef PQ_QUANTIZER_PLAN_REQUEST_H
#define PQ_QUANTIZER_PLAN_REQUEST_H

#include "posit/Format.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace mlir {
class Operation;
} // namespace mlir

namespace pq::quantizer {

struct FormatRequest {
  enum class Kind : uint8_t {
    /// 8 bits wherever they hold, and 16 elsewhere.
    Automatic,
    Float,
    Posit,
  };

  Kind kind = Kind::Automatic;
  /// Set for `Posit` only.
  unsigned width = 0;
  /// Absent where the quantizer chooses it.
  std::optional<unsigned> es = std::nullopt;

  /// Reads `8`, `posit8e1`, `posit<8,1>`, `posit8` or `fp32`.
  static llvm::Expected<FormatRequest> parse(llvm::StringRef text);

  bool operator==(const FormatRequest &) const = default;
};

/// A format for the tensors, and the nodes' tensors, whose names match.
struct Override {
  /// A name, or a glob with `*`, `?` and `[...]`.
  std::string pattern;
  FormatRequest format;
};

/// The values that a scale may take.
enum class ScaleKind : uint8_t { Any, PowerOfTwo, None };

/// What calibration may do beyond fitting scales and taking the nearest codes.
struct Techniques {
  /// GPTQ: rounds each weight so as to cancel the error of those before it.
  bool compensation = true;
  bool biasCorrection = true;
  /// Gives each channel of an activation a power of two of its own.
  bool shifts = true;
  bool offsets = true;
  /// Gives narrow weights a scale for each group of input channels.
  bool groups = true;
  /// Lets a product of narrow weights round a wide input to int16.
  bool inputRounding = true;
  /// Rounds each weight again, for the inputs that it gets from the rounded
  /// layers before it.
  bool reconstruction = false;
};

/// Limits for the choice of widths.
struct Budget {
  /// In points of top-1.
  std::optional<double> maxDrop;
  /// In dB, on the worst output.
  std::optional<double> minSqnr;
  /// In bytes of code and constants.
  std::optional<int64_t> maxFlash;
  /// In bytes of arena.
  std::optional<int64_t> maxRam;
  /// Of a figure that the caller computes, of which more is better.
  std::optional<double> minMetric;

  bool limitsAccuracy() const { return maxDrop || minSqnr || minMetric; }
  bool limitsSize() const { return maxFlash || maxRam; }
};

/// The noise, as Fidelity has it, beyond which a budget in dB is met only
/// because a mean or a large column hides the error of the rest.
double getHiddenNoiseLimit(double minSqnr);

/// Posit hardware. It takes posits of its own es, and widens narrower ones.
struct Core {
  PositFormat format;

  /// `subject` is what has the width and the es, for the error to name.
  llvm::Error checkTakes(unsigned width, std::optional<unsigned> es,
                         const llvm::Twine &subject) const;
};

/// The time that wide formats take on a target. The unit is a multiply-add of
/// narrow posits there, and the defaults are those of x86.
struct TimeCosts {
  /// A multiply-add with a wide operand.
  double wideProduct = 2;
  /// What each element of a wide activation adds.
  double wideElement = 8;
  /// Whether a product can round wide posits to int16, and so stay fast.
  bool roundsInputs = true;
  /// Whether a product can round its input to bytes.
  bool roundsInputsToBytes = false;
  /// Reading a weight that is in no cache.
  double streamedWeight = 1;
  /// Whether every instruction counts, in however small a network.
  bool isMicrocontroller = false;
  /// A multiply-add of a layer of narrow posits, if its input's counts of
  /// minpos span so many values, and its weights' may fit a byte.
  std::function<double(mlir::Operation *, int64_t inputSpan,
                       bool hasByteWeights)>
      narrowProduct = [](mlir::Operation *, int64_t, bool) { return 1.0; };
};

/// How much accuracy may be spent on speed.
enum class Preference : uint8_t { Accuracy, Balanced, Speed };

struct Request {
  FormatRequest weights;
  FormatRequest activations;
  Rounding rounding = Rounding::Nearest;
  /// Where several match, the last wins.
  std::vector<Override> overrides = {};
  ScaleKind scales = ScaleKind::Any;
  Techniques techniques = {};
  Budget budget = {};
  /// Absent where posits are computed in software.
  std::optional<Core> core = std::nullopt;
  TimeCosts timeCosts = {};
  std::optional<Preference> preference = std::nullopt;

  bool namesFormat() const {
    return weights != FormatRequest() || activations != FormatRequest();
  }

  /// By default `Accuracy` if a format or a budget is named, else `Balanced`.
  Preference getPreference() const;
};

/// Reads `nearest` or `truncate`.
llvm::Expected<Rounding> parseRounding(llvm::StringRef text);
llvm::StringRef toString(Rounding rounding);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_PLAN_REQUEST_H
