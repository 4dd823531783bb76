//===- Inventory.h - A network's stored tensors, and their uses -----------===//

#ifndef PQ_QUANTIZER_ANALYSIS_INVENTORY_H
#define PQ_QUANTIZER_ANALYSIS_INVENTORY_H

#include "quantizer/Analysis/OutputRole.h"
#include "quantizer/Analysis/StoredTensors.h"
#include "quantizer/Analysis/Uses.h"
#include "support/Advance.h"

namespace pq::quantizer {

/// What can be told of a fused FP32 network with no data.
class Inventory {
public:
  explicit Inventory(mlir::func::FuncOp network);

  mlir::func::FuncOp getNetwork() const { return network; }
  llvm::ArrayRef<nn::KernelOp> getKernels() const { return kernels; }
  llvm::ArrayRef<StoredTensor> getTensors() const { return tensors; }
  const UseAnalysis &getUses() const { return uses; }
  llvm::ArrayRef<OutputRole> getOutputRoles() const { return roles; }

  /// The place of a stored tensor in `getTensors`.
  std::optional<size_t> find(mlir::Value tensor) const;

  /// The activation whose values the kernel of `tensor` only picks from, so
  /// that under one assignment they are not rounded again.
  std::optional<size_t> findCodeSource(size_t tensor) const;

  /// If only a chain of max-pools reads an activation, that chain's result,
  /// since no other values matter. Otherwise the activation itself.
  size_t findPooledResult(size_t tensor) const;

  /// An activation's only reader, if that is a softmax of its elements.
  nn::KernelOp findSoftmaxOf(size_t tensor) const;

  /// Whether an output, or its softmax, has a unit for each of this
  /// contraction's channels. They may be the scores of classes.
  bool givesScores(mlir::Operation *contraction) const {
    return llvm::is_contained(scoringLayers, contraction);
  }

  /// The ONNX nodes that compute an activation, or that read a weight.
  std::vector<std::string> getNodes(size_t tensor) const;

  /// Whether the network is a language model that has a cache.
  bool isDecoder() const {
    return llvm::any_of(getKernels(),
                        [](nn::KernelOp kernel) { return kernel.appends(); });
  }
  /// The multiply-adds of one sample, and the elements that it stores.
  int64_t getWork() const { return work; }

  /// Tells `advance` that all tensors before this one are fitted.
  void reportFitting(size_t tensor, const Advance &advance) const;

private:
  mlir::func::FuncOp network;
  std::vector<nn::KernelOp> kernels;
  std::vector<StoredTensor> tensors;
  UseAnalysis uses;
  std::vector<OutputRole> roles;
  std::vector<mlir::Operation *> scoringLayers;
  llvm::DenseMap<mlir::Value, size_t> places;
  llvm::DenseMap<size_t, size_t> codeSources;
  /// The elements of all weights before each tensor, and then their total.
  std::vector<int64_t> weightsBefore = {0};
  int64_t work = 0;
};

int64_t countMultiplyAdds(mlir::Operation *contraction);
int64_t countWork(nn::KernelOp kernel);

/// Whether a kernel only takes maxima, with each channel in its place.
bool takesChannelMaxima(nn::KernelOp kernel);

/// Whether `kernel` has a softmax, and is not attention.
bool storesProbabilities(nn::KernelOp kernel);

/// Whether each output channel of a contraction reads one input channel.
bool isDepthwise(mlir::Operation *contraction);

/// The contractions whose input is `tensor`, or views of it.
llvm::SmallVector<mlir::Operation *> findContractionsOf(mlir::Value tensor);

/// The activations whose range depends on an input, and the weights that they
/// meet. A mask bears on none, and an index on none past the next norm.
std::vector<size_t> findDependents(const Inventory &inventory, unsigned input);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_ANALYSIS_INVENTORY_H
