//===- PositDialect.h - The posit dialect and its types -------------------===//

#ifndef PQ_DIALECT_POSIT_IR_POSITDIALECT_H
#define PQ_DIALECT_POSIT_IR_POSITDIALECT_H

#include "posit/Format.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

#include "dialect/Posit/IR/PositDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/Posit/IR/PositTypes.h.inc"

namespace pq::posit {

/// The posit type of a scalar or of a container's elements, or null.
PositType getPositElementType(mlir::Type type);

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_IR_POSITDIALECT_H
