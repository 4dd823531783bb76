//===- WeightMatrix.cpp - A weight, as one row for each channel -----------===//

#include "quantizer/Numerics/WeightMatrix.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;
using namespace pq::quantizer;

std::vector<float> pq::quantizer::swapAxes(ArrayRef<float> values,
                                           int64_t first, int64_t second) {
  if (first == 1 || second == 1)
    return values.vec();
  constexpr int64_t tile = 16;
  const int64_t run = std::ssize(values) / (first * second);
  std::vector<float> swapped(values.size());
  for (int64_t begin = 0; begin < first; begin += tile)
    for (int64_t j = 0; j < second; ++j)
      for (int64_t i = begin; i < std::min(begin + tile, first); ++i)
        for (int64_t k = 0; k < run; ++k)
          swapped[(((j * first) + i) * run) + k] =
              values[(((i * second) + j) * run) + k];
  return swapped;
}

WeightMatrix::WeightMatrix(ArrayRef<float> tensor, ArrayRef<int64_t> shape,
                           std::optional<int64_t> channelAxis)
    : inner(std::ssize(tensor)) {
  if (channelAxis) {
    outer = product_of(shape.take_front(*channelAxis));
    rows = shape[*channelAxis];
    inner /= outer * rows;
  }
  values = swapAxes(tensor, outer, rows);
}

void WeightMatrix::shift(ArrayRef<int> shifts, int times) {
  if (shifts.empty())
    return;
  std::vector<float> factors;
  for (int shift : shifts)
    factors.insert(factors.end(), getColumns() / shifts.size(),
                   std::ldexp(1.0F, times * shift));
  for (int64_t row = 0; row < rows; ++row)
    for (auto [value, factor] : zip(getRow(row), factors))
      value *= factor;
}

std::vector<float> WeightMatrix::toTensor() const {
  return swapAxes(values, rows, outer);
}
