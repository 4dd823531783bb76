//===- Magnitudes.cpp - Where a tensor's values lie in its format ---------===//

#include "report/Html/Magnitudes.h"

#include "quantizer/Plan/ScaleStream.h"

#include <bit>
#include <cmath>
#include <numbers>

using namespace llvm;
using namespace pq;
using namespace pq::report;

static constexpr int fractionBits = 23;
static constexpr int exponentBias = 127;
static constexpr uint32_t fractionMask = (1U << fractionBits) - 1;

static constexpr size_t binCount = size_t{256} * Magnitudes::binsPerOctave;
static constexpr uint32_t zeroSlot = binCount;
static constexpr uint32_t nonFiniteSlot = binCount + 1;

/// A subnormal shares the first bins.
static uint32_t findBin(float magnitude) {
  static_assert(Magnitudes::binsPerOctave == 2);
  constexpr uint32_t middle =
      std::bit_cast<uint32_t>(std::numbers::sqrt2_v<float>) & fractionMask;
  const auto bits = std::bit_cast<uint32_t>(magnitude);
  return (2 * (bits >> fractionBits)) +
         ((bits & fractionMask) > middle ? 1 : 0);
}

void Magnitudes::add(const quantizer::TensorPlan &tensor,
                     ArrayRef<float> elements) {
  const quantizer::Assignment unscaled;
  const quantizer::Assignment &assignment =
      tensor.assignment ? *tensor.assignment : unscaled;
  const float offset = assignment.offset;
  // A value that was scaled to maxpos may miss it by a rounding.
  const float limit =
      tensor.assignment
          ? std::ldexp(1 + 0x1p-20F, assignment.format.maxExponent())
          : INFINITY;

  std::array<int64_t, nonFiniteSlot + 1> counts{};
  auto addBlock = [&](size_t first, ArrayRef<float> scales) {
    // With no branch and no counting, this loop is vectorized.
    std::array<uint32_t, quantizer::ScaleStream::blockSize> slots{};
    const float *block = elements.data() + first;
    int beyond = 0;
    for (size_t i = 0; i < scales.size(); ++i) {
      const float magnitude = std::abs((block[i] / scales[i]) - offset);
      const uint32_t slot =
          std::isfinite(block[i]) ? findBin(magnitude) : nonFiniteSlot;
      slots[i] = block[i] == 0 ? zeroSlot : slot;
      beyond += slots[i] < binCount && magnitude > limit ? 1 : 0;
    }
    clipped += beyond;
    for (size_t i = 0; i < scales.size(); ++i)
      ++counts[slots[i]];
  };
  quantizer::ScaleStream(assignment, tensor.shape)
      .run(elements.size(), addBlock);

  values += std::ssize(elements);
  zeros += counts[zeroSlot];
  nonFinite += counts[nonFiniteSlot];
  for (size_t bin = 0; bin < binCount; ++bin)
    if (counts[bin] != 0)
      bins[static_cast<int>(bin) - (exponentBias * binsPerOctave)] +=
          counts[bin];
}
