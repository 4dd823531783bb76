//===- IntegerEpilogue.cpp - A tile's sums under posit arithmetic ---------===//

#include "codegen/Contraction/ContractionEpilogue.h"
#include "codegen/Contraction/ExactSums.h"
#include "codegen/Elements/FixedPointRounding.h"
#include "codegen/Elements/IntegerSums.h"
#include "codegen/Loops/Combiners.h"
#include "codegen/Loops/VectorLoops.h"
#include "codegen/Reals/Real.h"
#include "dialect/NN/IR/InputRounding.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static std::optional<FixedPointRounding>
planRounding(const ContractionPlan &plan, Operation *op, Value stored) {
  using Source = FixedPointSum::Source;
  if (!plan.weights || InputBand::hasExponents(plan, op) ||
      !plan.hasAtMostSums(plan.roundsInput ? 1 : Source::maxPartials))
    return std::nullopt;
  double largest = 0;
  for (const Segment &segment : plan.segments)
    largest = std::max<double>(largest, segment.unit);
  Source source{{}, plan.roundsInput};
  for (const Segment &segment : plan.segments)
    source.ratios.push_back(segment.unit / largest);
  std::optional<ScaledSum> sum = describeSum(plan, op, largest);
  return sum ? FixedPointRounding::of(stored, {*sum, source}) : std::nullopt;
}

bool codegen::canEndInFixedPoint(const ContractionPlan &plan,
                                 Operation *contraction, Value stored) {
  // One power of two for all would be coarser than the plan allows for.
  const bool needsFloatUnits =
      plan.roundsInput &&
      (plan.inputBits == CHAR_BIT || nn::isPointwise(contraction));
  return plan.dot->sumsCounts() && !plan.getGroupScales() && !needsFloatUnits &&
         planRounding(plan, contraction, stored);
}

namespace {
class IntegerEpilogue : public ContractionEpilogue {
public:
  IntegerEpilogue(const TiledLayer &layer,
                  std::optional<FixedPointRounding> planned);

  void addSegment(const Panel &panel, At offsets, size_t segment,
                  const Index &repeat, ArrayRef<Lanes> tile) override;
  void finish() override;

private:
  void finishRun(const Panel &panel, const Index &start,
                 const Index &positions) override;
  Lanes makeReal(Lanes total, const Index &position, Lanes hasNaR);
  std::optional<Indices> findWitness();
  /// A patch has only part of its input, and may have to find NaR in its bands.
  bool searchesBands() {
    return shape.isPatched() && !plan.roundsInput && !findWitness();
  }
  Lanes findNaR();
  std::optional<Lanes> findInputExponent();

  /// Each segment's unit is a whole number of these.
  float unit;
  /// The exponent of the unit that the input is rounded to, if there is one.
  std::optional<Lanes> inputExponent;
  Buffer sawNaR;
  std::optional<FixedPointRounding> rounding;
  /// For `rounding`, the sums of each segment apart.
  SmallVector<Buffer, 1> partials;
};
} // namespace

IntegerEpilogue::IntegerEpilogue(const TiledLayer &layer,
                                 std::optional<FixedPointRounding> planned)
    : ContractionEpilogue(
          layer, layer.evaluator.getEmitter().getIntegerType(
                     planned || layer.plan.hasAtMostSums(1) ? 32 : 64)),
      unit(findCommonUnit(plan.segments)), inputExponent(findInputExponent()),
      sawNaR(emitter.createVariable(findNaR())), rounding(std::move(planned)),
      partials{sums} {
  if (inputExponent)
    band.setUnitExponent(*inputExponent);
  while (rounding && partials.size() < plan.segments.size())
    partials.push_back(memory.allocateScratch(
        sums.elementType, plan.getBandPositions() * blockWidth));
}

std::optional<Lanes> IntegerEpilogue::findInputExponent() {
  if (!plan.roundsInput || InputBand::hasExponents(plan, op))
    return std::nullopt;
  Value input = op->getOperand(0);
  return memory.computeOnce(emitter.getI32Type(), [&] {
    return band.findExponent(emitter.getDomain(input), [&](At at) {
      return evaluator.evaluate(input, at);
    });
  });
}

/// An element of the input that is in memory, and is NaR if any is.
std::optional<Indices> IntegerEpilogue::findWitness() {
  auto whole = op->getOperand(0).getDefiningOp<posit::DequantizeOp>();
  if (!whole || !memory.isAllOrNoNaR(whole.getInput()))
    return std::nullopt;
  Indices at(nn::getShape(whole).size());
  if (!shape.isPatched())
    return at;
  auto conv = cast<nn::ConvOp>(op);
  const int64_t pad = conv.getPads()[0];
  if (pad >= nn::getShape(conv.getFilter())[2])
    return std::nullopt;
  at[1] =
      emitter.clamp(memory.getPatch()->firstRow * conv.getStrides()[0] - pad, 0,
                    nn::getShape(whole)[1] - 1);
  return at;
}

Lanes IntegerEpilogue::findNaR() {
  if (inputExponent)
    return *inputExponent > Real::maxExponent;
  if (plan.roundsInput || searchesBands())
    return emitter.constant(emitter.getI1Type(), 0);
  // A byte that is the lowest only for NaR.
  Type byte = emitter.getI8Type();
  auto getByte = [&](Value leaf, At at) {
    auto dequantize = leaf.getDefiningOp<posit::DequantizeOp>();
    if (!dequantize)
      return emitter.constant(byte, 0);
    Lanes codes = evaluator.evaluate(dequantize.getInput(), at);
    int64_t width = getPackedWidth(dequantize.getInput());
    return width == CHAR_BIT
               ? codes
               : codes.equals(llvm::minIntN(width)).to(byte) & INT8_MIN;
  };
  Value input = op->getOperand(0);
  if (std::optional<Indices> witness = findWitness())
    return getByte(input, *witness).equals(INT8_MIN);
  Type type = emitter.getIsa().isScalar() ? emitter.getI32Type() : byte;
  return reduceToScalar(
             emitter, nn::Combiner::Min, type, emitter.getDomain(input),
             emitter.getIsa().getByteLanes(),
             [&](At at) {
               return evaluator.evaluateViews(input, at, getByte).to(type);
             })
      .equals(INT8_MIN);
}

void IntegerEpilogue::addSegment(const Panel &, At offsets, size_t segment,
                                 const Index &, ArrayRef<Lanes> tile) {
  int64_t factor = std::llround(double{plan.segments[segment].unit} / unit);
  for (auto [partial, offset] : llvm::zip(tile, offsets)) {
    if (rounding) {
      emitter.store(partial, partials[segment], offset);
      continue;
    }
    Lanes sum = partial.to(sums.elementType) * factor;
    if (segment > 0 || startsFromZero())
      sum = sum + emitter.load(sums, offset);
    emitter.store(sum, sums, offset);
  }
}

/// What the total at one position of the band is worth.
Lanes IntegerEpilogue::makeReal(Lanes total, const Index &position,
                                Lanes hasNaR) {
  if (!plan.roundsInput) {
    Lanes factor = memory.loadTable(op, 0, [&] { return std::vector{unit}; });
    Lanes sum = total.to(emitter.getF32Type());
    return sum * factor.unless(hasNaR, double{NAN});
  }
  // The unit is then the weights' minpos, a power of two.
  Lanes exponent = inputExponent ? *inputExponent : band.loadExponent(position);
  return scaleCount(emitter, total, exponent + std::ilogb(unit))
      .unless(exponent > Real::maxExponent, double{NAN});
}

void IntegerEpilogue::finishRun(const Panel &panel, const Index &start,
                                const Index &positions) {
  Index firstPosition = getFirstPosition(panel);
  if (searchesBands())
    emitter.write(sawNaR, emitter.read(sawNaR) | band.sawNaR());
  Lanes hasNaR = emitter.read(sawNaR);
  auto emitElement = [&](const Index &step, const Index &column) {
    const Index row = start + step;
    Index position = firstPosition + row;
    Index channel = panel.firstChannel + column;
    FixedPointSum::Counts counts{{}, inputExponent};
    for (Buffer partial : partials)
      counts.partials.push_back(
          emitter.load(partial, row * blockWidth + column));
    if (rounding) {
      Index offset = position * (shape.groups * shape.outputChannels) + channel;
      return emitter.store(rounding->emit(evaluator, counts, offset, channel),
                           destination, offset);
    }
    storeSum(evaluator, op, plan.weights->scale,
             makeReal(counts.partials.front(), row, hasNaR), position, channel,
             stored, destination);
  };
  // A scalar core keeps a channel's constants in registers down the band.
  if (emitter.getIsa().isScalar())
    return emitter.loops({panel.width, positions},
                         [&](At at) { emitElement(at[1], at[0]); });
  // So does a vector core, if a row's vectors are written out one by one.
  int64_t lanes = rounding ? 2 * emitter.getIsa().getFloatLanes()
                           : evaluator.getLoopLanes();
  int64_t step = rounding && panel.width == 2 * lanes ? lanes : panel.width;
  forEachVector(emitter, {positions, step}, lanes, [&](At at) {
    for (int64_t first = 0; first < panel.width; first += step)
      emitElement(at[0], at[1] + first);
  });
}

void IntegerEpilogue::finish() {
  if (!rounding)
    return;
  if (!searchesBands() && rounding->addsNoNaR(memory))
    memory.noteAllOrNoNaR(stored);
  Lanes hasNaR = emitter.read(sawNaR);
  if (llvm::any_of(op->getUsers(), program::isLayerGuard))
    evaluator.guard(hasNaR.equals(0), hasNaR, hasNaR, nn::Fault::NotFinite);
  Domain runs = emitter.getDomain(mergeFixedAxes(nn::getExtents(stored)));
  Index first;
  if (shape.isPatched()) {
    const int64_t row = nn::countElements(stored) / shape.axes.front().output;
    first = getFirstRow() * row;
    runs = shape.patchOutputs * row;
  }
  emitter.ifElse(hasNaR, [&] {
    emitter.loops(runs, [&](At at) {
      emitter.store(
          emitter.constant(destination.elementType, rounding->getNaR()),
          destination, first + linearize(at, runs.getBounds()));
    });
  });
}

std::unique_ptr<ContractionEpilogue>
codegen::createIntegerEpilogue(const TiledLayer &layer) {
  return std::make_unique<IntegerEpilogue>(
      layer, planRounding(layer.plan, layer.op, layer.stored));
}
