//===- EntryCloner.h - Copies an entry point for narrower tensors ---------===//
//
// The copies are made of finished LLVM IR, and differ only in how they load and
// store the caller's tensors. So in any arithmetic they compute just what the
// original does, with the same weights and the same arena.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_CODEGEN_OBJECT_ENTRYCLONER_H
#define PQ_CODEGEN_OBJECT_ENTRYCLONER_H

#include "llvm/IR/IRBuilder.h"

#include <map>

namespace pq::codegen {

/// How a float32 tensor lies in the caller's memory instead.
struct Conversion {
  llvm::IntegerType *storage;
  /// For an input, `i32 (storage, i32 element)`, which gives a float's bits.
  /// For an output, `storage (i32 bits)`.
  llvm::Function *function;

  auto operator<=>(const Conversion &) const = default;
};

class EntryCloner {
public:
  explicit EntryCloner(size_t inputCount) : inputCount(inputCount) {}

  /// Tensors count through the inputs and then the outputs. One cannot be
  /// converted if it is an output that the model reads again.
  bool canConvert(llvm::Function &entry, size_t tensor) const;

  /// Copies `entry`, whose parameters start as those of NAME_invoke, and the
  /// kernels that touch the tensors of `conversions`.
  llvm::Function *clone(llvm::Function &entry, const llvm::Twine &name,
                        const std::map<size_t, Conversion> &conversions);

private:
  /// By a kernel's parameter.
  using Conversions = std::map<unsigned, Conversion>;

  std::optional<size_t> findTensor(llvm::Value *pointer) const;
  llvm::Function *cloneKernel(llvm::Function &kernel,
                              const Conversions &conversions);

  size_t inputCount;
  std::map<std::pair<llvm::Function *, Conversions>, llvm::Function *> kernels;
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_OBJECT_ENTRYCLONER_H
