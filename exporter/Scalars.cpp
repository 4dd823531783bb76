//===- Scalars.cpp - The scalar code of a map, as ONNX nodes --------------===//

#include "exporter/Scalars.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace pq;
using namespace pq::exporter;

DataType exporter::getHeldType(Type type) {
  type = getElementTypeOrSelf(type);
  if (type.isInteger())
    return type.isInteger(1) ? DataType::Bool : DataType::Int64;
  return type.isF64() ? DataType::Float64 : DataType::Float32;
}

/// `byte` is the type of 8 bits, which the wider ones follow.
static DataType getIntegerType(DataType byte, Type type) {
  return static_cast<DataType>(
      static_cast<unsigned>(byte) +
      llvm::Log2_32(type.getIntOrFloatBitWidth() / CHAR_BIT));
}

Name exporter::zeroExtend(GraphBuilder &b, const Name &value, Type type) {
  if (type.isInteger(64))
    return value;
  return b.cast(type.isInteger(1)
                    ? value
                    : b.cast(value, getIntegerType(DataType::UInt8, type)),
                DataType::Int64);
}

Name exporter::narrow(GraphBuilder &b, const Name &value, Type type) {
  if (type.isInteger(1))
    return b.cast(b.add("BitwiseAnd", {value, b.getInteger(1)}),
                  DataType::Bool);
  if (type.isF32() || type.getIntOrFloatBitWidth() == 64)
    return value;
  DataType own = type.isF16() ? DataType::Float16 : DataType::BFloat16;
  if (type.isInteger())
    own = getIntegerType(DataType::Int8, type);
  return b.cast(b.cast(value, own), getHeldType(type));
}

namespace {
class ScalarLowering {
public:
  ScalarLowering(GraphBuilder &b, Operation &op, ArrayRef<Name> operands)
      : b(b), op(op), operands(operands), type(op.getResult(0).getType()),
        source(op.getOperands().back().getType()) {}

  Name lower();

private:
  Name lowerPlain();
  Name getReal(double value) { return b.getReal(value, getHeldType(source)); }
  Name asSigned(const Name &value) {
    return source.isInteger(1) ? b.add("Neg", b.cast(value, DataType::Int64))
                               : value;
  }
  Name asUnsigned(const Name &value) {
    return b.cast(zeroExtend(b, value, source), DataType::UInt64);
  }
  /// An int64 whose signed order is the unsigned order of `value`.
  Name toUnsignedOrder(const Name &value) {
    return b.add("BitwiseXor",
                 {zeroExtend(b, value, source), b.getInteger(INT64_MIN)});
  }
  Name shift(const Name &value, const std::string &direction);
  Name select(const Name &condition, const Name &chosen, const Name &other);
  Name isNegative(const Name &value);
  Name compare(arith::CmpFPredicate predicate);
  Name compare(arith::CmpIPredicate predicate);
  Name getBits();
  Name keepNearZero(function_ref<Name(const Name &, const Name &)> compute);

  GraphBuilder &b;
  Operation &op;
  ArrayRef<Name> operands;
  Type type;
  Type source;
};
} // namespace

Name ScalarLowering::shift(const Name &value, const std::string &direction) {
  const Name shifted =
      b.add("BitShift", {asUnsigned(value), asUnsigned(operands[1])},
            {{"direction", direction}});
  return narrow(b, b.cast(shifted, DataType::Int64), type);
}

Name ScalarLowering::select(const Name &condition, const Name &chosen,
                            const Name &other) {
  if (!type.isInteger(1))
    return b.add("Where", {condition, chosen, other});
  return b.add("Or", {b.add("And", {condition, chosen}),
                      b.add("And", {b.add("Not", condition), other})});
}

/// The reciprocal shows the sign of a zero.
Name ScalarLowering::isNegative(const Name &value) {
  return b.add(
      "Less",
      {b.add("Add", {value, b.add("Div", {getReal(1), value})}), getReal(0)});
}

Name ScalarLowering::compare(arith::CmpFPredicate predicate) {
  using enum arith::CmpFPredicate;
  switch (predicate) {
  case OEQ:
    return b.add("Equal", operands);
  case OGT:
    return b.add("Greater", operands);
  case OGE:
    return b.add("GreaterOrEqual", operands);
  case OLT:
    return b.add("Less", operands);
  case OLE:
    return b.add("LessOrEqual", operands);
  case ONE:
    return b.add("Or", {compare(OLT), compare(OGT)});
  case ORD:
    return b.add("Or", {compare(OLT), compare(OGE)});
  case AlwaysFalse:
    return b.add("And", {compare(OLT), compare(OGT)});
  default:
    break;
  }
  // Each of the rest denies one of those.
  static const DenseMap<arith::CmpFPredicate, arith::CmpFPredicate> opposites =
      {{UNE, OEQ}, {ULE, OGT}, {ULT, OGE}, {UGE, OLT},
       {UGT, OLE}, {UEQ, ONE}, {UNO, ORD}, {AlwaysTrue, AlwaysFalse}};
  return b.add("Not", compare(opposites.at(predicate)));
}

Name ScalarLowering::compare(arith::CmpIPredicate predicate) {
  StringRef name = stringifyCmpIPredicate(predicate);
  const bool isUnsigned = name.consume_front("u");
  name.consume_front("s");
  SmallVector<Name, 2> sides;
  for (const Name &operand : operands)
    sides.push_back(isUnsigned ? toUnsignedOrder(operand) : asSigned(operand));
  const Name result = b.add(llvm::StringSwitch<StringRef>(name)
                                .Case("lt", "Less")
                                .Case("le", "LessOrEqual")
                                .Case("gt", "Greater")
                                .Case("ge", "GreaterOrEqual")
                                .Default("Equal"),
                            sides);
  return name == "ne" ? b.add("Not", result) : result;
}

/// ONNX cannot reinterpret a float, so its fields are computed in doubles.
Name ScalarLowering::getBits() {
  const llvm::fltSemantics &format =
      cast<FloatType>(source).getFloatSemantics();
  const int fractionBits =
      static_cast<int>(APFloat::semanticsPrecision(format)) - 1;
  const int bias = APFloat::semanticsMaxExponent(format);
  auto real = [&](double value) { return b.getReal(value, DataType::Float64); };
  auto integer = [&](const APFloat &value) {
    return b.getInteger(value.bitcastToAPInt().getSExtValue());
  };
  const Name size = b.add("Abs", b.cast(operands[0], DataType::Float64));
  // This is right or one too high, however the logarithm rounds.
  Name exponent = b.add(
      "Round", b.add("Mul", {b.add("Log", size), real(std::numbers::log2e)}));
  exponent = b.add("Min", {exponent, real(bias)});
  const Name isTooHigh =
      b.add("Less", {size, b.add("Pow", {real(2), exponent})});
  exponent = b.add("Sub", {exponent, b.cast(isTooHigh, DataType::Float64)});
  exponent = b.add("Max", {exponent, real(1 - bias)});
  const Name significand =
      b.add("Mul", {b.add("Div", {size, b.add("Pow", {real(2), exponent})}),
                    real(std::ldexp(1.0, fractionBits))});
  // The significand's leading one adds the last 1 to the biased exponent.
  const Name field =
      b.cast(b.add("Add", {exponent, real(bias - 1)}), DataType::Int64);
  Name bits = b.add(
      "Add", {b.add("Mul", {field, b.getInteger(int64_t{1} << fractionBits)}),
              b.cast(significand, DataType::Int64)});
  bits = b.add("Where",
               {b.add("IsInf", size), integer(APFloat::getInf(format)), bits});
  bits = b.add("Where",
               {b.add("IsNaN", size), integer(APFloat::getQNaN(format)), bits});
  const Name sign = integer(APFloat::getZero(format, /*Negative=*/true));
  return b.add("Where",
               {isNegative(operands[0]), b.add("Add", {bits, sign}), bits});
}

/// For a function that equals its operand near zero, where adding 1 loses it.
/// `compute` gets the operand and 1, as doubles.
Name ScalarLowering::keepNearZero(
    function_ref<Name(const Name &, const Name &)> compute) {
  const Name wide = compute(b.cast(operands[0], DataType::Float64),
                            b.getReal(1, DataType::Float64));
  return select(b.add("Less", {b.add("Abs", operands[0]), getReal(1e-8)}),
                operands[0], b.cast(wide, getHeldType(type)));
}

/// The ops that are one operator.
Name ScalarLowering::lowerPlain() {
  static const llvm::StringMap<StringRef> operators = {
      {"addf", "Add"},        {"subf", "Sub"},       {"mulf", "Mul"},
      {"divf", "Div"},        {"negf", "Neg"},       {"maximumf", "Max"},
      {"minimumf", "Min"},    {"powf", "Pow"},       {"absf", "Abs"},
      {"sqrt", "Sqrt"},       {"exp", "Exp"},        {"log", "Log"},
      {"tanh", "Tanh"},       {"erf", "Erf"},        {"sin", "Sin"},
      {"cos", "Cos"},         {"atan", "Atan"},      {"asin", "Asin"},
      {"acos", "Acos"},       {"floor", "Floor"},    {"ceil", "Ceil"},
      {"roundeven", "Round"}, {"addi", "Add"},       {"subi", "Sub"},
      {"muli", "Mul"},        {"divsi", "Div"},      {"andi", "BitwiseAnd"},
      {"ori", "BitwiseOr"},   {"xori", "BitwiseXor"}};
  StringRef name = operators.lookup(op.getName().stripDialect());
  if (name.empty())
    return {};
  if (name.starts_with("Bitwise"))
    return b.add(type.isInteger(1) ? name.drop_front(std::strlen("Bitwise"))
                                   : name,
                 operands);
  return narrow(b, b.add(name, operands), type);
}

Name ScalarLowering::lower() {
  using enum arith::CmpIPredicate;
  const Name &x = operands.front();
  const Name &y = operands.back();
  if (isa<arith::MaximumFOp>(op) &&
      matchPattern(op.getOperand(1), m_AnyZeroFloat()))
    return b.add("Relu", x);
  auto convert = [&](const Name &value) {
    return narrow(b, b.cast(value, getHeldType(type)), type);
  };
  return TypeSwitch<Operation *, Name>(&op)
      .Case<arith::CmpFOp, arith::CmpIOp>(
          [&](auto own) { return compare(own.getPredicate()); })
      .Case<arith::SelectOp, nn::GuardOp>(
          [&](auto) { return select(x, operands[1], y); })
      .Case([&](arith::MaxSIOp) { return select(compare(sgt), x, y); })
      .Case([&](arith::MinSIOp) { return select(compare(slt), x, y); })
      .Case([&](arith::MaxUIOp) { return select(compare(ugt), x, y); })
      .Case([&](arith::MinUIOp) { return select(compare(ult), x, y); })
      .Case(
          [&](arith::RemFOp) { return b.add("Mod", operands, {{"fmod", 1}}); })
      .Case([&](arith::RemSIOp) {
        return b.add("Sub", {x, b.add("Mul", {b.add("Div", operands), y})});
      })
      .Case([&](arith::RemUIOp) {
        return convert(b.add("Mod", {asUnsigned(x), asUnsigned(y)}));
      })
      .Case([&](arith::DivUIOp) {
        return convert(type.isInteger(64)
                           ? b.add("Div", {asUnsigned(x), asUnsigned(y)})
                           : b.add("Div", {zeroExtend(b, x, type),
                                           zeroExtend(b, y, type)}));
      })
      .Case([&](arith::ShLIOp) { return shift(x, "LEFT"); })
      .Case([&](arith::ShRUIOp) { return shift(x, "RIGHT"); })
      .Case([&](arith::ShRSIOp) {
        const Name sign =
            b.add("Neg",
                  b.cast(b.add("Less", {x, b.getInteger(0)}), DataType::Int64));
        return b.add("BitwiseXor",
                     {shift(b.add("BitwiseXor", {x, sign}), "RIGHT"), sign});
      })
      .Case([&](arith::ExtUIOp) { return zeroExtend(b, x, source); })
      .Case([&](arith::ExtSIOp) { return asSigned(x); })
      .Case([&](arith::TruncIOp) { return narrow(b, x, type); })
      .Case<arith::ExtFOp, arith::TruncFOp, arith::FPToSIOp, arith::SIToFPOp>(
          [&](auto) { return convert(asSigned(x)); })
      .Case([&](arith::UIToFPOp) {
        return convert(source.isInteger(1) ? x : asUnsigned(x));
      })
      .Case(
          [&](arith::FPToUIOp) { return convert(b.cast(x, DataType::UInt64)); })
      .Case([&](arith::BitcastOp) {
        return source.isFloat() ? getBits() : Name();
      })
      .Case([&](math::ExpM1Op) {
        return keepNearZero([&](const Name &wide, const Name &one) {
          return b.add("Sub", {b.add("Exp", wide), one});
        });
      })
      .Case([&](math::Log1pOp) {
        return keepNearZero([&](const Name &wide, const Name &one) {
          return b.add("Log", b.add("Add", {wide, one}));
        });
      })
      .Case([&](math::CopySignOp) {
        const Name size = b.add("Abs", x);
        return select(isNegative(y), b.add("Neg", size), size);
      })
      .Default([&](Operation *) { return lowerPlain(); });
}

static Name getConstant(GraphBuilder &b, TypedAttr value) {
  if (auto real = dyn_cast<FloatAttr>(value))
    return b.getReal(real.getValueAsDouble(), getHeldType(value.getType()));
  const int64_t integer = cast<IntegerAttr>(value).getValue().getSExtValue();
  if (!value.getType().isInteger(1))
    return b.getInteger(integer);
  return b.getConstant(DataType::Bool, {},
                       asBytes(ArrayRef<uint8_t>(integer != 0 ? 1 : 0)));
}

Name exporter::lowerScalar(GraphBuilder &b, Operation &op,
                           ArrayRef<Name> operands) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return getConstant(b, constant.getValue());
  return ScalarLowering(b, op, operands).lower();
}
