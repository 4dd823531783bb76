//===- Xposit.h - The two encodings of RISC-V's Xposit extension ----------===//

#ifndef PQ_RUNTIME_POSIT_XPOSIT_H
#define PQ_RUNTIME_POSIT_XPOSIT_H

#include <stdint.h>

namespace pq::xposit {

/// Every core has this es, and one width, which no instruction encodes.
inline constexpr unsigned es = 2;

enum class Encoding : unsigned char { Percival, Phee };

/// An op on registers has its funct5 as its value.
enum class Op : unsigned char {
  Add,
  Sub,
  Mul,
  Div,
  Min,
  Max,
  Sqrt,
  QuireMulAdd,
  QuireMulSub,
  QuireClear,
  QuireNeg,
  QuireRound,
  ToInt32,
  ToUint32,
  ToInt64,
  ToUint64,
  FromInt32,
  FromUint32,
  FromInt64,
  FromUint64,
  CopySign,
  CopyOppositeSign,
  XorSign,
  MoveToInteger,
  MoveFromInteger,
  Equal,
  Less,
  LessOrEqual,
  Load,
  Store,
  Invalid,
};

/// The fields in which the encodings differ.
struct Fields {
  uint32_t opcode;
  uint32_t registerFunct3;
  uint32_t loadFunct3;
  uint32_t storeFunct3;
};

constexpr Fields getFields(Encoding encoding) {
  return encoding == Encoding::Percival ? Fields{0x0b, 0b000, 0b001, 0b011}
                                        : Fields{0x2b, 0b111, 0b101, 0b110};
}

constexpr uint32_t getFunct7(Op op) {
  constexpr uint32_t fmt = 0b10;
  return static_cast<uint32_t>(op) << 2 | fmt;
}

/// A field that the op does not use is 0. A load or a store has its base in
/// `rs1`, and a store its posit in `rs2`.
struct Instruction {
  Op op = Op::Invalid;
  uint32_t rd = 0;
  uint32_t rs1 = 0;
  uint32_t rs2 = 0;
  int32_t offset = 0;

  constexpr bool operator==(const Instruction &) const = default;
};

constexpr uint32_t encode(Encoding encoding, Instruction instruction) {
  const Fields fields = getFields(encoding);
  const auto offset = static_cast<uint32_t>(instruction.offset);
  const uint32_t word = fields.opcode | instruction.rd << 7 |
                        instruction.rs1 << 15 | instruction.rs2 << 20;
  if (instruction.op == Op::Load)
    return word | fields.loadFunct3 << 12 | offset << 20;
  if (instruction.op == Op::Store)
    return word | fields.storeFunct3 << 12 | (offset & 31) << 7 |
           offset >> 5 << 25;
  return word | fields.registerFunct3 << 12 | getFunct7(instruction.op) << 25;
}

/// Whether the register fields that the op does not use are 0, as Coprosit
/// requires.
constexpr bool hasClearFields(Instruction instruction) {
  const Op op = instruction.op;
  if (op == Op::QuireMulAdd || op == Op::QuireMulSub)
    return instruction.rd == 0;
  if (op == Op::QuireClear || op == Op::QuireNeg)
    return (instruction.rd | instruction.rs1 | instruction.rs2) == 0;
  if (op == Op::QuireRound)
    return (instruction.rs1 | instruction.rs2) == 0;
  const bool isUnary = op == Op::Sqrt || op == Op::MoveToInteger ||
                       op == Op::MoveFromInteger ||
                       (op >= Op::ToInt32 && op <= Op::FromUint64);
  return !isUnary || instruction.rs2 == 0;
}

/// Gives `Op::Invalid` for any other word, the loads and stores of 64-bit
/// posits among them.
constexpr Instruction decode(Encoding encoding, uint32_t word) {
  const Fields fields = getFields(encoding);
  if ((word & 0x7f) != fields.opcode)
    return {};
  const uint32_t funct3 = word >> 12 & 7;
  const uint32_t rd = word >> 7 & 31;
  const uint32_t rs1 = word >> 15 & 31;
  const uint32_t rs2 = word >> 20 & 31;
  const int32_t high = static_cast<int32_t>(word) >> 20;
  if (funct3 == fields.loadFunct3)
    return {Op::Load, rd, rs1, 0, high};
  if (funct3 == fields.storeFunct3)
    return {Op::Store, 0, rs1, rs2, (high & ~31) | static_cast<int32_t>(rd)};
  const Instruction instruction{static_cast<Op>(word >> 27), rd, rs1, rs2};
  const bool isValid =
      funct3 == fields.registerFunct3 && instruction.op <= Op::LessOrEqual &&
      word >> 25 == getFunct7(instruction.op) &&
      (encoding == Encoding::Percival || hasClearFields(instruction));
  return isValid ? instruction : Instruction{};
}

} // namespace pq::xposit

#endif // PQ_RUNTIME_POSIT_XPOSIT_H
