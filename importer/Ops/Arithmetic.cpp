//===- Arithmetic.cpp - Elementwise arithmetic and functions --------------===//

#include "dialect/NN/IR/Constants.h"
#include "importer/Convert/Node.h"
#include "importer/Ops/Formulas.h"

#include <numbers>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

template <typename Op>
static ConvertFunction unary() {
  return elementwise([](Scalar x) { return x.apply<Op>(); });
}

static Scalar withSignOf(Scalar magnitude, Scalar x) {
  return magnitude.apply<math::CopySignOp>(x);
}

static Scalar sign(Scalar x) {
  Scalar rest =
      isFloat(x.getType()) || isSigned(x.getType()) ? select(x < 0, -1, x) : x;
  return select(x > 0, 1, rest);
}

static Scalar tan(Scalar x) {
  return x.apply<math::SinOp>() / x.apply<math::CosOp>();
}

// The hyperbolic functions are written so that small arguments lose no digits,
// and large ones overflow no sooner than the result does.

static Scalar cosh(Scalar x) {
  Scalar root = exp(abs(x) * 0.5);
  return (0.5 * root * root) + (0.5 / root / root);
}

static Scalar sinh(Scalar x) { return tanh(x) * cosh(x); }

/// Whether 1 is lost beside the square of `x`.
static Scalar isLarge(Scalar x) {
  return x > (x.getType() == DataType::Float64 ? 1e8 : 1e4);
}

static Scalar asinh(Scalar x) {
  Scalar a = abs(x);
  Scalar square = a * a;
  return withSignOf(select(isLarge(a), log(a) + std::numbers::ln2,
                           log1p(a + (square / (1 + sqrt(1 + square))))),
                    x);
}

static Scalar acosh(Scalar x) {
  Scalar excess = x - 1;
  return select(isLarge(x), log(x) + std::numbers::ln2,
                log1p(excess + (sqrt(excess) * sqrt(x + 1))));
}

static Scalar atanh(Scalar x) { return 0.5 * (log1p(x) - log1p(-x)); }

static constexpr int64_t maxSquaredPower = 63;

/// For a count from 0 to `maxSquaredPower`. It is exact if the result fits.
static Scalar powerBySquaring(Scalar base, Scalar count) {
  Scalar result = base.adopt(1);
  Scalar square = base;
  for (int64_t bit = 1; bit <= maxSquaredPower; bit *= 2) {
    if (bit > 1)
      square = square * square;
    result =
        select((count & count.getInteger(bit)) != 0, result * square, result);
  }
  return result;
}

/// Only 1 and -1 have other powers than 0 outside the exponents from 0 to 63,
/// short of overflow.
static Scalar integerPower(Scalar base, Scalar exponent) {
  Scalar count = exponent.castTo(DataType::Int64);
  Scalar isInRange = count.castTo(DataType::UInt64) <= maxSquaredPower;
  return select(isInRange | (abs(base) == 1), powerBySquaring(base, count), 0);
}

static Scalar isWhole(Scalar x) { return x == x.apply<math::FloorOp>(); }

/// A kernel takes a power by way of a logarithm, which may leave 2^3 under 8.
/// So whole numbers are multiplied out.
static Scalar realPower(Scalar base, Scalar exponent) {
  exponent = exponent.castTo(
      base.getType() == DataType::Float64 ? base.getType() : DataType::Float32);
  Scalar size = abs(exponent);
  Scalar product = powerBySquaring(base, size.castTo(DataType::Int32));
  return select(isWhole(base) & isWhole(size) & (size <= maxSquaredPower),
                select(exponent < 0, 1 / product, product),
                base.apply<math::PowFOp>(exponent));
}

static Scalar generalPower(Scalar base, Scalar exponent) {
  if (isFloat(base.getType()))
    return realPower(base, exponent);
  if (!isFloat(exponent.getType()))
    return integerPower(base, exponent);
  // The margin keeps a root that is whole from being cut to the one below.
  Scalar real = base.castTo(DataType::Float64)
                    .apply<math::PowFOp>(exponent.castTo(DataType::Float64)) *
                (1 + 0x1p-45);
  return select(isWhole(exponent), integerPower(base, exponent),
                real.castTo(base.getType()));
}

static LogicalResult convertPow(Node &node) {
  Tensor base = node.getInput(0);
  Tensor exponent = node.getInput(1);
  if (!isFloat(base.type) || exponent.getNumElements() != 1 ||
      !nn::ConstantData::of(exponent.value))
    return elementwise(generalPower)(node);
  double number = node.getConstantNumber(1).value_or(0);
  base = node.raiseRank(base, std::max(base.getRank(), exponent.getRank()));
  return node.setMapOutput(base,
                           [&](Scalars x) { return power(x[0], number); });
}

/// The remainder that has the divisor's sign.
static Scalar floorRemainder(Scalar x, Scalar y) {
  Scalar rest = x % y;
  if (!isSigned(x.getType()))
    return rest;
  return select((rest != 0) & ((rest ^ y) < 0), rest + y, rest);
}

static LogicalResult convertMod(Node &node) {
  if (node.getFlag("fmod"))
    return binary<std::modulus>()(node);
  if (isFloat(node.getInput().type))
    return node.fail("floats need the attribute 'fmod' to be 1");
  return elementwise(floorRemainder)(node);
}

static LogicalResult convertLog(Node &node) {
  return node.setOutput(takeLogarithm(node, node.getInput()));
}

static LogicalResult convertMean(Node &node) {
  return node.setMapOutput(node.getInputs(), [](Scalars x) {
    return std::accumulate(x.begin() + 1, x.end(), x[0]) /
           static_cast<double>(x.size());
  });
}

std::vector<Converter> importer::getArithmeticConverters() {
  using namespace operands;
  return {
      {"Abs", 6, {number}, elementwise(importer::abs)},
      {"Acos", 7, {real}, unary<math::AcosOp>()},
      {"Acosh", 9, {real}, elementwise(acosh)},
      {"Add", 7, {number, number}, binary<std::plus>()},
      {"Asin", 7, {real}, unary<math::AsinOp>()},
      {"Asinh", 9, {real}, elementwise(asinh)},
      {"Atan", 7, {real}, unary<math::AtanOp>()},
      {"Atanh", 9, {real}, elementwise(atanh)},
      {"Ceil", 6, {real}, unary<math::CeilOp>()},
      {"Cos", 7, {real}, unary<math::CosOp>()},
      {"Cosh", 9, {real}, elementwise(cosh)},
      {"Div", 7, {number, number}, binary<std::divides>()},
      {"Erf", 9, {real}, unary<math::ErfOp>()},
      {"Exp", 6, {real}, unary<math::ExpOp>()},
      {"Floor", 6, {real}, unary<math::FloorOp>()},
      {"Log", 6, {real}, convertLog},
      {"Max", 6, {many(number)}, elementwise(maximum)},
      {"Mean", 6, {many(real)}, convertMean},
      {"Min", 6, {many(number)}, elementwise(minimum)},
      {"Mod", 10, {number, number}, convertMod},
      {"Mul", 7, {number, number}, binary<std::multiplies>()},
      {"Neg", 6, {number}, elementwise([](Scalar x) { return -x; })},
      {"Pow", 7, {number, anything}, convertPow},
      {"Reciprocal", 6, {real}, elementwise([](Scalar x) { return 1 / x; })},
      {"Round", 11, {real}, unary<math::RoundEvenOp>()},
      {"Sign", 9, {number}, elementwise(sign)},
      {"Sin", 7, {real}, unary<math::SinOp>()},
      {"Sinh", 9, {real}, elementwise(sinh)},
      {"Sqrt", 6, {real}, unary<math::SqrtOp>()},
      {"Sub", 7, {number, number}, binary<std::minus>()},
      {"Sum", 6, {many(real)}, binary<std::plus>()},
      {"Tan", 7, {real}, elementwise(tan)},
      {"Tanh", 6, {real}, unary<math::TanhOp>()},
  };
}
