//===- RoundedNetwork.cpp - A simulation of rounded tensors ---------------===//

#include "quantizer/Measure/RoundedNetwork.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

RoundedNetwork::RoundedNetwork(const Inventory &inventory,
                               const Simulator &simulator)
    : inventory(inventory), weights(simulator), frames([&] {
        auto frame = std::make_unique<Frame>(simulator);
        frame->borrow(weights);
        return frame;
      }) {}

void RoundedNetwork::setRounder(Value activation, Rounder rounder) {
  rounders[activation] = std::make_unique<Rounder>(std::move(rounder));
}

void RoundedNetwork::round(Frame &frame, nn::KernelOp kernel) const {
  if (auto rounder = rounders.find(kernel); rounder != rounders.end())
    rounder->second->round(frame.edit(kernel),
                           multiplyAll(nn::getExtents(kernel).take_back())
                               .evaluate(frame.getSizes()));
}

int RoundedNetwork::run(const Inputs &inputs, ArrayRef<void *> outputs) {
  return frames.use([&](Frame &frame) {
    frame.setInputs(inputs);
    if (int status =
            frame.run([&](nn::KernelOp kernel) { round(frame, kernel); }))
      return status;
    Operation *terminator = inventory.getNetwork().front().getTerminator();
    for (auto [value, output] : llvm::zip(terminator->getOperands(), outputs))
      llvm::copy(frame.getBytes(value), static_cast<char *>(output));
    return 0;
  });
}

void quantizer::setPlannedWeight(Frame &frame, const StoredTensor &weight,
                                 const TensorPlan &entry) {
  const RoundedWeight rounded = getCodes(weight, entry);
  std::vector<float> values(nn::countElements(weight.value));
  decode(*entry.assignment, entry.shape, rounded.codes.data(), values);
  frame.setWeight(weight, values, rounded.biasCorrection);
}
