//===- ContractionPlan.cpp - How a contraction is computed ----------------===//

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Contraction/ExactSums.h"
#include "codegen/Elements/BitPacking.h"
#include "codegen/Elements/LinearForm.h"
#include "codegen/Loops/Blocks.h"
#include "dialect/NN/IR/InputRounding.h"
#include "dialect/Posit/IR/PositOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using llvm::divideCeilSigned;

/// Each row of a tile takes an address register.
static constexpr int64_t maxTileRows = 8;

/// Finds constant scales for each output channel and group of input channels.
static std::optional<GroupScales>
findGroupScales(Operation *contraction, Value scale,
                const ContractionShape &shape) {
  std::optional<nn::ConstantData> data = nn::ConstantData::of(scale);
  ArrayRef<int64_t> counts = nn::getShape(scale);
  auto outputAxis = static_cast<int64_t>(nn::getOutputChannelAxis(contraction));
  bool isOutputLast = outputAxis + 1 == std::ssize(counts);
  int64_t outputs = counts[outputAxis];
  int64_t groups = counts[isOutputLast ? outputAxis - 1 : outputAxis + 1];
  if (!data || data->size() != outputs * groups ||
      outputs != shape.groups * shape.outputChannels)
    return std::nullopt;
  return GroupScales{*data, shape.getSummedChannels() / groups,
                     isOutputLast ? 1 : groups, isOutputLast ? outputs : 1};
}

static std::optional<PackedWeights>
findPackedWeights(Operation *contraction, const ContractionShape &shape) {
  if (ShapedType::getNumElements(shape.weightBatch) != 1)
    return std::nullopt;
  Value operand = contraction->getOperand(1);
  auto dequantize = operand.getDefiningOp<posit::DequantizeOp>();
  Value tensor = dequantize ? dequantize.getInput() : operand;
  std::optional<nn::ConstantData> data = nn::ConstantData::of(tensor);
  if (!data || (dequantize && !dequantize.getOffset().isZero()))
    return std::nullopt;
  PackedWeights weights{tensor, *data,
                        posit::getPositElementType(tensor.getType())};
  if (!dequantize)
    return weights;

  RankedTensorType scales = dequantize.getScale().getType();
  int64_t channels = shape.groups * shape.outputChannels;
  bool isPerChannel =
      scales.getNumElements() == channels &&
      scales.getDimSize(nn::getOutputChannelAxis(contraction)) == channels;
  if (scales.getNumElements() == 1 || isPerChannel) {
    weights.scale = dequantize.getScale();
    return weights;
  }
  weights.groupScales =
      findGroupScales(contraction, dequantize.getScale(), shape);
  return weights.groupScales ? std::optional(weights) : std::nullopt;
}

static Segment getFloatSegment(const ContractionPlan &plan) {
  int64_t channels = plan.shape.getSummedChannels();
  if (const GroupScales *scales = plan.getGroupScales())
    return {.channels = scales->channels,
            .repeats = channels / scales->channels};
  return {.channels = channels};
}

void ContractionPlan::layOutSteps() {
  const WindowAxis &last = shape.axes.back();
  for (Segment &segment : segments) {
    if (!shape.isDepthwise && segment.channels == shape.inputChannels &&
        last.dilation == 1)
      segment.tapsPerRun = last.window;
    segment.stepsPerRun =
        divideCeilSigned(segment.tapsPerRun * segment.channels, getDepth());
    segment.firstStep = steps;
    segment.stepsPerRepeat =
        shape.getTaps() / segment.tapsPerRun * segment.stepsPerRun;
    steps += segment.repeats * segment.stepsPerRepeat;
  }
}

static int64_t chooseBandRows(const ContractionPlan &plan,
                              const VectorIsa &isa) {
  const ContractionShape &shape = plan.shape;
  int64_t rowPositions = 1;
  int64_t rowBytes =
      plan.dot->input.getBytes() *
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
  return balanceBlocks(first.output, rows);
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

static void chooseTile(ContractionPlan &plan, TileLimits limits,
                       const VectorIsa &isa) {
  // With few rows a wider tile hides latency, and keeps the decoder busy.
  if (isa.prefetchBytes != 0 && !plan.shape.isDepthwise &&
      plan.shape.axes.size() == 1 &&
      plan.shape.axes.front().output * limits.rowRegisters <=
          limits.registers / 3)
    limits.rowRegisters *= 2;
  int64_t registers = std::clamp<int64_t>(
      divideCeilSigned(plan.shape.outputChannels, limits.lanes), 1,
      limits.rowRegisters);
  plan.tileLanes = limits.lanes;
  plan.panelWidth = registers * limits.lanes;
  plan.bandRows = chooseBandRows(plan, isa);
  plan.tileRows =
      chooseTileRows(plan.getBandPositions(),
                     std::min(limits.registers / registers, maxTileRows));
}

/// Cuts the sum into segments that the plan's row can hold, if there are such.
static bool findSegments(ContractionPlan &plan, Operation *contraction,
                         const Target &target) {
  bool hasFloats = !target.usesPositArithmetic();
  if (!plan.dot->sumsCounts()) {
    plan.segments = {getFloatSegment(plan)};
    return plan.dot->sum.isFloat == hasFloats;
  }
  // A depthwise sum is so short that floats are quicker.
  if (!plan.weights || (hasFloats && plan.shape.isDepthwise))
    return false;
  Value input = contraction->getOperand(0);
  auto findExact = [&](bool roundsInput) {
    plan.roundsInput = roundsInput;
    plan.segments =
        findExactSegments(input, *plan.weights, plan.shape, roundsInput);
    return !plan.segments.empty();
  };
  if (!hasFloats)
    return findExact(!isViewOfPosits(input)) && !plan.weights->groupScales &&
           addUpInInt64(plan.segments);
  return findExact(/*roundsInput=*/false) ||
         (contraction->hasAttr(nn::roundsInputAttrName) &&
          nn::gainsByRoundingInput(contraction) &&
          findExact(/*roundsInput=*/true));
}

/// Completes `plan` for one row, unless the row does not admit the layer.
static std::optional<ContractionPlan> planWith(const DotProduct &dot,
                                               ContractionPlan plan,
                                               Operation *contraction,
                                               const Target &target) {
  plan.dot = &dot;
  std::optional<TileLimits> limits =
      plan.shape.isDepthwise ? dot.depthwiseTile : dot.denseTile;
  if (!limits || !findSegments(plan, contraction, target))
    return std::nullopt;
  chooseTile(plan, *limits, *target.isa);
  bool isAligned = llvm::all_of(plan.segments, [&](const Segment &segment) {
    return segment.channels % plan.getDepth() == 0;
  });
  if ((dot.needsAlignedSteps && !isAligned) ||
      (dot.needsDecodedPanel && plan.readsWeightsInPlace()))
    return std::nullopt;
  plan.layOutSteps();
  return plan;
}

ContractionPlan ContractionPlan::describe(Operation *contraction) {
  ContractionPlan layer;
  layer.shape = ContractionShape::of(contraction);
  layer.weights = findPackedWeights(contraction, layer.shape);
  return layer;
}

ContractionPlan ContractionPlan::choose(Operation *contraction,
                                        const Target &target) {
  const ContractionPlan layer = describe(contraction);
  // Floats admit any layer in one arithmetic, and the quire in the other.
  ContractionPlan best;
  for (const DotProduct &dot : target.isa->dotProducts)
    if (!best.dot || dot.cost < best.dot->cost)
      best = planWith(dot, layer, contraction, target).value_or(best);
  return best;
}

nn::Shape ContractionPlan::getBandShape() const {
  nn::Shape band = shape.getOutputs();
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
  auto append = [&](const Segment &segment, int64_t first) {
    for (int64_t tap = 0; tap < plan.shape.getTaps(); ++tap) {
      for (int64_t channel : llvm::seq(first, first + segment.channels))
        sources.push_back((channel * plan.shape.weightInputStride) + tap);
      if ((tap + 1) % segment.tapsPerRun == 0)
        sources.resize(llvm::alignTo(sources.size(), plan.getDepth()), -1);
    }
  };
  for (const Segment &segment : plan.segments)
    for (int64_t repeat = 0; repeat < segment.repeats; ++repeat)
      append(segment, segment.firstChannel + (repeat * segment.channels));
  return sources;
}

/// Visits each panel's `rows` in turn, and the output channels within each row.
template <typename Visitor>
static void forEachInPanels(const ContractionPlan &plan, int64_t rows,
                            Visitor visit) {
  const ContractionShape &shape = plan.shape;
  int64_t first = 0;
  while (first < shape.groups * shape.outputChannels) {
    int64_t width = std::min(
        plan.panelWidth, shape.outputChannels - (first % shape.outputChannels));
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = first; column < first + width; ++column)
        visit(row, column);
    first += width;
  }
}

template <typename Element>
static void packAs(const ContractionPlan &plan, const PackedWeights &weights,
                   int64_t width, MutableArrayRef<char> out) {
  BitWriter writer(out, width);
  std::vector<int64_t> sources = listSources(plan);
  int64_t depth = plan.getDepth();
  forEachInPanels(plan, plan.steps, [&](int64_t step, int64_t column) {
    int64_t first = column * plan.shape.weightOutputStride;
    for (int64_t source : ArrayRef(sources).slice(step * depth, depth))
      writer.write(source < 0 ? 0 : weights.data.get<Element>(first + source));
  });
}

void codegen::packWeights(const ContractionPlan &plan, int64_t width,
                          MutableArrayRef<char> out) {
  if (!plan.weights)
    return;
  const PackedWeights &weights = *plan.weights;
  switch (nn::getElementBytes(weights.data.getAttr().getElementType())) {
  case 1:
    return packAs<uint8_t>(plan, weights, width, out);
  case 2:
    return packAs<uint16_t>(plan, weights, width, out);
  default:
    return packAs<uint32_t>(plan, weights, width, out);
  }
}

std::vector<float> codegen::packGroupScales(const ContractionPlan &plan,
                                            const GroupScales &scales) {
  std::vector<float> packed;
  forEachInPanels(plan, plan.shape.getSummedChannels() / scales.channels,
                  [&](int64_t group, int64_t column) {
                    packed.push_back(
                        scales.data.get<float>((group * scales.groupStride) +
                                               (column * scales.outputStride)));
                  });
  return packed;
}
