//===- RoundToOdd.cpp - Float ops that are safe to round again ------------===//

#include "dialect/Posit/Codecs/RoundToOdd.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace pq;

namespace {
/// A result rounded to nearest, and what it lacks of the exact one.
struct Rounded {
  Lanes value;
  Lanes residual;
};
} // namespace

static Lanes negate(Lanes a) { return a.apply<arith::NegFOp>(); }

/// Only the residual's sign matters. If it is NaN, the value stays.
static Lanes moveToOdd(Rounded rounded) {
  auto [value, residual] = rounded;
  Type bitsType = IntegerType::get(value.getType().getContext(), 64);
  Lanes negated = negate(residual);
  Lanes outward = residual.unless(value < 0, negated);
  Lanes bits = value.bitcast(bitsType);
  Lanes truncated = bits + (outward < 0).to(bitsType);
  Lanes isInexact = residual.abs() > 0;
  return bits.unless(isInexact, truncated | 1).bitcast(value.getElementType());
}

/// Knuth's two-sum.
static Rounded addExactly(Lanes a, Lanes b) {
  Lanes sum = a + b;
  Lanes keptOfB = sum - a;
  Lanes lostOfA = a - (sum - keptOfB);
  return {sum, lostOfA + (b - keptOfB)};
}

static Rounded multiplyExactly(Lanes a, Lanes b) {
  Lanes product = a * b;
  return {product, a.fma(b, negate(product))};
}

Lanes posit::addToOdd(Lanes a, Lanes b) { return moveToOdd(addExactly(a, b)); }

Lanes posit::multiplyToOdd(Lanes a, Lanes b) {
  return moveToOdd(multiplyExactly(a, b));
}

Lanes posit::divideToOdd(Lanes a, Lanes b) {
  Lanes quotient = a / b;
  return moveToOdd({quotient, negate(quotient).fma(b, a) * b});
}

Lanes posit::sqrtToOdd(Lanes a) {
  Lanes root = a.apply<math::SqrtOp>();
  return moveToOdd({root, negate(root).fma(root, a)});
}

/// After Boldo and Melquiond, "Emulation of FMA and correctly rounded sums".
Lanes posit::multiplyAddToOdd(Lanes a, Lanes b, Lanes addend) {
  Rounded product = multiplyExactly(a, b);
  Rounded sum = addExactly(product.value, addend);
  return addToOdd(sum.value, addToOdd(sum.residual, product.residual));
}
