//===- OptionsTest.cpp - Pinning what a model leaves open -----------------===//

#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Signature.h"
#include "tests/unit/Importer/ImporterTest.h"

using namespace pq;
using namespace pq::importer;

using Options = ImporterTest;

static constexpr const char *sum =
    "(float[N, T] x, float[N, T] z) => (float y) { y = Add(x, z) }";

TEST_F(Options, PinOpenSizes) {
  ASSERT_EQ(import(sum, {{{"T", 5}}, {}, {}}), "");
  EXPECT_EQ(nn::Shape(nn::getShape(getResult())), (nn::Shape{1, 5}));
  ASSERT_EQ(import(sum, {{}, {{"z", {2, 7}}}, {}}), "");
  EXPECT_EQ(nn::getSignature(nn::getNetwork(*module)).inputs[0].shape,
            (std::vector<int64_t>{2, 7}));
}

TEST_F(Options, MustFitTheModel) {
  const char *graph = "(float[3, T] x) => (float y) { y = Relu(x) }";
  EXPECT_EQ(import(graph), "input 'x': size 'T' is open; give data, --dim or "
                           "--shape\nTo go on, add: --dim T=N");
  EXPECT_EQ(import(graph, {{{"T", 5}, {"U", 1}}, {}, {}}),
            "--dim: the model has no open size named 'U'");
  EXPECT_EQ(import(graph, {{{"T", 5}}, {{"q", {1}}}, {}}),
            "--shape: the model has no input named 'q'");
  EXPECT_EQ(import(graph, {{}, {{"x", {3}}}, {}}),
            "input 'x': shape [3] was given, but its rank is 2");
  EXPECT_EQ(import(graph, {{}, {{"x", {4, 5}}}, {}}),
            "input 'x': shape [4, 5] was given, but axis 0 has size 3");
  EXPECT_EQ(import(graph, {{{"T", 6}}, {{"x", {3, 5}}}, {}}),
            "input 'x': shape [3, 5] was given, but axis 1 has size 6");
}

TEST_F(Options, MakeAnInputConstant) {
  const char *graph = "(float[6] x, int32[K] s) => (float y) {"
                      "  y = Reshape(x, s) }";
  ASSERT_EQ(import(graph, {{}, {}, {{"s", "3, -1"}}}), "");
  EXPECT_EQ(nn::Shape(nn::getShape(getResult())), (nn::Shape{3, 2}));
  EXPECT_EQ(nn::getNetwork(*module).getNumArguments(), 1U);
  EXPECT_EQ(import(graph, {{}, {}, {{"s", "4294967302"}}}),
            "input 's': --const gives '4294967302', which is no int32");
  EXPECT_EQ(import(graph, {{}, {}, {{"s", "6"}, {"x", "1,2"}}}),
            "input 'x': --const gives 2 values, but shape [6] has 6");
}

TEST_F(Options, LeaveOutWeightsThatAreListedAsInputs) {
  onnx::ModelProto model =
      parse("(float[2] w, float16[2] x) => (float16 y) { y = Add(x, w) }");
  addWeight(model, "w", {2});
  ASSERT_EQ(import(model), "");
  Signature expected{{{"x", DataType::Float16, {2}}},
                     {{"y", DataType::Float16, {2}}}};
  EXPECT_EQ(nn::getSignature(nn::getNetwork(*module)), expected);
}
