//===- Combiners.h - Sums, products and extremes of many values -----------===//

#ifndef PQ_CODEGEN_LOOPS_COMBINERS_H
#define PQ_CODEGEN_LOOPS_COMBINERS_H

#include "codegen/Loops/Emitter.h"
#include "dialect/NN/IR/NNOps.h"

namespace pq::codegen {

Lanes getIdentity(Emitter &emitter, nn::Combiner combiner, mlir::Type type);

Lanes combine(nn::Combiner combiner, Lanes left, Lanes right);

/// Combines `value` into a variable.
void accumulate(Emitter &emitter, nn::Combiner combiner, Buffer total,
                Lanes value);

/// Combines the elements at every point of `extents` into one scalar, up to
/// `maxLanes` at a time.
Lanes reduceToScalar(Emitter &emitter, nn::Combiner combiner, mlir::Type type,
                     llvm::ArrayRef<int64_t> extents, int64_t maxLanes,
                     llvm::function_ref<Lanes(At)> element);

/// The same for a result of `lanes` lanes, each of which is reduced apart.
Lanes reduceInLanes(Emitter &emitter, nn::Combiner combiner, mlir::Type type,
                    llvm::ArrayRef<int64_t> extents, int64_t lanes,
                    int64_t maxLanes, llvm::function_ref<Lanes(At)> element);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_COMBINERS_H
