//===- ChannelSourcesTest.cpp - Tests of tracing channels through views ---===//

#include "quantizer/Analysis/ChannelSources.h"

#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/BuiltinOps.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace pq;
using namespace pq::nn;

namespace {
/// Builds views in a kernel whose operands, `a` and `b`, are 2 x 3 x 2.
class ChannelSources : public testing::Test {
public:
  ChannelSources() {
    context.loadDialect<NNDialect>();
    builder.setInsertionPointToEnd(module->getBody());
    operands = {fill({2, 3, 2}, 1), fill({2, 3, 2}, 2)};
    Type type = operands[0].getType();
    auto kernel = KernelOp::create(builder, type, operands, "kernel",
                                   builder.getArrayAttr({}));
    Block *body = builder.createBlock(&kernel.getRegion());
    a = body->addArgument(type, builder.getLoc());
    b = body->addArgument(type, builder.getLoc());
  }

  Value fill(ArrayRef<int64_t> shape, float value) {
    auto type = RankedTensorType::get(shape, builder.getF32Type());
    return createConstant(builder, "", DenseElementsAttr::get(type, value));
  }

  /// As in "a0 b1 - ", where the last is a channel of zeros.
  std::string trace(Value value) const {
    std::string text;
    for (auto [tensor, channel] : quantizer::findChannelSources(value)) {
      const char *name = tensor == operands[0] ? "a" : "b";
      text += tensor ? name + std::to_string(channel) + " " : "- ";
    }
    return text;
  }

  MLIRContext context{MLIRContext::Threading::DISABLED};
  ImplicitLocOpBuilder builder{UnknownLoc::get(&context), &context};
  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getLoc());
  SmallVector<Value> operands;
  Value a;
  Value b;
};
} // namespace

TEST_F(ChannelSources, SeesThroughAShuffleAndASplit) {
  EXPECT_EQ(trace(b), "b0 b1 ");
  Value x = createConcat(builder, {a, b}, 2);
  x = createReshape(builder, x, {2, 3, 2, 2});
  x = createReshape(builder, createTranspose(builder, x, {0, 1, 3, 2}), {6, 4});
  EXPECT_EQ(trace(x), "a0 b0 a1 b1 ");
  EXPECT_EQ(trace(createSlice(builder, x, {1, 3}, {2, -1}, {3, 3})),
            "b1 a1 b0 ");
}

TEST_F(ChannelSources, SeesThroughFlatteningAndMergedHeads) {
  Value heads = createTranspose(builder, a, {1, 0, 2});
  EXPECT_EQ(trace(createReshape(builder, heads, {3, 4})), "a0 a1 a0 a1 ");
  Value planes = createTranspose(builder, a, {0, 2, 1});
  EXPECT_EQ(trace(createReshape(builder, planes, {2, 6})),
            "a0 a0 a0 a1 a1 a1 ");
}

TEST_F(ChannelSources, OverlooksPaddingOnlyOfZeros) {
  Value x = createConcat(builder, {fill({2, 1, 2}, 0), a}, 1);
  EXPECT_EQ(trace(createConcat(builder, {x, fill({2, 4, 1}, 0)}, 2)),
            "a0 a1 - ");
  EXPECT_EQ(trace(createConcat(builder, {fill({2, 1, 2}, 1), a}, 1)), "");
}

TEST_F(ChannelSources, FindsNoneWhereChannelsMix) {
  EXPECT_EQ(trace(createConcat(builder, {a, b}, 1)), "");
  EXPECT_EQ(trace(createTranspose(builder, a, {2, 1, 0})), "");
  EXPECT_EQ(trace(createReshape(builder, a, {4, 3})), "");
  EXPECT_EQ(trace(createMap<arith::NegFOp>(builder, a)), "");
}
