//===- MathExpansions.cpp - Math ops as plain arithmetic ------------------===//

#include "codegen/Lowering/MathExpansions.h"
#include "codegen/Target/VectorIsa.h"
#include "dialect/Posit/Codecs/Lanes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include <cfloat>
#include <cmath>
#include <numbers>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// The coefficient of the highest power comes first.
static Lanes evaluatePolynomial(Lanes x, ArrayRef<double> coefficients) {
  Lanes sum = x.like(coefficients.front());
  for (double coefficient : coefficients.drop_front())
    sum = sum.fma(x, coefficient);
  return sum;
}

/// Exactly 0 under -87, so that no result is subnormal.
static Lanes computeExp(Lanes x) {
  // Adding this rounds to a whole number n, and leaves the exponent field of
  // 2^(n - 1) in the low bits. That is 0 at the lower bound, and still finite
  // at the upper.
  constexpr double shifter = 0x1.8p23 + 126;
  x = x.max(-87.5).min(89);
  Lanes shifted = x.fma(std::numbers::log2e, shifter);
  Lanes whole = shifted - shifter;
  Type word = IntegerType::get(x.getType().getContext(), 32);
  Lanes power =
      (shifted.bitcast(word) << (FLT_MANT_DIG - 1)).bitcast(x.getElementType());

  // The first part of ln 2 is so short that its product is exact.
  constexpr double shortLn2 = 355.0 / 512;
  Lanes rest = whole.fma(-shortLn2, x);
  rest = whole.fma(shortLn2 - std::numbers::ln2, rest);
  // A minimax fit of 2 exp(rest), within 1e-7.
  return evaluatePolynomial(rest, {0.0165805686, 0.0837962032, 0.333352744,
                                   0.999982954, 1.9999994, 2}) *
         power;
}

/// x P(x^2) / Q(x^2), for an odd function that is 1 from `limit` on.
static Lanes computeStep(Lanes x, double limit, ArrayRef<double> numerator,
                         ArrayRef<double> denominator) {
  // Beside the fit's own error, the rounding of a reciprocal is nothing.
  auto quotient = Value(x).getDefiningOp<arith::DivFOp>();
  if (APFloat divisor(0.0F);
      quotient && matchPattern(quotient.getRhs(), m_ConstantFloat(&divisor)) &&
      std::isnormal(1 / divisor.convertToFloat()))
    x = x.like(quotient.getLhs()) * (1 / divisor.convertToDouble());

  x = x.max(-limit).min(limit);
  Lanes square = x * x;
  Lanes above = x * evaluatePolynomial(square, numerator);
  return (above / evaluatePolynomial(square, denominator)).max(-1).min(1);
}

// These two are minimax fits, within 2e-8 before any rounding.

static Lanes computeErf(Lanes x) {
  return computeStep(x, 4.25,
                     {2.07040898e-06, 0.000284564245, 0.00371657964,
                      0.0526018217, 0.189160481, 1.12837923},
                     {3.82844082e-05, 0.00115206104, 0.0148710553, 0.113610141,
                      0.500972092, 1});
}

static Lanes computeTanh(Lanes x) {
  return computeStep(
      x, 9.25, {1.43330245e-08, 2.12993855e-05, 0.00353707862, 0.134158596, 1},
      {8.17188834e-07, 0.000335377234, 0.0260344911, 0.467491865, 1});
}

template <typename Op, Lanes (*Compute)(Lanes)>
static LogicalResult expandF32(Op op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Lanes x(b, op.getOperand());
  if (!x.getElementType().isF32())
    return failure();
  rewriter.replaceOp(op, Value(Compute(x)));
  return success();
}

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

/// sin(x + pi / 2 * Quarters). MLIR's own reduces x in f32, and is far off by
/// 10,000.
template <int Quarters>
static Lanes computeSine(Lanes x) {
  // 2 / pi in base 2^24. In f64 each digit's product with x is exact, and so is
  // dropping whole periods from it.
  constexpr std::array<double, 8> digits = {0xA2F983, 0x6E4E44, 0x1529FC,
                                            0x2757D1, 0xF534DD, 0xC0DB62,
                                            0x95993C, 0x439041};
  auto dropWhole = [](Lanes v) { return v - v.apply<math::RoundEvenOp>(); };
  Lanes wide = x.to(Float64Type::get(x.getType().getContext()));
  Lanes turns = wide.like(Quarters / 4.0);
  double weight = 0.25;
  for (double digit : digits) {
    weight = std::ldexp(weight, -24);
    turns = dropWhole(turns + dropWhole(wide * (digit * weight)));
  }

  // Mirror into a quarter turn each side of 0, where a short series serves.
  Lanes mirrored = turns.like(0.5).unless(turns < 0, -0.5) - turns;
  Lanes angle =
      turns.unless(turns.abs() > 0.25, mirrored) * (2 * std::numbers::pi);
  Lanes square = angle * angle;
  Lanes series = angle.like(1);
  for (int degree = 13; degree > 1; degree -= 2)
    series = (series * square * (-1.0 / (degree * (degree - 1)))) + 1;
  return (series * angle).to(x.getElementType());
}

/// MLIR's logarithm takes every subnormal for the smallest normal number.
static LogicalResult normalizeLog(math::LogOp op, PatternRewriter &rewriter) {
  constexpr StringLiteral doneAttrName = "posit.normalized";
  constexpr int shift = 24;
  if (op->hasAttr(doneAttrName))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Lanes x(b, op.getOperand());
  Lanes isTiny = x < double{FLT_MIN};
  Lanes log = x.unless(isTiny, x * std::ldexp(1.0, shift)).apply<math::LogOp>();
  Value(log).getDefiningOp()->setAttr(doneAttrName, b.getUnitAttr());
  rewriter.replaceOp(
      op, Value(log.unless(isTiny, log - (shift * std::numbers::ln2))));
  return success();
}

static LogicalResult splitFma(math::FmaOp op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  rewriter.replaceOp(op, Value((Lanes(b, op.getA()) * op.getB()) + op.getC()));
  return success();
}

/// Adding 2^23 rounds to a whole number, and from there on every f32 is one.
/// For an f64 that is 2^52.
template <typename Op>
static LogicalResult expandRounding(Op op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Lanes x(b, op.getOperand());
  const bool isDouble = x.getElementType().isF64();
  if (!isDouble && !x.getElementType().isF32())
    return failure();
  auto withSign = [&](Lanes magnitude) {
    return Lanes(b, math::CopySignOp::create(b, Value(magnitude), Value(x)));
  };
  const double shifter = isDouble ? 0x1p52 : 0x1p23;
  Lanes size = x.abs();
  Lanes nearest = (size + shifter) - shifter;
  Lanes whole = size.unless(size < shifter, nearest);
  if constexpr (!std::is_same_v<Op, math::RoundEvenOp>) {
    constexpr bool isCeiling = std::is_same_v<Op, math::CeilOp>;
    whole = withSign(whole);
    Lanes next = whole + (isCeiling ? 1 : -1);
    whole = whole.unless(isCeiling ? whole < x : whole > x, next);
  }
  rewriter.replaceOp(op, Value(withSign(whole)));
  return success();
}

static LogicalResult truncateByFloor(math::TruncOp op,
                                     PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  Value size = Lanes(b, op.getOperand()).abs().apply<math::FloorOp>();
  rewriter.replaceOpWithNewOp<math::CopySignOp>(op, size, op.getOperand());
  return success();
}

/// Truncates first, so that the conversion may round as it likes.
template <typename Op>
static LogicalResult convertWholeNumber(Op op, PatternRewriter &rewriter) {
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  auto type = dyn_cast<VectorType>(op.getType());
  if (!type)
    return failure();
  Lanes whole = Lanes(b, op.getIn()).apply<math::TruncOp>();
  constexpr bool isSigned = std::is_same_v<Op, arith::FPToSIOp>;
  if (!isSigned) {
    Lanes wrapped = whole - 0x1p64;
    whole = wrapped.unless(whole < 0x1p63, whole);
  }
  Type wide = b.getIntegerType(
      isSigned && type.getElementTypeBitWidth() <= 32 ? 32 : 64);
  auto call = LLVM::CallIntrinsicOp::create(b, type.clone(wide),
                                            b.getStringAttr("llvm.lrint"),
                                            ValueRange{Value(whole)});
  rewriter.replaceOp(
      op, Value(Lanes(b, call.getResult(0)).to(type.getElementType())));
  return success();
}

/// Arm has such instructions from version 8 on. For RISC-V firmware, which is
/// optimized for size, LLVM would call libm.
static bool canRoundToWhole(const Target &target) {
  return target.floatAbi ? hasFeature(target, "fp-armv8d16sp") : target.hasOs;
}

LogicalResult codegen::expandMath(ModuleOp module, const Target &target) {
  RewritePatternSet patterns(module.getContext());
  populateMathPolynomialApproximationPatterns(patterns);
  arith::populateExpandBFloat16Patterns(patterns);
  const PatternBenefit beforeMlir = 2;
  patterns.add(expandF32<math::SinOp, computeSine<0>>, beforeMlir);
  patterns.add(expandF32<math::CosOp, computeSine<1>>, beforeMlir);
  // MLIR's own forms of these take up to three times the instructions.
  patterns.add(expandF32<math::ExpOp, computeExp>, beforeMlir);
  patterns.add(expandF32<math::ErfOp, computeErf>, beforeMlir);
  patterns.add(expandF32<math::TanhOp, computeTanh>, beforeMlir);
  patterns.add(normalizeLog, beforeMlir);
  patterns.add(expandPow);
  patterns.add(expandRemainder);
  // QEMU 7.2 aborts on RVV's conversions that round toward zero.
  bool hasRvv =
      StringRef(target.triple).starts_with("riscv") && !target.isa->isScalar();
  if (hasRvv)
    patterns.add(convertWholeNumber<arith::FPToSIOp>)
        .add(convertWholeNumber<arith::FPToUIOp>);
  if (hasRvv || !canRoundToWhole(target))
    patterns.add(truncateByFloor);
  if (!canRoundToWhole(target))
    patterns.add(expandRounding<math::FloorOp>)
        .add(expandRounding<math::CeilOp>)
        .add(expandRounding<math::RoundEvenOp>);
  if (!target.isa->hasFma)
    patterns.add(splitFma);
  GreedyRewriteConfig config;
  config.setRegionSimplificationLevel(GreedySimplifyRegionLevel::Disabled);
  return applyPatternsGreedily(module, std::move(patterns), config);
}
