//===- GuardLayers.h - Reports a NaN before it can become an integer ------===//

#ifndef PQ_CODEGEN_PROGRAM_GUARDLAYERS_H
#define PQ_CODEGEN_PROGRAM_GUARDLAYERS_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace pq::codegen {

/// A NaN that leaves a layer of weights shows in the float outputs, unless a
/// ranking, a comparison or a cast makes a plausible integer of it. So the last
/// layers before any such step get a guard, whose fault is `NotFinite`. Returns
/// whether there are any.
bool guardLayers(mlir::func::FuncOp network);

/// Whether `op` is such a guard: a map that passes on its one input.
bool isLayerGuard(mlir::Operation *op);

} // namespace pq::codegen

#endif // PQ_CODEGEN_PROGRAM_GUARDLAYERS_H
