//===- RoundedNetwork.h - A simulation of rounded tensors -------*- C++ -*-===//

#ifndef PQ_QUANTIZER_MEASURE_ROUNDEDNETWORK_H
#define PQ_QUANTIZER_MEASURE_ROUNDEDNETWORK_H

#include "quantizer/Measure/Rounder.h"
#include "quantizer/Measure/Simulator.h"
#include "support/Parallel.h"

namespace pq::quantizer {

/// The FP32 kernels, with some weights replaced and some results rounded.
class RoundedNetwork {
public:
  RoundedNetwork(const Inventory &inventory, const Simulator &simulator);

  /// Holds the weights. They must not change once `run` has been called.
  Frame &getWeights() { return weights; }
  void setRounder(mlir::Value activation, Rounder rounder);

  /// Rounds the result that `kernel` has just left in `frame`.
  void round(Frame &frame, nn::KernelOp kernel) const;

  /// As a Program does.
  int run(const Inputs &inputs, llvm::ArrayRef<void *> outputs);

private:
  const Inventory &inventory;
  Frame weights;
  Pool<Frame> frames;
  llvm::DenseMap<mlir::Value, std::unique_ptr<Rounder>> rounders;
};

/// Gives `frame` the values and the bias of a weight that has an assignment.
void setPlannedWeight(Frame &frame, const StoredTensor &weight,
                      const TensorPlan &entry);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_ROUNDEDNETWORK_H
