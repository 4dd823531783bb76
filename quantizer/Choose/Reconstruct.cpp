//===- Reconstruct.cpp - Rounds a network layer after layer ---------------===//

#include "quantizer/Choose/Reconstruct.h"

#include "dialect/NN/IR/Constants.h"
#include "quantizer/Measure/Patches.h"
#include "quantizer/Measure/Samples.h"

#include "llvm/Support/Parallel.h"

#include <list>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// All samples wait between two kernels, in about this much memory.
static constexpr int64_t maxBytes = int64_t{3} << 30;
static constexpr int64_t maxSamples = 2048;

static constexpr int64_t patchesPerColumn = 64;
static constexpr int64_t minPatches = 16384;
static constexpr int64_t maxPatches = 49152;

namespace {
/// One sample, on its way through both networks.
struct Trip {
  Frame exact;
  Frame rounded;
  bool isLost = false;
};
} // namespace

/// The inputs and results that no kernel after this one reads.
static SmallVector<Value> listLastUses(nn::KernelOp kernel) {
  llvm::SetVector<Value> ended;
  for (Value input : kernel.getInputs())
    if (!input.getDefiningOp<nn::ConstantOp>() &&
        llvm::none_of(input.getUsers(), [&](Operation *user) {
          return kernel->isBeforeInBlock(user);
        }))
      ended.insert(input);
  return ended.takeVector();
}

static int64_t countPeakBytes(const Inventory &inventory) {
  int64_t live = llvm::sum_of(llvm::map_range(
      inventory.getNetwork().getArgumentTypes(), nn::getTensorBytes));
  int64_t peak = 1;
  for (nn::KernelOp kernel : inventory.getKernels()) {
    live += nn::getTensorBytes(kernel.getType());
    peak = std::max(peak, live);
    for (Value ended : listLastUses(kernel))
      live -= nn::getTensorBytes(ended.getType());
  }
  return peak;
}

static std::optional<Aim> findAim(const StoredTensor &weight, size_t place,
                                  const Encoder &encoder,
                                  std::list<Trip> &trips) {
  Patches patches(weight.contraction, encoder.getShifts(place));
  PatchPicker picker(std::clamp(patchesPerColumn * patches.getColumns(),
                                minPatches, maxPatches),
                     std::ssize(trips));
  AimFitter fitter(encoder.readWeight(place), patches.getGroups());
  for (Trip &trip : trips) {
    patches.setSizes(trip.exact.getSizes());
    const float *exactInput = trip.exact.probe(weight);
    const float *roundedInput = trip.rounded.probe(weight);
    for (const int64_t position : picker.pick(patches.getCount())) {
      std::vector<float> exact(patches.getGroups() * patches.getColumns());
      std::vector<float> rounded(exact.size());
      patches.read(exactInput, position, exact);
      patches.read(roundedInput, position, rounded);
      fitter.add(exact, rounded);
    }
  }
  return fitter.finish(encoder.correctsBias(place));
}

/// A sample is lost where rounding changes its sizes, or makes it fault.
static void step(std::list<Trip> &trips, nn::KernelOp kernel,
                 const RoundedNetwork &network) {
  const SmallVector<Value> ended = listLastUses(kernel);
  llvm::parallelForEach(
      llvm::to_vector(llvm::make_pointer_range(trips)), [&](Trip *trip) {
        trip->isLost = trip->exact.step(kernel) != 0 ||
                       trip->rounded.step(kernel) != 0 ||
                       trip->exact.getSizes() != trip->rounded.getSizes();
        if (!trip->isLost)
          network.round(trip->rounded, kernel);
        for (Value tensor : ended) {
          trip->exact.release(tensor);
          trip->rounded.release(tensor);
        }
      });
  trips.remove_if([](const Trip &trip) { return trip.isLost; });
}

llvm::Error
quantizer::reconstruct(const Inventory &inventory, const Simulator &simulator,
                       CalibrationSet &dataset, const Encoder &encoder,
                       RoundedNetwork &network, ArrayRef<size_t> weights,
                       Refitter refit, const Advance &advance) {
  const int64_t wanted = std::clamp<int64_t>(
      maxBytes / 2 / countPeakBytes(inventory), 1, maxSamples);
  std::list<Trip> trips;
  if (llvm::Error error = dataset.forEachSample(
          [&](int64_t index) {
            return isSpread(index, dataset.countSamples(), wanted);
          },
          [&](const Inputs &inputs) {
            Trip &trip = trips.emplace_back(Frame(simulator), Frame(simulator));
            trip.rounded.borrow(network.getWeights());
            trip.exact.copyInputs(inputs);
            trip.rounded.copyInputs(inputs);
            return 0;
          }))
    return error;

  DenseMap<Operation *, size_t> weightOf;
  for (const size_t place : weights)
    weightOf[inventory.getTensors()[place].contraction] = place;
  for (auto [number, each] : llvm::enumerate(inventory.getKernels())) {
    advance(static_cast<int64_t>(number), std::ssize(inventory.getKernels()));
    nn::KernelOp kernel = each;
    for (Operation &op : *kernel.getBody()) {
      const auto place = weightOf.find(&op);
      if (place == weightOf.end())
        continue;
      const StoredTensor &weight = inventory.getTensors()[place->second];
      if (const std::optional<Aim> aim =
              findAim(weight, place->second, encoder, trips))
        refit(place->second, *aim);
      for (Trip &trip : trips)
        trip.rounded.borrowWeight(network.getWeights(), weight);
    }
    step(trips, kernel, network);
  }
  return llvm::Error::success();
}
