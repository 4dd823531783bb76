//===- ContractionPlan.cpp - How a contraction is computed ----------------===//

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Contraction/ExactSums.h"
#include "codegen/Contraction/Winograd.h"
#include "codegen/Elements/LinearForm.h"
#include "codegen/Loops/Blocks.h"
#include "dialect/NN/IR/InputRounding.h"
#include "dialect/Posit/IR/PositOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using llvm::divideCeilSigned;

/// Rows that lie evenly apart share an address register.
static constexpr int64_t maxEvenTileRows = 12;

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

std::vector<int64_t> PackedWeights::tabulateCounts() const {
  const PositFormat format = posit.getFormat();
  std::vector<int64_t> counts(size_t{1} << format.width);
  for (auto [code, count] : llvm::enumerate(counts))
    count = isNaR(format, code)
                ? INT32_MAX
                : static_cast<int64_t>(std::ldexp(positToDouble(format, code),
                                                  format.maxExponent()));
  return counts;
}

static Segment getFloatSegment(const ContractionPlan &plan) {
  int64_t channels = plan.shape.getSummedChannels();
  if (const GroupScales *scales = plan.getGroupScales())
    return {.channels = scales->channels,
            .repeats = channels / scales->channels};
  return {.channels = channels};
}

/// Whether each run of a whole segment would start at an even element.
static bool startsRunsEvenly(const ContractionShape &shape) {
  auto isEven = [&](int64_t positions) {
    return positions * shape.inputChannels % 2 == 0;
  };
  const WindowAxis &last = shape.axes.back();
  return isEven(1) ||
         (last.dilation == 1 && (last.output == 1 || isEven(last.stride)) &&
          (shape.axes.size() == 1 || isEven(last.getSpan(last.output))));
}

void ContractionPlan::layOutSteps() {
  const WindowAxis &last = shape.axes.back();
  bandChannels = shape.inputChannels;
  if (dot->takesWords() &&
      (segments.size() > 1 ? bandChannels % 2 != 0 : !startsRunsEvenly(shape)))
    ++bandChannels;
  for (Segment &segment : segments) {
    if (!shape.isDepthwise && segment.channels == shape.inputChannels &&
        last.dilation == 1)
      segment.tapsPerRun = last.window;
    segment.stepsPerRun = divideCeilSigned(
        ((segment.tapsPerRun - 1) * bandChannels) + segment.channels,
        getDepth());
    segment.firstStep = steps;
    segment.stepsPerRepeat =
        shape.getTaps() / segment.tapsPerRun * segment.stepsPerRun;
    steps += segment.repeats * segment.stepsPerRepeat;
  }
}

static int64_t chooseBandRows(ContractionPlan &plan, const VectorIsa &isa,
                              int64_t scratchLimit) {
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
  for (rows = std::min(rows, shape.patchOutputs); rows > 1; --rows) {
    plan.bandRows = rows;
    if (first.getSpan(rows) * rowBytes <= isa.bandBytes &&
        (scratchLimit == INT64_MAX || plan.estimateScratch() <= scratchLimit))
      break;
  }
  return balanceBlocks(shape.patchOutputs, rows);
}

/// The last tile overlaps the one before, so fewer rows may waste less.
static int64_t chooseTileRows(int64_t positions, int64_t limit) {
  if (positions <= limit)
    return positions;
  auto getCost = [&](int64_t rows) {
    return divideCeilSigned(positions, rows) * ((2 * rows) + 1);
  };
  int64_t best = limit;
  for (int64_t rows = limit - 1; 3 * rows >= 2 * limit; --rows)
    if (getCost(rows) < getCost(best))
      best = rows;
  return best;
}

static void chooseTile(ContractionPlan &plan, TileLimits limits,
                       const VectorIsa &isa, int64_t scratchLimit) {
  // With few rows a wider tile hides latency, and keeps the decoder busy.
  if (isa.prefetchBytes != 0 && !plan.shape.isDepthwise &&
      plan.shape.axes.size() == 1 &&
      plan.shape.axes.front().output * limits.rowRegisters <=
          limits.registers / 3)
    limits.rowRegisters *= 2;
  if (ShapedType::getNumElements(plan.shape.getOutputs()) == 1)
    limits.rowRegisters =
        std::max(limits.rowRegisters, limits.loneRowRegisters);
  int64_t registers = std::clamp<int64_t>(
      divideCeilSigned(plan.shape.outputChannels, limits.lanes), 1,
      limits.rowRegisters);
  plan.tileLanes = limits.lanes;
  plan.panelWidth = registers * limits.lanes;
  plan.bandRows = chooseBandRows(plan, isa, scratchLimit);
  const int64_t most =
      plan.dot->weight.isUnsigned ? 1 : limits.registers / registers;
  const nn::Shape band = plan.getBandShape();
  const int64_t run =
      llvm::product_of(ArrayRef(band).drop_front(plan.shape.findRunAxis()));
  plan.tileRows = chooseTileRows(run, std::min(most, limits.scatteredRows));
  ContractionPlan even = plan;
  even.tileRows =
      chooseTileRows(plan.getEvenRun(), std::min(most, maxEvenTileRows));
  if (even.tilesEachRun() && even.tileRows >= plan.tileRows)
    plan.tileRows = even.tileRows;
  if (plan.dot->pairsRows())
    plan.tileRows = std::min<int64_t>(llvm::alignTo(plan.tileRows, 2), run);
}

/// Takes the cheapest band whose transforms stay in the cache.
static void chooseWinogradTile(ContractionPlan &plan, const VectorIsa &isa) {
  const Winograd winograd{plan.winograd};
  const TileLimits limits = *plan.dot->denseTile;
  const auto registers = std::min<int64_t>(
      {plan.countRegisters(plan.shape.outputChannels), limits.rowRegisters, 2});
  plan.panelWidth = registers * limits.lanes;
  const int64_t tileBytes =
      winograd.countPoints() *
      ((plan.dot->input.getBytes() * plan.shape.inputChannels) +
       (plan.dot->sum.getBytes() * plan.panelWidth));
  const int64_t height = plan.shape.axes.front().output;
  auto setBand = [&](int64_t rows) {
    plan.bandRows = std::max(balanceBlocks(height, rows), winograd.size);
    plan.tileRows =
        chooseTileRows(plan.countTiledRows(),
                       std::min(limits.registers / registers, maxEvenTileRows));
    return plan.estimateCost(isa);
  };
  int64_t best = winograd.size;
  for (int64_t rows = 2 * winograd.size;
       rows < height + winograd.size &&
       winograd.countTiles(plan.shape, rows) * tileBytes <= 2 * isa.bandBytes;
       rows += winograd.size)
    if (const double least = setBand(best); setBand(rows) < least)
      best = rows;
  setBand(best);
}

/// Has `plan` take Winograd's tiles of `size`, if they are exact and cheaper.
static void considerWinograd(ContractionPlan &plan, int64_t size,
                             const VectorIsa &isa) {
  const Winograd winograd{size};
  if (!plan.dot->suitsWinograd || !winograd.admits(plan.shape))
    return;
  ContractionPlan other = plan;
  other.winograd = size;
  other.parts = 1;
  chooseWinogradTile(other, isa);
  if (other.estimateCost(isa) >= plan.estimateCost(isa))
    return;
  auto [low, high] = plan.inputRange;
  other.zeroPoint = -(low + high) / 2;
  const int64_t filterBytes =
      winograd.countFilterBytes(plan.shape, other.panelWidth);
  const std::optional<int64_t> parts =
      winograd.findSafeParts(other, ((high - low) / 2) + 1,
                             divideCeilSigned(filterBytes, isa.bandBytes));
  other.parts = parts.value_or(1);
  if (parts && other.estimateCost(isa) < plan.estimateCost(isa))
    plan = std::move(other);
}

/// Cuts the sum into segments that the plan's row can hold, if there are such.
static bool findSegments(ContractionPlan &plan, Operation *contraction,
                         const Target &target) {
  bool hasFloats = !target.usesPositArithmetic();
  if (!plan.dot->sumsCounts()) {
    plan.segments = {getFloatSegment(plan)};
    return plan.dot->sum.isFloat == hasFloats;
  }
  if (!plan.weights || (hasFloats && plan.shape.isDepthwise &&
                        !target.isa->prefersDepthwiseCounts))
    return false;
  auto findExact = [&](bool roundsInput) {
    plan.roundsInput = roundsInput;
    return planExactSums(plan, contraction->getOperand(0));
  };
  if (!hasFloats)
    return findExact(!isViewOfPosits(contraction->getOperand(0))) &&
           !plan.weights->groupScales && addUpInInt64(plan.segments);
  // Every row then rounds alike, so that accuracy does not depend on the row.
  if (contraction->hasAttr(nn::roundsToBytesAttrName) &&
      nn::canRoundInput(contraction)) {
    plan.inputBits = CHAR_BIT;
    return findExact(/*roundsInput=*/true);
  }
  return findExact(/*roundsInput=*/false) ||
         (contraction->hasAttr(nn::roundsInputAttrName) &&
          (nn::isPointwise(contraction) && target.hasOs
               ? nn::gainsByRoundingInput(contraction)
               : nn::canRoundInput(contraction)) &&
          findExact(/*roundsInput=*/true));
}

/// Completes `plan` for one row, unless the row does not admit the layer.
static std::optional<ContractionPlan>
planWith(const DotProduct &dot, ContractionPlan plan, Operation *contraction,
         const Target &target, int64_t scratchLimit) {
  plan.dot = &dot;
  std::optional<TileLimits> limits =
      plan.shape.isDepthwise ? dot.depthwiseTile : dot.denseTile;
  if (!limits || !findSegments(plan, contraction, target))
    return std::nullopt;
  plan.layOutSteps();
  chooseTile(plan, *limits, *target.isa, scratchLimit);
  auto isAligned = [&](int64_t size) {
    return llvm::all_of(plan.segments, [&](const Segment &segment) {
      return segment.channels % size == 0;
    });
  };
  if ((dot.needsAlignedSteps && !isAligned(plan.getDepth())) ||
      (dot.pairsRows() && plan.tileRows < 2) ||
      (dot.widensWeights() && !plan.packsCounts()) ||
      (dot.takesWords() &&
       (!(plan.hasAtMostSums(1) || isAligned(2)) ||
        (plan.readsWeightsInPlace() && !plan.packsCounts()))))
    return std::nullopt;
  // Its transforms may take a few times a band.
  if (!plan.shape.isPatched() && scratchLimit / 4 > target.isa->bandBytes)
    for (int64_t size : {4, 2})
      considerWinograd(plan, size, *target.isa);
  return plan;
}

ContractionPlan ContractionPlan::describe(Operation *contraction) {
  ContractionPlan layer;
  layer.shape = ContractionShape::of(contraction);
  layer.weights = findPackedWeights(contraction, layer.shape);
  return layer;
}

ContractionPlan ContractionPlan::choose(Operation *contraction,
                                        const Target &target,
                                        int64_t scratchLimit) {
  const ContractionPlan layer = describe(contraction);
  // Floats admit any layer in one arithmetic, and the quire in the other.
  ContractionPlan best;
  double bestCost = HUGE_VAL;
  for (const DotProduct &dot : target.isa->dotProducts) {
    if (dot.cost >= bestCost &&
        (!dot.suitsWinograd || !Winograd{2}.admits(layer.shape)))
      continue;
    std::optional<ContractionPlan> plan =
        planWith(dot, layer, contraction, target, scratchLimit);
    if (plan && plan->estimateCost(*target.isa) < bestCost) {
      best = std::move(*plan);
      bestCost = best.estimateCost(*target.isa);
    }
  }
  return best;
}

/// A microcontroller's layers are so small that it counts how often weights are
/// decoded, and how much of a run's last step is padding.
static double estimatePlainCost(const ContractionPlan &plan,
                                const VectorIsa &isa, bool decodesWeights) {
  const int64_t products =
      plan.shape.getTaps() * plan.shape.getSummedChannels();
  if (isa.decodingCost == 0 || products == 0)
    return plan.dot->cost;
  const auto positions =
      static_cast<double>(std::max<int64_t>(plan.getBandPositions(), 1));
  return (plan.dot->cost +
          (decodesWeights ? isa.decodingCost / positions : 0)) *
         static_cast<double>(plan.steps * plan.getDepth()) /
         static_cast<double>(products);
}

static double foreseePlainCost(ContractionPlan plan, const DotProduct &dot,
                               const VectorIsa &isa) {
  plan.dot = &dot;
  plan.layOutSteps();
  chooseTile(plan, *dot.denseTile, isa, INT64_MAX);
  return estimatePlainCost(plan, isa, dot.weight.bits > CHAR_BIT);
}

double codegen::foreseeCost(Operation *contraction, const VectorIsa &isa,
                            int64_t inputSpan, bool hasByteWeights) {
  double cost = HUGE_VAL;
  ContractionPlan plan;
  plan.shape = ContractionShape::of(contraction);
  if (plan.shape.isDepthwise)
    return 1;
  plan.segments = {{.channels = plan.shape.inputChannels}};
  for (const DotProduct &dot : isa.dotProducts)
    if (dot.sumsCounts() && dot.denseTile &&
        inputSpan <= int64_t{1} << dot.input.bits &&
        (hasByteWeights || dot.weight.bits > CHAR_BIT))
      cost = std::min(cost, foreseePlainCost(plan, dot, isa));
  if (hasByteWeights)
    return cost;
  for (const DotProduct &dot : isa.dotProducts)
    for (Winograd winograd : {Winograd{2}, Winograd{4}}) {
      if (!dot.suitsWinograd || !winograd.admits(plan.shape) ||
          plan.shape.inputChannels % dot.depth != 0 ||
          inputSpan / 2 >= winograd.getLargestInput())
        continue;
      plan.dot = &dot;
      plan.tileLanes = dot.denseTile->lanes;
      plan.winograd = winograd.size;
      chooseWinogradTile(plan, isa);
      cost = std::min(cost, plan.estimateCost(isa));
    }
  return cost;
}

double ContractionPlan::estimateCost(const VectorIsa &isa) const {
  if (winograd == 0)
    return estimatePlainCost(*this, isa, !weights || !packsCounts());
  const int64_t products = ShapedType::getNumElements(shape.getOutputs()) *
                           shape.getTaps() * shape.inputChannels *
                           countRegisters(shape.outputChannels) * tileLanes;
  return Winograd{winograd}.estimateTime(*this, isa) /
         static_cast<double>(products);
}

int64_t ContractionPlan::getBlockWidth() const {
  if (dot->form != DotProduct::Form::Reduction)
    return panelWidth;
  constexpr int64_t vectorColumns = 16;
  constexpr int64_t mostSums = 128;
  const int64_t vectors =
      std::max<int64_t>(mostSums / vectorColumns / getBandPositions(), 1);
  return std::min<int64_t>(vectors * vectorColumns,
                           llvm::alignTo(shape.outputChannels, panelWidth));
}

int64_t ContractionPlan::estimateScratch() const {
  int64_t inputs = shape.isDepthwise ? panelWidth : bandChannels;
  for (auto [axis, outputs] : llvm::zip(shape.axes, getBandShape()))
    inputs *= axis.getSpan(outputs);
  const int64_t panel = weights && packsCounts() ? 0 : steps * getDepth();
  return (inputs * dot->input.getBytes()) +
         (panel * panelWidth * dot->weight.getBytes()) +
         (getBandPositions() * getBlockWidth() * dot->sum.getBytes() *
          std::ssize(segments));
}

int64_t ContractionPlan::getEvenRun() const {
  const bool isFlat = shape.findRunAxis() == 0 &&
                      llvm::all_of(shape.axes, [](const WindowAxis &axis) {
                        return axis.window == 1 && axis.stride == 1;
                      });
  return isFlat ? getBandPositions() : getBandShape().back();
}

bool ContractionPlan::tilesEachRun() const {
  // The last tile of each run overlaps the one before, which may cost 1 in 20.
  const int64_t run = getEvenRun();
  return run == getBandPositions() ||
         (shape.axes.size() > 1 &&
          shape.findRunAxis() + 1 == shape.axes.size()) ||
         (tileRows <= run &&
          20 * divideCeilSigned(run, tileRows) * tileRows <= 21 * run);
}

int64_t ContractionPlan::countTiledRows() const {
  return winograd == 0 ? getBandPositions()
                       : Winograd{winograd}.countTiles(shape, bandRows);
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
  return weights && (!weights->posit || packsCounts() || winograd != 0 ||
                     getBandPositions() == tileRows);
}
