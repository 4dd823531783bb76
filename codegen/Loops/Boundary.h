//===- Boundary.h - Converts the tensors of a caller ----------------------===//
//
// A kernel computes the same floats in every entry point. So a conversion
// passes through a float's bits, as a value in memory does, and its ops are
// marked to have no say in the choice of loops, which sets the order of a float
// sum.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_LOOPS_BOUNDARY_H
#define PQ_CODEGEN_LOOPS_BOUNDARY_H

#include "codegen/Loops/Emitter.h"

namespace pq::codegen {

/// The integers in which a tensor with `coding` is loaded and stored.
mlir::Type getCodeStorage(mlir::Attribute coding);

/// The floats that the elements at `offset` of an input stand for.
Lanes decodeInput(Emitter &emitter, mlir::Attribute coding, Lanes stored,
                  const Index &offset);

Lanes encodeOutput(Emitter &emitter, mlir::Attribute coding, Lanes floats);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_BOUNDARY_H
