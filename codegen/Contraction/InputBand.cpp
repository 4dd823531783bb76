//===- InputBand.cpp - A band of a contraction's input, decoded -----------===//

#include "codegen/Contraction/InputBand.h"
#include "codegen/Elements/LinearForm.h"
#include "codegen/Elements/StoreLoops.h"
#include "codegen/Loops/Combiners.h"
#include "codegen/Loops/VectorLoops.h"
#include "dialect/NN/IR/InputRounding.h"
#include "dialect/Posit/Codecs/WindowCodec.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <bit>
#include <cfloat>
#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// A sum with this holds the nearest integer in its low bits.
static constexpr double shifter = 0x1.8p23;

InputBand::InputBand(const ContractionPlan &plan, Operation *contraction,
                     Evaluator &evaluator)
    : plan(plan), input(contraction->getOperand(0)), evaluator(evaluator),
      emitter(evaluator.getEmitter()) {
  const ContractionShape &shape = plan.shape;
  for (auto [axis, outputs] : llvm::zip(shape.axes, plan.getBandShape()))
    layout.push_back(axis.getSpan(outputs));
  layout.push_back(shape.isDepthwise
                       ? std::min(plan.panelWidth, shape.outputChannels)
                       : plan.bandChannels);
  int64_t size = ShapedType::getNumElements(layout);
  buffer = evaluator.getMemory().allocateScratch(
      emitter.toType(plan.dot->input), size);
  narFlag = emitter.createVariable(emitter.constant(emitter.getI1Type(), 0));
  if (emitter.getIsa().hasFewRegisters && plan.dot->sumsCounts())
    lowestCodes = emitter.createVariable(
        emitter.constant(buffer.elementType, 0).broadcast(getLanes()));
  // The epilogue sets an exponent that serves the whole tensor.
  const bool hasFloatUnits = plan.roundsInput && !plan.endsInIntegers;
  if (hasFloatUnits && !nn::isPointwise(contraction)) {
    largestOfAll = evaluator.getMemory().computeOnce(emitter.getF32Type(), [&] {
      return findLargest(emitter.getDomain(input),
                         [&](At at) { return evaluator.evaluate(input, at); });
    });
  } else if (hasFloatUnits) {
    KernelMemory &memory = evaluator.getMemory();
    floats = memory.allocateScratch(emitter.getF32Type(), layout.back());
    units =
        memory.allocateScratch(emitter.getF32Type(), plan.getBandPositions());
  } else if (hasExponents(plan, contraction)) {
    units = evaluator.getMemory().allocateScratch(emitter.getI32Type(),
                                                  plan.getBandPositions());
  }

  // Filling never writes to the padding at the sides, so it is cleared once.
  if (shape.isPadded() && !shape.varies())
    padSides();
}

bool InputBand::hasExponents(const ContractionPlan &plan,
                             Operation *contraction) {
  return plan.roundsInput && plan.shape.varies() &&
         nn::isPointwise(contraction);
}

void InputBand::padSides() {
  const int64_t size = ShapedType::getNumElements(layout);
  const ArrayRef<WindowAxis> axes = plan.shape.axes;
  // A microcontroller's band is small, and its flash is scarce. But a patch
  // comes many times.
  if (axes.size() != 2 ||
      !(emitter.getTarget().hasOs || plan.shape.isPatched()))
    return pad(0, size);
  const int64_t rowSize = size / layout.front();
  const WindowAxis::Interior columns = axes.back().getInterior();
  const int64_t begin = columns.begin * layout.back();
  const int64_t end = begin + (columns.size * layout.back());
  emitter.loop(layout.front(), [&](const Index &row) {
    pad(row * rowSize, begin);
    pad(row * rowSize + end, rowSize - end);
  });
  if (plan.bandRows != axes.front().output)
    return;
  const WindowAxis::Interior rows = axes.front().getInterior();
  const int64_t below = (rows.begin + rows.size) * rowSize;
  pad(0, rows.begin * rowSize);
  pad(below, size - below);
}

void InputBand::pad(const Index &first, const Index &count) {
  codegen::fill(emitter, buffer, first, count, getLanes(),
                llvm::SignExtend64(plan.zeroPoint, plan.dot->input.bits));
}

int64_t InputBand::getLanes() const {
  return plan.dot->sumsCounts() && !plan.roundsInput
             ? emitter.getIsa().getCountLanes(plan.dot->input.getBytes())
             : evaluator.getLoopLanes();
}

void InputBand::forgetNaR() {
  emitter.write(narFlag, emitter.constant(emitter.getI1Type(), 0));
  if (lowestCodes.pointer)
    emitter.write(lowestCodes, emitter.constant(buffer.elementType, 0));
}

void InputBand::lookForNaR(Lanes codes, posit::PositType type) {
  if (lowestCodes.pointer && type.getWidth() == CHAR_BIT &&
      codes.size() == getLanes())
    return accumulate(emitter, nn::Combiner::Min, lowestCodes,
                      codes.to(buffer.elementType));
  Lanes isNaR = anyLane(emitter, findNaRs(codes, type));
  emitter.write(narFlag, emitter.read(narFlag) | isNaR);
}

Lanes InputBand::sawNaR() {
  Lanes flag = emitter.read(narFlag);
  if (!lowestCodes.pointer)
    return flag;
  Lanes lowest = emitter.wrap(vector::ReductionOp::create(
      emitter, vector::CombiningKind::MINSI, emitter.read(lowestCodes)));
  return flag | lowest.equals(INT8_MIN);
}

static bool hasFewLines(const StoredPosits &posits) {
  auto [low, high] = posits.getCountRange();
  return high - low < posit::byteSpan;
}

std::optional<Lanes> InputBand::countMinpos(Value tensor, At at) {
  if (tensor.getDefiningOp<nn::ConstantOp>() ||
      (isa<BlockArgument>(tensor) && getStorageType(tensor).isF32()))
    return emitter.constant(
        buffer.elementType,
        llvm::SignExtend64(plan.zeroPoint, plan.dot->input.bits));
  auto dequantize = tensor.getDefiningOp<posit::DequantizeOp>();
  if (!dequantize)
    return std::nullopt;

  StoredPosits posits = *StoredPosits::of(tensor);
  Lanes codes = evaluator.evaluate(dequantize.getInput(), at);
  lookForNaR(codes, posits.type);
  const PositFormat format = posits.type.getFormat();
  const int64_t addend = static_cast<int64_t>(posits.offset) + plan.zeroPoint;
  const bool computes = emitter.getIsa().countsLeadingZeros && format.es == 0;
  if (plan.dot->input.bits == CHAR_BIT || (computes && hasFewLines(posits)))
    return posit::countInWindow(codes.to(buffer.elementType), format,
                                posits.window, addend);
  Lanes counts = countCodes(emitter, codes, posits.type, buffer.elementType);
  return addend == 0 ? counts : counts + addend;
}

Real InputBand::openElement(Lanes values) {
  if (evaluator.getArithmetic().isBitExact() && !isViewOfFloats(input))
    return openReal(emitter, values);
  return openBits(values.bitcast(emitter.getI32Type()));
}

Real InputBand::openBits(Lanes bits) {
  constexpr int fractionBits = FLT_MANT_DIG - 1;
  Lanes magnitude = bits & INT32_MAX;
  Lanes binade = (magnitude >> fractionBits).max(1) - 1;
  Lanes significand = (magnitude - (binade << fractionBits))
                      << (Real::leadingBit - fractionBits);
  Lanes exponent = binade + (FLT_MIN_EXP - 1);
  return {significand | (bits & Real::signBit),
          exponent.unless(exponent.equals(FLT_MAX_EXP), Real::nanExponent)};
}

Lanes InputBand::findExponent(const Domain &extents,
                              function_ref<Lanes(At)> getValue) {
  // Bits keep the order of magnitudes, so only the largest need be opened.
  const bool isBitExact = evaluator.getArithmetic().isBitExact();
  Type word = emitter.getI32Type();
  auto findMost = [&](nn::Combiner combiner, function_ref<Lanes(Lanes)> rank) {
    return reduceToScalar(emitter, combiner, word, extents,
                          evaluator.getLoopLanes(),
                          [&](At at) { return rank(getValue(at)); });
  };
  Lanes largest =
      isBitExact && !isViewOfFloats(input)
          ? findMost(nn::Combiner::Max,
                     [&](Lanes value) { return openElement(value).exponent; })
          : openBits(findMost(nn::Combiner::UnsignedMax,
                              [&](Lanes value) {
                                return value.bitcast(word) << 1;
                              }) >>
                     1)
                .exponent;
  // An FPU must have the unit's reciprocal.
  constexpr int leastForFloats = -110;
  return largest.max(isBitExact ? Real::zeroExponent : leastForFloats) +
         (1 - roundedInputBits);
}

/// To nearest. Posit arithmetic goes away from zero at a tie.
Lanes InputBand::roundToCounts(Lanes values, Lanes exponent) {
  if (!evaluator.getArithmetic().isBitExact()) {
    Lanes factor =
        ((exponent.like(FLT_MAX_EXP - 1) - exponent) << (FLT_MANT_DIG - 1))
            .bitcast(emitter.getF32Type());
    Lanes sum = values.fma(factor, shifter).bitcast(emitter.getI32Type());
    Lanes counts = sum - std::bit_cast<int32_t>(static_cast<float>(shifter));
    return counts.min(INT16_MAX).max(-INT16_MAX).to(buffer.elementType);
  }
  Real real = openElement(values);
  Lanes distance = exponent + (Real::leadingBit - 1) - real.exponent;
  Lanes halves = real.getSignificand() >> distance.min(31);
  Lanes magnitude =
      ((halves + 1) >> 1).min(llvm::maxIntN(roundedInputBits + 1));
  return negateWhere(real.isNegative(), magnitude).to(buffer.elementType);
}

Lanes InputBand::evaluateInput(const Index &offset) {
  if (unitExponent)
    return roundToCounts(evaluator.evaluateFlat(input, offset), *unitExponent);
  if (largestOfAll)
    return roundFloats(evaluator.evaluateFlat(input, offset), *largestOfAll);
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

Lanes InputBand::findLargest(const Domain &extents,
                             function_ref<Lanes(At)> getValue) {
  // As integers, magnitudes keep their order, and NaN is the largest.
  Type word = emitter.getI32Type();
  return reduceToScalar(
             emitter, nn::Combiner::Max, word, extents, getLanes(),
             [&](At at) { return getValue(at).bitcast(word) & INT32_MAX; })
      .max(std::bit_cast<int32_t>(0x1p-110F))
      .bitcast(emitter.getF32Type());
}

Lanes InputBand::getUnit(Lanes largest) const {
  Lanes nanIfInfinite = largest - largest;
  const auto fullScale = static_cast<double>(llvm::maxIntN(plan.inputBits));
  return (largest * (1 / fullScale)) + nanIfInfinite;
}

/// Gives `largest` the greatest count.
Lanes InputBand::roundFloats(Lanes values, Lanes largest) {
  Lanes factor = largest.like(llvm::maxIntN(plan.inputBits)) / largest;
  Lanes counts = values.fma(factor, shifter)
                     .bitcast(emitter.getI32Type())
                     .to(buffer.elementType);
  return counts + llvm::SignExtend64(plan.zeroPoint, plan.dot->input.bits);
}

/// Rounds the channels from `source` on.
void InputBand::roundPosition(const Index &position, const Index &source) {
  const int64_t channels = plan.shape.inputChannels;
  const Index first = position * layout.back();
  if (!floats.pointer) {
    auto getValue = [&](At at) {
      return evaluator.evaluateFlat(input, source + at[0]);
    };
    Lanes exponent = findExponent(channels, getValue);
    emitter.store(exponent, units, position);
    return forEachVector(emitter, channels, getLanes(), [&](At at) {
      emitter.store(roundToCounts(getValue(at), exponent), buffer,
                    first + at[0]);
    });
  }
  Lanes largest = findLargest(channels, [&](At at) {
    Lanes values = evaluator.evaluateFlat(input, source + at[0]);
    emitter.store(values, floats, at[0]);
    return values;
  });
  emitter.store(getUnit(largest), units, position);
  forEachVector(emitter, channels, getLanes(), [&](At at) {
    emitter.store(roundFloats(emitter.load(floats, at[0]), largest), buffer,
                  first + at[0]);
  });
}

std::optional<Lanes> InputBand::loadUnit(const Index &position) {
  if (largestOfAll)
    return getUnit(*largestOfAll);
  if (!units.pointer)
    return std::nullopt;
  return emitter.load(units, position);
}

void InputBand::forEachRun(
    const Index &rowCount, size_t axis,
    function_ref<void(const Index &, const Index &)> body) {
  Domain live = emitter.getDomain(plan.shape.getOutputExtents());
  live.front() = rowCount;
  axis = std::max(axis, plan.shape.findRunAxis());
  const nn::Shape band = plan.getBandShape();
  const int64_t inner = llvm::product_of(ArrayRef(band).drop_front(axis + 1));
  emitter.loops(At(live).take_front(axis), [&](At outer) {
    body(linearize(outer, ArrayRef(band).take_front(axis)) *
             (band[axis] * inner),
         live[axis] * inner);
  });
}

/// How far tiles read along each axis, where sizes vary.
Domain InputBand::getSpans(const Index &rowCount) {
  Domain spans = emitter.getDomain(plan.shape.getOutputExtents());
  spans.front() = rowCount;
  // A last tile reaches past the end, and stale floats may be slow to multiply.
  if (plan.dot->input.isFloat) {
    const size_t axis = plan.shape.findRunAxis();
    const nn::Shape band = plan.getBandShape();
    const int64_t beyond = llvm::divideCeilSigned(
        plan.tileRows - 1,
        llvm::product_of(ArrayRef(band).drop_front(axis + 1)));
    spans[axis] = emitter.clamp(spans[axis] + beyond, 0, band[axis]);
  }
  for (auto [span, axis] : llvm::zip(spans, plan.shape.axes))
    span = span * axis.stride + (axis.getSpan(1) - axis.stride);
  return spans;
}

/// Pads the part of the band whose first indices are `outer`, and has `copy`
/// fill each run of its input, given its start and its length.
void InputBand::fillSpans(const Domain &spans, const Index &firstRow, At outer,
                          function_ref<void(At, const Index &)> copy) {
  const size_t number = outer.size();
  const WindowAxis &axis = plan.shape.axes[number];
  const Index origin = axis.locate(number == 0 ? firstRow : 0, 0);
  auto findPlace = [&](const Index &position, const Index &least) {
    return emitter.clamp(emitter.ceilDiv(position - origin, axis.sampling),
                         least, spans[number]);
  };
  const Index begin = findPlace(0, 0);
  const Index end = findPlace(emitter.getLength(axis.getInput()), begin);
  const int64_t room = layout[number];
  const int64_t size =
      llvm::product_of(ArrayRef(layout).drop_front(number + 1));
  const Index first =
      linearize(outer, ArrayRef(layout).take_front(number)) * (room * size);
  if (axis.isPadded() || plan.dot->input.isFloat) {
    pad(first, begin * size);
    pad(first + end * size, (spans[number] - end).within(room + 1) * size);
  }

  Indices at(outer);
  at.push_back(begin);
  if (at.size() == spans.size())
    return copy(at, (end - begin).within(room + 1));
  emitter.loop(begin, end, room, [&](const Index &place) {
    at.back() = place;
    fillSpans(spans, firstRow, at, copy);
  });
}

void InputBand::fill(At batch, const Index &firstRow, const Index &rowCount,
                     const Index &firstChannel, const Index &channelCount) {
  const ContractionShape &shape = plan.shape;
  const WindowAxis &rows = shape.axes.front();
  forgetNaR();

  if (units.pointer) {
    nn::Shape positions = plan.getBandShape();
    Domain live = emitter.getDomain(shape.getOutputExtents());
    live.front() = rowCount;
    return emitter.loops(live, [&](At position) {
      Indices at(position);
      at.emplace_back();
      roundPosition(linearize(position, positions),
                    locateInput(batch, firstRow, firstChannel, at));
    });
  }

  Indices begin;
  Domain extents;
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

  if (shape.varies())
    return fillSpans(getSpans(rowCount), firstRow, {},
                     [&](At start, const Index &length) {
                       llvm::copy(start, begin.begin());
                       llvm::fill(llvm::drop_end(extents), 1);
                       extents.end()[-2] = length;
                       copy();
                     });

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
  auto clearRow = [&](At row) { pad(row[0] * rowSize, rowSize); };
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
  if (plan.zeroPoint != 0 || plan.shape.varies() || !isMuchPadded(rows))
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
