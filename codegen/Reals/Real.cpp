//===- Real.cpp - The number inside a kernel under posit arithmetic -------===//

#include "codegen/Reals/Real.h"

#include "mlir/IR/BuiltinOps.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

Real Real::constant(Lanes like, double value) {
  int sign = std::signbit(value) ? signBit : 0;
  auto make = [&](int word, int exponent) {
    return Real{like.like(word), like.like(exponent)};
  };
  if (std::isnan(value))
    return make(leadingOne | (leadingOne >> 1), nanExponent);
  if (std::isinf(value))
    return make(sign | leadingOne, infinityExponent);
  if (value == 0)
    return make(sign, zeroExponent);
  int exponent = std::ilogb(value);
  double significand = std::ldexp(std::abs(value), leadingBit - exponent);
  int isInexact = significand != std::floor(significand) ? 1 : 0;
  return make(sign | static_cast<int>(significand) | isInexact, exponent);
}

Real Real::powerOfTwo(Lanes exponent) {
  return {exponent.like(leadingOne), exponent};
}

Real Real::withSignOf(Real other) const {
  Lanes significand = getSignificand();
  return {significand | other.getSignBit(), exponent};
}

Real Real::unless(Lanes condition, Real replacement) const {
  return {word.unless(condition, replacement.word),
          exponent.unless(condition, replacement.exponent)};
}

Real Real::unless(Lanes condition, double replacement) const {
  return unless(condition, constant(word, replacement));
}

/// `bits` is 0 or has its top bit set, which is worth 2^exponent.
static Real finish(Lanes sign, Lanes bits, Lanes exponent) {
  Lanes sticky = (bits | (bits >> 1)) & 1;
  Lanes significand = (bits >> 2) | sticky;
  Lanes underflows = exponent < -Real::maxExponent;
  Lanes isZero = underflows | bits.equals(0);
  Lanes overflows = exponent > Real::maxExponent;
  significand =
      significand.unless(overflows, Real::leadingOne).unless(isZero, 0);
  return {sign | significand, exponent.unless(overflows, Real::infinityExponent)
                                  .unless(isZero, Real::zeroExponent)};
}

/// As `finish`, where the leading bit may be the second.
static Real finishNearTop(Lanes sign, Lanes bits, Lanes exponent) {
  Lanes isLow = bits > -1;
  return finish(sign, bits.unless(isLow, bits + bits),
                exponent + isLow.to(exponent.getElementType()));
}

Real codegen::roundToReal(IrBuilder &b, Lanes sign, Lanes magnitude,
                          Lanes unit) {
  if (magnitude.getElementType().isInteger(32)) {
    auto [bits, distance] = shiftToTop(magnitude);
    return finish(sign, bits, unit + 31 - distance);
  }
  Lanes high = getHighWord(b, magnitude);
  Lanes low = getLowWord(b, magnitude);
  Lanes isShort = high.equals(0);
  auto [bits, distance] = shiftToTop(high.unless(isShort, low));
  low = low.unless(isShort, 0);
  bits = bits | ((low >> 1) >> (distance.like(31) - distance));
  bits = bits | isNonZero(low << distance);
  return finish(sign, bits,
                distance.like(63).unless(isShort, 31) - distance + unit);
}

Real codegen::fromFixed(IrBuilder &b, Lanes count, Lanes unit) {
  Lanes sign = (count < 0).to(b.getI32Type()) & Real::signBit;
  return roundToReal(b, sign, negateWhere(count < 0, count), unit);
}

Lanes codegen::toFixed(Real real, Lanes::Operand unit, Type type) {
  Lanes distance = real.exponent - unit - Real::leadingBit;
  Lanes magnitude = shiftEitherWay(real.getSignificand().to(type), distance);
  return negateWhere(real.isNegative(), magnitude);
}

/// Whether the magnitude of `left` is below that of `right`.
static Lanes isSmaller(Real left, Real right) {
  Lanes first = left.getSignificand();
  Lanes borrow =
      (first < right.getSignificand()).to(left.word.getElementType());
  return left.exponent - right.exponent + borrow < 0;
}

static Lanes hasNaN(Real left, Real right) {
  return left.exponent.max(right.exponent).equals(Real::nanExponent);
}

static Lanes getSignOfProduct(IrBuilder &b, Real left, Real right) {
  return exclusiveOr(b, left.word, right.word) & Real::signBit;
}

Real codegen::addReals(IrBuilder &b, Real left, Real right) {
  Lanes swaps = isSmaller(left, right);
  Real large = left.unless(swaps, right);
  Real small = right.unless(swaps, left);

  // Doubling drops the sign, and gives the guard bit that a difference needs.
  Lanes distance = (large.exponent - small.exponent).min(31);
  Lanes addend = small.word << 1;
  Lanes aligned = addend >> distance;
  aligned = aligned | isNonZero(addend - (aligned << distance));
  Lanes subtracts = exclusiveOr(b, left.word, right.word) < 0;
  aligned = negateWhere(subtracts, aligned);
  Lanes magnitude = (large.word << 1) + aligned;

  Lanes sign = large.word.unless(magnitude.equals(0), left.word & right.word);
  Real sum = roundToReal(b, sign & Real::signBit, magnitude,
                         large.exponent - (Real::leadingBit + 1));
  Lanes isUndefined = subtracts & small.isInfinite();
  return sum.unless(isUndefined | large.isNaN(), notANumber);
}

Real codegen::multiplyReals(IrBuilder &b, Real left, Real right) {
  Lanes product = extendUnsigned(b, left.word << 2, b.getI64Type());
  product = product * extendUnsigned(b, right.word << 2, b.getI64Type());
  Lanes bits = getHighWord(b, product);
  bits = bits | isNonZero(getLowWord(b, product));
  Lanes exponent = left.exponent + right.exponent;
  Lanes sign = getSignOfProduct(b, left, right);
  Real result = finishNearTop(sign, bits, exponent + 1);
  Lanes largest = left.exponent.max(right.exponent);
  Lanes isUndefined = exponent.equals(0);
  isUndefined = isUndefined & largest.equals(Real::infinityExponent);
  return result.unless(isUndefined | largest.equals(Real::nanExponent),
                       notANumber);
}

Real codegen::divideReals(IrBuilder &b, Real left, Real right) {
  Lanes divisor = right.getSignificand();
  LoopState state =
      iterate(b, 32, {left.getSignificand(), divisor.like(0)},
              [&](Lanes, const LoopState &now) -> LoopState {
                Lanes fallsShort = (now[0] < divisor).to(b.getI32Type());
                Lanes rest = now[0].unsignedMin(now[0] - divisor);
                return {rest + rest, now[1] + now[1] + 1 + fallsShort};
              });
  Lanes bits = state[1] | isNonZero(state[0]);
  Lanes exponent = left.exponent - right.exponent;
  Real quotient =
      finishNearTop(getSignOfProduct(b, left, right), bits, exponent);
  Lanes isUndefined = left.exponent.abs() > Real::maxExponent;
  isUndefined = isUndefined & exponent.equals(0);
  return quotient.unless(isUndefined | hasNaN(left, right), notANumber);
}

Real codegen::takeRemainder(IrBuilder &b, Real left, Real right) {
  // More than lie between any two f32.
  constexpr int maxSteps = 320;
  Lanes divisor = right.getSignificand();
  Lanes steps = left.exponent - right.exponent;
  auto reduce = [&](Lanes rest) { return rest.unsignedMin(rest - divisor); };
  LoopState state = iterate(b, maxSteps, {reduce(left.getSignificand())},
                            [&](Lanes step, const LoopState &now) -> LoopState {
                              Lanes next = reduce(now[0] + now[0]);
                              return {now[0].unless(steps > step, next)};
                            });
  Lanes sign = left.getSignBit();
  Real rest = roundToReal(b, sign, state[0], right.exponent - Real::leadingBit);
  Lanes isUndefined = left.isNotFinite();
  for (Lanes cause : {right.isZero(), right.isNaN(), steps > maxSteps})
    isUndefined = isUndefined | cause;
  return rest.unless(steps < 0, left).unless(isUndefined, notANumber);
}

Real codegen::takeSquareRoot(IrBuilder &b, Real real) {
  Lanes significand = real.getSignificand();
  Lanes radicand =
      extendUnsigned(b, significand << (real.exponent & 1), b.getI64Type())
      << 31;
  auto square = [&](Lanes root) {
    Lanes wide = extendUnsigned(b, root, b.getI64Type());
    return wide * wide;
  };
  Lanes root =
      iterate(b, 31, {significand.like(0)},
              [&](Lanes step, const LoopState &now) -> LoopState {
                Lanes trial = now[0] | (step.like(1 << 30) >> step);
                return {trial.unless(square(trial) > radicand, now[0])};
              })
          .front();
  Lanes sticky = (square(root) < radicand).to(b.getI32Type()) & 1;
  Lanes bits = (root << 1) | sticky;
  Lanes exponent = shiftRightSigned(b, real.exponent, 1);
  Real result = finish(bits.like(0), bits, exponent);
  Lanes isUndefined = real.isNegative();
  return result.unless(isUndefined | real.isNaN(), notANumber)
      .unless(real.isZero(), real);
}

Real codegen::roundToWhole(IrBuilder &b, Real real, Toward direction) {
  Lanes significand = real.getSignificand();
  Lanes distance =
      clamp(real.exponent.like(Real::leadingBit) - real.exponent, 0, 31);
  Lanes almostOne = (distance.like(1) << distance) - 1;
  Lanes increment = almostOne.like(0);
  if (direction == Toward::Below)
    increment = increment.unless(real.isNegative(), almostOne);
  else if (direction == Toward::Above)
    increment = almostOne.unless(real.isNegative(), increment);
  else if (direction == Toward::NearestEven)
    increment = (almostOne >> 1) + ((significand >> distance) & 1);
  Lanes whole = (significand + increment) >> distance;
  Real rounded = roundToReal(b, real.getSignBit(), whole, whole.like(0));
  return rounded.unless(distance.equals(0), real);
}

/// A total order of everything but NaN, except among equals.
static Lanes precedes(IrBuilder &b, Real left, Real right) {
  Lanes isNegative = left.isNegative();
  Lanes order = exclusiveOr(b, isSmaller(left, right), isNegative);
  return order.unless(exclusiveOr(b, left.word, right.word) < 0, isNegative);
}

Lanes codegen::compareReals(IrBuilder &b, Real left, Real right) {
  Lanes isSame = left.word.equals(right.word) | left.isZero();
  isSame = isSame & left.exponent.equals(right.exponent);
  return left.word.like(Greater)
      .unless(precedes(b, left, right), Less)
      .unless(isSame, Equal)
      .unless(hasNaN(left, right), Unordered);
}

Real codegen::takeExtreme(IrBuilder &b, Real left, Real right, bool isMaximum) {
  Lanes isFirstLower = precedes(b, left, right);
  Real extreme = isMaximum ? left.unless(isFirstLower, right)
                           : right.unless(isFirstLower, left);
  return extreme.unless(hasNaN(left, right), notANumber);
}

Real codegen::openReal(IrBuilder &b, Lanes value) {
  Type type = withElementType(value.getType(), b.getI32Type());
  auto parts = UnrealizedConversionCastOp::create(b, TypeRange{type, type},
                                                  Value(value));
  return {{b, parts.getResult(0)}, {b, parts.getResult(1)}};
}

Lanes codegen::closeReal(IrBuilder &b, Real real) {
  int64_t lanes = std::max(real.word.size(), real.exponent.size());
  Value word = real.word.broadcast(lanes);
  Value exponent = real.exponent.broadcast(lanes);
  return {b, UnrealizedConversionCastOp::create(
                 b, withElementType(word.getType(), b.getF32Type()),
                 ValueRange{word, exponent})
                 .getResult(0)};
}
