//===- RealFunctions.cpp - Elementary functions by integer polynomials ----===//
//
// Each function brings its argument within a half of some centre, and sums a
// Taylor series there. The variable is an i32 count of 2^-32, so a step of
// Horner's rule is the upper half of one product. Sums are counts of 2^-30.
//
//===----------------------------------------------------------------------===//

#include "codegen/Reals/RealFunctions.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Series = SmallVector<double, 24>;

static constexpr int variableUnit = -32;
static constexpr int sumUnit = -30;
static constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
static constexpr double pi = std::numbers::pi;

static int64_t toCount(double value, int unit) {
  return std::llround(std::ldexp(value, -unit));
}

/// Starts from 1; `getRatio(k)` is term k over the term before it.
static Series makeSeries(int terms, function_ref<double(double)> getRatio) {
  Series series = {1};
  for (int k = 1; k < terms; ++k)
    series.push_back(series.back() * getRatio(k));
  return series;
}

static Lanes sumSeries(IrBuilder &b, Lanes variable, size_t terms,
                       function_ref<Lanes(size_t)> getCoefficient) {
  Lanes sum = getCoefficient(terms - 1);
  for (size_t k = terms - 1; k-- > 0;) {
    sum = multiplyHigh(b, sum, variable);
    sum = sum + getCoefficient(k);
  }
  return sum;
}

static Lanes sumSeries(IrBuilder &b, Lanes variable, ArrayRef<double> series) {
  return sumSeries(b, variable, series.size(), [&](size_t k) {
    return variable.like(toCount(series[k], sumUnit));
  });
}

/// Any finite result may be scaled so, since it is far from overflow.
static Real timesPowerOfTwo(Real real, int power) {
  Lanes isSpecial = real.exponent.abs() > Real::maxExponent;
  return {real.word, (real.exponent + power).unless(isSpecial, real.exponent)};
}

Real RealFunctions::add(Real left, double right) {
  return routines.add(left, Real::constant(left.word, right));
}

Real RealFunctions::multiplyByFixed(Real left, Lanes right) {
  return routines.multiply(left,
                           routines.fromFixed(right, right.like(sumUnit)));
}

Real RealFunctions::timesSeries(Real x, Real variable,
                                ArrayRef<double> series) {
  Lanes count = toFixed(variable, variableUnit, b.getI32Type());
  return multiplyByFixed(x, sumSeries(b, count, series));
}

Real RealFunctions::exp(Real operand) {
  return routines.call("exp", operand, [&](Real x) {
    // From 2^13 on, every result overflows or underflows alike.
    constexpr int largest = 13;
    constexpr int factorUnit = -31;
    Type wide = b.getI64Type();
    Lanes power = extendUnsigned(b, x.getSignificand(), wide) *
                  toCount(std::numbers::log2e, factorUnit);
    Lanes distance =
        x.exponent.like(Real::leadingBit - factorUnit + variableUnit) -
        x.exponent.min(largest);
    power = power >> extendUnsigned(b, distance.min(63), wide);
    power = negateWhere(x.isNegative(), power);

    Lanes whole = getHighWord(b, power + (int64_t{1} << 31));
    Lanes sum = sumSeries(b, getLowWord(b, power), makeSeries(9, [](double k) {
                            return std::numbers::ln2 / k;
                          }));
    return routines.fromFixed(sum, whole + sumUnit)
        .unless(x.isNaN(), notANumber);
  });
}

Real RealFunctions::expm1(Real operand) {
  return routines.call("expm1", operand, [&](Real x) {
    Real small =
        timesSeries(x, x, makeSeries(9, [](double k) { return 1 / (k + 1); }));
    return add(exp(x), -1).unless(x.exponent < -1, small);
  });
}

/// log(1 + u) / u, for u up to sqrt(2) - 1.
static Series getLogSeries() {
  return makeSeries(21, [](double k) { return -k / (k + 1); });
}

Real RealFunctions::log(Real operand) {
  return routines.call("log", operand, [&](Real x) {
    Type wide = b.getI64Type();
    Lanes significand = x.getSignificand();
    Lanes halves =
        significand > toCount(std::numbers::sqrt2, -Real::leadingBit);
    Lanes whole = x.exponent - halves.to(b.getI32Type());
    Lanes excess =
        (significand << 1).unless(halves, significand) - toCount(1, sumUnit);
    Lanes sum = sumSeries(b, excess << 2, getLogSeries()).to(wide);
    Lanes fraction = sum * excess.to(wide);

    // Beside a whole part, the fraction gives up bits that no longer count.
    constexpr int fineUnit = 2 * sumUnit;
    constexpr int coarseUnit = -48;
    Lanes total = shiftRightSigned(b, fraction, coarseUnit - fineUnit);
    total = total + (whole.to(wide) * toCount(std::numbers::ln2, coarseUnit));
    Lanes isFine = whole.equals(0);
    total = total.unless(isFine, fraction);
    return routines
        .fromFixed(total, whole.like(coarseUnit).unless(isFine, fineUnit))
        .unless(x.isNotFinite(), x)
        .unless(x.isNegative(), notANumber)
        .unless(x.isZero(), -HUGE_VAL);
  });
}

Real RealFunctions::log1p(Real operand) {
  return routines.call("log1p", operand, [&](Real x) {
    Real small = timesSeries(x, x, getLogSeries());
    return log(add(x, 1)).unless(x.exponent < -2, small);
  });
}

Real RealFunctions::pow(Real base, Real exponent) {
  return routines.call("pow", base, exponent, [&](Real x, Real y) {
    auto isFraction = [&](Real value) {
      return routines.compare(routines.roundToWhole(value, Toward::Zero), value,
                              Less | Greater);
    };
    Real one = Real::constant(x.word, 1);
    Real power = exp(routines.multiply(log(x.abs()), y));
    Real ofNegative =
        power.unless(isFraction(timesPowerOfTwo(y, -1)), power.negate());
    ofNegative = ofNegative.unless(isFraction(y), notANumber);
    return power
        .unless(routines.compare(x, Real::constant(x.word, 0), Less),
                ofNegative)
        .unless(y.isZero(), one)
        .unless(routines.compare(x, one, Equal), one);
  });
}

Real RealFunctions::tanh(Real operand) {
  return routines.call("tanh", operand, [&](Real x) {
    Real grown = expm1(timesPowerOfTwo(x.abs(), 1));
    return routines.divide(grown, add(grown, 2))
        .unless(x.exponent > 3, 1)
        .withSignOf(x)
        .unless(x.isNaN(), notANumber);
  });
}

/// The derivatives of erf follow the recurrence of Hermite's polynomials.
static Series getErfSeries(double centre, int terms) {
  Series series = {std::erf(centre),
                   2 * std::numbers::inv_sqrtpi * std::exp(-centre * centre)};
  for (int k = 2; k < terms; ++k)
    series.push_back(
        -2 * ((centre * series[k - 1]) + (series[k - 2] * (k - 2) / (k - 1))) /
        k);
  return series;
}

Real RealFunctions::erf(Real operand) {
  return routines.call("erf", operand, [&](Real x) {
    constexpr int terms = 14;
    // Below 1 the series is of erf(x) / x in x^2 / 2. Then each whole number
    // has its own, up to 4, from where erf is within 2^-25 of 1.
    SmallVector<Series, 4> pieces = {makeSeries(terms, [](double k) {
      return -2 * ((2 * k) - 1) / (k * ((2 * k) + 1));
    })};
    for (double &term : pieces.front())
      term *= 2 * std::numbers::inv_sqrtpi;
    for (double centre : {1.5, 2.5, 3.5})
      pieces.push_back(getErfSeries(centre, terms));

    Lanes count = toFixed(x.abs(), variableUnit, b.getI64Type());
    Lanes piece = getHighWord(b, count);
    Lanes fraction = getLowWord(b, count);
    Lanes isFirst = piece.equals(0);
    Lanes halfSquare = multiplyHigh(b, fraction >> 1, fraction >> 1) << 1;
    Lanes variable = (fraction + INT32_MIN).unless(isFirst, halfSquare);
    Lanes sum = sumSeries(b, variable, terms, [&](size_t k) {
      Lanes term = piece.like(toCount(pieces.front()[k], sumUnit));
      for (int i = 1; i < std::ssize(pieces); ++i)
        term = term.unless(piece.equals(i), toCount(pieces[i][k], sumUnit));
      return term;
    });
    Real factor = Real::constant(sum, 1).unless(isFirst, x);
    return multiplyByFixed(factor, sum)
        .unless(x.exponent > 1, 1)
        .withSignOf(x)
        .unless(x.isNaN(), notANumber);
  });
}

/// The magnitude of `angle` less whole turns, in counts of 2^-64 turns.
Lanes RealFunctions::countTurns(Real angle) {
  // 1 / (2 pi) in base 2^32, far enough for the largest f32.
  constexpr std::array<int64_t, 7> digits = {0x28BE60DB, 0x9391054A, 0x7F09D5F4,
                                             0x7D4D3770, 0x36D8A566, 0x4F10E410,
                                             0x7F9458EA};
  Lanes significand = extendUnsigned(b, angle.getSignificand(), b.getI64Type());
  Lanes distance = angle.exponent + (64 - Real::leadingBit);
  Lanes turns = significand.like(0);
  for (int64_t digit : digits) {
    distance = distance - 32;
    Lanes part = shiftEitherWay(significand * digit, distance);
    turns = turns + part.unless(distance > 63, 0);
  }
  return turns;
}

Real RealFunctions::sinOfTurns(Lanes turns) {
  // Mirror into a quarter turn each side of 0.
  Lanes isFar = turns + (int64_t{1} << 62) < 0;
  turns = turns.unless(isFar, turns.like(INT64_MIN) - turns);
  Real halfTurns = routines.fromFixed(turns, getLowWord(b, turns).like(-63));
  Real angle = routines.multiply(halfTurns, Real::constant(halfTurns.word, pi));
  return timesSeries(angle, routines.multiply(halfTurns, halfTurns),
                     makeSeries(8, [](double k) {
                       return -pi * pi / (2 * k * ((2 * k) + 1));
                     }));
}

Real RealFunctions::sin(Real operand) {
  return routines.call("sin", operand, [&](Real x) {
    constexpr int whereSineIsAngle = -15;
    return sinOfTurns(negateWhere(x.isNegative(), countTurns(x)))
        .unless(x.exponent < whereSineIsAngle, x)
        .unless(x.isNotFinite(), notANumber);
  });
}

Real RealFunctions::cos(Real operand) {
  return routines.call("cos", operand, [&](Real x) {
    return sinOfTurns(countTurns(x) + (int64_t{1} << 62))
        .unless(x.isZero(), 1)
        .unless(x.isNotFinite(), notANumber);
  });
}

Real RealFunctions::atan(Real operand) {
  return routines.call("atan", operand, [&](Real x) {
    // Turning by 0, 45 or 90 degrees leaves at most 22.5.
    Real slope = x.abs();
    auto constant = [&](double value) { return Real::constant(x.word, value); };
    Lanes isMiddle =
        routines.compare(slope, constant(std::numbers::sqrt2 - 1), Greater);
    Lanes isSteep =
        routines.compare(slope, constant(std::numbers::sqrt2 + 1), Greater);
    Real rise = slope.unless(isMiddle, add(slope, -1)).unless(isSteep, -1);
    Real run = constant(1);
    run = run.unless(isMiddle, add(slope, 1)).unless(isSteep, slope);
    Real rest = routines.divide(rise, run);
    Real angle = timesSeries(rest, routines.multiply(rest, rest),
                             makeSeries(11, [](double k) {
                               return -((2 * k) - 1) / ((2 * k) + 1);
                             }));
    Real turned = constant(0).unless(isMiddle, pi / 4).unless(isSteep, pi / 2);
    return routines.add(angle, turned).withSignOf(x);
  });
}

Real RealFunctions::asin(Real operand) {
  return routines.call("asin", operand, [&](Real x) {
    Real below = add(x.negate(), 1);
    Real cosine = routines.squareRoot(routines.multiply(below, add(x, 1)));
    return atan(routines.divide(x, cosine));
  });
}

Real RealFunctions::acos(Real operand) {
  return routines.call("acos", operand, [&](Real x) {
    Real below = add(x.negate(), 1);
    Real slope = routines.squareRoot(routines.divide(below, add(x, 1)));
    return timesPowerOfTwo(atan(slope), 1);
  });
}
