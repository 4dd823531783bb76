//===- ScaleStream.cpp - The scale of each element of a tensor ------------===//

#include "quantizer/Plan/ScaleStream.h"

#include <cmath>

using namespace llvm;
using namespace pq::quantizer;

ScaleStream::ScaleStream(const Assignment &assignment,
                         ArrayRef<int64_t> fullShape)
    : assignment(assignment), shape(fullShape) {
  for (int shift : assignment.shifts)
    powers.push_back(std::ldexp(1.0F, shift));
  while (!shape.empty() && countScales(shape.size() - 1) == 1 &&
         !hasShifts(shape.size() - 1))
    runLength *= shape.consume_back();
}

void ScaleStream::run(size_t size, Visitor visitor) {
  visit = visitor;
  if (!powers.empty() && runLength == 1 && assignment.scales.size() == 1) {
    repeatRow(size);
    return;
  }
  if (shape.empty()) {
    runLength = size;
    append(assignment.scales.front());
  } else {
    walk(0, 0, 1);
  }
  flush();
}

/// Every row of an activation is alike, so each block is a slice of one list.
void ScaleStream::repeatRow(size_t size) {
  std::vector<float> rows;
  while (rows.size() < blockSize + powers.size())
    for (float power : powers)
      rows.push_back(assignment.scales.front() * power);
  for (size_t first = 0; first < size; first += blockSize)
    visit(first, ArrayRef(rows).slice(first % powers.size(),
                                      std::min(blockSize, size - first)));
}

void ScaleStream::flush() {
  visit(visited, ArrayRef(block).take_front(filled));
  visited += std::exchange(filled, 0);
}

inline void ScaleStream::append(float scale) {
  if (runLength == 1 && filled < blockSize) {
    block[filled++] = scale;
    return;
  }
  for (size_t left = runLength; left > 0;) {
    if (filled == blockSize)
      flush();
    size_t count = std::min(left, blockSize - filled);
    std::fill_n(block.begin() + filled, count, scale);
    filled += count;
    left -= count;
  }
}

void ScaleStream::walk(size_t axis, int64_t outerScale, float outerPower) {
  const int64_t groups = countScales(axis);
  const int64_t groupSize = shape[axis] / groups;
  const bool isShifted = hasShifts(axis);
  const bool isLast = axis + 1 == shape.size();
  for (int64_t group = 0; group < groups; ++group) {
    int64_t scale = (outerScale * groups) + group;
    for (int64_t i = group * groupSize; i < (group + 1) * groupSize; ++i) {
      float power = isShifted ? powers[i] : outerPower;
      if (isLast)
        append(assignment.scales[scale] * power);
      else
        walk(axis + 1, scale, power);
    }
  }
}
