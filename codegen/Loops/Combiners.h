//===- Combiners.h - Sums, products and extremes of many values -----------===//

#ifndef PQ_CODEGEN_LOOPS_COMBINERS_H
#define PQ_CODEGEN_LOOPS_COMBINERS_H

#include "codegen/Loops/Emitter.h"
#include "dialect/NN/IR/NNOps.h"

namespace pq::codegen {

struct Combination {
  Combination(nn::Combiner kind, bool skipsNaN = false)
      : kind(kind), skipsNaN(skipsNaN) {}

  nn::Combiner kind;
  /// Whether a maximum may pass over NaN, which on x86 is three times as quick.
  bool skipsNaN;
};

Lanes getIdentity(Emitter &emitter, Combination combiner, mlir::Type type);

Lanes combine(Combination combiner, Lanes left, Lanes right);

/// Combines halves until one lane is left, in an order that no target changes.
Lanes combineLanes(Emitter &emitter, Combination combiner, Lanes values);

/// Combines `value` into a variable.
void accumulate(Emitter &emitter, Combination combiner, Buffer total,
                Lanes value);

/// Combines the elements at every point of `extents` into one scalar, up to
/// `maxLanes` at a time.
Lanes reduceToScalar(Emitter &emitter, Combination combiner, mlir::Type type,
                     const Domain &extents, int64_t maxLanes,
                     llvm::function_ref<Lanes(At)> element);

/// The same for a result of `lanes` lanes, each of which is reduced apart.
Lanes reduceInLanes(Emitter &emitter, Combination combiner, mlir::Type type,
                    const Domain &extents, int64_t lanes, int64_t maxLanes,
                    llvm::function_ref<Lanes(At)> element);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_COMBINERS_H
