//===- XpositTest.cpp - Xposit against what its authors publish -----------===//

#include "posit/XpositUnit.h"

#include <gtest/gtest.h>

#include <array>

using namespace pq;
using namespace pq::xposit;

namespace {

constexpr uint32_t a0 = 10;

struct Words {
  Instruction instruction;
  uint32_t percival;
  uint32_t phee;
};

/// Runs instructions as words, with x1 and x2 as scratch.
template <typename Register>
class Core {
public:
  Core(unsigned width, Encoding encoding) : width(width), encoding(encoding) {}

  bool tryRun(Instruction instruction) {
    return unit.execute(width, decode(encoding, encode(encoding, instruction)),
                        x.data());
  }
  void run(Instruction instruction) { EXPECT_TRUE(tryRun(instruction)); }

  void set(uint32_t posit, uint32_t code) {
    x[1] = code;
    run({Op::MoveFromInteger, posit, 1});
  }
  uint32_t get(uint32_t posit) {
    run({Op::MoveToInteger, 2, posit});
    return x[2] & codeMask({width});
  }
  uint32_t compute(Op op, uint32_t a, uint32_t b = 0) {
    set(0, a);
    set(31, b);
    run({op, 7, 0, op == Op::Sqrt ? 0U : 31U});
    return get(7);
  }
  Register computeInteger(Op op, uint32_t a, uint32_t b = 0) {
    set(3, a);
    set(0, b);
    run({op, a0, 3, 0});
    return x[a0];
  }
  uint32_t convert(Op op, Register integer) {
    x[a0] = integer;
    run({op, 4, a0});
    return get(4);
  }

  std::array<Register, 32> x = {};

private:
  unsigned width;
  Encoding encoding;
  Unit unit;
};

template <typename Register>
std::pair<uint32_t, uint32_t> runQuireSequence(Core<Register> &core) {
  core.set(1, core.convert(Op::FromInt32, 1));
  core.set(3, core.convert(Op::FromInt32, 3));
  core.run({Op::QuireMulAdd, 0, 3, 3});
  core.run({Op::QuireClear});
  core.run({Op::QuireMulAdd, 0, 1, 1});
  core.run({Op::QuireMulAdd, 0, 3, 3});
  core.run({Op::QuireMulSub, 0, 1, 3});
  core.run({Op::QuireRound, 5});
  core.run({Op::QuireNeg});
  core.run({Op::QuireRound, 6});
  return {core.get(5), core.get(6)};
}

TEST(Xposit, InstructionWords) {
  for (const Words &words : std::initializer_list<Words>{
           {{Op::Load, 1, a0, 0, 8}, 0x0085108B, 0x008550AB},
           {{Op::Store, 0, a0, 1, -4}, 0xFE153E0B, 0xFE156E2B},
           {{Op::Add, 3, 0, 1}, 0x0410018B, 0x041071AB},
           {{Op::Mul, 3, 1, 2}, 0x1420818B, 0x1420F1AB},
           {{Op::Max, 3, 1, 2}, 0x2C20818B, 0x2C20F1AB},
           {{Op::QuireClear}, 0x4C00000B, 0x4C00702B},
           {{Op::QuireMulAdd, 0, 3, 4}, 0x3C41800B, 0x3C41F02B},
           {{Op::QuireRound, 6}, 0x5C00030B, 0x5C00732B},
           {{Op::ToInt32, a0, 1}, 0x6400850B, 0x6400F52B},
           {{Op::FromUint64}, 0x9C00000B, 0x9C00702B},
           {{Op::MoveToInteger, a0, 1}, 0xBC00850B, 0xBC00F52B},
           {{Op::MoveFromInteger, 1, a0}, 0xC405008B, 0xC40570AB},
           {{Op::Less, a0, 1, 2}, 0xD420850B, 0xD420F52B},
           {{Op::LessOrEqual}, 0xDC00000B, 0xDC00702B}}) {
    EXPECT_EQ(encode(Encoding::Percival, words.instruction), words.percival);
    EXPECT_EQ(encode(Encoding::Phee, words.instruction), words.phee);
    EXPECT_EQ(decode(Encoding::Percival, words.percival), words.instruction);
    EXPECT_EQ(decode(Encoding::Phee, words.phee), words.instruction);
    EXPECT_EQ(decode(Encoding::Percival, words.phee).op, Op::Invalid);
    EXPECT_EQ(decode(Encoding::Phee, words.percival).op, Op::Invalid);
  }
}

TEST(Xposit, RefusesOtherWords) {
  // pld, psd, an unassigned funct5, and another fmt.
  for (uint32_t word : {0x0085508BU, 0xFE156C0BU, 0xE400000BU, 0x0210018BU})
    EXPECT_EQ(decode(Encoding::Percival, word).op, Op::Invalid);

  // Only Coprosit looks at unused fields.
  Core<uint32_t> phee(32, Encoding::Phee);
  Core<uint64_t> percival(32, Encoding::Percival);
  EXPECT_FALSE(phee.tryRun({Op::QuireMulAdd, 1, 2, 3}));
  EXPECT_TRUE(percival.tryRun({Op::FromUint64, 1, 2, 3}));
  EXPECT_FALSE(phee.tryRun({Op::ToInt64, 1, 2}));
}

TEST(Xposit, PublishedValuesOf32Bits) {
  Core<uint64_t> core(32, Encoding::Percival);
  EXPECT_EQ(core.compute(Op::Add, 0x7F939D17, 0x7F6EC2BF), 0x7F99756FU);
  EXPECT_EQ(core.compute(Op::Mul, 0x6F10A532, 0x7B9B7665), 0x7EDAD7EDU);
  EXPECT_EQ(core.compute(Op::Div, 0x6F10A532, 0x7B9B7665), 0x1065495CU);
  EXPECT_EQ(core.compute(Op::Sqrt, 0x6F10A532), 0x5F0935EAU);
  EXPECT_EQ(core.convert(Op::FromInt32, 658124290), 0x7F939D17U);
  EXPECT_EQ(runQuireSequence(core), std::pair(0x56000000U, 0xAA000000U));
}

TEST(Xposit, PublishedValuesOf8Bits) {
  Core<uint32_t> core(8, Encoding::Phee);
  EXPECT_EQ(core.compute(Op::Add, 0x56, 0x45), 0x59U);
  EXPECT_EQ(core.compute(Op::Sub, 0x56, 0x45), 0x53U);
  EXPECT_EQ(core.compute(Op::Mul, 0x6F, 0x78), 0x7EU);
  EXPECT_EQ(core.compute(Op::Mul, 0x6F, 0x8E), 0x84U);
  EXPECT_EQ(core.compute(Op::Div, 0x6F, 0x78), 0x1FU);
  EXPECT_EQ(core.compute(Op::Div, 0x78, 0x6F), 0x61U);
  EXPECT_EQ(runQuireSequence(core), std::pair(0x56U, 0xAAU));
  EXPECT_EQ(core.convert(Op::FromInt32, 65890), 0x7CU);
  EXPECT_EQ(core.convert(Op::FromInt32, 198700), 0x7DU);
  EXPECT_EQ(core.convert(Op::FromInt32, 3458897), 0x7EU);
}

TEST(Xposit, ASumWrapsFromTwiceMaxposOn) {
  for (const unsigned width : {8, 16, 32}) {
    const PositFormat format{width, es};
    Core<uint32_t> core(width, Encoding::Phee);
    auto round = [&](std::initializer_list<uint32_t> terms) {
      core.run({Op::QuireClear});
      core.set(1, oneCode(format));
      for (const uint32_t term : terms) {
        core.set(0, term);
        core.run({Op::QuireMulAdd, 0, 0, 1});
      }
      core.run({Op::QuireRound, 2});
      return core.get(2);
    };
    const uint32_t one = oneCode(format);
    const uint32_t most = maxposCode(format);
    const uint32_t least = positNeg(format, most);
    EXPECT_EQ(round({most, most - 1}), most);
    EXPECT_EQ(round({most, most}), 1U);
    EXPECT_EQ(round({most, most, one}), one);
    EXPECT_EQ(round({least, least}), least);
    EXPECT_EQ(round({least, least, positNeg(format, one)}),
              positNeg(format, one));
  }
}

TEST(Xposit, SignsOrderAndIntegers) {
  constexpr uint32_t nar = 0x8000;
  constexpr uint32_t one = 0x4000;
  constexpr uint32_t minusOne = 0xC000;
  constexpr uint32_t twoAndAHalf = 0x4A00;
  Core<uint64_t> core(16, Encoding::Phee);
  EXPECT_EQ(core.compute(Op::Min, nar, one), nar);
  EXPECT_EQ(core.compute(Op::Max, nar, minusOne), minusOne);
  EXPECT_EQ(core.compute(Op::Div, one, 0), nar);
  EXPECT_EQ(core.compute(Op::Sqrt, minusOne), nar);
  EXPECT_EQ(core.compute(Op::CopySign, twoAndAHalf, minusOne), 0xB600U);
  EXPECT_EQ(core.compute(Op::CopyOppositeSign, minusOne, minusOne), one);
  EXPECT_EQ(core.compute(Op::XorSign, minusOne, one), minusOne);
  EXPECT_EQ(core.computeInteger(Op::Equal, nar, nar), 1U);
  EXPECT_EQ(core.computeInteger(Op::Less, nar, minusOne), 1U);
  EXPECT_EQ(core.computeInteger(Op::LessOrEqual, one, minusOne), 0U);
  EXPECT_EQ(core.computeInteger(Op::ToInt32, twoAndAHalf), 2U);
  EXPECT_EQ(core.computeInteger(Op::ToInt64, minusOne), ~uint64_t{0});
  EXPECT_EQ(core.computeInteger(Op::ToUint32, minusOne), 0U);
  EXPECT_EQ(core.computeInteger(Op::ToInt32, nar), 0xFFFFFFFF80000000);
  EXPECT_EQ(core.computeInteger(Op::MoveToInteger, nar), 0xFFFFFFFFFFFF8000);

  // What is written to x0 is lost.
  core.run({Op::MoveToInteger, 0, 3});
  core.run({Op::MoveFromInteger, 4, 0});
  EXPECT_EQ(core.get(4), 0U);
}

TEST(Xposit, MovesTheCoresOwnSize) {
  for (unsigned width : {8U, 16U, 32U}) {
    std::array<uint32_t, 3> memory = {0x84838281, 0, ~0U};
    Core<uintptr_t> core(width, Encoding::Phee);
    core.x[a0] = reinterpret_cast<uintptr_t>(&memory[1]);
    core.run({Op::Load, 9, a0, 0, -4});
    core.run({Op::Store, 0, a0, 9, 4});
    EXPECT_EQ(core.get(9), memory[0] & codeMask({width}));
    EXPECT_EQ(memory[2], memory[0] | ~codeMask({width}));
  }
}

} // namespace
