//===- PositDialect.h - The posit dialect and its types -------------------===//

#ifndef PQ_DIALECT_POSIT_IR_POSITDIALECT_H
#define PQ_DIALECT_POSIT_IR_POSITDIALECT_H

#include "posit/Format.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

#include "dialect/Posit/IR/PositDialect.h.inc"

#include "dialect/Posit/IR/PositEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialect/Posit/IR/PositAttrs.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/Posit/IR/PositTypes.h.inc"

namespace pq::posit {

/// The posit type of a scalar or of a container's elements, or null.
PositType getPositElementType(mlir::Type type);

/// `i1`, or a container of it shaped like `type`.
mlir::Type getConditionType(mlir::Type type);

/// The format of a posit-like type, with `rounding` in place of its own.
PositFormat getFormatWithRounding(mlir::Type type,
                                  std::optional<RoundingMode> rounding);

/// Reports a format that is not valid, with the rule that it breaks.
mlir::LogicalResult
verifyFormat(llvm::function_ref<mlir::InFlightDiagnostic()> emitError,
             PositFormat format);

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_IR_POSITDIALECT_H
