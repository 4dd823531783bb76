//===- Facts.h - What the graph says of each value ------------------------===//

#ifndef PQ_QUANTIZER_ANALYSIS_FACTS_H
#define PQ_QUANTIZER_ANALYSIS_FACTS_H

#include "quantizer/Analysis/OutputRole.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <cmath>

namespace pq::quantizer {

/// The largest constant that a value passes on.
enum class Reach : uint8_t { Ordinary, Huge, NonFinite };

/// How a value grows as the inputs do.
enum class Growth : uint8_t {
  /// Not at all: a constant, or what follows a norm or a sigmoid.
  Bounded,
  Linear,
  /// After a square, an exponential, a logarithm or a division. Calibration
  /// sees only a small part of such a value's range.
  Steep,
};

/// What holds for a tensor, or for a scalar within a map, whatever the data.
struct Facts {
  double low = -INFINITY;
  double high = INFINITY;
  /// The size of an added constant, such as a grid, that the value still holds.
  double offset = 0;
  Reach reach = Reach::Ordinary;
  Growth growth = Growth::Bounded;
  /// Whether it depends on an input.
  bool varies = false;
  /// Whether it is still in an input's own units, with any large mean of those.
  bool isRaw = false;
  /// Whether it depends on a layer of weights.
  bool isLearned = false;
  bool isWhole = false;
  /// Whether it comes of reductions and constants alone, as a variance does.
  bool isStatistic = false;
  /// Whether it is a constant over a statistic.
  bool isInverseStatistic = false;
  /// Whether some elements come straight from a sigmoid or a softmax.
  bool hasProbabilities = false;

  double getPeak() const { return std::max(-low, high); }
  /// Whether its logarithm and its reciprocal are harmless.
  bool avoidsZero() const { return low >= 0.01 || high <= -0.01; }
};

/// A forward analysis of a fused FP32 network.
class FactAnalysis {
public:
  explicit FactAnalysis(mlir::func::FuncOp network);

  Facts get(mlir::Value value) const { return facts.lookup(value); }

  /// The operand that a scalar op divides by a statistic, as a norm does; or
  /// null.
  mlir::Value findNormalized(mlir::Operation *op) const;

private:
  Facts join(mlir::ValueRange values) const;
  Facts inferBody(mlir::Operation *parent);
  Facts inferSum(mlir::Operation *op) const;
  Facts inferProduct(mlir::Operation *op) const;
  Facts inferQuotient(mlir::Operation *op) const;
  Facts inferFunction(mlir::Operation *op) const;
  Facts inferScalar(mlir::Operation *op) const;
  Facts inferContraction(mlir::Operation *op) const;
  Facts inferReduction(mlir::Operation *op) const;
  Facts infer(mlir::Operation *op);
  void analyze(mlir::Block &block);

  llvm::DenseMap<mlir::Value, Facts> facts;
};

/// Whether a scalar op multiplies a value by itself.
bool isSquare(mlir::Operation *op);

/// A weight of up to this many elements is hardly smaller as posits, with its
/// scales and its padding.
inline constexpr int64_t maxTinyWeight = 64;

/// A vector or a scalar that is added counts as an offset from this size. Any
/// other added constant always does.
inline constexpr double minLargeOffset = 16;

/// One for each output of a fused FP32 network.
std::vector<OutputRole> findOutputRoles(mlir::func::FuncOp network,
                                        const FactAnalysis &facts);

/// The contractions that give outputs their units or their classes.
std::vector<mlir::Operation *>
findScoringLayers(mlir::func::FuncOp network, const FactAnalysis &facts,
                  llvm::ArrayRef<OutputRole> roles);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_ANALYSIS_FACTS_H
