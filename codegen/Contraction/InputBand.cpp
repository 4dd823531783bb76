//===- InputBand.cpp - A band of a contraction's input, decoded -----------===//

#include "codegen/Contraction/InputBand.h"
#include "codegen/Elements/LinearForm.h"
#include "codegen/Elements/StoreLoops.h"
#include "codegen/Loops/Combiners.h"
#include "codegen/Loops/VectorLoops.h"

#include <bit>
#include <cfloat>
#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

InputBand::InputBand(const ContractionPlan &plan, Value input,
                     Evaluator &evaluator)
    : plan(plan), input(input), evaluator(evaluator),
      emitter(evaluator.getEmitter()) {
  const ContractionShape &shape = plan.shape;
  for (auto [axis, outputs] : llvm::zip(shape.axes, plan.getBandShape()))
    layout.push_back(axis.getSpan(outputs));
  layout.push_back(shape.isDepthwise
                       ? std::min(plan.panelWidth, shape.outputChannels)
                       : shape.inputChannels);
  int64_t size = ShapedType::getNumElements(layout);
  buffer = evaluator.getMemory().allocateScratch(
      emitter.toType(plan.dot->input), size);
  narFlag = emitter.createVariable(emitter.constant(emitter.getI1Type(), 0));
  // Exact arithmetic has one unit for the tensor, which the epilogue sets.
  if (plan.roundsInput && !evaluator.getArithmetic().isBitExact()) {
    KernelMemory &memory = evaluator.getMemory();
    floats = memory.allocateScratch(emitter.getF32Type(), layout.back());
    units =
        memory.allocateScratch(emitter.getF32Type(), plan.getBandPositions());
  }

  // Filling never writes to the padding at the sides, so it is cleared once.
  if (shape.isPadded())
    fillWithZeros(emitter, buffer, 0, size, getLanes());
}

int64_t InputBand::getLanes() const {
  return plan.dot->sumsCounts() && !plan.roundsInput
             ? emitter.getIsa().getByteLanes()
             : evaluator.getLoopLanes();
}

std::optional<Lanes> InputBand::countMinpos(Value tensor, At at) {
  if (tensor.getDefiningOp<nn::ConstantOp>() ||
      (isa<BlockArgument>(tensor) && getStorageType(tensor).isF32()))
    return emitter.constant(buffer.elementType, 0);
  auto dequantize = tensor.getDefiningOp<posit::DequantizeOp>();
  if (!dequantize)
    return std::nullopt;

  StoredPosits posits = *StoredPosits::of(tensor);
  Lanes codes = evaluator.evaluate(dequantize.getInput(), at);
  Lanes isNaR = anyLane(emitter, findNaRs(codes, posits.type));
  emitter.write(narFlag, sawNaR() | isNaR);
  Lanes counts = countCodes(emitter, codes, posits.type, buffer.elementType);
  return posits.offset == 0 ? counts
                            : counts + static_cast<int64_t>(posits.offset);
}

Real InputBand::openElement(Lanes values) {
  if (!isViewOfFloats(input))
    return openReal(emitter, values);
  constexpr int fractionBits = FLT_MANT_DIG - 1;
  Lanes bits = values.bitcast(emitter.getI32Type());
  Lanes magnitude = bits & INT32_MAX;
  Lanes binade = (magnitude >> fractionBits).max(1) - 1;
  Lanes significand = (magnitude - (binade << fractionBits))
                      << (Real::leadingBit - fractionBits);
  Lanes exponent = binade + (FLT_MIN_EXP - 1);
  return {significand | (bits & Real::signBit),
          exponent.unless(exponent.equals(FLT_MAX_EXP), Real::nanExponent)};
}

/// To nearest, and away from zero at a tie.
Lanes InputBand::roundToCounts(Lanes values) {
  Real real = openElement(values);
  Lanes distance = *unitExponent + (Real::leadingBit - 1) - real.exponent;
  Lanes halves = real.getSignificand() >> distance.min(31);
  Lanes magnitude =
      ((halves + 1) >> 1).min(llvm::maxIntN(roundedInputBits + 1));
  return negateWhere(real.isNegative(), magnitude).to(buffer.elementType);
}

Lanes InputBand::evaluateInput(const Index &offset) {
  if (unitExponent)
    return roundToCounts(evaluator.evaluateFlat(input, offset));
  if (!plan.dot->sumsCounts())
    return evaluator.evaluateFlat(input, offset);
  auto count = [&](Value tensor, At at) { return countMinpos(tensor, at); };
  return evaluator.withOverride(count).evaluateFlat(input, offset);
}

/// The offset in the input of what the band holds `at` a place.
Index InputBand::locateInput(At batch, const Index &firstRow,
                             const Index &firstChannel, At at) const {
  Indices source;
  for (auto [axis, index] : llvm::zip(plan.shape.axes, at))
    source.push_back(
        axis.spanning(1).locate(source.empty() ? firstRow : 0, index));
  return plan.shape.locateInput(batch, source) + firstChannel + at.back();
}

/// Rounds the channels from `source` on, so that the largest fills an int16.
void InputBand::roundPosition(const Index &position, const Index &source) {
  Type word = emitter.getI32Type();
  int64_t channels = layout.back();
  // As integers, magnitudes keep their order, and NaN is the largest.
  Lanes largest =
      reduceToScalar(emitter, nn::Combiner::Max, word, channels, getLanes(),
                     [&](At at) {
                       Lanes values =
                           evaluator.evaluateFlat(input, source + at[0]);
                       emitter.store(values, floats, at[0]);
                       return values.bitcast(word) & INT32_MAX;
                     })
          .max(std::bit_cast<int32_t>(0x1p-110F))
          .bitcast(emitter.getF32Type());
  constexpr double fullScale = INT16_MAX;
  Lanes nanIfInfinite = largest - largest;
  emitter.store((largest * (1 / fullScale)) + nanIfInfinite, units, position);

  Lanes factor = largest.like(fullScale) / largest;
  forEachVector(emitter, channels, getLanes(), [&](At at) {
    // The sum holds the nearest integer in its low bits.
    Lanes shifted = emitter.load(floats, at[0]).fma(factor, 0x1.8p23);
    emitter.store(shifted.bitcast(word).to(buffer.elementType), buffer,
                  position * channels + at[0]);
  });
}

std::optional<Lanes> InputBand::loadUnit(const Index &position) {
  if (!units.pointer)
    return std::nullopt;
  return emitter.load(units, position);
}

void InputBand::fill(At batch, const Index &firstRow, const Index &firstChannel,
                     int64_t channelCount) {
  const ContractionShape &shape = plan.shape;
  const WindowAxis &rows = shape.axes.front();
  emitter.write(narFlag, emitter.constant(emitter.getI1Type(), 0));

  if (units.pointer) {
    nn::Shape positions = plan.getBandShape();
    return emitter.loops(positions, [&](At position) {
      Indices at(position);
      at.emplace_back();
      roundPosition(linearize(position, positions),
                    locateInput(batch, firstRow, firstChannel, at));
    });
  }

  Indices begin;
  nn::Shape extents;
  for (const WindowAxis &axis : shape.axes) {
    begin.push_back(axis.getInterior().begin);
    extents.push_back(axis.getInterior().size);
  }
  begin.emplace_back();
  extents.push_back(channelCount);

  auto place = [&](At step) {
    Indices at;
    for (auto [first, distance] : llvm::zip(begin, step))
      at.push_back(first + distance);
    return at;
  };
  auto locate = [&](At step) { return linearize(place(step), layout); };
  auto compute = [&](At step) {
    return evaluateInput(
        locateInput(batch, firstRow, firstChannel, place(step)));
  };
  auto copy = [&] {
    storeEach(emitter, evaluator.getMemory(), extents, getLanes(),
              {buffer, locate, compute});
  };

  bool isOnlyBand = plan.bandRows == rows.output;
  if (isOnlyBand || !rows.isPadded()) {
    if (!isOnlyBand)
      extents.front() = layout.front();
    return copy();
  }
  // Which rows are padding differs from band to band.
  int64_t rowSize = ShapedType::getNumElements(ArrayRef(layout).drop_front());
  extents.front() = 1;
  auto copyRow = [&](At row, At) {
    begin.front() = row.front();
    copy();
  };
  auto clearRow = [&](At row) {
    fillWithZeros(emitter, buffer, row[0] * rowSize, rowSize, getLanes());
  };
  forEachTap(emitter, rows.spanning(plan.bandRows), firstRow,
             {copyRow, clearRow});
}

Buffer InputBand::getWindow(const Index &position) {
  Indices at = emitter.delinearize(position, plan.getBandShape());
  for (auto [index, axis] : llvm::zip(at, plan.shape.axes))
    index = index * axis.stride;
  at.emplace_back();
  return emitter.advance(buffer, linearize(at, layout));
}

/// Whether enough of all taps fall on padding to pay for a test.
static bool isMuchPadded(const WindowAxis &rows) {
  int64_t padded = 0;
  for (int64_t output : llvm::seq(rows.output))
    for (int64_t tap : llvm::seq(rows.window)) {
      int64_t row = rows.locate(output, tap).getConstant();
      padded += row < 0 || row >= rows.input;
    }
  return 16 * padded > rows.output * rows.window;
}

void InputBand::unlessPadding(const Index &firstRow, const Index &firstPosition,
                              const Index &tapRow, function_ref<void()> body) {
  const WindowAxis &rows = plan.shape.axes.front();
  if (!isMuchPadded(rows))
    return body();
  auto findRow = [&](const Index &position) {
    Index output = emitter.delinearize(position, plan.getBandShape()).front();
    return emitter.materialize(rows.locate(firstRow + output, tapRow));
  };
  Lanes startsInTime = findRow(firstPosition) < rows.input;
  emitter.ifElse(
      startsInTime & (findRow(firstPosition + (plan.tileRows - 1)) > -1), body);
}

Index InputBand::getTapOffset(At tap) const {
  Indices at;
  for (auto [index, axis] : llvm::zip(tap, plan.shape.axes))
    at.push_back(index * axis.dilation);
  at.emplace_back();
  return linearize(at, layout);
}
