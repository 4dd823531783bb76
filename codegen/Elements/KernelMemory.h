//===- KernelMemory.h - The memory that a kernel function is handed -------===//

#ifndef PQ_CODEGEN_ELEMENTS_KERNELMEMORY_H
#define PQ_CODEGEN_ELEMENTS_KERNELMEMORY_H

#include "codegen/Elements/BitPacking.h"
#include "codegen/IR/ConstantPool.h"
#include "codegen/IR/ProgramOps.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/NNOps.h"

namespace pq::codegen {

class WorkPartition;

/// What a caller must pass for a parameter of a kernel function. The first,
/// which is the result, has none.
struct KernelArgument {
  enum class Kind : uint8_t { Operand, Scratch, Constant, Sizes, Patch };

  Kind kind;
  /// Which operand of the nn.kernel, or the bytes of the scratch.
  int64_t number = 0;
  mlir::FlatSymbolRefAttr constant = {};
  /// Whether the result may be written over this operand.
  bool mayHoldResult = false;
};

/// The rows of its result that one call of a kernel computes.
struct Patch {
  Index firstRow;
  int64_t rows;
};

/// Adds parameters to a kernel function as its code asks for memory. Constants
/// arrive by pointer, so layers that differ only in them get the same code.
class KernelMemory {
public:
  /// `partition` is null for a kernel that stays on one thread.
  KernelMemory(Emitter &emitter, mlir::Block &entry, nn::KernelOp kernel,
               ConstantPool &constants, WorkPartition *partition);

  /// Where the value that the kernel yields belongs.
  Buffer getResult();

  /// Call before the loops that store `tensor`. Returns null unless threads may
  /// divide them, as they may for the result alone. Code that does so must
  /// store all of it in shared loops, and read none of it back.
  WorkPartition *getPartition(mlir::Value tensor);

  /// Absent unless the kernel runs patch by patch.
  const std::optional<Patch> &getPatch() const { return patch; }

  /// A word that is the same for every patch, and so may be kept from the
  /// first.
  Lanes computeOnce(mlir::Type type, llvm::function_ref<Lanes()> compute);

  /// Whether one element of an argument of the body tells if any is NaR.
  bool isAllOrNoNaR(mlir::Value tensor) const;
  /// Promises the same of `tensor`.
  void noteAllOrNoNaR(mlir::Value tensor);

  /// Records that `buffer` has the elements of `tensor`.
  void hold(mlir::Value tensor, Buffer buffer) { held[tensor] = buffer; }
  bool isHeld(mlir::Value tensor) const { return held.contains(tensor); }

  /// Loads from an argument of the kernel's body, a constant or a held tensor.
  Lanes load(mlir::Value tensor, const Index &offset);

  /// Loads from a table, which `key` names within this kernel.
  Lanes loadTable(const void *key, const Index &offset,
                  llvm::function_ref<std::vector<float>()> compute);

  /// The same for a table of integers, which are loaded as i32.
  Lanes loadIntegers(const void *key, const Index &offset,
                     llvm::ArrayRef<int32_t> values);

  /// Bytes that other kernels may well want too.
  Buffer getSharedTable(const std::vector<char> &bytes);

  /// The elements of `tensor`, as `constant` has them packed.
  PackedBuffer getWeights(mlir::Value tensor, mlir::FlatSymbolRefAttr constant);

  /// Uninitialized memory. A vector load may start at its last element.
  Buffer allocateScratch(mlir::Type elementType, int64_t count);

  /// Promises that the code for `contraction` computes no output twice.
  void noteSinglePass(mlir::Operation *contraction) {
    singlePasses.insert(contraction);
  }

  /// Call once the code is complete.
  llvm::SmallVector<KernelArgument> finish();

private:
  struct Table {
    int64_t offset;
    mlir::Type elementType;
  };

  mlir::Value addParameter(KernelArgument argument);
  void beginPatch(program::PatchAttr rows);
  Lanes loadOperand(mlir::Value operand, const Index &offset);
  KernelArgument &getArgument(mlir::BlockArgument parameter) {
    return arguments[parameter.getArgNumber() - 1];
  }
  Table addTable(llvm::ArrayRef<float> values);
  Lanes loadEntry(const Table &table, const Index &offset);
  bool storesEachElementOnce();

  Emitter &emitter;
  mlir::Block &entry;
  nn::KernelOp kernel;
  ConstantPool &constants;
  WorkPartition *partition;
  llvm::SmallVector<KernelArgument> arguments;
  llvm::DenseMap<mlir::Value, Buffer> held;
  llvm::DenseMap<mlir::Value, mlir::Value> tensorPointers;
  llvm::DenseMap<mlir::Attribute, mlir::Value> weightPointers;
  llvm::DenseSet<mlir::Operation *> singlePasses;
  /// Scales and biases travel together, behind one pointer.
  std::vector<char> tableBytes;
  llvm::DenseMap<const void *, Table> tables;
  mlir::Value resultPointer;
  mlir::BlockArgument tablePointer;
  mlir::BlockArgument scratchPointer;
  mlir::Value sizesPointer;
  std::optional<Patch> patch;
  /// Null unless the result is partial.
  Buffer carry;
};

/// The type in which the elements of a tensor are loaded and stored.
mlir::Type getStorageType(mlir::Value tensor);

/// The bits that an element of a constant takes among the weights.
int64_t getPackedWidth(mlir::Value tensor);

} // namespace pq::codegen

#endif // PQ_CODEGEN_ELEMENTS_KERNELMEMORY_H
