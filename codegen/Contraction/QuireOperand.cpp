//===- QuireOperand.cpp - An operand of a quire, as limbs of fixed point --===//

#include "codegen/Contraction/QuireOperand.h"
#include "codegen/Reals/Real.h"
#include "dialect/Posit/IR/Counts.h"
#include "posit/Encoding.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// Any f32 within 2^24 of the largest keeps all its bits.
static constexpr int bitsOfRoundedOperand = 48;

QuireOperand QuireOperand::describe(Value tensor) {
  QuireOperand operand;
  operand.tensor = tensor;
  operand.posits = StoredPosits::of(tensor);
  operand.bits = bitsOfRoundedOperand;
  if (operand.posits) {
    operand.bits = operand.posits->getCountBits();
    operand.unit = -operand.posits->type.getFormat().maxExponent();
  }
  return operand;
}

QuireOperand
QuireOperand::describe(Value tensor,
                       const std::optional<PackedWeights> &weights) {
  if (!weights || !weights->scale)
    return describe(tensor);
  // Constants need only the bits that some weight has.
  PositFormat format = weights->posit.getFormat();
  int highest = -format.maxExponent();
  int lowest = format.maxExponent();
  for (int64_t index : llvm::seq(weights->data.size())) {
    auto code = static_cast<uint32_t>(weights->data.getInteger(index));
    if (isNaR(format, code))
      return describe(tensor);
    if (isZero(format, code))
      continue;
    Unpacked value = unpackPosit(format, code);
    highest = std::max(highest, value.scale);
    lowest = std::min(lowest,
                      value.scale - 63 + std::countr_zero(value.significand));
  }
  QuireOperand operand;
  operand.tensor = tensor;
  operand.codes = weights->tensor;
  operand.posits =
      StoredPosits{weights->posit, 1, 0, posit::Window::ofAll(format)};
  operand.unit = posit::countsFitInt16(format) ? -format.maxExponent()
                                               : std::min(lowest, highest);
  operand.bits = highest - operand.unit + 1;
  return operand;
}

int QuireOperand::boundLimb(int limbBits) const {
  if (bits <= limbBits)
    return bits;
  return limbBits + (posits && posits->offset != 0 ? 1 : 0);
}

std::optional<float> QuireOperand::getScale() const {
  return posits && !isPacked() ? std::optional(posits->scale) : std::nullopt;
}

Lanes QuireOperand::evaluateCodesAt(Evaluator &evaluator,
                                    const Index &offset) const {
  if (codes)
    return evaluator.evaluateFlat(codes, offset);
  return evaluateCodes(
      evaluator, tensor,
      evaluator.getEmitter().delinearize(offset, nn::getShape(tensor)));
}

Lanes QuireOperand::evaluateExponent(Evaluator &evaluator,
                                     const Index &offset) const {
  Emitter &emitter = evaluator.getEmitter();
  if (!posits)
    return openReal(emitter, evaluator.evaluateFlat(tensor, offset)).exponent;
  Lanes isNaR = findNaRs(evaluateCodesAt(evaluator, offset), posits->type);
  return isNaR.to(emitter.getI32Type()) & Real::nanExponent;
}

Lanes QuireOperand::getUnit(Lanes maxExponent) const {
  return posits ? maxExponent.like(unit)
                : maxExponent.max(Real::zeroExponent) + (1 - bits);
}

Lanes QuireOperand::isNotFinite(Lanes maxExponent) {
  return maxExponent > Real::maxExponent;
}

SmallVector<Lanes> QuireOperand::evaluateLimbs(Evaluator &evaluator,
                                               const Index &offset,
                                               Lanes maxExponent,
                                               int limbBits) const {
  Emitter &emitter = evaluator.getEmitter();
  Lanes element = posits ? evaluateCodesAt(evaluator, offset)
                         : evaluator.evaluateFlat(tensor, offset);
  if (posits && bits <= limbBits &&
      posit::countsFitInt16(posits->type.getFormat()))
    return {posits->count(emitter, element, emitter.getI32Type())};

  Real real = openReal(
      emitter, posits ? decodeCodes(emitter, element, posits->type) : element);
  Lanes distance = real.exponent - Real::leadingBit;
  distance = distance - getUnit(maxExponent);
  Lanes significand = real.getSignificand();
  SmallVector<Lanes> limbs;
  for (int64_t limb : llvm::seq(countLimbs(limbBits))) {
    auto first = static_cast<int>(limb * limbBits);
    Lanes magnitude = shiftEitherWay(significand, distance - first) &
                      llvm::maxIntN(limbBits + 1);
    double added = posits ? std::trunc(std::ldexp(posits->offset, -first)) : 0;
    limbs.push_back(
        negateWhere(real.isNegative(), magnitude) +
        static_cast<int64_t>(std::fmod(added, std::ldexp(1.0, limbBits))));
  }
  return limbs;
}
