//===- MathExpansions.cpp - Math ops as plain arithmetic ------------------===//

#include "codegen/MathExpansions.h"
#include "dialect/Posit/Transforms/Lanes.h"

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
  if (!isa.hasFma)
    patterns.add(splitFma);
}
