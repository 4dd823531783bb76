//===- Folding.h - Evaluates posit ops on constants -----------------------===//

#ifndef PQ_DIALECT_POSIT_IR_FOLDING_H
#define PQ_DIALECT_POSIT_IR_FOLDING_H

#include "dialect/Posit/IR/PositDialect.h"

namespace pq::posit {

/// The bits of one element of each operand. Those of a code are sign-extended.
using ElementBits = llvm::ArrayRef<uint64_t>;

/// A constant of `type`, whose elements have the bits that `compute` returns.
/// Null unless every operand is a scalar or dense constant.
mlir::Attribute
foldElementwise(mlir::Type type, llvm::ArrayRef<mlir::Attribute> operands,
                llvm::function_ref<uint64_t(ElementBits)> compute);

/// Folds with a function of the posit library.
template <typename... Codes>
mlir::Attribute foldArithmetic(mlir::Type type,
                               llvm::ArrayRef<mlir::Attribute> operands,
                               uint32_t (*function)(PositFormat, Codes...)) {
  PositFormat format = getPositElementType(type).getFormat();
  return foldElementwise(type, operands, [&](ElementBits bits) {
    return [&]<size_t... Index>(std::index_sequence<Index...>) {
      return function(format, static_cast<uint32_t>(bits[Index])...);
    }(std::index_sequence_for<Codes...>());
  });
}

/// Whether `floatType` holds every value of `format`.
bool holdsExactly(mlir::Type floatType, PositFormat format);

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_IR_FOLDING_H
