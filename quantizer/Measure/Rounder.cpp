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

void Rounder::round(MutableArrayRef<float> values) const {
  const float shift = offset;
  for (float *value = values.begin(); value != values.end();) {
    for (const Channel &channel : channels) {
      *value = (grid.round((*value * channel.reciprocal) - shift) + shift) *
               channel.scale;
      ++value;
    }
  }
}
