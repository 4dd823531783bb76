//===- ContractionShape.cpp - Convolutions and products as one form -------===//

#include "codegen/Contraction/ContractionShape.h"
#include "codegen/IR/ProgramOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::getShape;

/// Where every position is treated alike, one long axis makes fuller tiles.
static void mergePositions(ContractionShape &shape) {
  bool isPointwise = llvm::all_of(shape.axes, [](const WindowAxis &axis) {
    return axis.window == 1 && axis.sampling == 1 && axis.pad == 0 &&
           axis.getInput() == axis.getOutput();
  });
  if (!isPointwise || ShapedType::getNumElements(shape.weightBatch) != 1)
    return;
  Extents positions = shape.batchExtents;
  llvm::append_range(positions, shape.getOutputExtents());
  positions = mergeFixedAxes(positions);
  if (positions.size() > 1 && positions.front() == 1)
    positions.erase(positions.begin());
  shape.axes.clear();
  for (const Extent &length : positions)
    shape.axes.push_back(WindowAxis::of(length, length));
  shape.batch = shape.inputBatch = shape.weightBatch = {};
  shape.batchExtents.clear();
}

static ContractionShape describe(nn::ConvOp conv) {
  ArrayRef<int64_t> input = getShape(conv.getInput());
  ArrayRef<int64_t> filter = getShape(conv.getFilter());
  ContractionShape shape;
  shape.batch = shape.inputBatch = {input[0]};
  shape.batchExtents = nn::getExtents(conv).take_front();
  shape.weightBatch = {1};
  for (auto [i, window] : llvm::enumerate(filter.drop_front(2))) {
    auto axis = WindowAxis::of(nn::getExtents(conv.getInput())[i + 1],
                               nn::getExtents(conv)[i + 1], window,
                               conv.getStrides()[i], conv.getDilations()[i],
                               conv.getPads()[i]);
    if (window == 1) {
      std::swap(axis.stride, axis.sampling);
      axis.dilation = 1;
    }
    shape.axes.push_back(axis);
  }
  auto groups = static_cast<int64_t>(conv.getGroups());
  shape.isDepthwise = groups > 1 && filter[0] == groups && filter[1] == 1;
  shape.groups = shape.isDepthwise ? 1 : groups;
  shape.inputChannels = input.back() / shape.groups;
  shape.outputChannels = filter[0] / shape.groups;
  shape.weightInputStride = shape.getTaps();
  shape.weightOutputStride = filter[1] * shape.getTaps();
  return shape;
}

static ContractionShape describe(nn::MatMulOp matmul) {
  ArrayRef<int64_t> lhs = getShape(matmul.getLhs());
  ArrayRef<int64_t> result = getShape(matmul);
  ContractionShape shape;
  shape.batch = nn::Shape(result.drop_back(2));
  shape.inputBatch = nn::Shape(lhs.drop_back(2));
  shape.weightBatch = nn::Shape(getShape(matmul.getRhs()).drop_back(2));
  shape.weightBatch.resize(shape.batch.size(), 1);
  ArrayRef<Extent> extents = nn::getExtents(matmul);
  shape.batchExtents = extents.drop_back(2);
  shape.axes = {WindowAxis::of(extents.end()[-2], extents.end()[-2])};
  shape.varyingInputChannels = nn::getExtents(matmul.getLhs()).back();
  shape.varyingOutputChannels = extents.back();
  shape.inputChannels = lhs.back();
  shape.outputChannels = result.back();
  shape.weightInputStride = matmul.getTransposed() ? 1 : shape.outputChannels;
  shape.weightOutputStride = matmul.getTransposed() ? shape.inputChannels : 1;
  return shape;
}

ContractionShape ContractionShape::of(Operation *contraction) {
  auto conv = dyn_cast<nn::ConvOp>(contraction);
  ContractionShape shape =
      conv ? describe(conv) : describe(cast<nn::MatMulOp>(contraction));
  mergePositions(shape);
  shape.patchOutputs = shape.axes.front().output;
  if (program::PatchAttr patch =
          program::getPatch(contraction->getParentOfType<nn::KernelOp>()))
    shape.patchOutputs =
        shape.patchOutputs / getShape(conv)[1] * patch.getRows();
  return shape;
}

Extents ContractionShape::getOutputExtents() const {
  Extents outputs;
  for (const WindowAxis &axis : axes)
    outputs.push_back(axis.getOutput());
  return outputs;
}

bool ContractionShape::varies() const {
  return llvm::any_of(axes, std::mem_fn(&WindowAxis::varies)) ||
         !varyingInputChannels.isFixed() || !varyingOutputChannels.isFixed();
}

size_t ContractionShape::findRunAxis() const {
  size_t axis = axes.size() - 1;
  while (axis > 0 && axes[axis].getOutput().isFixed())
    --axis;
  return axis;
}

nn::Shape ContractionShape::getWindow() const {
  return llvm::map_to_vector(axes, std::mem_fn(&WindowAxis::window));
}

nn::Shape ContractionShape::getOutputs() const {
  return llvm::map_to_vector(axes, std::mem_fn(&WindowAxis::output));
}

int64_t ContractionShape::getTaps() const {
  return ShapedType::getNumElements(getWindow());
}

Index ContractionShape::locateInput(At image, At position) const {
  Index offset = linearize(image, inputBatch);
  for (auto [axis, index] : llvm::zip(axes, position))
    offset = offset * axis.input + index;
  return offset * (groups * inputChannels);
}

Index ContractionShape::locateWeight(At image, const Index &outputChannel,
                                     const Index &inputChannel,
                                     const Index &tap) const {
  return linearize(image, weightBatch) * (inputChannels * outputChannels) +
         outputChannel * weightOutputStride + inputChannel * weightInputStride +
         tap;
}
