//===- Scalars.h - The scalar code of a map, as ONNX nodes ------*- C++ -*-===//

#ifndef PQ_EXPORTER_SCALARS_H
#define PQ_EXPORTER_SCALARS_H

#include "dialect/NN/IR/NNOps.h"
#include "exporter/GraphBuilder.h"

namespace pq::exporter {

/// The type in which the graph holds elements of `type`. Runtimes have few
/// operators for narrow types, so every integer is a sign-extended int64.
DataType getHeldType(mlir::Type type);

/// A held integer of `type`, read as unsigned.
Name zeroExtend(GraphBuilder &b, const Name &value, mlir::Type type);
/// Makes a held value of `type` of a result that may not fit it.
Name narrow(GraphBuilder &b, const Name &value, mlir::Type type);

/// Returns an empty name if ONNX has no such operator.
Name lowerScalar(GraphBuilder &b, mlir::Operation &op,
                 llvm::ArrayRef<Name> operands);

} // namespace pq::exporter

#endif // PQ_EXPORTER_SCALARS_H
