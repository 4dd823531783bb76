//===- DoubleFunctions.cpp - Functions of f64 as plain arithmetic ---------===//
//
// Each function brings its argument near zero, and sums a series there until
// the next term is under 2^-54 of the first.
//
//===----------------------------------------------------------------------===//

#include "codegen/Reals/SoftDouble.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>
#include <cfloat>
#include <cmath>
#include <numbers>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using std::numbers::pi;
using Arguments = ArrayRef<Lanes>;

static constexpr int fractionBits = DBL_MANT_DIG - 1;
static constexpr int bias = DBL_MAX_EXP - 1;
static constexpr double notANumber = NAN;

/// ln 2 in two parts. The first is so short that its multiples are exact.
// NOLINTNEXTLINE(modernize-use-std-numbers): it is cut short on purpose.
static constexpr double shortLn2 = 0x1.62e42feep-1;
static constexpr double restOfLn2 = 0x1.a39ef35793c76p-33;
/// What pi has beyond its nearest double.
static constexpr double restOfPi = 0x1.1a62633145c07p-53;

/// Adding this rounds to a whole number, and leaves that in the low bits.
static constexpr double shifter = 0x1.8p52;

/// The sum of coefficient(n) * x^n, for n under `terms`.
static Lanes sumSeries(Lanes x, int terms,
                       function_ref<double(int)> coefficient) {
  Lanes sum = x.like(coefficient(terms - 1));
  for (int n = terms - 2; n >= 0; --n)
    sum = (sum * x) + coefficient(n);
  return sum;
}

static double invertFactorial(int n) {
  double factorial = 1;
  for (; n > 1; --n)
    factorial *= n;
  return 1 / factorial;
}

static double invertOdd(int n) { return 1.0 / ((2 * n) + 1); }

/// Within half of ln 2 from zero.
static Lanes expm1NearZero(Lanes x) {
  Lanes rest = sumSeries(x, 13, [](int n) { return invertFactorial(n + 2); });
  return x + (rest * x * x);
}

namespace {
class DoubleFunctions {
public:
  explicit DoubleFunctions(ModuleOp module)
      : b(module.getLoc(), module.getContext()),
        routines(b, module, /*registerLanes=*/1), soft(b, module) {}

  /// Leaves an op that is no function.
  void expand(Operation *op);

private:
  Lanes call(StringRef name, Arguments arguments,
             function_ref<Lanes(Arguments)> body);
  Lanes getBits(Lanes x) { return x.bitcast(b.getI64Type()); }
  Lanes fromBits(Lanes bits) { return bits.bitcast(b.getF64Type()); }
  Lanes withSignOf(Lanes size, Lanes x) {
    return {b, math::CopySignOp::create(b, Value(size), Value(x))};
  }

  Lanes round(Lanes x, Toward direction) {
    return fromBits(soft.roundToWhole(getBits(x), direction));
  }
  Lanes remainder(Lanes x, Lanes::Operand y) {
    Lanes dividend = getBits(x);
    return fromBits(soft.remainder(dividend, getBits(x.like(y))));
  }
  Lanes exp(Lanes argument);
  Lanes expm1(Lanes argument);
  Lanes log(Lanes argument);
  Lanes log1p(Lanes x);
  Lanes pow(Lanes base, Lanes exponent);
  Lanes tanh(Lanes x);
  Lanes erf(Lanes argument);
  Lanes sine(Lanes angle, int quarterTurns);
  Lanes atan(Lanes argument);
  Lanes asin(Lanes x);
  Lanes acos(Lanes x);

  IrBuilder b;
  Routines routines;
  SoftDouble soft;
};
} // namespace

/// Doubles cross a call as bit patterns, since the core may have none.
Lanes DoubleFunctions::call(StringRef name, Arguments arguments,
                            function_ref<Lanes(Arguments)> body) {
  auto bits =
      llvm::map_to_vector(arguments, [&](Lanes x) { return getBits(x); });
  return fromBits(routines.call("f64." + name, bits, [&](Arguments in) {
    return Routines::Values{getBits(
        body(llvm::map_to_vector(in, [&](Lanes x) { return fromBits(x); })))};
  })[0]);
}

Lanes DoubleFunctions::exp(Lanes argument) {
  return call("exp", argument, [&](Arguments in) {
    Lanes x = in[0].max(-746).min(710);
    Lanes shifted = (x * std::numbers::log2e) + shifter;
    Lanes whole = shifted - shifter;
    Lanes rest = x - (whole * shortLn2);
    Lanes result = expm1NearZero(rest - (whole * restOfLn2)) + 1;

    // The power of two may be out of range where its halves are not.
    Lanes count = getBits(shifted) - std::bit_cast<int64_t>(shifter);
    Lanes half = shiftRightSigned(b, count, 1);
    for (Lanes part : {half, count - half})
      result = result * fromBits((part + bias) << fractionBits);
    return result;
  });
}

Lanes DoubleFunctions::expm1(Lanes argument) {
  return call("expm1", argument, [&](Arguments in) {
    Lanes isNear = in[0].abs() < (std::numbers::ln2 / 2);
    Lanes series = expm1NearZero(in[0]);
    return (exp(in[0]) - 1).unless(isNear, series);
  });
}

/// For m within a factor of the root of 2 from 1, it is 2 atanh((m-1) / (m+1)).
Lanes DoubleFunctions::log(Lanes argument) {
  return call("log", argument, [&](Arguments in) {
    Lanes x = in[0];
    Lanes isTiny = x < DBL_MIN;
    Lanes bits = getBits(x.unless(isTiny, x * std::ldexp(1.0, fractionBits)));
    Lanes count = shiftRightSigned(
        b, bits - std::bit_cast<int64_t>(std::numbers::sqrt2 / 2),
        fractionBits);
    Lanes excess = fromBits(bits - (count << fractionBits)) - 1;
    count = count.unless(isTiny, count - fractionBits);
    Lanes whole = getLowWord(b, count).to(b.getF64Type());

    Lanes ratio = excess / (excess + 2);
    Lanes result = sumSeries(ratio * ratio, 11, invertOdd) * ratio * 2;
    result = result + (whole * restOfLn2);
    result = result + (whole * shortLn2);
    result = x.unless(x < HUGE_VAL, result);
    result = result.unless(x.equals(0), -HUGE_VAL);
    return result.unless(x < 0, notANumber);
  });
}

/// The quotient makes up for the rounding of 1 + x.
Lanes DoubleFunctions::log1p(Lanes x) {
  Lanes sum = x + 1;
  Lanes correction = x / (sum - 1);
  Lanes result = log(sum) * correction;
  result = result.unless(sum.equals(1), x);
  return result.unless(x.equals(HUGE_VAL), x);
}

Lanes DoubleFunctions::pow(Lanes base, Lanes exponent) {
  return call("pow", {base, exponent}, [&](Arguments in) {
    Lanes size = in[0].abs();
    Lanes power = exp(log(size) * in[1]);
    Lanes isUnit = size.equals(1);
    power = power.unless(isUnit & in[1].equals(in[1]), 1);
    power = power.unless(in[0].equals(1), 1);
    Lanes parity = remainder(in[1], 2).abs();
    Lanes isOdd = parity.equals(1);
    power = power.unless(isOdd, withSignOf(power, in[0]));
    Lanes hasNoRoot = round(in[1], Toward::Below) < in[1];
    hasNoRoot = hasNoRoot & (in[0] < 0);
    power = power.unless(hasNoRoot & (size < HUGE_VAL), notANumber);
    return power.unless(in[1].equals(0), 1);
  });
}

Lanes DoubleFunctions::tanh(Lanes x) {
  Lanes less = expm1(x.abs() * -2);
  return withSignOf(less / (less + 2), x);
}

/// 2 / sqrt(pi) * exp(-x^2) times the sum of x (2 x^2)^n / (2n + 1)!!, whose
/// terms all have one sign.
Lanes DoubleFunctions::erf(Lanes argument) {
  return call("erf", argument, [&](Arguments in) {
    // From here on it is 1.
    constexpr double limit = 6;
    constexpr int terms = 104;
    Lanes x = in[0].abs().min(limit);
    Lanes square = x * x;
    Lanes growth = square * 2;
    // The sum is kept as a fraction, since a division is slow in integers.
    Lanes one = getBits(x.like(1));
    LoopState state = iterate(
        b, terms, {one, one},
        [&](Lanes step, const LoopState &now) -> LoopState {
          Lanes odd = ((step * -2) + ((2 * terms) + 1)).to(b.getF64Type());
          Lanes below = fromBits(now[1]) * odd;
          return {getBits((fromBits(now[0]) * growth) + below), getBits(below)};
        });
    Lanes sum = fromBits(state[0]);
    sum = sum / fromBits(state[1]) * x * (2 * std::numbers::inv_sqrtpi);
    Lanes size = (sum * exp(square * -1)).min(1);
    return withSignOf(size.unless(x.equals(limit), 1), in[0]);
  });
}

/// Of `angle` plus some quarter turns. Whole turns of the double nearest to
/// 2 pi are dropped exactly, and then what each of them fell short by.
Lanes DoubleFunctions::sine(Lanes angle, int quarterTurns) {
  return call(quarterTurns == 0 ? "sin" : "cos", angle, [&](Arguments in) {
    Lanes rest = remainder(in[0], 2 * pi);
    Lanes shortfall = remainder((in[0] - rest) * (restOfPi / pi), 2 * pi);
    Lanes shifted = ((rest - shortfall) * (2 / pi)) + shifter;
    Lanes quarters = shifted - shifter;
    rest = rest - (quarters * (pi / 2));
    rest = rest - (shortfall + (quarters * (restOfPi / 2)));

    Lanes step = rest * rest * -1;
    Lanes odd =
        sumSeries(step, 9, [](int n) { return invertFactorial((2 * n) + 1); }) *
        rest;
    Lanes even =
        sumSeries(step, 9, [](int n) { return invertFactorial(2 * n); });
    Lanes quadrant = getBits(shifted) + quarterTurns;
    Lanes value = even.unless((quadrant & 1).equals(0), odd);
    Lanes isMirrored = (quadrant & 2) > 0;
    return value.unless(isMirrored, value * -1);
  });
}

Lanes DoubleFunctions::atan(Lanes argument) {
  return call("atan", argument, [&](Arguments in) {
    Lanes size = in[0].abs();
    Lanes isSteep = size > 1;
    Lanes slope = size.unless(isSteep, size.like(1) / size);
    // Each pass halves the angle, and keeps the slope in a unit half as large.
    for (double unit : {1.0, 0.5}) {
      Lanes secant =
          ((slope * slope * (unit * unit)) + 1).apply<math::SqrtOp>();
      slope = slope / ((secant + 1) * 0.5);
    }
    Lanes angle =
        sumSeries(slope * slope * (-0.25 * 0.25), 12, invertOdd) * slope;
    return withSignOf(angle.unless(isSteep, angle.like(pi / 2) - angle), in[0]);
  });
}

Lanes DoubleFunctions::asin(Lanes x) {
  Lanes below = x.like(1) - x;
  return atan(x / (below * (x + 1)).apply<math::SqrtOp>());
}

Lanes DoubleFunctions::acos(Lanes x) {
  Lanes below = x.like(1) - x;
  return atan((below / (x + 1)).apply<math::SqrtOp>()) * 2;
}

void DoubleFunctions::expand(Operation *op) {
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  Lanes x(b, op->getOperands().front());
  Lanes y(b, op->getOperands().back());
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](arith::RemFOp) { return remainder(x, y); })
          .Case([&](math::FloorOp) { return round(x, Toward::Below); })
          .Case([&](math::CeilOp) { return round(x, Toward::Above); })
          .Case(
              [&](math::RoundEvenOp) { return round(x, Toward::NearestEven); })
          .Case([&](math::ExpOp) { return exp(x); })
          .Case([&](math::ExpM1Op) { return expm1(x); })
          .Case([&](math::LogOp) { return log(x); })
          .Case([&](math::Log1pOp) { return log1p(x); })
          .Case([&](math::PowFOp) { return pow(x, y); })
          .Case([&](math::TanhOp) { return tanh(x); })
          .Case([&](math::ErfOp) { return erf(x); })
          .Case([&](math::SinOp) { return sine(x, 0); })
          .Case([&](math::CosOp) { return sine(x, 1); })
          .Case([&](math::AtanOp) { return atan(x); })
          .Case([&](math::AsinOp) { return asin(x); })
          .Case([&](math::AcosOp) { return acos(x); })
          .Default([](Operation *) { return Value(); });
  if (!result)
    return;
  op->getResult(0).replaceAllUsesWith(result);
  op->erase();
}

SmallVector<func::FuncOp> codegen::expandDoubleFunctions(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (op->getNumOperands() > 0 && op->getNumResults() == 1 &&
        getElementTypeOrSelf(op->getResult(0)).isF64())
      ops.push_back(op);
  });
  DoubleFunctions functions(module);
  for (Operation *op : ops)
    functions.expand(op);
  return llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), [](func::FuncOp function) {
        return function.getName().starts_with(routinePrefix);
      });
}
