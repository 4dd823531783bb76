//===- Patches.cpp - The vectors that a contraction multiplies ------------===//

#include "quantizer/Measure/Patches.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

Patches::Patches(Operation *contraction, ArrayRef<int> shifts)
    : inputExtents(nn::getExtents(contraction->getOperand(0))),
      outputExtents(nn::getExtents(contraction->getResult(0))) {
  ArrayRef<int64_t> input = nn::getShape(contraction->getOperand(0));
  ArrayRef<int64_t> output = nn::getShape(contraction->getResult(0));
  factors.resize(input.back(), 1);
  for (auto [factor, shift] : llvm::zip(factors, shifts))
    factor = std::ldexp(1.0F, shift);

  auto conv = dyn_cast<nn::ConvOp>(contraction);
  if (!conv)
    return;
  groups = static_cast<int64_t>(conv.getGroups());
  ArrayRef<int64_t> window = nn::getShape(conv.getFilter()).drop_front(2);
  taps = llvm::product_of(window);
  for (size_t axis = window.size(); axis-- > 0;)
    axes.push_back({input[axis + 1], output[axis + 1], window[axis],
                    conv.getStrides()[axis], conv.getDilations()[axis],
                    conv.getPads()[axis]});
}

void Patches::setSizes(ArrayRef<int64_t> sizes) {
  count = multiplyAll((axes.empty() ? inputExtents : outputExtents).drop_back())
              .evaluate(sizes);
  for (auto [axis, input, output] :
       llvm::zip(axes, llvm::reverse(inputExtents.drop_back()),
                 llvm::reverse(outputExtents.drop_back()))) {
    axis.input = input.evaluate(sizes);
    axis.output = output.evaluate(sizes);
  }
}

int64_t Patches::locate(int64_t position, int64_t tap) const {
  int64_t place = 0;
  int64_t stride = 1;
  for (const Axis &axis : axes) {
    int64_t index = (position % axis.output * axis.stride) +
                    (tap % axis.window * axis.dilation) - axis.pad;
    if (index < 0 || index >= axis.input)
      return -1;
    place += index * stride;
    stride *= axis.input;
    position /= axis.output;
    tap /= axis.window;
  }
  return place + (position * stride);
}

void Patches::read(const float *input, int64_t position,
                   MutableArrayRef<float> patch) const {
  const int64_t channels = std::ssize(factors);
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t place = locate(position, tap);
    if (place < 0)
      continue;
    for (int64_t channel = 0; channel < channels; ++channel)
      patch[(channel * taps) + tap] =
          input[(place * channels) + channel] * factors[channel];
  }
}

std::vector<int64_t> PatchPicker::pick(int64_t total) {
  const int64_t before = wanted * seen / samples;
  const int64_t count = std::min((wanted * ++seen / samples) - before, total);
  std::vector<int64_t> positions;
  // One at random from each of `count` stretches.
  for (int64_t i = 0; i < count; ++i) {
    const int64_t first = total * i / count;
    const int64_t length = (total * (i + 1) / count) - first;
    positions.push_back(first + static_cast<int64_t>(random() % length));
  }
  return positions;
}
