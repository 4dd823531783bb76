//===- SoftDouble.cpp - IEEE 754's operations on f64, in integers ---------===//

#include "codegen/Reals/SoftDouble.h"
#include "codegen/Reals/RealConversions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Arguments = ArrayRef<Lanes>;

static constexpr int fractionBits = ieeeF64.fractionBits;
static constexpr int bias = ieeeF64.bias();
static constexpr auto infinity = static_cast<int64_t>(ieeeF64.infinity());
static constexpr auto notANumber = static_cast<int64_t>(ieeeF64.quietNaN());
static constexpr int64_t fractionMask = (int64_t{1} << fractionBits) - 1;

static Lanes getSign(Lanes bits) { return bits & int64_t{INT64_MIN}; }
static Lanes getMagnitude(Lanes bits) { return bits & int64_t{INT64_MAX}; }

namespace {
/// A finite double's magnitude is significand * 2^unit.
struct DoubleParts {
  DoubleParts(IrBuilder &b, Lanes bits);

  Lanes isZero() const { return magnitude.equals(0); }
  Lanes isInfinite() const { return magnitude.equals(infinity); }
  Lanes isNaN() const { return magnitude > infinity; }

  Lanes magnitude;
  /// Of 53 bits, even for a subnormal, unless it is zero.
  Lanes significand;
  /// An i32.
  Lanes unit;
};
} // namespace

DoubleParts::DoubleParts(IrBuilder &b, Lanes bits)
    : magnitude(getMagnitude(bits)), significand(magnitude), unit(magnitude) {
  constexpr int spareBits = 63 - fractionBits;
  Lanes binade = (magnitude >> fractionBits).max(1) - 1;
  auto [top, distance] = shiftToTop(magnitude - (binade << fractionBits));
  significand = top >> spareBits;
  unit =
      getLowWord(b, binade - distance) + (1 + spareBits - bias - fractionBits);
}

/// Puts `replacement` wherever one of the conditions holds.
static Lanes replaceWhere(Lanes value, std::initializer_list<Lanes> conditions,
                          Lanes::Operand replacement) {
  for (Lanes condition : conditions)
    value = value.unless(condition, replacement);
  return value;
}

Lanes SoftDouble::call(const Twine &name, Arguments arguments,
                       function_ref<Lanes(Arguments)> body) {
  return routines.call("f64." + name, arguments, [&](Arguments in) {
    return Routines::Values{body(in)};
  })[0];
}

Lanes SoftDouble::add(Lanes left, Lanes right) {
  return call("add", {left, right}, [&](Arguments in) {
    constexpr int guardBits = 9;
    Lanes first = getMagnitude(in[0]);
    Lanes swaps = first < getMagnitude(in[1]);
    Lanes larger = in[0].unless(swaps, in[1]);
    DoubleParts large(b, larger);
    DoubleParts small(b, in[1].unless(swaps, in[0]));

    Lanes distance = (large.unit - small.unit).min(63).to(b.getI64Type());
    Lanes addend = small.significand << guardBits;
    Lanes aligned = addend >> distance;
    aligned = aligned | isNonZero(addend - (aligned << distance));
    Lanes subtracts = exclusiveOr(b, in[0], in[1]) < 0;
    aligned = negateWhere(subtracts, aligned);
    Lanes total = (large.significand << guardBits) + aligned;

    Lanes sum = roundToDouble(b, total, large.unit - guardBits);
    sum = sum.unless(large.isInfinite(), infinity);
    Lanes cancels = total.equals(0);
    sum = sum | getSign(larger.unless(cancels, in[0] & in[1]));
    return replaceWhere(sum, {subtracts & small.isInfinite(), large.isNaN()},
                        notANumber);
  });
}

/// The upper half of the product of two numbers under 2^63, rounded to odd.
static Lanes multiplyToOdd(Lanes left, Lanes right) {
  constexpr int64_t lowHalf = UINT32_MAX;
  std::array x = {left & lowHalf, left >> 32};
  std::array y = {right & lowHalf, right >> 32};
  Lanes low = x[0] * y[0];
  Lanes middle = low >> 32;
  middle = middle + (x[0] * y[1]);
  middle = middle + (x[1] * y[0]);
  Lanes high = x[1] * y[1];
  high = high + (middle >> 32);
  return high | isNonZero((low | middle) & lowHalf);
}

Lanes SoftDouble::multiply(Lanes left, Lanes right) {
  return call("multiply", {left, right}, [&](Arguments in) {
    constexpr int shift = 10;
    DoubleParts x(b, in[0]);
    DoubleParts y(b, in[1]);
    Lanes raised = x.significand << shift;
    Lanes high = multiplyToOdd(raised, y.significand << shift);
    Lanes product =
        roundToDouble(b, high, x.unit + y.unit + (64 - (2 * shift)));
    Lanes isInfinite = x.magnitude.max(y.magnitude).equals(infinity);
    product = product.unless(isInfinite, infinity);
    product = product | getSign(exclusiveOr(b, in[0], in[1]));
    return replaceWhere(product,
                        {isInfinite & high.equals(0), x.isNaN(), y.isNaN()},
                        notANumber);
  });
}

Lanes SoftDouble::divide(Lanes left, Lanes right) {
  return call("divide", {left, right}, [&](Arguments in) {
    constexpr int digits = 57;
    DoubleParts x(b, in[0]);
    DoubleParts y(b, in[1]);
    LoopState state =
        iterate(b, digits, {x.significand, x.significand.like(0)},
                [&](Lanes, const LoopState &now) -> LoopState {
                  Lanes fallsShort =
                      (now[0] < y.significand).to(b.getI64Type());
                  Lanes rest = now[0].unsignedMin(now[0] - y.significand);
                  return {rest + rest, now[1] + now[1] + 1 + fallsShort};
                });
    Lanes bits = state[1] | isNonZero(state[0]);
    Lanes quotient = roundToDouble(b, bits, x.unit - y.unit - (digits - 1));
    quotient = replaceWhere(quotient, {x.isInfinite(), y.isZero()}, infinity);
    quotient = quotient.unless(y.isInfinite(), 0);
    quotient = quotient | getSign(exclusiveOr(b, in[0], in[1]));
    Lanes areEqual = x.magnitude.equals(y.magnitude);
    return replaceWhere(quotient,
                        {areEqual & x.isZero(), areEqual & x.isInfinite(),
                         x.isNaN(), y.isNaN()},
                        notANumber);
  });
}

Lanes SoftDouble::remainder(Lanes left, Lanes right) {
  return call("remainder", {left, right}, [&](Arguments in) {
    DoubleParts x(b, in[0]);
    DoubleParts y(b, in[1]);
    auto reduce = [&](Lanes rest) {
      return rest.unsignedMin(rest - y.significand);
    };
    Lanes steps = x.unit - y.unit;
    LoopState state = iterate(b, steps, {reduce(x.significand)},
                              [&](Lanes, const LoopState &now) -> LoopState {
                                return {reduce(now[0] + now[0])};
                              });
    Lanes rest = roundToDouble(b, state[0], y.unit);
    rest = rest | getSign(in[0]);
    rest = rest.unless(x.magnitude < y.magnitude, in[0]);
    return replaceWhere(
        rest, {x.isInfinite(), y.isZero(), x.isNaN(), y.isNaN()}, notANumber);
  });
}

/// Each step brings down two bits of the radicand, and finds one of the root.
Lanes SoftDouble::squareRoot(Lanes bits) {
  return call("sqrt", bits, [&](Arguments in) {
    constexpr int digits = 56;
    DoubleParts x(b, in[0]);
    Lanes radicand = x.significand
                     << ((x.unit & 1) + (62 - fractionBits)).to(b.getI64Type());
    Lanes zero = radicand.like(0);
    LoopState state =
        iterate(b, digits, {zero, zero, radicand},
                [&](Lanes, const LoopState &now) -> LoopState {
                  Lanes rest = now[0] << 2;
                  rest = rest | (now[2] >> 62);
                  Lanes trial = (now[1] << 2) | 1;
                  Lanes fallsShort = (rest < trial).to(b.getI64Type());
                  return {rest.unsignedMin(rest - trial),
                          now[1] + now[1] + 1 + fallsShort, now[2] << 2};
                });
    Lanes unit =
        shiftRightSigned(b, x.unit, 1) + ((fractionBits / 2) - (digits - 1));
    Lanes root = roundToDouble(b, state[1] | isNonZero(state[0]), unit);
    root = root.unless(x.isInfinite(), infinity);
    root = replaceWhere(root, {in[0] < 0, x.isNaN()}, notANumber);
    return root.unless(x.isZero(), in[0]);
  });
}

Lanes SoftDouble::roundToWhole(Lanes bits, Toward direction) {
  static constexpr std::array names = {"floor", "ceil", "trunc", "round_even"};
  return call(names[llvm::to_underlying(direction)], bits, [&](Arguments in) {
    Lanes magnitude = getMagnitude(in[0]);
    Lanes exponent = (magnitude >> fractionBits) - bias;
    Lanes kept = clamp(exponent, 0, fractionBits);
    Lanes dropped = kept.like(fractionMask) >> kept;

    // What carries into the bits that are kept, and what makes 1 of a fraction.
    Lanes increment = dropped.like(0);
    Lanes threshold = dropped.like(infinity);
    if (direction == Toward::NearestEven) {
      Lanes isOdd = (magnitude >> (kept.like(fractionBits) - kept)) & 1;
      increment = ((dropped >> 1) + isOdd) & dropped;
      threshold = dropped.like(std::bit_cast<int64_t>(0.5));
    } else if (direction != Toward::Zero) {
      Lanes grows = direction == Toward::Below ? in[0] < 0 : in[0] > -1;
      increment = increment.unless(grows, dropped);
      threshold = threshold.unless(grows, 0);
    }
    Lanes whole = magnitude + increment;
    whole = whole - (whole & dropped);
    Lanes isOne = magnitude > threshold;
    Lanes ofFraction = whole.like(0).unless(isOne, std::bit_cast<int64_t>(1.0));
    whole = whole.unless(exponent < 0, ofFraction);
    return whole | getSign(in[0]);
  });
}

Lanes SoftDouble::toInteger(Lanes bits) {
  return call("to_i64", bits, [&](Arguments in) {
    DoubleParts x(b, in[0]);
    Lanes size = shiftEitherWay(x.significand, x.unit);
    return negateWhere(in[0] < 0, size);
  });
}

Lanes SoftDouble::fromInteger(Lanes integer, bool isSigned) {
  return call(isSigned ? "from_i64" : "from_u64", integer, [&](Arguments in) {
    Lanes sign = isSigned ? getSign(in[0]) : in[0].like(0);
    Lanes size = negateWhere(sign < 0, in[0]);
    return roundToDouble(b, size, getLowWord(b, size).like(0)) | sign;
  });
}

Lanes SoftDouble::compare(Lanes left, Lanes right, int relations) {
  Lanes found = call("compare", {left, right}, [&](Arguments in) {
    std::array sizes = {getMagnitude(in[0]), getMagnitude(in[1])};
    Lanes x = negateWhere(in[0] < 0, sizes[0]);
    Lanes y = negateWhere(in[1] < 0, sizes[1]);
    Lanes relation = getLowWord(b, x).like(Greater);
    relation = relation.unless(x < y, Less);
    relation = relation.unless(x.equals(y), Equal);
    return relation.unless(sizes[0].max(sizes[1]) > infinity, Unordered);
  });
  return (found & relations) > 0;
}

Lanes SoftDouble::takeExtreme(Lanes left, Lanes right, bool isMaximum) {
  return call(isMaximum ? "max" : "min", {left, right}, [&](Arguments in) {
    Lanes extreme =
        in[0].unless(compare(in[0], in[1], isMaximum ? Less : Greater), in[1]);
    return extreme.unless(getMagnitude(in[1]) > infinity, notANumber);
  });
}

Value SoftDouble::compute(Operation *op, function_ref<Lanes(Value)> getBits) {
  auto isDouble = [](Value x) { return getElementTypeOrSelf(x).isF64(); };
  if (op->getNumOperands() == 0 || !llvm::all_of(op->getOperands(), isDouble) ||
      !isa<arith::ArithDialect, math::MathDialect>(op->getDialect()))
    return {};
  constexpr int64_t sign = INT64_MIN;
  Lanes x = getBits(op->getOperands().front());
  Lanes y = getBits(op->getOperands().back());
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](arith::AddFOp) { return add(x, y); })
      .Case([&](arith::SubFOp) { return add(x, y + sign); })
      .Case([&](arith::MulFOp) { return multiply(x, y); })
      .Case([&](arith::DivFOp) { return divide(x, y); })
      .Case([&](math::SqrtOp) { return squareRoot(x); })
      .Case([&](arith::NegFOp) { return x + sign; })
      .Case([&](math::AbsFOp) { return x & ~sign; })
      .Case([&](math::CopySignOp) {
        Lanes size = x & ~sign;
        return size | (y & sign);
      })
      .Case<arith::MaximumFOp, arith::MinimumFOp>(
          [&](auto) { return takeExtreme(x, y, isa<arith::MaximumFOp>(op)); })
      .Case([&](arith::CmpFOp comparison) {
        return compare(x, y, getRelations(comparison.getPredicate()));
      })
      .Case<arith::FPToSIOp, arith::FPToUIOp>([&](auto cast) {
        return toInteger(x).to(getElementTypeOrSelf(cast.getType()));
      })
      .Default([](Operation *) { return Value(); });
}
