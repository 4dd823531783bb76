//===- DiagnosticsTest.cpp - What a faulty graph is told ------------------===//

#include "tests/unit/Importer/ImporterTest.h"

using namespace pq::importer;

using Diagnostics = ImporterTest;

TEST_F(Diagnostics, ListEveryCauseAndNoConsequence) {
  EXPECT_EQ(import(R"((float[2] x) => (float y, float z) {
                        a = Frobnicate(x)
                        b = Relu(a)
                        y = Det(b)
                        z = Relu<slope = 2>(x)
                        unused = Twiddle(x)
                      })"),
            "the model has 3 problems:\n"
            "  node 'Frobnicate#0' (Frobnicate): this op is not supported\n"
            "  node 'Det#2' (Det): this op is not supported\n"
            "  node 'Relu#3' (Relu): attribute 'slope' is not supported at "
            "opset 17");
}

TEST_F(Diagnostics, KeepANameOnOneLine) {
  onnx::ModelProto model = parse("(float[2] x) => (float y) { y = Odd(x) }");
  model.mutable_graph()->mutable_node(0)->set_name("a\nb\xff");
  EXPECT_EQ(import(model),
            "node 'a\\x0Ab\\xFF' (Odd): this op is not supported");
}

TEST_F(Diagnostics, NameFaultsOfWiring) {
  EXPECT_EQ(import("(float[2] x) => (float y) { y = Add(q, q) }"),
            "node 'Add#0' (Add): nothing defines tensor 'q'");
  EXPECT_EQ(import("(float[2] x) => (float y) { z = Relu(x) }"),
            "graph output: nothing defines tensor 'y'");
  EXPECT_EQ(import("(float[2] x) => (float y) { y = Relu(x) y = Neg(x) }"),
            "tensor 'y' is defined more than once");
  EXPECT_EQ(import("(float[2] x) => (float y) { a = Add(x, a) y = Neg(a) }"),
            "node 'Add#0' (Add): it depends on its own output, so the graph "
            "has a cycle");
  EXPECT_EQ(import("(float[2] x) => (int64 y) { y = Relu(x) }"),
            "output 'y': it is declared as int64, but the graph computes "
            "float32");
}

TEST_F(Diagnostics, AcceptUnsortedNodes) {
  ASSERT_EQ(import("(float[2, 3] x) => (float y) {"
                   "  y = Softmax(a) a = Transpose(x) }"),
            "");
  EXPECT_EQ(listOps(), "transpose softmax");
}

TEST_F(Diagnostics, FollowTheOpset) {
  const char *graph = "(float[2] x) => (float y) { y = HardSwish(x) }";
  EXPECT_EQ(import(parse(graph, 13)),
            "node 'HardSwish#0' (HardSwish): this op is supported from opset "
            "14, but the model uses opset 13");
  EXPECT_EQ(import(parse(graph, 99)),
            "the model uses opset 99, but the newest that is supported is 27");
}

TEST_F(Diagnostics, NameAnOutputThatCannotBeMade) {
  EXPECT_EQ(import("(float[2, 4] x) => (float m) {"
                   "  y, m = SimplifiedLayerNormalization(x, x) }"),
            "node 'SimplifiedLayerNormalization#0' "
            "(SimplifiedLayerNormalization): output 1, named 'm', is not "
            "supported");
}

TEST_F(Diagnostics, NameWhatIsWrongWithANode) {
  std::vector<std::pair<std::string, std::string>> cases = {
      {"Add(x)", "input 1 is missing"},
      {"Relu(x, x)", "it has 2 inputs, but takes at most 1 at opset 17"},
      {"Add(x, n)", "input 'n' is int64, but must be float32"},
      {"Sqrt(n)", "input 'n' is int64, but must be a float"},
      {"Add(x, m)", "shapes [1, 2, 4] and [2, 3] do not broadcast"},
      {"PRelu(m, x)", "shape [1, 2, 4] does not broadcast to [2, 3]"},
      {"Elu<alpha = 1>(x)", "'alpha' has type INT, but must have type FLOAT"},
      {"Softmax<axis = 3>(x)", "axis 3 is out of range for rank 3"},
      {"Transpose<perm = [0, 1, 1]>(x)", "axes [0, 1, 1] name axis 1 twice"},
      {"Concat(x, x)", "attribute 'axis' is missing"},
      {"Concat<axis = 0>(x, m)", "cannot be joined along axis 0"},
      {"Reshape(x, n)", "input 'n' must be constant, since shapes are static"},
      {"Reshape(x, five)", "shape [1, 2, 4] cannot be reshaped to [5]"},
      {"Squeeze(m, zero)", "axis 0 of shape [2, 3] does not have size 1"},
      {"ConstantOfShape(huge)", "is above the limit of 1073741824 elements"},
      {"Range(zero, huge, five)", "must be one constant number"},
      {"Range(zero, five, zero)", "its step is 0"},
      {"Slice(x, zero, five, zero, zero)", "a step is 0"},
      {"Split(x, five)", "cannot be split into 1 parts of sizes [5]"},
      {"Gather(m, five)", "index 5 is outside an axis of size 2"},
      {"Pad(x, five)", "pads [5] must have 6 elements"},
      {"Div(five, zero)", "cause the fault division_by_zero"},
      {"Cast<to = 8>(x)", "it cannot cast float32 to string"},
      {"MatMul(m, m)", "shapes [2, 3] and [2, 3] cannot be multiplied"},
      {"Conv<group = 2>(x, x)", "with group = 2 does not fit an input"},
      {"Conv(x, x, m)", "the bias has shape [2, 3], but must have shape [1]"},
      {"Conv<strides = [0]>(x, x)", "'strides' is [0], but must be 1 numbers"},
      {"Conv<auto_pad = \"ALL\">(x, x)", "'ALL', but must be one of NOTSET"},
      {"MaxPool<kernel_shape = [9]>(x)", "window of 9 does not fit axis 2"},
      {"MaxPool<kernel_shape = [2]>(m)", "needs rank 3 or more"},
      {"BatchNormalization(x, m, m, m, m)", "but must have shape [2]"},
      {"BatchNormalization<training_mode = 1>(x, m, m, m, m)",
       "training mode is not supported"},
  };
  for (const auto &[node, expected] : cases) {
    std::string error = import(
        R"((float[1, 2, 4] x, float[2, 3] m, int64[1] n) => (float y) {
             zero = Constant<value_ints = [0]>()
             five = Constant<value_ints = [5]>()
             huge = Constant<value_ints = [4294967296, 4294967296]>()
             y = )" +
        node + "}");
    EXPECT_TRUE(error.starts_with("node '")) << node << ": " << error;
    EXPECT_NE(error.find(expected), std::string::npos) << node << ": " << error;
  }
}

TEST_F(Diagnostics, InspectionGoesOnPastAProblem) {
  onnx::ModelProto model = parse(R"((float[2, 3] x) => (float y, float z) {
                                      y = MatMul(x, w)
                                      z = Det(y)
                                    })");
  addWeight(model, "w", {3, 4});
  Inspection inspection = llvm::cantFail(load(model)).inspect({});
  EXPECT_EQ(inspection.opset, 17);
  EXPECT_EQ(inspection.opCounts.at("Det"), 1);
  EXPECT_EQ(inspection.weightCount, 12);
  EXPECT_EQ(inspection.weightBytes, 48);
  EXPECT_EQ(inspection.multiplyAdds, 24);
  EXPECT_EQ(inspection.problems.size(), 1U);
  ASSERT_EQ(inspection.outputs.size(), 1U);
  EXPECT_EQ(inspection.outputs[0].shape, (std::vector<int64_t>{2, 4}));
}

TEST(SupportedOps, ListEachOpOnceWithItsLimits) {
  std::vector<SupportedOp> slices;
  llvm::copy_if(getSupportedOps(), std::back_inserter(slices),
                [](const SupportedOp &op) { return op.name == "Slice"; });
  ASSERT_EQ(slices.size(), 1U);
  EXPECT_EQ(slices[0].firstOpset, 1);
  EXPECT_EQ(slices[0].limits, "constant axes and steps");
}
