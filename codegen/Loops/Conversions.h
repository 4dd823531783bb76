//===- Conversions.h - Between floats and the codes in memory -------------===//

#ifndef PQ_CODEGEN_LOOPS_CONVERSIONS_H
#define PQ_CODEGEN_LOOPS_CONVERSIONS_H

#include "codegen/Loops/Emitter.h"
#include "dialect/Posit/IR/PositOps.h"

namespace pq::codegen {

/// The values of codes in their storage type, as f32.
Lanes decodeCodes(Emitter &emitter, Lanes codes, posit::PositType type);

/// The same values as counts of minpos.
Lanes countCodes(Emitter &emitter, Lanes codes, posit::PositType type,
                 mlir::Type integerType);

/// As posit.from_float. The codes are as wide as the format.
Lanes encodeCodes(Emitter &emitter, Lanes values, posit::PositType type,
                  bool flush, posit::RoundingModeAttr rounding);

// For the tensors of a caller. A kernel computes the same floats in every entry
// point. So these pass through a float's bits, as a value in memory does, and
// their ops have no say in the choice of loops, which sets the order of sums.

/// The integers in which a tensor with `coding` is loaded and stored.
mlir::Type getCodeStorage(mlir::Attribute coding);

/// The floats that the elements at `offset` of an input stand for.
Lanes decodeInput(Emitter &emitter, mlir::Attribute coding, Lanes stored,
                  const Index &offset);

Lanes encodeOutput(Emitter &emitter, mlir::Attribute coding, Lanes floats);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_CONVERSIONS_H
