//===- HardwareContraction.cpp - Contractions in the core's quire ---------===//
//
// With one quire there are no tiles: each output is a sum of its own, over a
// band of the input and one output channel's weights. Nothing here depends on
// the target but its format, so a host with hooks gets the core's bits.
//
//===----------------------------------------------------------------------===//

#include "codegen/Contraction/Contraction.h"
#include "codegen/Contraction/StagedOperand.h"
#include "codegen/Elements/HardwareSums.h"
#include "codegen/Elements/QuireSum.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// A band has as many rows as fit in this many elements, and at least one.
static constexpr int64_t bandElements = 1024;

/// An operand that is no stored posit keeps this many bits of its largest
/// element. Beside stored weights, some bits more than they have are enough.
static constexpr int splitBits = 14;
static constexpr int leastSplitBits = 10;
static constexpr int bitsOverWeights = 6;

/// Xposit's registers, less the two that operands pass through. In a longer
/// sum they would hold too few of the weights to matter.
static constexpr int64_t maxHeldWeights = 30;
static constexpr int64_t maxSumOfHeld = 96;

namespace {
/// One output channel of one band.
struct Column {
  Indices batch;
  Index firstRow;
  Index channel;
  /// Its first weights, loaded once for all positions.
  SmallVector<Lanes, 0> held = {};
};

/// What one quire sums of an output.
struct PartialSum {
  /// Input channels whose weights have one scale.
  Index segment;
  Index inputTerm;
  Index weightTerm;
};

class HardwareContraction {
public:
  HardwareContraction(Value stored, Operation *op, Buffer destination,
                      Evaluator &evaluator);

  void emit();

private:
  void chooseBand();
  void setOrClear(StagedOperand &staged, const Index &place,
                  const Index &channel, const Index &source);
  void fillBand(const Column &column, const Index &group);
  void stageWeights(const Column &column);
  Lanes loadWeight(const Column &column, const Index &part, const Index &place);
  void holdWeights(Column &column);
  void emitColumn(Column column);
  Lanes getFactor(const Column &column, const PartialSum &partial);
  Lanes sumPartial(const Column &column, At position,
                   const PartialSum &partial);

  bool hasStoredWeights() const { return weightScale || scaledWeights; }

  Value stored;
  Operation *op;
  Buffer destination;
  Evaluator &evaluator;
  Emitter &emitter;
  PositFormat core;
  ContractionShape shape;

  /// Absent for an operand that has to be split.
  std::optional<float> inputScale;
  std::optional<float> weightScale;
  /// Set for stored weights, which may have many scales.
  posit::DequantizeOp scaledWeights;
  int64_t segments = 1;
  int inputBits = splitBits;

  /// The outputs of a band, and the inputs that they read, with channels last.
  nn::Shape bandOutputs;
  nn::Shape bandLayout;
  std::optional<StagedOperand> band;
  /// [tap][input channel]; absent if the weights are read in place.
  std::optional<StagedOperand> weights;
};
} // namespace

static ContractionShape describeByGroups(Operation *contraction) {
  ContractionShape shape = ContractionShape::of(contraction);
  if (std::exchange(shape.isDepthwise, false)) {
    shape.groups = shape.outputChannels;
    shape.inputChannels = shape.outputChannels = 1;
  }
  return shape;
}

/// Null unless the second operand is posits whose scales all taps share.
static posit::DequantizeOp findScaledWeights(Operation *contraction,
                                             PositFormat core) {
  auto op = contraction->getOperand(1).getDefiningOp<posit::DequantizeOp>();
  if (!op || !isWidenedExactly(op, core) ||
      (isa<nn::ConvOp>(contraction) &&
       llvm::product_of(nn::getShape(op.getScale()).drop_front(2)) != 1))
    return {};
  return op;
}

HardwareContraction::HardwareContraction(Value stored, Operation *op,
                                         Buffer destination,
                                         Evaluator &evaluator)
    : stored(stored), op(op), destination(destination), evaluator(evaluator),
      emitter(evaluator.getEmitter()), core(getCoreType(emitter).getFormat()),
      shape(describeByGroups(op)),
      inputScale(findSharedScale(op->getOperand(0), core)),
      weightScale(findSharedScale(op->getOperand(1), core)),
      scaledWeights(findScaledWeights(op, core)) {
  if (scaledWeights) {
    segments =
        nn::getShape(scaledWeights.getScale())[nn::getInputChannelAxis(op)];
    const auto significantBits = static_cast<int>(
        getPackedWidth(scaledWeights.getInput()) - 2 - core.es);
    inputBits = std::clamp(significantBits + bitsOverWeights, leastSplitBits,
                           splitBits);
  }
  chooseBand();
  band.emplace(op->getOperand(0), inputScale.has_value(),
               llvm::product_of(bandLayout), evaluator, inputBits);

  bool needsNoWidening =
      scaledWeights && getPackedWidth(scaledWeights.getInput()) == core.width;
  bool isReadOnce = hasStoredWeights() && llvm::product_of(bandOutputs) == 1;
  if (shape.getTaps() > 1 || !(needsNoWidening || isReadOnce))
    weights.emplace(op->getOperand(1), hasStoredWeights(),
                    shape.getTaps() * shape.inputChannels, evaluator,
                    splitBits);
}

void HardwareContraction::chooseBand() {
  for (const WindowAxis &axis : shape.axes) {
    bandOutputs.push_back(axis.output);
    bandLayout.push_back(axis.getSpan(axis.output));
  }
  bandLayout.push_back(shape.inputChannels);
  const WindowAxis &first = shape.axes.front();
  int64_t rowElements = llvm::product_of(ArrayRef(bandLayout).drop_front());
  // A band that is split has one unit, so each row gets its own.
  int64_t rows = 1;
  while (inputScale && rows < first.output &&
         first.getSpan(rows + 1) * rowElements <= bandElements)
    ++rows;
  bandOutputs.front() = rows;
  bandLayout.front() = first.getSpan(rows);
}

/// Clears the place of an input channel beyond those that exist.
void HardwareContraction::setOrClear(StagedOperand &staged, const Index &place,
                                     const Index &channel,
                                     const Index &source) {
  emitter.ifWithin(
      channel, emitter.getLength(shape.getInputChannels()),
      [&] { staged.set(place, source); }, [&] { staged.clear(place); });
}

void HardwareContraction::fillBand(const Column &column, const Index &group) {
  SmallVector<WindowAxis, 3> spans;
  for (auto [axis, outputs] : llvm::zip(shape.axes, bandOutputs))
    spans.push_back(axis.spanning(outputs));
  Indices origin(spans.size());
  origin.front() = column.firstRow;
  // Visits the places in the band whose first indices are `at`.
  auto forEachPlace = [&](At at, auto visit) {
    int64_t size = llvm::product_of(ArrayRef(bandLayout).drop_front(at.size()));
    Index first =
        linearize(at, ArrayRef(bandLayout).take_front(at.size())) * size;
    emitter.loop(size, [&](const Index &i) { visit(first + i, i); });
  };
  auto copy = [&](At at, At position) {
    Index source =
        shape.locateInput(column.batch, position) + group * shape.inputChannels;
    forEachPlace(at, [&](const Index &place, const Index &channel) {
      setOrClear(*band, place, channel, source + channel);
    });
  };
  auto clear = [&](At at) {
    forEachPlace(
        at, [&](const Index &place, const Index &) { band->clear(place); });
  };
  forEachTap(emitter, spans, origin, {copy, clear});
}

void HardwareContraction::stageWeights(const Column &column) {
  nn::Shape extents = {shape.getTaps(), shape.inputChannels};
  weights->stage([&] {
    emitter.loops(extents, [&](At at) {
      setOrClear(
          *weights, linearize(at, extents), at[1],
          shape.locateWeight(column.batch, column.channel, at[1], at[0]));
    });
  });
}

/// What 1 in a partial sum is worth.
Lanes HardwareContraction::getFactor(const Column &column,
                                     const PartialSum &partial) {
  // Even a single scale is loaded, so that it does not tell kernels apart.
  auto load = [&](unsigned operand, float scale) {
    return evaluator.getMemory().loadTable(&op->getOpOperand(operand), 0,
                                           [&] { return std::vector{scale}; });
  };
  Lanes factor =
      inputScale ? load(0, *inputScale) : band->getUnit(partial.inputTerm);
  if (weightScale)
    return factor * load(1, *weightScale);
  if (!scaledWeights)
    return factor * weights->getUnit(partial.weightTerm);

  ArrayRef<int64_t> sizes = nn::getShape(scaledWeights);
  Value scale = scaledWeights.getScale();
  Indices at = emitter.delinearize(
      shape.locateWeight(column.batch, column.channel, 0, 0), sizes);
  for (auto [index, size, count] : llvm::zip(at, sizes, nn::getShape(scale)))
    index = emitter.floorDiv(index, size / count);
  at[nn::getInputChannelAxis(op)] = partial.segment;
  return factor * evaluator.evaluate(scale, at);
}

/// `place` counts taps and then input channels.
Lanes HardwareContraction::loadWeight(const Column &column, const Index &part,
                                      const Index &place) {
  if (weights)
    return emitter.load(weights->getCodes(part, place), 0);
  Value tensor = op->getOperand(1);
  Index source = shape.locateWeight(column.batch, column.channel, place, 0);
  return evaluateCoreCode(evaluator, tensor,
                          emitter.delinearize(source, nn::getShape(tensor)));
}

void HardwareContraction::holdWeights(Column &column) {
  const int64_t count = shape.getTaps() * shape.inputChannels;
  if (!hasStoredWeights() || segments != 1 || count > maxSumOfHeld ||
      !shape.getInputChannels().isFixed() || llvm::product_of(bandOutputs) == 1)
    return;
  for (int64_t place : llvm::seq(std::min(count, maxHeldWeights)))
    column.held.push_back(loadWeight(column, 0, place));
}

Lanes HardwareContraction::sumPartial(const Column &column, At position,
                                      const PartialSum &partial) {
  // A run is of neighbours both in the band and among the staged weights.
  int64_t channels = shape.inputChannels / segments;
  Index firstChannel = partial.segment * channels;
  nn::Shape window = shape.getWindow();
  nn::Shape runs = window;
  Index runLength =
      emitter.getLength(shape.getInputChannels().floorDiv(segments));
  if (segments == 1 && shape.axes.back().dilation == 1)
    runLength = runLength * std::exchange(runs.back(), 1);

  QuireSum sum(emitter);
  auto sumRun = [&](At addend, At tap, ArrayRef<Lanes> held) {
    Indices at;
    for (auto [axis, output, offset] : llvm::zip(shape.axes, position, tap))
      at.push_back(axis.locateInSpan(output, offset));
    at.push_back(firstChannel);
    Buffer inputs = band->getCodes(partial.inputTerm + addend[0],
                                   linearize(at, bandLayout));
    const Index first =
        linearize(tap, window) * shape.inputChannels + firstChannel;
    for (auto [step, weight] : llvm::enumerate(held))
      sum.multiplyAdd(emitter.load(inputs, static_cast<int64_t>(step)), weight);
    sum.unrolledLoop(runLength - std::ssize(held), [&](const Index &later) {
      const Index step = later + std::ssize(held);
      Lanes weight =
          loadWeight(column, partial.weightTerm + addend[1], first + step);
      sum.multiplyAdd(emitter.load(inputs, step), weight);
    });
  };
  const nn::Shape addends = {band->getAddends(),
                             weights ? weights->getAddends() : 1};
  sum.loops(addends, [&](At addend) {
    if (column.held.empty())
      return sum.loops(runs, [&](At tap) { sumRun(addend, tap, {}); });
    ArrayRef<Lanes> left = column.held;
    for (int64_t run : llvm::seq(llvm::product_of(runs))) {
      const ArrayRef<Lanes> own = left.take_front(runLength.getConstant());
      left = left.drop_front(own.size());
      sumRun(addend, emitter.delinearize(run, runs), own);
    }
  });
  return sum.read(evaluator.getMemory(),
                  inputScale && hasStoredWeights() ? 0 : inputBits);
}

void HardwareContraction::emitColumn(Column column) {
  if (weights)
    stageWeights(column);
  holdWeights(column);
  Lanes bias = op->getNumOperands() > 2
                   ? evaluator.evaluate(op->getOperand(2), column.channel)
                   : emitter.constant(emitter.getF32Type(), 0);
  nn::Shape partials = {segments, band->getTerms(),
                        weights ? weights->getTerms() : 1};
  std::optional<Lanes> onlyFactor;
  if (llvm::product_of(partials) == 1)
    onlyFactor = getFactor(column, {});

  auto computeOutput = [&](At position) {
    if (onlyFactor)
      return sumPartial(column, position, {}).fma(*onlyFactor, bias);
    Buffer total = emitter.createVariable(bias);
    emitter.loops(partials, [&](At at) {
      PartialSum partial{at[0], at[1], at[2]};
      Lanes sum = sumPartial(column, position, partial);
      Lanes factor = getFactor(column, partial);
      emitter.write(total, sum.fma(factor, emitter.read(total)));
    });
    return emitter.read(total);
  };
  Domain outputs = emitter.getDomain(shape.getOutputExtents());
  const Index rows = std::exchange(outputs.front(), bandOutputs.front());
  emitter.loops(outputs, [&](At position) {
    Index offset = linearize(column.batch, shape.batch);
    Index row = column.firstRow + position.front();
    for (auto [depth, axis] : llvm::enumerate(shape.axes))
      offset = offset * axis.output + (depth == 0 ? row : position[depth]);
    offset = offset * (shape.groups * shape.outputChannels) + column.channel;
    emitter.ifWithin(row, rows, [&] {
      Lanes output = computeOutput(position);
      emitter.store(
          evaluator.evaluateGiven(stored, offset, op->getResult(0), output),
          destination, offset);
    });
  });
}

void HardwareContraction::emit() {
  int64_t rows = bandOutputs.front();
  const Domain bands = {
      shape.groups,
      emitter.getLength(shape.axes.front().getOutput().ceilDiv(rows))};
  emitter.loops(emitter.getDomain(shape.batchExtents), [&](At batch) {
    emitter.loops(bands, [&](At at) {
      Column column{Indices(batch), at[1] * rows, {}};
      band->stage([&] { fillBand(column, at[0]); });
      emitter.loop(emitter.getLength(shape.getOutputChannels()),
                   [&](const Index &channel) {
                     column.channel = at[0] * shape.outputChannels + channel;
                     emitColumn(column);
                   });
    });
  });
}

void codegen::emitHardwareContraction(Value tensor, Operation *contraction,
                                      Buffer destination,
                                      Evaluator &evaluator) {
  HardwareContraction(tensor, contraction, destination, evaluator).emit();
}
