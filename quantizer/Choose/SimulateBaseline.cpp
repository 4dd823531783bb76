//===- SimulateBaseline.cpp - A network in another format -----------------===//

#include "quantizer/Choose/SimulateBaseline.h"

#include "dialect/NN/IR/Constants.h"
#include "quantizer/Choose/Reconstruct.h"
#include "quantizer/Fit/Gptq.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// A power of two is an E8M0, and any other scale a bf16, as a posit's is.
static int64_t countBytes(int64_t elements, const Encoding &encoding) {
  const BaselineFormat &format = *encoding.grid.getBaseline();
  int64_t scaleBytes = format.scales == ScaleKind::PowerOfTwo ? 1 : 2;
  if (format.scales == ScaleKind::None)
    scaleBytes = 0;
  return llvm::divideCeilSigned(elements * format.width, CHAR_BIT) +
         (scaleBytes * std::ssize(encoding.scales));
}

/// Returns the bytes that the weight takes.
static int64_t roundWeight(Frame &frame, const StoredTensor &stored,
                           size_t place, const Grid &grid, Encoder &encoder,
                           const Aim *aim = nullptr) {
  Encoder::Weight weight = encoder.fitWeight(place, {grid}, aim);
  if (!weight.rounded)
    roundToNearest(weight.rounded.emplace(encoder.readWeight(place)),
                   weight.fit.encoding);
  weight.rounded->shift(encoder.getShifts(place), 1);
  frame.setWeight(stored, weight.rounded->toTensor(), weight.biasCorrection);
  return countBytes(nn::countElements(stored.value), weight.fit.encoding);
}

/// A block format finds its scales at run time.
static Rounder fitRounder(size_t place, const Grid &grid,
                          const Encoder &encoder) {
  return {grid.getBlockSize() != 0
              ? Encoding{grid}
              : encoder.fitActivation(place, {grid})->encoding,
          encoder.getShifts(place)};
}

llvm::Expected<Simulation>
quantizer::simulateBaseline(Baseline baseline, const Inventory &inventory,
                            const Simulator &simulator, Encoder &encoder,
                            const Encoder &activationEncoder,
                            CalibrationSet *samples, const Advance &advance) {
  int64_t bytes = 0;
  for (auto constant : inventory.getNetwork().getOps<nn::ConstantOp>())
    bytes += nn::getTensorBytes(constant.getType());

  const Grid weights(*baseline.weights);
  const Grid activations(*baseline.activations);
  auto network = std::make_shared<RoundedNetwork>(inventory, simulator);
  std::vector<size_t> compensated;
  for (auto [place, tensor] : llvm::enumerate(inventory.getTensors())) {
    inventory.reportFitting(place, advance);
    const bool isWeight = tensor.kind == TensorKind::Weight;
    const Grid &grid = isWeight ? weights : activations;
    // A baseline has no wider form of its own.
    if (!encoder.whyFloat(place).empty() ||
        inventory.getUses().getNeed(tensor.value).width > grid.getWidth())
      continue;
    if (isWeight)
      bytes +=
          roundWeight(network->getWeights(), tensor, place, grid, encoder) -
          nn::getTensorBytes(tensor.value.getType());
    else if (encoder.hasHistogram(place) && !inventory.findCodeSource(place))
      network->setRounder(tensor.value,
                          fitRounder(place, grid, activationEncoder));
    if (encoder.usesGptq(place, grid.getWidth()))
      compensated.push_back(place);
  }
  auto refit = [&](size_t place, const Aim &aim) {
    roundWeight(network->getWeights(), inventory.getTensors()[place], place,
                weights, encoder, &aim);
  };
  if (samples && !compensated.empty())
    if (llvm::Error error = reconstruct(inventory, simulator, *samples, encoder,
                                        *network, compensated, refit, advance))
      return error;
  return Simulation{[network](const Inputs &inputs, ArrayRef<void *> outputs) {
                      return network->run(inputs, outputs);
                    },
                    bytes};
}
