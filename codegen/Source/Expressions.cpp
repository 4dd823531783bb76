//===- Expressions.cpp - Arithmetic on one lane, in C ---------------------===//

#include "codegen/Source/Expressions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using llvm::formatv;
using Spelled = std::optional<Expression>;

static unsigned getWidth(Type element) {
  return element.getIntOrFloatBitWidth();
}
static unsigned getHeldWidth(Type element) {
  return getWidth(element) > 32 ? 64 : 32;
}

StringRef codegen::getCType(Type element) {
  if (element.isF32())
    return "float";
  return getHeldWidth(element) == 64 ? "uint64_t" : "uint32_t";
}

/// The form of a helper for the type that holds `element`.
static std::string getForm(Type element) {
  return element.isF32() ? "f32" : "u" + std::to_string(getHeldWidth(element));
}

static Expression spellNumber(uint64_t value, Type element) {
  constexpr uint64_t mostDecimal = 99999;
  return {(value <= mostDecimal ? std::to_string(value)
                                : "0x" + llvm::utohexstr(value)) +
          (getHeldWidth(element) == 64 ? "ull" : "u")};
}

static Expression join(const Expression &left, StringRef symbol,
                       const Expression &right) {
  return {formatv("{0} {1} {2}", left.asOperand(), symbol, right.asOperand()),
          /*isCompound=*/true};
}

static Expression convert(const Twine &type, const Expression &value) {
  return {("(" + type + ")" + value.asOperand()).str()};
}

/// Clears the bits above those of `element`.
static Expression wrap(const Expression &value, Type element) {
  const unsigned width = getWidth(element);
  return width == getHeldWidth(element)
             ? value
             : join(value, "&", spellNumber(llvm::maxUIntN(width), element));
}

static Expression toUnsigned(const Expression &value, Type element) {
  return wrap(convert(getCType(element), value), element);
}

Expression ExpressionWriter::toSigned(const Expression &value, Type element) {
  const unsigned width = getWidth(element);
  const unsigned held = getHeldWidth(element);
  const std::string type = formatv("int{0}_t", held);
  uint64_t number = 0;
  if (llvm::to_integer(StringRef(value.text).rtrim("ul"), number, 0) &&
      llvm::isInt<16>(llvm::SignExtend64(number, width)))
    return {std::to_string(llvm::SignExtend64(number, width))};
  if (width == held)
    return convert(type, value);
  if (width == CHAR_BIT || width == 2 * CHAR_BIT)
    return convert(type, convert("int" + Twine(width) + "_t", value));
  const Expression spare{std::to_string(held - width)};
  return join(convert(type, join(value, "<<", spare)), ">>", spare);
}

Expression ExpressionWriter::toBits(const Expression &value, Type element) {
  return element.isF32()
             ? Expression{prelude.call("bits_of", "f32", value.text)}
             : value;
}

Expression ExpressionWriter::fromBits(const Expression &bits, Type element) {
  return element.isF32()
             ? Expression{prelude.call("from_bits", "f32", bits.text)}
             : bits;
}

Expression ExpressionWriter::spellConstant(Attribute value, Type element) {
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return spellNumber(
        integer.getValue().zextOrTrunc(getWidth(element)).getZExtValue(),
        element);
  const APFloat real = cast<FloatAttr>(value).getValue();
  if (!element.isF32() || !real.isFinite())
    return fromBits(spellNumber(real.bitcastToAPInt().getZExtValue(), element),
                    element);
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%af", real.convertToDouble());
  return {text, /*isCompound=*/real.isNegative()};
}

static Expression compareIntegers(StringRef predicate, Type element,
                                  ArrayRef<Expression> operands) {
  static const llvm::StringMap<StringRef> symbols = {
      {"eq", "=="}, {"ne", "!="}, {"lt", "<"},
      {"le", "<="}, {"gt", ">"},  {"ge", ">="}};
  const StringRef symbol = symbols.at(predicate.take_back(2));
  if (!predicate.starts_with("s"))
    return join(operands[0], symbol, operands[1]);
  return join(ExpressionWriter::toSigned(operands[0], element), symbol,
              ExpressionWriter::toSigned(operands[1], element));
}

static Spelled spellShift(Operation *op, ArrayRef<Expression> operands) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  const Expression most = spellNumber(getHeldWidth(type) - 1, type);
  APInt known;
  const Expression distance =
      matchPattern(op->getOperand(1), m_ConstantInt(&known)) &&
              known.ult(getHeldWidth(type))
          ? Expression{std::to_string(known.getZExtValue())}
          : join(operands[1], "&", most);
  // A constant or a truth may have just 16 bits.
  const Expression value = convert(getCType(type), operands[0]);
  const bool isTyped =
      !matchPattern(op->getOperand(0), m_Constant()) && !type.isInteger(1);
  if (isa<arith::ShRSIOp>(op)) {
    Expression whole =
        ExpressionWriter::toSigned(isTyped ? operands[0] : value, type);
    return toUnsigned(join(whole, ">>", distance), type);
  }
  return isa<arith::ShLIOp>(op)
             ? wrap(join(isTyped ? operands[0] : value, "<<", distance), type)
             : join(isTyped ? operands[0] : value, ">>", distance);
}

Spelled ExpressionWriter::spellInteger(Operation *op,
                                       ArrayRef<Expression> operands) {
  Type type = getElementTypeOrSelf(op->getResult(0));
  auto plain = [&](StringRef symbol) {
    return [=](auto) { return join(operands[0], symbol, operands[1]); };
  };
  auto wrapping = [&](StringRef symbol) {
    return [=](auto) {
      return wrap(join(operands[0], symbol, operands[1]), type);
    };
  };
  auto dividing = [&](StringRef symbol) {
    return [=](auto) {
      return toUnsigned(join(toSigned(operands[0], type), symbol,
                             toSigned(operands[1], type)),
                        type);
    };
  };
  auto calling = [&](StringRef helper, bool isSigned) {
    return [=, this](auto) {
      SmallVector<std::string> arguments;
      for (const Expression &operand : operands)
        arguments.push_back(
            (isSigned ? toSigned(operand, type) : operand).text);
      const Expression result{prelude.call(helper, getForm(type), arguments)};
      return isSigned ? wrap(result, type) : result;
    };
  };
  return TypeSwitch<Operation *, Spelled>(op)
      .Case<arith::AddIOp, LLVM::AddOp>(wrapping("+"))
      .Case<arith::SubIOp, LLVM::SubOp>(wrapping("-"))
      .Case<arith::MulIOp>(wrapping("*"))
      .Case<arith::AndIOp, LLVM::AndOp>(plain("&"))
      .Case<arith::OrIOp, LLVM::OrOp>(plain("|"))
      .Case<arith::XOrIOp, LLVM::XOrOp>(plain("^"))
      .Case<arith::DivUIOp>(plain("/"))
      .Case<arith::RemUIOp>(plain("%"))
      .Case<arith::DivSIOp>(dividing("/"))
      .Case<arith::RemSIOp>(dividing("%"))
      .Case<arith::MinUIOp>(calling("min", false))
      .Case<arith::MaxUIOp>(calling("max", false))
      .Case<arith::MinSIOp, LLVM::SMinOp>(calling("signed_min", true))
      .Case<arith::MaxSIOp>(calling("signed_max", true))
      .Case<math::AbsIOp>(calling("magnitude", true))
      .Case<arith::ShLIOp, arith::ShRUIOp, arith::ShRSIOp>(
          [&](auto) { return spellShift(op, operands); })
      .Case([&](math::CountLeadingZerosOp) {
        const Expression zeros = calling("leading_zeros", false)(op);
        const unsigned spare = getHeldWidth(type) - getWidth(type);
        return spare == 0 ? zeros : join(zeros, "-", spellNumber(spare, type));
      })
      .Case<arith::CmpIOp, LLVM::ICmpOp>([&](auto compare) {
        return compareIntegers(stringifyEnum(compare.getPredicate()),
                               getElementTypeOrSelf(compare.getLhs()),
                               operands);
      })
      .Default([](Operation *) { return std::nullopt; });
}

/// C's own comparisons are false for NaN, but for `!=`.
static Expression compareFloats(Prelude &prelude,
                                arith::CmpFPredicate predicate,
                                ArrayRef<Expression> operands) {
  using enum arith::CmpFPredicate;
  auto call = [&](StringRef helper) {
    return Expression{
        prelude.call(helper, "f32", {operands[0].text, operands[1].text})};
  };
  static const std::map<arith::CmpFPredicate, StringRef> symbols = {
      {OEQ, "=="}, {OGT, ">"}, {OGE, ">="}, {OLT, "<"}, {OLE, "<="}};
  if (symbols.contains(predicate))
    return join(operands[0], symbols.at(predicate), operands[1]);
  if (predicate == ONE || predicate == UNO)
    return call(predicate == ONE ? "apart" : "unordered");
  if (predicate == AlwaysFalse)
    return {"0"};
  static const std::map<arith::CmpFPredicate, arith::CmpFPredicate> opposites =
      {{ORD, UNO}, {UEQ, ONE}, {UGT, OLE}, {UGE, OLT},
       {ULT, OGE}, {ULE, OGT}, {UNE, OEQ}, {AlwaysTrue, AlwaysFalse}};
  return {
      "!" +
          compareFloats(prelude, opposites.at(predicate), operands).asOperand(),
      /*isCompound=*/true};
}

Spelled ExpressionWriter::spellFloat(Operation *op,
                                     ArrayRef<Expression> operands) {
  Type type = getElementTypeOrSelf(op->getOperand(0));
  const uint64_t signBit = uint64_t{1} << (getWidth(type) - 1);
  const Expression sign = spellNumber(signBit, type);
  auto getSize = [&] {
    return join(toBits(operands[0], type), "&", spellNumber(signBit - 1, type));
  };
  if (isa<math::AbsFOp>(op))
    return fromBits(getSize(), type);
  if (isa<arith::NegFOp>(op))
    return fromBits(join(toBits(operands[0], type), "^", sign), type);
  if (isa<math::CopySignOp>(op))
    return fromBits(
        join(getSize(), "|", join(toBits(operands[1], type), "&", sign)), type);
  if (!type.isF32())
    return std::nullopt;
  // The cast drops any precision that a compiler keeps beyond a float's.
  auto plain = [&](StringRef symbol) {
    return [=](auto) {
      return convert("float", join(operands[0], symbol, operands[1]));
    };
  };
  auto calling = [&](StringRef helper) {
    return [=, this](auto) {
      return Expression{
          prelude.call(helper, "f32", {operands[0].text, operands[1].text})};
    };
  };
  return TypeSwitch<Operation *, Spelled>(op)
      .Case<arith::AddFOp>(plain("+"))
      .Case<arith::SubFOp>(plain("-"))
      .Case<arith::MulFOp>(plain("*"))
      .Case<arith::DivFOp>(plain("/"))
      .Case<arith::MinimumFOp>(calling("minimum"))
      .Case<arith::MaximumFOp>(calling("maximum"))
      .Case<arith::MinNumFOp>(calling("min_number"))
      .Case<arith::MaxNumFOp>(calling("max_number"))
      .Case([&](arith::CmpFOp compare) {
        return compareFloats(prelude, compare.getPredicate(), operands);
      })
      .Default([](Operation *) { return std::nullopt; });
}

Spelled ExpressionWriter::spellCast(Operation *op, const Expression &operand) {
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  if (isa<arith::BitcastOp>(op))
    return fromBits(toBits(operand, from), to);
  if (isa<arith::ExtUIOp, LLVM::ZExtOp>(op))
    return getCType(from) == getCType(to) && !from.isInteger(1)
               ? operand
               : convert(getCType(to), operand);
  if (isa<arith::TruncIOp, LLVM::TruncOp>(op))
    return getCType(from) == getCType(to) ? wrap(operand, to)
                                          : toUnsigned(operand, to);
  if (isa<arith::ExtSIOp>(op))
    return from.isInteger(1)
               ? wrap(join({"0u"}, "-", convert(getCType(to), operand)), to)
               : toUnsigned(toSigned(operand, from), to);
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) && to.isF32())
    return convert("float", isa<arith::SIToFPOp>(op) ? toSigned(operand, from)
                                                     : operand);
  if (isa<arith::FPToSIOp, arith::FPToUIOp>(op) && from.isF32())
    return wrap({prelude.call("truncate", getForm(to), operand.text)}, to);
  return std::nullopt;
}

Spelled ExpressionWriter::spell(Operation *op, ArrayRef<Expression> operands) {
  if (isa<LLVM::ExpectOp>(op))
    return operands.front();
  if (isa<arith::SelectOp, LLVM::SelectOp>(op)) {
    Type type = getElementTypeOrSelf(op->getResult(0));
    const Expression choice{formatv("{0} ? {1} : {2}", operands[0].asOperand(),
                                    operands[1].asOperand(),
                                    operands[2].asOperand()),
                            /*isCompound=*/true};
    // Two constants may have just 16 bits, and so may what comes of them.
    const bool isTyped = !matchPattern(op->getOperand(1), m_Constant()) ||
                         !matchPattern(op->getOperand(2), m_Constant());
    return isTyped || !type.isInteger() ? choice
                                        : convert(getCType(type), choice);
  }
  if (Spelled integer = spellInteger(op, operands))
    return integer;
  if (Spelled cast =
          operands.size() == 1 ? spellCast(op, operands[0]) : Spelled())
    return cast;
  if (operands.empty() || !getElementTypeOrSelf(op->getOperand(0)).isFloat())
    return std::nullopt;
  return spellFloat(op, operands);
}

/// The form of a helper for `element` as it lies in memory.
static std::string getStoredForm(Type element) {
  if (isa<LLVM::LLVMPointerType>(element))
    return "ptr";
  return "u" + std::to_string(llvm::PowerOf2Ceil(
                   std::max<unsigned>(getWidth(element), CHAR_BIT)));
}

Expression ExpressionWriter::load(Type element, const std::string &address,
                                  bool isPacked) {
  const std::string form = getStoredForm(element);
  const Expression bits{
      form == "u8"
          ? "*(" + address + ")"
          : prelude.call(isPacked ? "little_endian" : "load", form, address)};
  if (form == "u8" || form == "u16")
    return convert("uint32_t", bits);
  return form == "ptr" ? bits : fromBits(bits, element);
}

std::string ExpressionWriter::store(Type element, const std::string &address,
                                    const Expression &value) {
  const std::string form = getStoredForm(element);
  if (form == "u8")
    return "*(" + address + ") = " + convert("uint8_t", value).text;
  return prelude.call("store", form,
                      {address, form == "u16" ? convert("uint16_t", value).text
                                              : toBits(value, element).text});
}
