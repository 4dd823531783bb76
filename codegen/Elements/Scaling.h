//===- Scaling.h - Scale, offset and flush --------------------------------===//
//
// A code stands for (posit + offset) * scale. So a value is stored by rounding
// value / scale - offset, and under `flush` half of minpos or less becomes 0.
//
// Code that runs multiplies by the f32 nearest to 1 / scale. Tables and
// fixed-point multipliers are made by dividing, in double. The two can differ
// for a value within 2^-24, relatively, of where the rounding changes.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_ELEMENTS_SCALING_H
#define PQ_CODEGEN_ELEMENTS_SCALING_H

#include "codegen/Loops/Conversions.h"
#include "dialect/Posit/IR/PositOps.h"

#include <cmath>

namespace pq::codegen {

inline Lanes findNaRs(Lanes codes, posit::PositType type) {
  return codes.equals(llvm::minIntN(type.getWidth()));
}

// At run time.
Lanes dequantize(Emitter &emitter, posit::DequantizeOp op, Lanes codes,
                 llvm::function_ref<Lanes()> loadScale);
Lanes quantize(Emitter &emitter, posit::QuantizeOp op, Lanes values,
               Lanes reciprocal);

/// What an encoder may take for granted.
struct KnownRange {
  float low = -HUGE_VALF;
  bool isFinite = false;
};

/// The last step of `quantize`, for values that are divided and offset already.
Lanes encodeUnscaled(Emitter &emitter, posit::QuantizeOp op, Lanes values,
                     KnownRange known = {});

// At compile time.
/// The value that `op` rounds.
double unscale(posit::QuantizeOp op, double value, double scale);
int32_t quantize(posit::QuantizeOp op, double value, double scale);

/// Whether `op` is a view whose indices are known at compile time.
bool isStaticView(mlir::Operation *op);
/// Whether `tensor` is a constant of zeros, which suit any scale.
bool isZeros(mlir::Value tensor);

/// A tensor that only rearranges posits of one format, scale and offset.
struct StoredPosits {
  static std::optional<StoredPosits> of(mlir::Value tensor);

  posit::PositType type;
  float scale;
  /// In counts of minpos, and whole.
  double offset;
  /// The whole range, unless the tensor promises less.
  posit::Window window;

  double getValue(int64_t code) const;
  /// What one count is worth.
  double getUnit() const;
  /// Codes as counts of minpos, with the offset. NaR counts as zero's code.
  Lanes count(Emitter &emitter, Lanes codes, mlir::Type integerType) const;
  /// The least and the greatest count, with the offset.
  std::pair<double, double> getCountRange() const;
  /// Of any magnitude, with the offset.
  double getLargestCount() const;
  int getCountBits() const { return std::ilogb(getLargestCount()) + 1; }
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_SCALING_H
