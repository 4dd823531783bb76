//===- Bits.h - Integer operations that Lanes has no operator for ---------===//

#ifndef PQ_CODEGEN_REALS_BITS_H
#define PQ_CODEGEN_REALS_BITS_H

#include "dialect/Posit/Codecs/Lanes.h"

namespace pq::codegen {

using IrBuilder = mlir::ImplicitLocOpBuilder;

Lanes shiftRightSigned(IrBuilder &b, Lanes value, Lanes::Operand distance);
Lanes exclusiveOr(IrBuilder &b, Lanes left, Lanes::Operand right);
Lanes isBelowUnsigned(IrBuilder &b, Lanes left, Lanes::Operand right);
Lanes extendUnsigned(IrBuilder &b, Lanes value, mlir::Type element);

/// The bits of a vector, as lanes of another width.
Lanes reinterpret(IrBuilder &b, Lanes vector, mlir::Type element);

/// Joins a power of two of vectors of one type.
Lanes concatenate(IrBuilder &b, llvm::ArrayRef<Lanes> parts);

/// 1 where `value` is not 0, and 0 elsewhere.
Lanes isNonZero(Lanes value);
Lanes negateWhere(Lanes condition, Lanes value);
Lanes clamp(Lanes value, Lanes::Operand low, Lanes::Operand high);

/// Left for a positive distance and right for a negative one. A distance beyond
/// the width counts as one less than the width.
Lanes shiftEitherWay(Lanes value, Lanes distance);

/// The upper half of the signed product of two i32.
Lanes multiplyHigh(IrBuilder &b, Lanes left, Lanes right);

/// The two halves of an i64.
Lanes getHighWord(IrBuilder &b, Lanes value);
Lanes getLowWord(IrBuilder &b, Lanes value);

struct Normalized {
  /// The top bit is set, unless all are clear.
  Lanes bits;
  /// How far they were shifted; less than the width.
  Lanes distance;
};
Normalized shiftToTop(Lanes value);

/// Runs `step` on `state` for each i32 from 0 to `count` - 1, in a loop.
using LoopState = llvm::SmallVector<Lanes, 2>;
LoopState iterate(IrBuilder &b, Lanes::Operand count, const LoopState &state,
                  llvm::function_ref<LoopState(Lanes, const LoopState &)> step);

/// Runs just one of the two, as a scalar `condition` says.
LoopState branch(IrBuilder &b, Lanes condition,
                 llvm::function_ref<LoopState()> then,
                 llvm::function_ref<LoopState()> otherwise);

} // namespace pq::codegen

#endif // PQ_CODEGEN_REALS_BITS_H
