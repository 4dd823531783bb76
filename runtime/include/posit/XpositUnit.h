//===- XpositUnit.h - What each Xposit instruction does -------------------===//

#ifndef PQ_RUNTIME_POSIT_XPOSITUNIT_H
#define PQ_RUNTIME_POSIT_XPOSITUNIT_H

#include "posit/Arithmetic.h"
#include "posit/Convert.h"
#include "posit/Quire.h"
#include "posit/Xposit.h"

namespace pq::xposit {

/// The posit registers and the quire of a core with exact arithmetic units.
class Unit {
public:
  /// `width` is the core's: 8, 16 or 32. `x` is its 32 integer registers, of
  /// which the first reads as 0 and may be overwritten. Returns false, with
  /// nothing changed, if the core has no such instruction.
  template <typename Register>
  bool execute(unsigned width, Instruction instruction, Register *x) {
    const PositFormat format{width, es};
    const Op op = instruction.op;
    const bool needsRv64 = op == Op::ToInt64 || op == Op::ToUint64 ||
                           op == Op::FromInt64 || op == Op::FromUint64;
    if (op == Op::Invalid || (needsRv64 && sizeof(Register) < 8))
      return false;
    x[0] = 0;
    const Register integer = x[instruction.rs1];
    const uint32_t a = posits[instruction.rs1];
    const uint32_t b = posits[instruction.rs2];
    if (op == Op::Load)
      posits[instruction.rd] = load(width, integer + instruction.offset);
    else if (op == Op::QuireMulAdd || op == Op::QuireMulSub)
      quireMulAdd(format, quire, a,
                  op == Op::QuireMulAdd ? b : positNeg(format, b));
    else if (op == Op::Store)
      store(width, integer + instruction.offset, b);
    else if (op == Op::QuireClear)
      quireClear(format, quire);
    else if (op == Op::QuireNeg)
      quireNeg(format, quire);
    else if (writesInteger(op))
      x[instruction.rd] = computeInteger(format, op, a, b);
    else
      posits[instruction.rd] = computePosit(format, op, a, b, integer);
    return true;
  }

private:
  static constexpr bool writesInteger(Op op) {
    return (op >= Op::ToInt32 && op <= Op::ToUint64) ||
           op == Op::MoveToInteger || op >= Op::Equal;
  }

  // NOLINTBEGIN(performance-no-int-to-ptr): registers hold the addresses.
  static uint32_t load(unsigned width, uintptr_t address) {
    if (width == 8)
      return *reinterpret_cast<const uint8_t *>(address);
    if (width == 16)
      return *reinterpret_cast<const uint16_t *>(address);
    return *reinterpret_cast<const uint32_t *>(address);
  }

  static void store(unsigned width, uintptr_t address, uint32_t code) {
    if (width == 8)
      *reinterpret_cast<uint8_t *>(address) = code;
    else if (width == 16)
      *reinterpret_cast<uint16_t *>(address) = code;
    else
      *reinterpret_cast<uint32_t *>(address) = code;
  }
  // NOLINTEND(performance-no-int-to-ptr)

  /// A 32-bit result is sign-extended, even an unsigned one.
  static int64_t computeInteger(PositFormat format, Op op, uint32_t a,
                                uint32_t b) {
    const uint32_t clamped = isNaR(format, a) ? a : positMax(format, a, 0);
    switch (op) {
    case Op::ToInt32:
      return static_cast<int32_t>(positToInteger(format, signed32, a));
    case Op::ToUint32:
      return static_cast<int32_t>(positToInteger(format, unsigned32, clamped));
    case Op::ToInt64:
      return static_cast<int64_t>(positToInteger(format, signed64, a));
    case Op::ToUint64:
      return static_cast<int64_t>(positToInteger(format, unsigned64, clamped));
    case Op::Equal:
      return positCompare(format, a, b) == 0;
    case Op::Less:
      return positCompare(format, a, b) < 0;
    case Op::LessOrEqual:
      return positCompare(format, a, b) <= 0;
    default:
      return signExtendCode(format, a);
    }
  }

  /// As the VHDL of Big-PERCIVAL and Coprosit, which takes every bit from twice
  /// maxpos up for a copy of the sign. So a larger sum wraps, but is never 0.
  uint32_t roundQuire(PositFormat format) const {
    const uint32_t saturated = quireRound(format, quire);
    const bool isNegative = saturated == positNeg(format, maxposCode(format));
    if (!isNegative && saturated != maxposCode(format))
      return saturated;
    const int keptBits = (3 * format.maxExponent()) + 1;
    uint32_t wrapped[words];
    for (int i = 0; i < quireWords(format); ++i) {
      uint32_t kept = i < keptBits / 32 ? UINT32_MAX : 0;
      if (i == keptBits / 32)
        kept = (uint32_t{1} << (keptBits % 32)) - 1;
      wrapped[i] = isNegative ? quire[i] | ~kept : quire[i] & kept;
    }
    const uint32_t code = quireRound(format, wrapped);
    return code == 0 ? 1 : code;
  }

  uint32_t computePosit(PositFormat format, Op op, uint32_t a, uint32_t b,
                        uint64_t integer) const {
    const bool signsDiffer = signExtendCode(format, a ^ b) < 0;
    const uint32_t negated = positNeg(format, a);
    switch (op) {
    case Op::Add:
      return positAdd(format, a, b);
    case Op::Sub:
      return positSub(format, a, b);
    case Op::Mul:
      return positMul(format, a, b);
    case Op::Div:
      return positDiv(format, a, b);
    case Op::Min:
      return positMin(format, a, b);
    case Op::Max:
      return positMax(format, a, b);
    case Op::Sqrt:
      return positSqrt(format, a);
    case Op::QuireRound:
      return roundQuire(format);
    case Op::FromInt32:
      return positFromInteger(format, signed32, integer);
    case Op::FromUint32:
      return positFromInteger(format, unsigned32, integer);
    case Op::FromInt64:
      return positFromInteger(format, signed64, integer);
    case Op::FromUint64:
      return positFromInteger(format, unsigned64, integer);
    case Op::CopySign:
      return signsDiffer ? negated : a;
    case Op::CopyOppositeSign:
      return signsDiffer ? a : negated;
    case Op::XorSign:
      return signExtendCode(format, b) < 0 ? negated : a;
    default:
      return static_cast<uint32_t>(integer) & codeMask(format);
    }
  }

  static constexpr int words = quireWords({PositFormat::maxWidth, es});

  uint32_t posits[32] = {};
  uint32_t quire[words] = {};
};

} // namespace pq::xposit

#endif // PQ_RUNTIME_POSIT_XPOSITUNIT_H
