//===- MathExpansions.cpp - Math ops as plain arithmetic ------------------===//

#include "codegen/MathExpansions.h"
#include "dialect/Posit/Transforms/Lanes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// MLIR's own expansion has no negative bases and no zero exponents.
static LogicalResult expandPow(math::PowFOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Lanes base(b, op.getLhs());
  Lanes exponent(b, op.getRhs());
  Lanes power =
      (base.abs().apply<math::LogOp>() * exponent).apply<math::ExpOp>();

  auto isWhole = [](Lanes x) { return x.apply<math::FloorOp>().equals(x); };
  Lanes ofNegative = (power * -1).unless(isWhole(exponent * 0.5), power);
  ofNegative = base.like(double{NAN}).unless(isWhole(exponent), ofNegative);
  power = power.unless(base < 0, ofNegative);
  power = power.unless(exponent.equals(0), 1);
  rewriter.replaceOp(op, Value(power.unless(base.equals(1), 1)));
  return success();
}

/// Long division in f64, a few bits of the quotient at a time, is exact.
static LogicalResult expandRemainder(arith::RemFOp op,
                                     PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Lanes dividend(b, op.getLhs());
  if (!dividend.getElementType().isF32())
    return failure();
  constexpr int digitBits = 26;
  constexpr int digits = 11;
  Lanes rest = dividend.to(b.getF64Type());
  Lanes divisor = Lanes(b, op.getRhs()).to(b.getF64Type());
  for (int digit = digits - 1; digit >= 0; --digit) {
    Lanes shifted = divisor * std::ldexp(1.0, digit * digitBits);
    rest = rest - ((rest / shifted).apply<math::TruncOp>() * shifted);
  }
  Lanes result(b, math::CopySignOp::create(b, Value(rest.to(b.getF32Type())),
                                           Value(dividend)));
  Lanes limit = Lanes(b, op.getRhs()).abs();
  rewriter.replaceOp(op,
                     Value(result.unless(dividend.abs() < limit, dividend)));
  return success();
}

static LogicalResult splitFma(math::FmaOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  rewriter.replaceOp(op, Value((Lanes(b, op.getA()) * op.getB()) + op.getC()));
  return success();
}

void codegen::populateMathExpansions(RewritePatternSet &patterns,
                                     const VectorIsa &isa) {
  populateMathPolynomialApproximationPatterns(patterns);
  arith::populateExpandBFloat16Patterns(patterns);
  patterns.add(expandPow);
  patterns.add(expandRemainder);
  if (!isa.hasFma)
    patterns.add(splitFma);
}
