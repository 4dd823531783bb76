//===- Rounder.cpp - Rounds an activation in a simulation -----------------===//

#include "quantizer/Measure/Rounder.h"

using namespace llvm;
using namespace pq::quantizer;

Rounder::Rounder(const Encoding &encoding, ArrayRef<int> shifts)
    : grid(encoding.grid), offset(encoding.offset) {
  for (size_t i = 0; i < std::max<size_t>(shifts.size(), 1); ++i) {
    float scale =
        std::ldexp(encoding.scales.front(), shifts.empty() ? 0 : shifts[i]);
    channels.push_back({scale, 1 / scale});
  }
}

Rounder::Rounder(const Assignment &assignment)
    : Rounder(
          {.grid = Grid(assignment.format, assignment.flush, assignment.window),
           .scales = assignment.scales,
           .offset = assignment.offset},
          assignment.shifts) {}

/// The Microscaling specification scales a block by its largest power of two,
/// which may clip. Twice that is taken where it errs less.
void Rounder::roundBlock(MutableArrayRef<float> block, size_t first) const {
  auto getChannel = [&](size_t i) {
    return channels[(first + i) % channels.size()];
  };
  float largest = 0;
  for (auto [i, value] : enumerate(block)) {
    value *= getChannel(i).reciprocal;
    largest = std::max(largest, std::abs(value));
  }
  auto findNoise = [&](float scale) {
    double noise = 0;
    for (const float value : block)
      noise += std::pow(value - (grid.round(value / scale) * scale), 2);
    return noise;
  };
  // These are the ends of an E8M0 scale, less the room for twice it.
  float scale = std::ldexp(1.0F, std::clamp(std::ilogb(largest), -126, 126));
  if (largest > grid.getLargest() * scale &&
      findNoise(2 * scale) < findNoise(scale))
    scale *= 2;
  for (auto [i, value] : enumerate(block))
    value = grid.round(value / scale) * scale * getChannel(i).scale;
}

void Rounder::round(MutableArrayRef<float> values, int64_t rowLength) const {
  if (const int64_t size = grid.getBlockSize()) {
    for (; !values.empty(); values = values.drop_front(rowLength))
      for (int64_t first = 0; first < rowLength; first += size)
        roundBlock(values.slice(first, std::min(size, rowLength - first)),
                   first);
    return;
  }
  const float shift = offset;
  for (float *value = values.begin(); value != values.end();) {
    for (const Channel &channel : channels) {
      *value = (grid.round((*value * channel.reciprocal) - shift) + shift) *
               channel.scale;
      ++value;
    }
  }
}
