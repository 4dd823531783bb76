//===- Scaling.cpp - Scale, offset and flush ------------------------------===//

#include "codegen/Elements/Scaling.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/Posit/Codecs/WindowCodec.h"
#include "dialect/Posit/IR/Counts.h"
#include "posit/Convert.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

Lanes codegen::dequantize(Emitter &emitter, posit::DequantizeOp op, Lanes codes,
                          function_ref<Lanes()> loadScale) {
  Lanes values = decodeCodes(
      emitter, codes, posit::getPositElementType(op.getInput().getType()));
  if (!op.getOffset().isZero())
    values = values + op.getOffset().convertToDouble();
  return values * loadScale();
}

/// Whether a softmax or a ReLU has made `tensor`.
static bool isNeverNegative(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (auto softmax = dyn_cast_if_present<nn::SoftmaxOp>(op))
    return !softmax.getLog();
  if (isa_and_present<nn::ReshapeOp, nn::TransposeOp>(op))
    return isNeverNegative(op->getOperand(0));
  auto map = dyn_cast_if_present<nn::MapOp>(op);
  return map && matchPattern(map.getBody()->getTerminator()->getOperand(0),
                             m_Op<arith::MaximumFOp>(matchers::m_Any(),
                                                     m_AnyZeroFloat()));
}

Lanes codegen::quantize(Emitter &emitter, posit::QuantizeOp op, Lanes values,
                        Lanes reciprocal) {
  values = op.getOffset().isZero()
               ? values * reciprocal
               : values.fma(reciprocal, -op.getOffset().convertToDouble());
  KnownRange known;
  const std::optional<nn::ConstantData> scale =
      nn::ConstantData::of(op.getScale());
  if (scale && scale->isSplat() && scale->get<float>(0) > 0 &&
      isNeverNegative(op.getInput()))
    known.low = -op.getOffset().convertToFloat();
  return encodeUnscaled(emitter, op, values, known);
}

Lanes codegen::encodeUnscaled(Emitter &emitter, posit::QuantizeOp op,
                              Lanes values, KnownRange known) {
  posit::PositType type = posit::getPositElementType(op.getType());
  const PositFormat format = op.getTargetFormat();
  const std::optional<posit::Window> window = posit::getWindow(op);
  if ((window || known.low >= -1 || known.isFinite) && op.getFlush() &&
      posit::canEncodeInWindow(format) &&
      !emitter.getTarget().usesPositArithmetic()) {
    posit::Window range = window.value_or(posit::Window::ofAll(format));
    range.low = std::clamp(known.low, range.low, range.high);
    Lanes codes = posit::encodeInWindow(values, format, range);
    if (!known.isFinite) {
      Lanes size = std::isfinite(known.low) ? values : values.abs();
      codes = codes.like(llvm::minIntN(format.width))
                  .unless(size < HUGE_VAL, codes);
    }
    return codes.to(emitter.getI8Type()).to(type.getStorageType());
  }
  Lanes codes =
      encodeCodes(emitter, values, type, op.getFlush(), op.getRoundingAttr())
          .to(type.getStorageType());
  if (!window)
    return codes;
  auto getCode = [&](float end) -> int64_t {
    return signExtendCode(format, positFromFloat(format, end));
  };
  Lanes clamped = codes.max(getCode(window->low)).min(getCode(window->high));
  return clamped.unless(findNaRs(codes, type), codes);
}

double codegen::unscale(posit::QuantizeOp op, double value, double scale) {
  return (value / scale) - op.getOffset().convertToDouble();
}

int32_t codegen::quantize(posit::QuantizeOp op, double value, double scale) {
  PositFormat format = op.getTargetFormat();
  value = unscale(op, value, scale);
  if (const std::optional<posit::Window> window = posit::getWindow(op))
    value = window->clamp(value);
  if (op.getFlush() && std::abs(value) <= posit::getFlushLimit(format))
    return 0;
  return signExtendCode(format, positFromDouble(format, value));
}

bool codegen::isZeros(Value tensor) {
  std::optional<nn::ConstantData> data = nn::ConstantData::of(tensor);
  return data && data->isSplat() && data->get<float>(0) == 0;
}

bool codegen::isStaticView(Operation *op) {
  return op && nn::isView(op) && !isa<nn::GatherOp>(op);
}

std::optional<StoredPosits> StoredPosits::of(Value tensor) {
  if (auto op = tensor.getDefiningOp<posit::DequantizeOp>()) {
    std::optional<nn::ConstantData> scale = nn::ConstantData::of(op.getScale());
    posit::PositType type = posit::getPositElementType(op.getInput().getType());
    double offset = std::ldexp(op.getOffset().convertToDouble(),
                               type.getFormat().maxExponent());
    if (!scale || !scale->isSplat() || offset != std::round(offset))
      return std::nullopt;
    return StoredPosits{
        type, scale->get<float>(0), offset,
        posit::getWindow(op).value_or(posit::Window::ofAll(type.getFormat()))};
  }
  if (!isStaticView(tensor.getDefiningOp()))
    return std::nullopt;
  std::optional<StoredPosits> all;
  for (Value input : tensor.getDefiningOp()->getOperands()) {
    std::optional<StoredPosits> part = of(input);
    if (!part ||
        (all && (all->type != part->type || all->scale != part->scale ||
                 all->offset != part->offset)))
      return std::nullopt;
    if (all)
      part->window = {std::min(all->window.low, part->window.low),
                      std::max(all->window.high, part->window.high)};
    all = part;
  }
  return all;
}

std::pair<double, double> StoredPosits::getCountRange() const {
  const int exponent = type.getFormat().maxExponent();
  return {std::ldexp(double{window.low}, exponent) + offset,
          std::ldexp(double{window.high}, exponent) + offset};
}

double StoredPosits::getLargestCount() const {
  return std::ldexp(1.0, 2 * type.getFormat().maxExponent()) + std::abs(offset);
}

double StoredPosits::getValue(int64_t code) const {
  PositFormat format = type.getFormat();
  return (positToDouble(format, code) +
          std::ldexp(offset, -format.maxExponent())) *
         scale;
}

double StoredPosits::getUnit() const {
  return std::ldexp(double{scale}, -type.getFormat().maxExponent());
}

Lanes StoredPosits::count(Emitter &emitter, Lanes codes,
                          Type integerType) const {
  // Counts of int16 have the quickest decoders.
  bool isShort = posit::countsFitInt16(type.getFormat());
  Lanes counts = countCodes(emitter, codes, type,
                            isShort ? emitter.getI16Type() : integerType)
                     .to(integerType);
  return counts + static_cast<int64_t>(offset);
}
