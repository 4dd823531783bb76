//===- DetectionTest.cpp - Faulty engines must not pass -------------------===//

#include "tools/check-posit/Check.h"

#include <gtest/gtest.h>

using namespace pq;
using namespace pq::check;

static Operation findOperation(PositFormat format, llvm::StringRef name) {
  return *llvm::find_if(getOperations(format),
                        [&](const Operation &op) { return op.name == name; });
}

static Tally tally(const Operation &operation, const Engine &engine) {
  Tally tally;
  checkOperation(operation, engine, Coverage(), tally);
  return tally;
}

/// The library, but for the lowest bit of its result for some first operand.
static Engine spoil(uint64_t operand) {
  return {"spoiled", [=](Batch &batch, Column &results) {
            getLibraryEngines().front().run(batch, results);
            for (size_t i = 0; i < batch.count; ++i)
              if (batch.operands[0].get(i) == operand)
                results.set(i, results.get(i) ^ 1);
            return true;
          }};
}

TEST(Detection, FindsOneWrongCode) {
  const Tally found = tally(findOperation({16, 1}, "neg"), spoil(0x1234));
  EXPECT_EQ(found.getCases(), 65536);
  EXPECT_EQ(found.getMismatches(), 1);
}

TEST(Detection, FindsAFaultAtOrBesideABoundary) {
  // 1 + 2^-13 lies halfway from 1 to the next posit<16,1>.
  const Operation encode = findOperation({16, 1}, "from_f32");
  for (const uint64_t bits : {0x3f8003ffU, 0x3f800400U, 0xbf800401U})
    EXPECT_EQ(tally(encode, spoil(bits)).getMismatches(), 1) << bits;
}

TEST(Detection, FindsAFaultAtTheEdgesOfAWideFormat) {
  const Operation add = findOperation({32, 2}, "add");
  for (const uint64_t code : {0U, 1U, 0x7ffffffeU, 0x7fffffffU, 0x80000000U})
    EXPECT_GT(tally(add, spoil(code)).getMismatches(), 0) << code;
}

TEST(Detection, FailsAnEngineThatWritesNothing) {
  const Engine idle{"idle", [](Batch &, Column &) { return true; }};
  for (const Operation &operation : getOperations({4, 1})) {
    const Tally found = tally(operation, idle);
    EXPECT_GT(found.getCases(), 0) << operation.name;
    EXPECT_EQ(found.getMismatches(), found.getCases()) << operation.name;
  }
}

TEST(Detection, TakesAnyNaNButNoInfinityForNaR) {
  const NumberType f32 = NumberType::ieee(32, 8);
  EXPECT_TRUE(f32.isSame(0x7fc00000, 0xffffff80));
  EXPECT_FALSE(f32.isSame(0x7fc00000, 0x7f800000));
  EXPECT_FALSE(f32.isSame(0, 0x80000000));
}
