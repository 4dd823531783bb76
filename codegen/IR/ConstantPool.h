//===- ConstantPool.h - Adds each constant to a module once ---------------===//

#ifndef PQ_CODEGEN_IR_CONSTANTPOOL_H
#define PQ_CODEGEN_IR_CONSTANTPOOL_H

#include "codegen/Target/Target.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"

#include <map>

namespace pq::codegen {

/// Makes `program.constant` ops, and returns their symbols.
class ConstantPool {
public:
  /// The source data, and the numbers that say how it is laid out.
  using Key = std::pair<const void *, std::vector<int64_t>>;

  ConstantPool(mlir::ModuleOp module, const Target &target);

  /// Weights of which `fill` writes the bytes. A vector load may start at the
  /// last of them.
  mlir::FlatSymbolRefAttr
  addPacked(Key key, int64_t bytes,
            llvm::function_ref<void(llvm::MutableArrayRef<char>)> fill);
  /// The same for weights that are used as they are.
  mlir::FlatSymbolRefAttr addBorrowed(mlir::ElementsAttr value);
  mlir::FlatSymbolRefAttr addTable(const std::vector<char> &bytes);

private:
  mlir::FlatSymbolRefAttr add(mlir::ElementsAttr value, bool isTable,
                              bool isBorrowed);

  const Target &target;
  mlir::SymbolTable symbols;
  mlir::Block::iterator place;
  int64_t count;
  std::map<Key, mlir::FlatSymbolRefAttr> weights;
  std::map<std::vector<char>, mlir::FlatSymbolRefAttr> tables;
};

/// How far past the start of an element a vector load may reach.
int64_t getSlackBytes(const VectorIsa &isa);

/// How much further a load of bit-packed elements may reach.
inline constexpr int64_t packedOverreadBytes = 16;

} // namespace pq::codegen

#endif // PQ_CODEGEN_IR_CONSTANTPOOL_H
