//===- IndexTest.cpp ------------------------------------------------------===//

#include "codegen/Loops/Index.h"

#include "mlir/IR/Builders.h"

#include <gtest/gtest.h>
#include <random>

using namespace pq::codegen;

namespace {
class IndexTest : public testing::Test {
protected:
  static int64_t evaluate(const Index &index, int64_t step, int64_t lane) {
    int64_t sum = index.getConstant();
    for (auto [atom, coefficient] : index.getTerms()) {
      int64_t value = atom->kind == Atom::Kind::LaneNumber ? lane : step;
      if (atom->kind == Atom::Kind::Quotient)
        value = evaluate(atom->dividend, step, lane) / atom->divisor;
      sum += value * coefficient;
    }
    return sum;
  }

  Index getCounter(int64_t size) {
    mlir::Builder b(&context);
    return pool.getVariable(
        block.addArgument(b.getI64Type(), b.getUnknownLoc()), size);
  }

  mlir::MLIRContext context;
  mlir::Block block;
  IndexPool pool;
};
} // namespace

TEST_F(IndexTest, SplittingAndJoiningCancels) {
  Index offset = getCounter(21) * 5 + pool.getLaneNumber(5);
  EXPECT_EQ(linearize(pool.delinearize(offset, {3, 5, 7}), {3, 5, 7}).getKey(),
            offset.getKey());
}

TEST_F(IndexTest, AlignedLanesShareTheirRow) {
  Index offset = getCounter(12) * 16 + pool.getLaneNumber(16);
  EXPECT_EQ(pool.floorDiv(offset, 64).getLanes(), 1);
  EXPECT_EQ(pool.floorDiv(offset + 1, 64).getLanes(), 16);
}

TEST_F(IndexTest, NestedQuotientsKeepTheirValuesAndBounds) {
  std::mt19937 random(1);
  auto below = [&](unsigned limit) {
    return static_cast<int64_t>(random() % limit);
  };
  Index counter = getCounter(9);
  for (int trial = 0; trial < 3000; ++trial) {
    int64_t stride = below(33) - 16;
    int64_t laneStride = below(5) - 2;
    int64_t start = below(40) - 20;
    int64_t inner = 1 + below(16);
    int64_t outer = 1 + below(8);
    Index index = counter * stride + pool.getLaneNumber(4) * laneStride + start;
    index = pool.floorDiv(pool.floorDiv(index, inner) + 3, outer);
    for (int64_t step = 0; step < 9; ++step)
      for (int64_t lane = 0; lane < 4; ++lane) {
        int64_t expected = (step * stride) + (lane * laneStride) + start;
        expected = llvm::divideFloorSigned(
            llvm::divideFloorSigned(expected, inner) + 3, outer);
        ASSERT_EQ(evaluate(index, step, lane), expected);
        ASSERT_GE(expected, index.min());
        ASSERT_LE(expected, index.max());
      }
  }
}
