//===- ContractionShape.h - Convolutions and matrix products as one form --===//

#ifndef PQ_CODEGEN_CONTRACTION_CONTRACTIONSHAPE_H
#define PQ_CODEGEN_CONTRACTION_CONTRACTIONSHAPE_H

#include "codegen/Loops/Window.h"
#include "dialect/NN/IR/NNOps.h"

namespace pq::codegen {

/// A matrix product is a convolution with one axis and a window of 1.
struct ContractionShape {
  static ContractionShape of(mlir::Operation *contraction);

  /// The batch axes of the result, the input and the weights.
  nn::Shape batch;
  nn::Shape inputBatch;
  nn::Shape weightBatch;
  llvm::SmallVector<WindowAxis, 3> axes;

  /// The outputs along the first axis that one call of the kernel computes.
  int64_t patchOutputs = 0;

  int64_t groups = 1;
  /// Of one group.
  int64_t inputChannels = 0;
  int64_t outputChannels = 0;
  /// Each output channel reads its own input channel. Counts as one group.
  bool isDepthwise = false;

  /// How far apart the weights of neighbouring channels are. Taps are adjacent.
  int64_t weightOutputStride = 0;
  int64_t weightInputStride = 0;

  /// Where sizes vary, `batch` and the channels are the bounds of these.
  Extents batchExtents;
  Extent varyingInputChannels;
  Extent varyingOutputChannels;

  Extent getInputChannels() const {
    return varyingInputChannels.isFixed() ? inputChannels
                                          : varyingInputChannels;
  }
  Extent getOutputChannels() const {
    return varyingOutputChannels.isFixed() ? outputChannels
                                           : varyingOutputChannels;
  }
  Extents getOutputExtents() const;
  /// Whether more than the batch varies.
  bool varies() const;
  /// The last axis that varies, or else the first. From it on, the positions
  /// that exist are neighbours.
  size_t findRunAxis() const;

  nn::Shape getWindow() const;
  nn::Shape getOutputs() const;
  int64_t getTaps() const;
  bool isPatched() const { return patchOutputs != axes.front().output; }
  bool isPadded() const {
    return llvm::any_of(axes, std::mem_fn(&WindowAxis::isPadded));
  }
  /// The offset in the input of a position's first channel.
  Index locateInput(At image, At position) const;
  Index locateWeight(At image, const Index &outputChannel,
                     const Index &inputChannel, const Index &tap) const;
  /// The input channels that one output sums over.
  int64_t getSummedChannels() const { return isDepthwise ? 1 : inputChannels; }
};

} // namespace pq::codegen

#endif // PQ_CODEGEN_CONTRACTION_CONTRACTIONSHAPE_H
