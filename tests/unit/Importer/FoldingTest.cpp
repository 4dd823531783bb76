//===- FoldingTest.cpp - The IR that later passes rely on -----------------===//

#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Origin.h"
#include "tests/unit/Importer/ImporterTest.h"

using namespace pq;
using namespace pq::importer;

using Folding = ImporterTest;

static std::string getName(mlir::Value constant) {
  return constant.getDefiningOp<nn::ConstantOp>().getName().str();
}

TEST_F(Folding, SharesAReshapedWeightAndRenamesAComputedOne) {
  onnx::ModelProto model = parse(R"(() => (float w, float flat, float turned) {
                                      flat = Flatten<axis = 0>(w)
                                      turned = Transpose(w)
                                    })");
  addWeight(model, "w", {40, 70});
  ASSERT_EQ(import(model), "");
  EXPECT_EQ(listOps(), "constant constant constant");
  EXPECT_EQ(getName(getResult(1)), "w");
  EXPECT_EQ(nn::ConstantData::of(getResult(1))->getAddress(0),
            nn::ConstantData::of(getResult(0))->getAddress(0));
  EXPECT_EQ(getName(getResult(2)), "turned");
  nn::ConstantData turned = *nn::ConstantData::of(getResult(2));
  for (int64_t i = 0; i < turned.size(); ++i)
    ASSERT_EQ(turned.get<float>(i), (i % 40 * 70) + (i / 40));
}

TEST_F(Folding, KeepsASplatOfAnySize) {
  ASSERT_EQ(import(R"(() => (float y) {
                        shape = Constant<value_ints = [20000, 50000]>()
                        zeros = ConstantOfShape(shape)
                        ones = Exp(zeros)
                        y = Transpose(ones)
                      })"),
            "");
  EXPECT_EQ(listOps(), "constant");
  EXPECT_TRUE(nn::ConstantData::of(getResult())->isSplat());
  EXPECT_EQ(nn::ConstantData::of(getResult())->get<float>(0), 1);
}

TEST_F(Folding, RefusesToGrowWithoutBound) {
  onnx::ModelProto model = parse("() => (float y) { y = Add(row, column) }");
  addWeight(model, "row", {30000});
  addWeight(model, "column", {30000, 1});
  const std::string message = import(model);
  EXPECT_EQ(message.substr(0, message.rfind(" of ")),
            "node 'Add#0' (Add): with one of shape [30000, 30000], the "
            "constants that the model computes are above the limit");
}

TEST_F(Folding, LeavesNoOpWithAnEmptyOperand) {
  ASSERT_EQ(import(R"((float[2, 0] x, float[0, 3] z) => (float a, float b) {
                        rectified = Relu(x)
                        a = ReduceSum(rectified)
                        b = MatMul(x, z)
                      })"),
            "");
  EXPECT_EQ(listOps(), "constant constant");
}

TEST_F(Folding, TurnsBatchNormIntoAProductAndASum) {
  onnx::ModelProto model = parse("(float[1, 3, 5] x) => (float y) {"
                                 "  y = BatchNormalization(x, w, w, w, w) }");
  addWeight(model, "w", {3});
  ASSERT_EQ(import(model), "");
  EXPECT_EQ(listOps(), "constant map constant map");
  nn::Origin origin = nn::Origin::of(getResult().getLoc());
  EXPECT_EQ(origin.tensor, "y");
  EXPECT_EQ(origin.node, "BatchNormalization#0");
  EXPECT_EQ(origin.opType, "BatchNormalization");
}
