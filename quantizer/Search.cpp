//===- Search.cpp - Finds the assignment of least squared error -----------===//

#include "quantizer/Search.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace pq;
using namespace pq::quantizer;

/// posit<8,0> has kernels twice as fast as any other format's, which is worth
/// this much more noise: 1.5 dB.
static constexpr double fastFormatAllowance = 1.41;

std::optional<double> Energy::getDb() const {
  if (signal <= 0 || noise <= 0)
    return std::nullopt;
  return std::round(100 * std::log10(signal / noise)) / 10;
}

// The bits of a bf16 number the scales in order, almost logarithmically.

static int toScaleIndex(double value) {
  // The margin keeps each scale that is tried, and its reciprocal, normal.
  auto scale = static_cast<float>(std::clamp(value, 0x1p-120, 0x1p120));
  return std::bit_cast<int32_t>(scale) >> 16;
}

static float toScale(int index) { return std::bit_cast<float>(index << 16); }

ScaleFit
quantizer::searchScale(double rms, double peak, int stride,
                       llvm::function_ref<double(float scale)> getNoise) {
  ScaleFit best;
  auto tryScales = [&](int first, int last, int step) {
    for (int index = first; index <= last; index += step) {
      float scale = toScale(index);
      double noise = getNoise(scale) * scale * scale;
      if (noise < best.noise)
        best = {scale, noise};
    }
  };
  tryScales(toScaleIndex(rms / 2), toScaleIndex(peak * 2), scalesPerOctave);
  int centre = toScaleIndex(best.scale);
  tryScales(centre - scalesPerOctave, centre + scalesPerOctave, stride);
  return best;
}

PositFormat
quantizer::chooseFormat(const SearchSpace &space,
                        llvm::function_ref<double(PositFormat)> getNoise) {
  PositFormat best{space.width, space.es.value_or(0), space.rounding};
  if (space.es)
    return best;
  double least = getNoise(best) / (space.width == 8 ? fastFormatAllowance : 1);
  for (PositFormat format{space.width, 1, space.rounding}; !format.whyInvalid();
       ++format.es) {
    double noise = getNoise(format);
    if (noise < least) {
      least = noise;
      best = format;
    }
  }
  return best;
}

Assignment quantizer::getWideAssignment(const SearchSpace &space) {
  unsigned es = space.es.value_or(std::min(2U, space.width - 2));
  return {.format = {space.width, es, space.rounding}, .flush = space.flush};
}
