//===- Expressions.h - Arithmetic on one lane, in C -----------------------===//

#ifndef PQ_CODEGEN_SOURCE_EXPRESSIONS_H
#define PQ_CODEGEN_SOURCE_EXPRESSIONS_H

#include "codegen/Source/Prelude.h"

#include "mlir/IR/Operation.h"

namespace pq::codegen {

/// An expression, and whether it needs parentheses to be an operand.
struct Expression {
  std::string text;
  bool isCompound = false;

  std::string asOperand() const { return isCompound ? "(" + text + ")" : text; }
};

/// A value of up to 32 bits is a `uint32_t` with zeros above them, and a wider
/// one a `uint64_t`. An f32 is a `float`, and any other float is its bits.
llvm::StringRef getCType(mlir::Type element);

/// Spells ops so that none has undefined behaviour, even where it gives poison.
class ExpressionWriter {
public:
  explicit ExpressionWriter(Prelude &prelude) : prelude(prelude) {}

  Expression spellConstant(mlir::Attribute value, mlir::Type element);

  /// One lane of an elementwise op. Nothing for any other op.
  std::optional<Expression> spell(mlir::Operation *op,
                                  llvm::ArrayRef<Expression> operands);

  /// An integer, read as signed.
  static Expression toSigned(const Expression &value, mlir::Type element);

  /// `isPacked` memory is little-endian, and need not be aligned.
  Expression load(mlir::Type element, const std::string &address,
                  bool isPacked);
  std::string store(mlir::Type element, const std::string &address,
                    const Expression &value);

private:
  std::optional<Expression> spellInteger(mlir::Operation *op,
                                         llvm::ArrayRef<Expression> operands);
  std::optional<Expression> spellFloat(mlir::Operation *op,
                                       llvm::ArrayRef<Expression> operands);
  std::optional<Expression> spellCast(mlir::Operation *op,
                                      const Expression &operand);
  Expression toBits(const Expression &value, mlir::Type element);
  Expression fromBits(const Expression &bits, mlir::Type element);

  Prelude &prelude;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_SOURCE_EXPRESSIONS_H
