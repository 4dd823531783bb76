//===- FunctionPrinter.h - One function, in C -----------------------------===//

#ifndef PQ_CODEGEN_SOURCE_FUNCTIONPRINTER_H
#define PQ_CODEGEN_SOURCE_FUNCTIONPRINTER_H

#include "codegen/Source/Expressions.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/Error.h"

namespace pq::codegen {

/// What the functions of one file share.
struct SourceFile {
  /// The C name of a function or a table.
  std::string getName(llvm::StringRef symbol) const;

  mlir::ModuleOp module;
  Prelude prelude = {};
  /// The pointers that are to functions, which C keeps apart from others.
  llvm::DenseSet<mlir::Value> callbacks = {};
};

/// A function with several results returns the first, and takes a pointer for
/// each other. It may name only what is defined before it.
llvm::Expected<std::string> printFunction(mlir::FunctionOpInterface function,
                                          SourceFile &file);

} // namespace pq::codegen

#endif // PQ_CODEGEN_SOURCE_FUNCTIONPRINTER_H
