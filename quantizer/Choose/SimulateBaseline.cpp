//===- SimulateBaseline.cpp - A network in another format -----------------===//

#include "quantizer/Choose/SimulateBaseline.h"

#include "dialect/NN/IR/Constants.h"
#include "quantizer/Fit/Gptq.h"
#include "quantizer/Measure/Rounder.h"
#include "support/Parallel.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

static constexpr int64_t scaleBytes = 2;

namespace {
class RoundedNetwork {
public:
  RoundedNetwork(const Inventory &inventory, const Simulator &simulator)
      : inventory(inventory), weights(simulator), frames([&] {
          auto frame = std::make_unique<Frame>(simulator);
          frame->borrow(weights);
          return frame;
        }) {}

  /// Returns the bytes that the weight takes.
  int64_t roundWeight(size_t tensor, const Grid &grid, Encoder &encoder);
  void roundActivation(size_t tensor, const Grid &grid, const Encoder &encoder);

  int run(const Inputs &inputs, ArrayRef<void *> outputs) {
    return frames.use(
        [&](Frame &frame) { return run(frame, inputs, outputs); });
  }

private:
  int run(Frame &frame, const Inputs &inputs, ArrayRef<void *> outputs) const;

  const Inventory &inventory;
  Frame weights;
  Pool<Frame> frames;
  DenseMap<Value, std::unique_ptr<Rounder>> rounders;
};
} // namespace

int64_t RoundedNetwork::roundWeight(size_t tensor, const Grid &grid,
                                    Encoder &encoder) {
  const StoredTensor &stored = inventory.getTensors()[tensor];
  Encoder::Weight weight = encoder.fitWeight(tensor, {grid});
  const Encoding &encoding = weight.fit.encoding;
  if (!weight.rounded)
    roundToNearest(weight.rounded.emplace(encoder.readWeight(tensor)),
                   encoding);
  weight.rounded->shift(encoder.getShifts(tensor), 1);
  weights.setWeight(stored, weight.rounded->toTensor(), weight.biasCorrection);
  const bool isScaled =
      llvm::any_of(encoding.scales, [](float scale) { return scale != 1; });
  return (nn::countElements(stored.value) * grid.getWidth() / 8) +
         (isScaled ? scaleBytes * std::ssize(encoding.scales) : 0);
}

void RoundedNetwork::roundActivation(size_t tensor, const Grid &grid,
                                     const Encoder &encoder) {
  if (!inventory.findCodeSource(tensor))
    rounders[inventory.getTensors()[tensor].value] = std::make_unique<Rounder>(
        encoder.fitActivation(tensor, {grid})->encoding,
        encoder.getShifts(tensor));
}

int RoundedNetwork::run(Frame &frame, const Inputs &inputs,
                        ArrayRef<void *> outputs) const {
  frame.setInputs(inputs);
  if (int status = frame.run([&](nn::KernelOp kernel) {
        if (auto rounder = rounders.find(kernel); rounder != rounders.end())
          rounder->second->round(frame.edit(kernel));
      }))
    return status;
  Operation *terminator = inventory.getNetwork().front().getTerminator();
  for (auto [value, output] : llvm::zip(terminator->getOperands(), outputs))
    llvm::copy(frame.getBytes(value), static_cast<char *>(output));
  return 0;
}

Simulation quantizer::simulateBaseline(Baseline baseline,
                                       const Inventory &inventory,
                                       const Simulator &simulator,
                                       Encoder &encoder,
                                       const Advance &advance) {
  int64_t bytes = 0;
  for (auto constant : inventory.getNetwork().getOps<nn::ConstantOp>())
    bytes += nn::getTensorBytes(constant.getType());

  const Grid grid(baseline);
  auto network = std::make_shared<RoundedNetwork>(inventory, simulator);
  for (auto [place, tensor] : llvm::enumerate(inventory.getTensors())) {
    inventory.reportFitting(place, advance);
    // A baseline has no wider form of its own.
    if (!encoder.whyFloat(place).empty() ||
        inventory.getUses().getNeed(tensor.value).width > grid.getWidth() ||
        (tensor.kind == TensorKind::Activation && !encoder.hasHistogram(place)))
      continue;
    if (tensor.kind == TensorKind::Activation)
      network->roundActivation(place, grid, encoder);
    else
      bytes += network->roundWeight(place, grid, encoder) -
               nn::getTensorBytes(tensor.value.getType());
  }
  return {[network](const Inputs &inputs, ArrayRef<void *> outputs) {
            return network->run(inputs, outputs);
          },
          bytes};
}
