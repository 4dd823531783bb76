//===- Distortion.cpp - How far outputs are from FP32 ---------------------===//

#include "quantizer/Measure/Distortion.h"

#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Signature.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// About this many elements are doubles at one time.
static constexpr int64_t blockElements = 4096;

/// Noise is capped, so that its sums stay finite.
static constexpr double maxNoise = 1e12;

namespace {

/// An output, with each position along the axes that vary as a sample.
class OutputReader {
public:
  OutputReader(const Frame &frame, Value output)
      : type(getElementTypeOrSelf(output)),
        bytes(nn::getTensorSpec("", output.getType())
                  .sortByPosition(frame.getBytes(output), frame.getSizes(),
                                  storage)) {}

  int64_t size() const { return std::ssize(bytes) / nn::getElementBytes(type); }
  std::vector<double> read(int64_t first, int64_t count) const;

private:
  Type type;
  std::vector<char> storage;
  ArrayRef<char> bytes;
};

} // namespace

std::vector<double> OutputReader::read(int64_t first, int64_t count) const {
  if (type.isF32()) {
    const float *values = reinterpret_cast<const float *>(bytes.data()) + first;
    return {values, values + count};
  }
  const int64_t size = nn::getElementBytes(type);
  std::vector<double> values(count);
  for (auto [index, value] : llvm::enumerate(values)) {
    uint64_t raw = 0;
    std::memcpy(&raw, &bytes[(first + index) * size], size);
    const APInt bits(8 * size, raw);
    auto real = dyn_cast<FloatType>(type);
    value = real ? APFloat(real.getFloatSemantics(), bits).convertToDouble()
                 : bits.signedRoundToDouble();
  }
  return values;
}

static void forEachBlock(int64_t size, const OutputSpread &spread,
                         function_ref<void(int64_t, int64_t)> visit) {
  const auto block =
      static_cast<int64_t>(llvm::alignTo(blockElements, spread.getRowLength()));
  for (int64_t first = 0; first < size; first += block)
    visit(first, std::min(block, size - first));
}

Variation::Variation(const Inventory &inventory)
    : outputs(inventory.getNetwork().front().getTerminator()->getOperands()) {
  for (auto [output, role] : llvm::zip(outputs, inventory.getOutputRoles()))
    spreads.emplace_back(
        nn::getTensorSpec("", output.getType()).atOnePosition().shape, role,
        isa<FloatType>(getElementTypeOrSelf(output)));
}

void Variation::add(const Frame &reference) {
  for (auto [output, spread] : llvm::zip(outputs, spreads)) {
    const OutputReader exact(reference, output);
    forEachBlock(exact.size(), spread, [&](int64_t first, int64_t count) {
      spread.add(first, exact.read(first, count));
    });
  }
}

Distortion::Distortion(const Variation &variation)
    : variation(variation),
      noises(variation.spreads.begin(), variation.spreads.end()) {}

void Distortion::add(const Frame &reference, const Frame &trial) {
  for (auto [output, spread, noise] :
       llvm::zip(variation.outputs, variation.spreads, noises)) {
    const OutputReader exact(reference, output);
    const OutputReader rounded(trial, output);
    forEachBlock(exact.size(), spread, [&](int64_t first, int64_t count) {
      noise.add(spread, first, exact.read(first, count),
                rounded.read(first, count));
    });
  }
}

void Distortion::addIndependent(const Distortion &other) {
  faulted |= other.faulted;
  for (auto [noise, added] : llvm::zip_equal(noises, other.noises))
    noise.addIndependent(added);
}

double Distortion::getNoiseRatio(double Fidelity::*measure) const {
  double ratio = faulted ? 1 : 0;
  for (auto [spread, noise] : llvm::zip(variation.spreads, noises))
    ratio += std::min(noise.judge(spread).*measure, maxNoise);
  return ratio;
}
