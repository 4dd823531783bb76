//===- ContractionPlan.cpp - How a contraction is computed ----------------===//

#include "codegen/Kernels/ContractionPlan.h"
#include "codegen/Kernels/ExactSums.h"
#include "dialect/Posit/IR/PositOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using llvm::divideCeilSigned;

/// Each row of a tile takes an address register.
static constexpr int64_t maxTileRows = 8;

static std::optional<PackedWeights>
findPackedWeights(Operation *contraction, const ContractionShape &shape) {
  if (ShapedType::getNumElements(shape.weightBatch) != 1)
    return std::nullopt;
  Value operand = contraction->getOperand(1);
  auto dequantize = operand.getDefiningOp<posit::DequantizeOp>();
  std::optional<nn::ConstantData> data =
      nn::ConstantData::of(dequantize ? dequantize.getInput() : operand);
  if (!data)
    return std::nullopt;
  if (!dequantize)
    return PackedWeights{*data};

  RankedTensorType scales = dequantize.getScale().getType();
  int64_t channels = shape.groups * shape.outputChannels;
  bool isPerChannel =
      scales.getNumElements() == channels &&
      scales.getDimSize(nn::getOutputChannelAxis(contraction)) == channels;
  if (!dequantize.getOffset().isZero() ||
      (scales.getNumElements() != 1 && !isPerChannel))
    return std::nullopt;
  return PackedWeights{
      *data, posit::getPositElementType(dequantize.getInput().getType()),
      dequantize.getScale()};
}

static void layOutSteps(ContractionPlan &plan) {
  const ContractionShape &shape = plan.shape;
  const WindowAxis &last = shape.axes.back();
  for (Segment &segment : plan.segments) {
    if (!shape.isDepthwise && segment.channels == shape.inputChannels &&
        last.dilation == 1)
      segment.tapsPerRun = last.window;
    segment.stepsPerRun = divideCeilSigned(
        segment.tapsPerRun * segment.channels, plan.getDepth());
    segment.firstStep = plan.steps;
    plan.steps += shape.getTaps() / segment.tapsPerRun * segment.stepsPerRun;
  }
}

static int64_t chooseBandRows(const ContractionPlan &plan,
                              const VectorIsa &isa) {
  const ContractionShape &shape = plan.shape;
  int64_t rowPositions = 1;
  int64_t rowBytes =
      (plan.isExact ? 2 : 4) *
      (shape.isDepthwise ? plan.panelWidth : shape.inputChannels);
  for (const WindowAxis &axis : llvm::drop_begin(shape.axes)) {
    rowPositions *= axis.output;
    rowBytes *= axis.getSpan(axis.output);
  }

  // Bands overlap, and a depthwise layer has few sums to spread that over.
  int64_t positions = isa.bandPositions * (shape.isDepthwise ? 4 : 1);
  const WindowAxis &first = shape.axes.front();
  int64_t rows = divideCeilSigned(positions, rowPositions);
  while (rows > 1 && first.getSpan(rows) * rowBytes > isa.bandBytes)
    --rows;
  return divideCeilSigned(first.output, divideCeilSigned(first.output, rows));
}

/// The last tile overlaps the one before, so fewer rows may waste less.
static int64_t chooseTileRows(int64_t positions, int64_t limit) {
  if (positions <= limit)
    return positions;
  auto getCost = [&](int64_t rows) {
    return divideCeilSigned(positions, rows) * ((2 * rows) + 1);
  };
  return getCost(limit - 1) < getCost(limit) ? limit - 1 : limit;
}

ContractionPlan ContractionPlan::of(Operation *contraction,
                                    const VectorIsa &isa) {
  ContractionPlan plan;
  plan.shape = ContractionShape::of(contraction);
  plan.weights = findPackedWeights(contraction, plan.shape);
  if (plan.weights && !isa.pairDot.empty())
    plan.segments = findExactSegments(contraction->getOperand(0), *plan.weights,
                                      plan.shape);
  plan.isExact = !plan.segments.empty();
  if (!plan.isExact)
    plan.segments = {{0, plan.shape.getSummedChannels()}};
  layOutSteps(plan);

  int64_t registers = plan.shape.outputChannels > isa.getFloatLanes() ? 2 : 1;
  plan.panelWidth = registers * isa.getFloatLanes();
  plan.bandRows = chooseBandRows(plan, isa);
  plan.tileRows =
      chooseTileRows(plan.getBandPositions(),
                     std::min(isa.accumulators / registers, maxTileRows));
  return plan;
}

nn::Shape ContractionPlan::getBandShape() const {
  nn::Shape band =
      llvm::map_to_vector(shape.axes, std::mem_fn(&WindowAxis::output));
  band.front() = bandRows;
  return band;
}

int64_t ContractionPlan::getBandPositions() const {
  return ShapedType::getNumElements(getBandShape());
}

bool ContractionPlan::readsWeightsInPlace() const {
  return weights && (!weights->posit || getBandPositions() == tileRows);
}

/// For each step and depth, the weight's offset within its output channel, or
/// -1 for the zero that fills an odd run.
static std::vector<int64_t> listSources(const ContractionPlan &plan) {
  std::vector<int64_t> sources;
  for (const Segment &segment : plan.segments)
    for (int64_t tap = 0; tap < plan.shape.getTaps(); ++tap) {
      for (int64_t channel = 0; channel < segment.channels; ++channel)
        sources.push_back(
            ((segment.firstChannel + channel) * plan.shape.weightInputStride) +
            tap);
      if ((tap + 1) % segment.tapsPerRun == 0)
        sources.resize(llvm::alignTo(sources.size(), plan.getDepth()), -1);
    }
  return sources;
}

template <typename Element>
static void packAs(const ContractionPlan &plan, const nn::ConstantData &data,
                   char *bytes) {
  auto *out = reinterpret_cast<Element *>(bytes);
  const ContractionShape &shape = plan.shape;
  std::vector<int64_t> sources = listSources(plan);
  int64_t depth = plan.getDepth();
  int64_t first = 0;
  while (first < shape.groups * shape.outputChannels) {
    int64_t width = std::min(
        plan.panelWidth, shape.outputChannels - (first % shape.outputChannels));
    for (int64_t step = 0; step < plan.steps; ++step)
      for (int64_t column = first; column < first + width; ++column)
        for (int64_t source : ArrayRef(sources).slice(step * depth, depth))
          *out++ = source < 0
                       ? 0
                       : data.get<Element>((column * shape.weightOutputStride) +
                                           source);
    first += width;
  }
}

void codegen::packWeights(const ContractionPlan &plan,
                          MutableArrayRef<char> out) {
  if (!plan.weights)
    return;
  const nn::ConstantData &data = plan.weights->data;
  switch (nn::getElementBytes(data.getAttr().getElementType())) {
  case 1:
    return packAs<int8_t>(plan, data, out.data());
  case 2:
    return packAs<int16_t>(plan, data, out.data());
  default:
    return packAs<int32_t>(plan, data, out.data());
  }
}
