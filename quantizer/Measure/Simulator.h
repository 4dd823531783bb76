//===- Simulator.h - Runs FP32 kernels one at a time ----------------------===//
//
// The network is compiled once, with its weights, its biases and the operands
// of every kernel as inputs. Any of them can then be rounded between two
// kernels.
//
//===----------------------------------------------------------------------===//

#ifndef PQ_QUANTIZER_MEASURE_SIMULATOR_H
#define PQ_QUANTIZER_MEASURE_SIMULATOR_H

#include "dialect/NN/IR/TensorSpec.h"
#include "quantizer/Analysis/Inventory.h"
#include "quantizer/Measure/CalibrationSet.h"

namespace pq::quantizer {

class Simulator {
public:
  static llvm::Expected<std::unique_ptr<Simulator>>
  create(const Inventory &inventory, CalibrationSet &dataset);

  /// Whether `Frame::probe` can give the input of this weight's contraction.
  bool hasProbe(const StoredTensor &weight) const {
    return probes.contains(weight.value);
  }

  /// Whether a weight's contraction has a constant bias.
  bool hasBias(const StoredTensor &weight) const {
    return biases.contains(weight.value);
  }

private:
  friend class Frame;
  class Builder;

  /// A tensor in memory. Slots are the program's inputs.
  struct Slot {
    Extent bytes;
    /// The program's output that computes it, if one does.
    std::optional<size_t> step;
    /// The FP32 network's own weight or bias.
    llvm::ArrayRef<float> constant;
  };

  explicit Simulator(const Inventory &inventory) : inventory(inventory) {}

  const Inventory &inventory;
  Signature signature;
  Program program;
  size_t steps = 0;
  std::vector<Slot> slots;
  /// The slot of each input, weight and kernel.
  llvm::DenseMap<mlir::Value, size_t> places;
  /// For a weight, the slots of its contraction's bias and input.
  llvm::DenseMap<mlir::Value, size_t> biases;
  llvm::DenseMap<mlir::Value, size_t> probes;
  /// Constants that had to be laid out anew.
  std::vector<std::vector<float>> copies;
};

/// The most that a frame's activations take.
int64_t countFrameBytes(const Inventory &inventory);

/// The tensors of one run. It starts with the FP32 weights.
class Frame {
public:
  explicit Frame(const Simulator &simulator);

  /// These must stay in place while they are read.
  void setInputs(const Inputs &inputs);
  /// The same with copies of its own.
  void copyInputs(const Inputs &inputs);
  llvm::ArrayRef<int64_t> getSizes() const { return sizes; }

  /// Reads all that `other` has, until it is computed or set here.
  void borrow(const Frame &other) {
    addresses = other.addresses;
    sizes = other.sizes;
    isBorrowed = true;
  }

  void setWeight(const StoredTensor &weight, llvm::ArrayRef<float> values,
                 llvm::ArrayRef<float> biasCorrection);
  /// Reads the weight, and its bias, that `other` now has.
  void borrowWeight(const Frame &other, const StoredTensor &weight);
  /// Goes back to the FP32 weight, and frees the other.
  void resetWeight(const StoredTensor &weight);

  /// Returns 0 or an nn::Fault.
  int step(nn::KernelOp kernel);

  /// Steps through all kernels, and calls `observe` after each, until a fault.
  int run(llvm::function_ref<void(nn::KernelOp)> observe = nullptr);

  /// Runs the chosen samples, several at once. It calls `visit` with the index
  /// of each in turn, while this frame shows that sample's tensors.
  llvm::Error runSamples(CalibrationSet &dataset, SampleFilter filter,
                         llvm::function_ref<void(int64_t)> visit);

  /// The input of a weight's contraction, once its kernel has run. It lasts
  /// until the next call.
  const float *probe(const StoredTensor &weight);

  llvm::ArrayRef<char> getBytes(mlir::Value tensor) const;
  llvm::ArrayRef<float> getFloats(mlir::Value tensor) const;

  /// A kernel's result, in this frame's own memory.
  llvm::MutableArrayRef<float> edit(nn::KernelOp kernel);

  /// Frees an input or a result that nothing will read again, and any probe.
  void release(mlir::Value tensor);

private:
  int compute(size_t slot, std::vector<float> &memory);
  void set(size_t slot, std::vector<float> values);

  const Simulator &simulator;
  std::vector<const void *> addresses;
  std::vector<int64_t> sizes;
  /// Then it must find the other's sizes.
  bool isBorrowed = false;
  std::vector<std::vector<float>> storage;
  std::vector<void *> outputs;
  std::vector<float> probed;
  /// The last slot: the step that the program is to take.
  int32_t chosen = 0;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_SIMULATOR_H
