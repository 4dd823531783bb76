//===- QuireSum.cpp - A sum in the core's one quire -----------------------===//
//
// A quire can be read only by rounding it to a posit, which at 8 bits keeps 4
// bits of the sum. So the sum is taken out in terms: round, subtract that from
// the quire, and round again. Beyond maxpos and under minpos, rounding tells
// only the sign. There a multiple of the rounded value is subtracted until the
// sign changes, and then a smaller one.
//
//===----------------------------------------------------------------------===//

#include "codegen/Elements/QuireSum.h"
#include "codegen/Elements/Scaling.h"
#include "codegen/Target/Target.h"
#include "posit/Encoding.h"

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

Lanes QuireSum::read(int minBits) {
  const PositFormat format = type.getFormat();
  const int wanted = std::min(
      floatBits, std::max(minBits, static_cast<int>(format.width) + guardBits));
  Lanes zero = emitter.constant(emitter.getI32Type(), 0);
  Buffer total =
      emitter.createVariable(emitter.constant(emitter.getF32Type(), 0));
  SmallVector<Value> start = {quire, zero, zero, zero};
  auto takeTerm = [&](OpBuilder &builder, Location, ValueRange state) {
    emitter.setInsertionPointToEnd(builder.getInsertionBlock());
    quire = state[0];
    Lanes known = emitter.wrap(state[1]);
    Lanes rounded = emitter
                        .wrap(posit::BitcastOp::create(
                            emitter, emitter.getIntegerType(format.width),
                            posit::QuireRoundOp::create(emitter, type, quire)))
                        .to(zero.getType());
    Term term = chooseTerm(format, rounded, emitter.wrap(state[2]),
                           emitter.wrap(state[3]), known);
    multiplyAdd(term.code, zero - term.multiple);
    addTerm(emitter, term, type, total);
    known = known + term.bits;
    // This shift leaves nothing of zero or of NaR.
    Lanes isOver = (rounded << static_cast<int>(33 - format.width)).equals(0);
    Lanes goesOn = known.unless(isOver, wanted) < wanted;
    scf::ConditionOp::create(emitter, Value(goesOn),
                             ValueRange{quire, known, rounded, term.multiple});
  };

  OpBuilder outside = emitter;
  auto whileOp = scf::WhileOp::create(
      outside, emitter.getLoc(), ValueRange(start).getTypes(), start, takeTerm,
      [](OpBuilder &builder, Location loc, ValueRange state) {
        scf::YieldOp::create(builder, loc, state);
      });
  emitter.setInsertionPointAfter(whileOp);
  return emitter.read(total);
}
