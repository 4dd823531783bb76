//===- Folding.cpp - Evaluates posit ops on constants ---------------------===//

#include "dialect/Posit/IR/Folding.h"
#include "dialect/Posit/IR/Counts.h"
#include "dialect/Posit/IR/PositOps.h"
#include "posit/Arithmetic.h"
#include "posit/Convert.h"
#include "posit/Quire.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::posit;

namespace {
/// The bits of a constant's elements. A scalar or a splat has just one.
struct Elements {
  static std::optional<Elements> of(Attribute constant);

  uint64_t operator[](size_t index) const {
    return bits[bits.size() == 1 ? 0 : index];
  }

  SmallVector<uint64_t, 1> bits;
};

using QuireWords = std::array<uint32_t, maxQuireWords>;
} // namespace

std::optional<Elements> Elements::of(Attribute constant) {
  if (auto codes = dyn_cast_if_present<CodesAttr>(constant))
    constant = codes.getValue();
  if (auto splat = dyn_cast_if_present<SplatElementsAttr>(constant))
    constant = splat.getSplatValue<Attribute>();

  Elements elements;
  auto append = [&](const APInt &value) {
    elements.bits.push_back(value.getSExtValue());
  };
  if (auto integer = dyn_cast_if_present<IntegerAttr>(constant))
    append(integer.getValue());
  else if (auto real = dyn_cast_if_present<FloatAttr>(constant))
    append(real.getValue().bitcastToAPInt());
  else if (auto integers = dyn_cast_if_present<DenseIntElementsAttr>(constant))
    llvm::for_each(integers, append);
  else if (auto reals = dyn_cast_if_present<DenseFPElementsAttr>(constant))
    for (const APFloat &value : reals)
      append(value.bitcastToAPInt());
  else
    return std::nullopt;
  return elements;
}

/// `values` have the width of the elements of `type`.
static TypedAttr getConstant(Type type, ArrayRef<APInt> values) {
  auto floatType = dyn_cast<FloatType>(getElementTypeOrSelf(type));
  auto shaped = dyn_cast<ShapedType>(type);
  if (!floatType && shaped)
    return DenseElementsAttr::get(shaped, values);
  if (!floatType)
    return IntegerAttr::get(type, values.front());
  auto reals = llvm::map_to_vector(values, [&](const APInt &bits) {
    return APFloat(floatType.getFloatSemantics(), bits);
  });
  if (shaped)
    return DenseElementsAttr::get(shaped, reals);
  return FloatAttr::get(type, reals.front());
}

static Attribute foldToIntegers(Type type, ArrayRef<Attribute> operands,
                                function_ref<APInt(ElementBits)> compute) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (llvm::is_contained(operands, nullptr) ||
      (shaped && !shaped.hasStaticShape()))
    return {};
  size_t size = shaped ? shaped.getNumElements() : 1;
  size_t count = std::min<size_t>(size, 1);
  SmallVector<Elements, 3> inputs;
  for (Attribute operand : operands) {
    std::optional<Elements> elements = Elements::of(operand);
    if (!elements)
      return {};
    if (elements->bits.size() != 1) {
      if (elements->bits.size() != size)
        return {};
      count = size;
    }
    inputs.push_back(std::move(*elements));
  }
  SmallVector<APInt> results;
  for (size_t index = 0; index < count; ++index)
    results.push_back(compute(llvm::map_to_vector<3>(
        inputs, [&](const Elements &input) { return input[index]; })));
  return getConstant(type, results);
}

Attribute posit::foldElementwise(Type type, ArrayRef<Attribute> operands,
                                 function_ref<uint64_t(ElementBits)> compute) {
  PositType posit = getPositElementType(type);
  Type element = posit ? posit.getStorageType() : getElementTypeOrSelf(type);
  unsigned stored = element.getIntOrFloatBitWidth();
  unsigned width = posit ? posit.getWidth() : stored;
  auto shaped = dyn_cast<ShapedType>(type);
  Attribute result = foldToIntegers(
      shaped ? shaped.clone(element) : element, operands,
      [&](ElementBits bits) {
        return APInt(64, compute(bits)).trunc(width).sext(stored);
      });
  if (!result || !posit)
    return result;
  return CodesAttr::get(type.getContext(), cast<TypedAttr>(result));
}

static PositFormat getFormat(Value posits) {
  return getPositElementType(posits.getType()).getFormat();
}

static IeeeFormat getIeeeFormat(Type floats) {
  auto type = cast<FloatType>(getElementTypeOrSelf(floats));
  auto precision = static_cast<int>(type.getFPMantissaWidth());
  return {static_cast<int>(type.getWidth()) - precision, precision - 1};
}

bool posit::holdsExactly(Type floatType, PositFormat format) {
  // A posit is a multiple of minpos, so the range decides for subnormals too.
  IeeeFormat ieee = getIeeeFormat(floatType);
  return format.maxExponent() <= ieee.bias() &&
         static_cast<int>(format.width - format.es) - 3 <= ieee.fractionBits;
}

static bool holdsExactly(PositFormat wide, PositFormat narrow) {
  // A larger es never lengthens a regime, so the fraction beside 1 decides.
  return wide.es >= narrow.es &&
         wide.width - wide.es >= narrow.width - narrow.es;
}

/// Drops a rounding that repeats the type's, so that CSE sees equal ops.
template <typename Op>
static OpFoldResult dropDefaultRounding(Op op) {
  if (!op.getRounding() || op.getTargetFormat() != getFormat(op))
    return {};
  op.removeRoundingAttr();
  return op.getResult();
}

OpFoldResult ConstantOp::fold(FoldAdaptor) {
  return CodesAttr::get(getContext(), getValue());
}

OpFoldResult BitcastOp::fold(FoldAdaptor adaptor) {
  auto inner = getInput().getDefiningOp<BitcastOp>();
  if (inner && inner.getInput().getType() == getType())
    return inner.getInput();
  return foldElementwise(getType(), adaptor.getOperands(),
                         [](ElementBits bits) { return bits[0]; });
}

/// The operand of the conversion that made `posits`, if that lost nothing.
static Value getSourceOfWidening(Value posits) {
  auto convert = posits.getDefiningOp<ConvertOp>();
  if (convert &&
      ::holdsExactly(getFormat(posits), getFormat(convert.getInput())))
    return convert.getInput();
  return {};
}

OpFoldResult ToFloatOp::fold(FoldAdaptor adaptor) {
  if (Value source = getSourceOfWidening(getInput())) {
    getInputMutable().assign(source);
    return getResult();
  }
  PositFormat format = getFormat(getInput());
  IeeeFormat ieee = getIeeeFormat(getType());
  return foldElementwise(
      getType(), adaptor.getOperands(),
      [&](ElementBits bits) { return positToIeee(format, ieee, bits[0]); });
}

OpFoldResult FromFloatOp::fold(FoldAdaptor adaptor) {
  PositFormat format = getTargetFormat();
  auto inner = getInput().getDefiningOp<ToFloatOp>();
  if (inner && inner.getInput().getType() == getType() &&
      holdsExactly(inner.getType(), format))
    return inner.getInput();

  IeeeFormat ieee = getIeeeFormat(getInput().getType());
  auto type = cast<FloatType>(getElementTypeOrSelf(getInput()));
  auto isFlushed = [&](uint64_t bits) {
    APFloat value(type.getFloatSemantics(),
                  APInt(64, bits).trunc(type.getWidth()));
    return std::abs(value.convertToDouble()) <= getFlushLimit(format);
  };
  if (Attribute folded = foldElementwise(
          getType(), adaptor.getOperands(), [&](ElementBits bits) {
            return getFlush() && isFlushed(bits[0])
                       ? 0
                       : positFromIeee(format, ieee, bits[0]);
          }))
    return folded;
  return dropDefaultRounding(*this);
}

OpFoldResult ToFixedOp::fold(FoldAdaptor adaptor) {
  PositFormat format = getFormat(getInput());
  unsigned width = getElementTypeOrSelf(getType()).getIntOrFloatBitWidth();
  return foldToIntegers(getType(), adaptor.getOperands(),
                        [&](ElementBits bits) {
                          if (isNaR(format, bits[0]) || isZero(format, bits[0]))
                            return APInt::getZero(width);
                          return llvm::APIntOps::RoundDoubleToAPInt(
                                     std::ldexp(positToDouble(format, bits[0]),
                                                format.maxExponent()),
                                     std::max(width, 64U))
                              .trunc(width);
                        });
}

OpFoldResult ConvertOp::fold(FoldAdaptor adaptor) {
  if (getInput().getType() == getType())
    return getInput();
  if (Value source = getSourceOfWidening(getInput())) {
    getInputMutable().assign(source);
    return getResult();
  }
  PositFormat source = getFormat(getInput());
  PositFormat format = getTargetFormat();
  if (Attribute folded = foldElementwise(
          getType(), adaptor.getOperands(), [&](ElementBits bits) {
            return positFromPosit(format, source, bits[0]);
          }))
    return folded;
  return dropDefaultRounding(*this);
}

static IntegerFormat getIntegerFormat(Value integers, bool isSigned) {
  return {getElementTypeOrSelf(integers).getIntOrFloatBitWidth(), isSigned};
}

template <typename Op>
static OpFoldResult foldFromInteger(Op op, Attribute input, bool isSigned) {
  IntegerFormat integer = getIntegerFormat(op.getInput(), isSigned);
  PositFormat format = op.getTargetFormat();
  if (Attribute folded =
          foldElementwise(op.getType(), input, [&](ElementBits bits) {
            return positFromInteger(format, integer, bits[0]);
          }))
    return folded;
  return dropDefaultRounding(op);
}

OpFoldResult FromSignedOp::fold(FoldAdaptor adaptor) {
  return foldFromInteger(*this, adaptor.getInput(), /*isSigned=*/true);
}

OpFoldResult FromUnsignedOp::fold(FoldAdaptor adaptor) {
  return foldFromInteger(*this, adaptor.getInput(), /*isSigned=*/false);
}

template <typename Op>
static OpFoldResult foldToInteger(Op op, Attribute input, bool isSigned) {
  IntegerFormat integer = getIntegerFormat(op, isSigned);
  PositFormat format = getFormat(op.getInput());
  return foldElementwise(op.getType(), input, [&](ElementBits bits) {
    return positToInteger(format, integer, bits[0]);
  });
}

OpFoldResult ToSignedOp::fold(FoldAdaptor adaptor) {
  return foldToInteger(*this, adaptor.getInput(), /*isSigned=*/true);
}

OpFoldResult ToUnsignedOp::fold(FoldAdaptor adaptor) {
  return foldToInteger(*this, adaptor.getInput(), /*isSigned=*/false);
}

OpFoldResult CompareOp::fold(FoldAdaptor adaptor) {
  PositFormat format = getFormat(getLhs());
  return foldElementwise(
      getType(), adaptor.getOperands(), [&](ElementBits bits) {
        APInt order(2, positCompare(format, bits[0], bits[1]),
                    /*isSigned=*/true);
        return arith::applyCmpPredicate(getCodePredicate(), order,
                                        APInt::getZero(2));
      });
}

OpFoldResult SelectOp::fold(FoldAdaptor adaptor) {
  if (getTrueValue() == getFalseValue() ||
      matchPattern(adaptor.getCondition(), m_One()))
    return getTrueValue();
  if (matchPattern(adaptor.getCondition(), m_Zero()))
    return getFalseValue();
  return foldElementwise(
      getType(), adaptor.getOperands(),
      [](ElementBits bits) { return bits[0] != 0 ? bits[1] : bits[2]; });
}

/// Adds the products of `op` to `quire`, if they are of constants.
static LogicalResult addProducts(QuireMulAddOp op, QuireWords &quire) {
  // A splat is short to write however long it takes to add up.
  constexpr int64_t maxProducts = 1 << 20;
  Attribute lhs;
  Attribute rhs;
  if (!matchPattern(op.getLhs(), m_Constant(&lhs)) ||
      !matchPattern(op.getRhs(), m_Constant(&rhs)))
    return failure();
  std::optional<Elements> left = Elements::of(lhs);
  std::optional<Elements> right = Elements::of(rhs);
  if (!left || !right)
    return failure();
  auto shaped = dyn_cast<ShapedType>(op.getLhs().getType());
  auto vector = dyn_cast<VectorType>(op.getLhs().getType());
  int64_t count = shaped ? shaped.getNumElements() : 1;
  if (count > maxProducts || (vector && vector.isScalable()))
    return failure();
  PositFormat format = getFormat(op.getLhs());
  for (int64_t index = 0; index < count; ++index)
    quireMulAdd(format, quire.data(), (*left)[index], (*right)[index]);
  return success();
}

OpFoldResult QuireRoundOp::fold(FoldAdaptor) {
  PositFormat format = getTargetFormat();
  QuireWords quire;
  quireClear(format, quire.data());
  // The sum is exact, so it can be taken from the last product back.
  Value rest = getQuire();
  while (auto op = rest.getDefiningOp<QuireMulAddOp>()) {
    if (failed(addProducts(op, quire)))
      break;
    rest = op.getQuire();
  }
  if (!rest.getDefiningOp<QuireClearOp>())
    return dropDefaultRounding(*this);
  return foldElementwise(getType(), {}, [&](ElementBits) {
    return quireRound(format, quire.data());
  });
}
