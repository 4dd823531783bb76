//===- LowerToLibraryCalls.h - Emits calls to the library's entry points --===//

#ifndef PQ_DIALECT_POSIT_TRANSFORMS_LOWERTOLIBRARYCALLS_H
#define PQ_DIALECT_POSIT_TRANSFORMS_LOWERTOLIBRARYCALLS_H

#include "posit/Format.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/SymbolTable.h"

namespace pq::posit {

/// Emits the calls for one op, as posit/EntryPoints.h declares them. Operands
/// and results are integers. Vectors go to the array form. They and quires
/// pass through the stack, in an internal wrapper function.
/// After a diagnostic, a method returns null.
class LibraryCalls {
public:
  LibraryCalls(mlir::ImplicitLocOpBuilder &b, mlir::Operation *op,
               mlir::SymbolTableCollection &symbols)
      : b(b), op(op), symbols(symbols) {}

  /// A quire's words.
  static mlir::VectorType getQuireType(mlir::MLIRContext *context,
                                       PositFormat format);

  /// The first of `formats` selects the storage width.
  mlir::Value map(llvm::StringRef name, llvm::ArrayRef<PositFormat> formats,
                  mlir::ValueRange operands, mlir::Type resultType);
  mlir::Value addProducts(PositFormat format, mlir::Value quire,
                          mlir::Value lhs, mlir::Value rhs);
  mlir::Value roundQuire(PositFormat format, mlir::Value quire);

private:
  mlir::Value getInteger(mlir::Type type, int64_t value);
  mlir::Value getCount(mlir::VectorType type);
  mlir::Value allocate(mlir::Type type);
  mlir::Value spill(mlir::Value value);
  mlir::SymbolTable &getSymbols();
  mlir::Value
  callWrapper(llvm::StringRef name, llvm::ArrayRef<PositFormat> formats,
              mlir::ValueRange operands, mlir::Type resultType,
              llvm::function_ref<mlir::Value(mlir::ValueRange)> emitBody);
  mlir::Operation *call(const llvm::Twine &name,
                        llvm::ArrayRef<PositFormat> formats,
                        mlir::ValueRange operands, mlir::Type resultType = {});

  mlir::ImplicitLocOpBuilder &b;
  mlir::Operation *op;
  mlir::SymbolTableCollection &symbols;
};

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_TRANSFORMS_LOWERTOLIBRARYCALLS_H
