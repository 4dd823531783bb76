//===- QuireBackend.h - What a quire op becomes -----------------*- C++ -*-===//

#ifndef PQ_CODEGEN_LOWERING_QUIREBACKEND_H
#define PQ_CODEGEN_LOWERING_QUIREBACKEND_H

#include "codegen/Target/Target.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace pq::codegen {

/// Emits ops whose side effects keep their order. A quire becomes a pointer.
class QuireBackend {
public:
  virtual ~QuireBackend() = default;

  virtual mlir::Value clear(mlir::ImplicitLocOpBuilder &b) = 0;
  virtual void multiplyAdd(mlir::ImplicitLocOpBuilder &b, mlir::Value quire,
                           mlir::Value left, mlir::Value right) = 0;
  /// Gives the code in the low bits of an i32.
  virtual mlir::Value round(mlir::ImplicitLocOpBuilder &b, mlir::Value quire,
                            bool isInRange) = 0;
};

inline mlir::Value asWord(mlir::ImplicitLocOpBuilder &b, mlir::Value code) {
  if (code.getType().isInteger(32))
    return code;
  return mlir::LLVM::ZExtOp::create(b, b.getI32Type(), code);
}

/// Also loads, into posit registers, the operands of `module` that loops reuse.
std::unique_ptr<QuireBackend> createXpositBackend(mlir::ModuleOp module,
                                                  PositUnit unit);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOWERING_QUIREBACKEND_H
