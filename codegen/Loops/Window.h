//===- Window.h - Walks the window of a convolution or a pool -------------===//

#ifndef PQ_CODEGEN_LOOPS_WINDOW_H
#define PQ_CODEGEN_LOOPS_WINDOW_H

#include "codegen/Loops/Emitter.h"

namespace pq::codegen {

struct WindowAxis {
  int64_t input;
  int64_t output;
  int64_t window = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad = 0;
  /// Only every so many inputs are read at all; `stride` counts those.
  int64_t sampling = 1;
  /// Where a length varies, `input` or `output` is the bound of this.
  Extent varyingInput = {};
  Extent varyingOutput = {};

  static WindowAxis of(const Extent &input, const Extent &output,
                       int64_t window = 1, int64_t stride = 1,
                       int64_t dilation = 1, int64_t pad = 0) {
    return {input.max(), output.max(), window, stride, dilation, pad,
            1,           input,        output};
  }

  Extent getInput() const {
    return varyingInput.isFixed() ? input : varyingInput;
  }
  Extent getOutput() const {
    return varyingOutput.isFixed() ? output : varyingOutput;
  }
  bool varies() const {
    return !varyingInput.isFixed() || !varyingOutput.isFixed();
  }

  /// The sampled positions, padding included, that `outputs` windows cover.
  int64_t getSpan(int64_t outputs) const {
    return ((outputs - 1) * stride) + ((window - 1) * dilation) + 1;
  }
  /// Where a tap of an output's window lies in the span.
  Index locateInSpan(const Index &position, const Index &tap) const {
    return position * stride + tap * dilation;
  }
  /// The same in the input. Padding lies outside it.
  Index locate(const Index &position, const Index &tap) const {
    return locateInSpan(position, tap) * sampling - pad;
  }
  /// An axis whose window is the span of so many outputs.
  WindowAxis spanning(int64_t outputs) const {
    return {input, output,   getSpan(outputs), stride,       1,
            pad,   sampling, varyingInput,     varyingOutput};
  }

  /// The part of the whole span that is input and not padding.
  struct Interior {
    int64_t begin;
    int64_t size;
  };
  Interior getInterior() const;
  bool isPadded() const {
    return getInterior().size != getSpan(output) || (varies() && window > 1);
  }
};

struct WindowVisitor {
  /// Takes a tap that is no padding, and its position in the input.
  llvm::function_ref<void(At, At)> input;
  /// Takes the first indices of taps that are all padding.
  llvm::function_ref<void(At)> padding = nullptr;
  /// Takes an axis, and visits its taps. By default that is a loop.
  llvm::function_ref<void(size_t, llvm::function_ref<void(const Index &)>)>
      taps = nullptr;
};

/// Walks the window of the output at `position`, the last axis innermost. It
/// reports a divergence if only some lanes of a tap may be padding.
void forEachTap(Emitter &emitter, llvm::ArrayRef<WindowAxis> axes, At position,
                const WindowVisitor &visitor);

} // namespace pq::codegen

#endif // PQ_CODEGEN_LOOPS_WINDOW_H
