//===- QuireSum.cpp - A sum in the core's one quire -----------------------===//
//
// A quire can be read only by rounding it to a posit, which at 8 bits keeps 4
// bits of the sum. So the sum is taken out in terms: round, subtract that from
// the quire, and round again. Beyond maxpos and under minpos, rounding tells
// only the sign. There a multiple of the rounded value is subtracted until the
// sign changes, and then a smaller one. Nearly all sums never get there, and
// their terms are added in an int32.
//
//===----------------------------------------------------------------------===//

#include "codegen/Elements/QuireSum.h"
#include "codegen/Elements/IntegerSums.h"
#include "codegen/Elements/Scaling.h"
#include "codegen/Target/Target.h"
#include "posit/Convert.h"
#include "posit/Encoding.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static constexpr int64_t unrolledSteps = 8;
static constexpr int guardBits = 4;
static constexpr int floatBits = 24;

posit::PositType codegen::getCoreType(Emitter &emitter) {
  return posit::PositType::get(emitter.getContext(),
                               *getCoreFormat(emitter.getTarget()));
}

QuireSum::QuireSum(Emitter &emitter)
    : emitter(emitter), type(getCoreType(emitter)),
      quire(posit::QuireClearOp::create(
          emitter,
          emitter.getType<posit::QuireType>(type.getWidth(), type.getEs()))) {}

void QuireSum::multiplyAdd(Lanes left, Lanes right) {
  auto asPosit = [&](Lanes code) -> Value {
    return posit::BitcastOp::create(
        emitter, type, code.to(emitter.getIntegerType(type.getWidth())));
  };
  Value first = asPosit(left);
  Value second = asPosit(right);
  quire = posit::QuireMulAddOp::create(emitter, quire, first, second);
}

void QuireSum::loop(const Index &count,
                    function_ref<void(const Index &)> body) {
  if (count.isConstant() && count.max() <= 1)
    return emitter.loop(count, body);
  Value first = emitter.materialize(0);
  Value end = emitter.materialize(count);
  Value step = emitter.materialize(1);
  auto forOp = scf::ForOp::create(emitter, first, end, step, quire);
  OpBuilder::InsertionGuard guard(emitter);
  Emitter::Scope scope(emitter);
  emitter.setInsertionPointToStart(forOp.getBody());
  quire = forOp.getRegionIterArg(0);
  body(emitter.getVariable(forOp.getInductionVar(), count.max()));
  scf::YieldOp::create(emitter, quire);
  quire = forOp.getResult(0);
}

void QuireSum::loops(const Domain &counts, function_ref<void(At)> body) {
  nestLoops(*this, counts, body);
}

void QuireSum::unrolledLoop(const Index &length,
                            function_ref<void(const Index &)> body) {
  if (!length.isConstant())
    return loop(length, body);
  const int64_t count = length.getConstant();
  loop(count / unrolledSteps, [&](const Index &block) {
    for (int64_t step : llvm::seq(unrolledSteps))
      body(block * unrolledSteps + step);
  });
  for (int64_t step : llvm::seq(count - (count % unrolledSteps), count))
    body(step);
}

namespace {
/// What to take out of the quire next: the product of two codes.
struct Term {
  Lanes code;
  Lanes multiple;
  /// At least this many more bits of the sum are then known.
  Lanes bits;
};
} // namespace

/// Negative where bits of the exponent are cut off too.
static Lanes countFractionBits(PositFormat format, Lanes magnitude) {
  Lanes body = magnitude << static_cast<int>(33 - format.width);
  Lanes inverted = body.like(-1) - body;
  Lanes run =
      body.unless(body < 0, inverted).apply<math::CountLeadingZerosOp>();
  return run.like(static_cast<int>(format.width - 2 - format.es)) - run;
}

/// `rounded` is what the quire rounds to. `previous` is what it rounded to
/// before the last term, whose multiple was `multiple`. `known` sums the terms'
/// bits.
static Term chooseTerm(PositFormat format, Lanes rounded, Lanes previous,
                       Lanes multiple, Lanes known) {
  const int64_t one = oneCode(format);
  const int64_t maxpos = maxposCode(format);
  Lanes zero = rounded.like(0);
  Lanes magnitude = rounded.abs();
  Lanes isHuge = magnitude.equals(maxpos);
  Lanes isTiny = magnitude.equals(1);
  Lanes isExtreme = isHuge | isTiny;

  // Multiples are powers of 2^2^es, whose codes have only a regime.
  Lanes overshot = rounded.equals(zero - previous) & isExtreme;
  Lanes smallerAboveOne = (multiple << 1) & maxpos;
  Lanes smaller = (multiple >> 1).max(1);
  smaller = smaller.unless(multiple > one, smallerAboveOne);
  Lanes next = rounded.like(one).unless(isHuge, maxpos);
  if (format.es == 0)
    next = next.unless(isTiny, one / 2);
  next = next.unless(rounded.equals(previous) & isExtreme, multiple);
  next = next.unless(overshot, smaller);

  Lanes fraction = countFractionBits(format, magnitude);
  Lanes bits = fraction + (format.rounding == Rounding::Nearest ? 2 : 1);
  Lanes isCoarse = fraction < 1;
  bits = bits.unless(isCoarse | isExtreme, 0);
  // The terms of a sum that is all under minpos may cancel, so it is read
  // whole.
  Lanes narrowed = overshot & isTiny;
  narrowed = narrowed & (multiple < one);
  bits = bits.unless(narrowed & (known > 0), 1 << format.es);

  // A value with no fraction can be twice the sum, and subtracting it could go
  // on for ever. Its neighbour toward zero is never too large.
  Lanes sign = rounded.min(1).max(-1);
  Lanes inward = rounded - sign;
  Lanes isKept = isExtreme | (magnitude & maxpos).equals(0);
  return {rounded.unless(isCoarse, inward).unless(isKept, rounded), next, bits};
}

static void addTerm(Emitter &emitter, const Term &term, posit::PositType type,
                    Buffer total) {
  Buffer value = emitter.createVariable(decodeCodes(emitter, term.code, type));
  Lanes isOne = term.multiple.equals(int64_t{oneCode(type.getFormat())});
  emitter.ifElse(isOne.equals(0), [&] {
    Lanes multiple = decodeCodes(emitter, term.multiple, type);
    emitter.write(value, emitter.read(value) * multiple);
  });
  Lanes before = emitter.read(total);
  emitter.write(total, before + emitter.read(value));
}

Lanes QuireSum::round(bool isInRange) {
  auto rounded = posit::QuireRoundOp::create(emitter, type, quire);
  if (isInRange)
    rounded->setAttr(inRangeAttrName, emitter.getUnitAttr());
  return emitter
      .wrap(posit::BitcastOp::create(
          emitter, emitter.getIntegerType(type.getWidth()), rounded))
      .to(emitter.getI32Type());
}

/// The table has these for each top byte of a code, from -128 on. Such a code
/// is (Count + its other bits as a fraction) * 2^Exponent. A sum that starts
/// with it is known well enough from a term whose Exponent is at most Stop.
enum Column : uint8_t { Count, Exponent, Stop, Columns };
static constexpr int64_t topBytes = 256;
/// The Exponent of codes that are not evenly spaced.
static constexpr int coarse = INT8_MIN;
/// The total has this many bits under the first term's Count.
static constexpr int totalFractionBits = 23;

static std::vector<char> tabulateTerms(PositFormat format, int bits) {
  const int lowBits = static_cast<int>(format.width) - CHAR_BIT;
  const int slack = format.rounding == Rounding::Nearest ? 1 : 0;
  auto getValue = [&](int top) {
    return positToDouble(format, static_cast<uint32_t>(top) << lowBits);
  };
  std::vector<char> table(Columns * topBytes);
  for (int top = INT8_MIN; top <= INT8_MAX; ++top) {
    auto set = [&](Column column, int number) {
      table[(column * topBytes) + top - INT8_MIN] = static_cast<char>(number);
    };
    const double step = getValue(top + 1) - getValue(top);
    const double least =
        std::min(std::abs(getValue(top)), std::abs(getValue(top + 1)));
    // Sums far beyond minpos and maxpos round to them too.
    if (!(step <= least) || top == 1 || top == -INT8_MAX) {
      set(Exponent, coarse);
      continue;
    }
    set(Count, static_cast<int>(getValue(top) / step));
    set(Exponent, std::ilogb(step));
    set(Stop, std::ilogb(least) - bits + lowBits + slack);
  }
  return table;
}

QuireSum::Reading QuireSum::readFineTerms(KernelMemory &memory, int bits) {
  const PositFormat format = type.getFormat();
  const int lowBits = static_cast<int>(format.width) - CHAR_BIT;
  const Buffer table = emitter.advance(
      memory.getSharedTable(tabulateTerms(format, bits)), -INT8_MIN);
  auto lookUp = [&](Column column, Lanes code) {
    const Value row = LLVM::GEPOp::create(
        emitter, table.pointer.getType(), table.elementType, table.pointer,
        Value(code.shiftSigned(lowBits).to(emitter.getOffsetType())));
    return emitter.load({row, table.elementType}, column * topBytes)
        .to(code.getType());
  };
  Lanes first = round();
  Lanes firstExponent = lookUp(Exponent, first);
  Lanes stop = lookUp(Stop, first);
  const SmallVector<Value> start = {quire, first, first.like(0)};

  auto takeTerm = [&](OpBuilder &builder, Location, ValueRange state) {
    emitter.setInsertionPointToEnd(builder.getInsertionBlock());
    const Emitter::Scope scope(emitter);
    Lanes code = emitter.wrap(state[1]);
    Lanes exponent = lookUp(Exponent, code);
    Lanes term = lookUp(Count, code) << totalFractionBits;
    term =
        term | ((code & ((1 << lowBits) - 1)) << (totalFractionBits - lowBits));
    Lanes total = emitter.wrap(state[2]) +
                  term.shiftSigned((firstExponent - exponent).min(31));
    scf::ConditionOp::create(emitter, Value(exponent > stop),
                             ValueRange{state[0], code, total, exponent});
  };
  auto subtractTerm = [&](OpBuilder &builder, Location, ValueRange state) {
    emitter.setInsertionPointToEnd(builder.getInsertionBlock());
    quire = state[0];
    Lanes code = emitter.wrap(state[1]);
    multiplyAdd(code, code.like(-int64_t{oneCode(format)}));
    Lanes next = round(/*isInRange=*/true);
    scf::YieldOp::create(emitter, ValueRange{quire, next, state[2]});
  };
  OpBuilder outside = emitter;
  const Type word = emitter.getI32Type();
  auto loop = scf::WhileOp::create(outside, emitter.getLoc(),
                                   TypeRange{quire.getType(), word, word, word},
                                   start, takeTerm, subtractTerm);
  emitter.setInsertionPointAfter(loop);
  quire = loop.getResult(0);
  Lanes isZero = emitter.wrap(loop.getResult(1)).equals(0);
  Lanes total = emitter.wrap(loop.getResult(2));
  if (lowBits != 0)
    total = total.unless(firstExponent.equals(coarse), 0);
  Lanes value = scaleCount(emitter, total, firstExponent - totalFractionBits);
  return {value, isZero | (emitter.wrap(loop.getResult(3)) > coarse)};
}

Lanes QuireSum::read(KernelMemory &memory, int minBits) {
  const PositFormat format = type.getFormat();
  const int wanted = std::min(
      floatBits, std::max(minBits, static_cast<int>(format.width) + guardBits));
  Lanes zero = emitter.constant(emitter.getI32Type(), 0);
  const Reading fine = format.width >= CHAR_BIT && wanted < totalFractionBits
                           ? readFineTerms(memory, wanted)
                           : Reading{emitter.constant(emitter.getF32Type(), 0),
                                     emitter.constant(emitter.getI1Type(), 0)};
  Buffer total = emitter.createVariable(fine.value);
  SmallVector<Value> start = {quire, zero.unless(fine.isComplete, wanted), zero,
                              zero};
  auto goOn = [&](OpBuilder &builder, Location, ValueRange state) {
    emitter.setInsertionPointToEnd(builder.getInsertionBlock());
    scf::ConditionOp::create(emitter, Value(emitter.wrap(state[1]) < wanted),
                             state);
  };
  auto takeTerm = [&](OpBuilder &builder, Location, ValueRange state) {
    emitter.setInsertionPointToEnd(builder.getInsertionBlock());
    const Emitter::Scope scope(emitter);
    quire = state[0];
    Lanes known = emitter.wrap(state[1]);
    Lanes rounded = round();
    Term term = chooseTerm(format, rounded, emitter.wrap(state[2]),
                           emitter.wrap(state[3]), known);
    multiplyAdd(term.code, zero - term.multiple);
    addTerm(emitter, term, type, total);
    known = known + term.bits;
    // This shift leaves nothing of zero or of NaR.
    Lanes isOver = (rounded << static_cast<int>(33 - format.width)).equals(0);
    known = known.unless(isOver, wanted);
    scf::YieldOp::create(emitter,
                         ValueRange{quire, known, rounded, term.multiple});
  };

  OpBuilder outside = emitter;
  emitter.setInsertionPointAfter(scf::WhileOp::create(
      outside, emitter.getLoc(), ValueRange(start).getTypes(), start, goOn,
      takeTerm));
  return emitter.read(total);
}
