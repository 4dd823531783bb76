//===- Window.cpp - Walks the window of a convolution or a pool -----------===//

#include "codegen/Loops/Window.h"

using namespace mlir;
using namespace pq::codegen;

WindowAxis::Interior WindowAxis::getInterior() const {
  int64_t span = getSpan(output);
  auto begin =
      std::clamp<int64_t>(llvm::divideCeilSigned(pad, sampling), 0, span);
  int64_t end = llvm::divideCeilSigned(input + pad, sampling);
  return {begin, std::clamp(end, begin, span) - begin};
}

void pq::codegen::forEachTap(Emitter &emitter, ArrayRef<WindowAxis> axes,
                             At position, const WindowVisitor &visitor) {
  Indices taps(axes.size());
  Indices source(axes.size());
  std::function<void(size_t)> walk = [&](size_t number) {
    if (number == axes.size())
      return visitor.input(taps, source);
    const WindowAxis &axis = axes[number];
    auto pad = [&] { visitor.padding(ArrayRef(taps).take_front(number + 1)); };
    auto visit = [&](const Index &tap) {
      Index place = axis.locate(position[number], tap);
      const Index length = emitter.getLength(axis.getInput());
      if (place.getLanes() > 1 &&
          (place.min() < 0 || place.max() >= length.min()))
        return emitter.reportDivergence(place);
      taps[number] = tap;
      source[number] = place.within(axis.input);
      emitter.ifWithin(
          place, length, [&] { walk(number + 1); },
          visitor.padding ? function_ref<void()>(pad) : nullptr);
    };
    if (visitor.taps)
      return visitor.taps(number, visit);
    emitter.loop(axis.window, visit);
  };
  walk(0);
}
