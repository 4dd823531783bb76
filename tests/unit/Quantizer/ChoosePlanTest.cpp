//===- ChoosePlanTest.cpp - Tests of what is stored, and how --------------===//

#include "codegen/Object/Compile.h"
#include "dialect/NN/IR/NNOps.h"
#include "execution/Host/Executable.h"
#include "quantizer/Apply/Quantizer.h"
#include "quantizer/Calibration.h"
#include "tests/unit/Quantizer/Support.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

using namespace pq;
using namespace pq::quantizer;

static constexpr size_t size = 8192;

/// `in` and `scores` only rearrange the model's input and second output.
/// It has too much work to count as tiny.
static constexpr const char *network = R"(
!t = tensor<1x256x32xf32>
func.func @main(%x: tensor<8192xf32>) -> (!t, tensor<8192xf32>) {
  %w = nn.constant "w" dense<0.3> : tensor<32x32xf32>
  %b = nn.constant "b" dense<0.1> : tensor<32xf32>
  %loose = nn.constant "loose" dense<0.2> : !t
  %mask = nn.constant "mask" dense<-1.0e4> : !t
  %in = nn.kernel "in"(%x) nodes [] : (tensor<8192xf32>) -> !t {
  ^bb0(%a: tensor<8192xf32>):
    %0 = nn.reshape %a : (tensor<8192xf32>) -> !t
    nn.yield %0 : !t
  }
  %dense = nn.kernel "dense"(%in, %w, %b) nodes []
      : (!t, tensor<32x32xf32>, tensor<32xf32>) -> !t {
  ^bb0(%a: !t, %r: tensor<32x32xf32>, %c: tensor<32xf32>):
    %0 = nn.matmul %a, %r bias %c : (!t, tensor<32x32xf32>, tensor<32xf32>) -> !t
    nn.yield %0 : !t
  }
  %pool = nn.kernel "pool"(%dense) nodes [] : (!t) -> !t {
  ^bb0(%a: !t):
    %0 = nn.pool max %a window [2] strides [1] dilations [1] pads [0] : (!t) -> !t
    nn.yield %0 : !t
  }
  %masked = nn.kernel "masked"(%pool, %mask) nodes [] : (!t, !t) -> !t {
  ^bb0(%a: !t, %m: !t):
    %0 = nn.map %a, %m : (!t, !t) -> !t {
    ^bb0(%l: f32, %r: f32):
      %sum = arith.addf %l, %r : f32
      nn.yield %sum : f32
    }
    nn.yield %0 : !t
  }
  %soft = nn.kernel "soft"(%masked) nodes [] : (!t) -> !t {
  ^bb0(%a: !t):
    %0 = nn.softmax %a axis 2 : (!t) -> !t
    nn.yield %0 : !t
  }
  %tiny = nn.kernel "tiny"(%soft) nodes [] : (!t) -> tensor<1x1x32xf32> {
  ^bb0(%a: !t):
    %0 = nn.reduce sum %a axes [1] : (!t) -> tensor<1x1x32xf32>
    nn.yield %0 : tensor<1x1x32xf32>
  }
  %scores = nn.kernel "scores"(%tiny, %loose) nodes []
      : (tensor<1x1x32xf32>, !t) -> !t {
  ^bb0(%a: tensor<1x1x32xf32>, %m: !t):
    %0 = nn.map %a, %m : (tensor<1x1x32xf32>, !t) -> !t {
    ^bb0(%l: f32, %r: f32):
      %product = arith.mulf %l, %r : f32
      nn.yield %product : f32
    }
    nn.yield %0 : !t
  }
  %out = nn.kernel "out"(%scores) nodes [] : (!t) -> tensor<8192xf32> {
  ^bb0(%a: !t):
    %0 = nn.reshape %a : (!t) -> tensor<8192xf32>
    nn.yield %0 : tensor<8192xf32>
  }
  return %in, %out : !t, tensor<8192xf32>
})";

namespace {

/// Calibrates on the sample that a test sets, and on one other.
class ChoosePlan : public testing::Test, public CalibrationSet {
public:
  ChoosePlan() {
    context.loadDialect<nn::NNDialect, mlir::func::FuncDialect>();
    module = mlir::parseSourceString<mlir::ModuleOp>(network, &context);
  }

  int64_t countSamples() const override { return 2; }

  llvm::Error
  forEachSample(SampleFilter filter,
                llvm::function_ref<int(const Inputs &)> visit) override {
    const std::vector<float> other = drawNormal(size, 1, /*seed=*/2);
    for (const int64_t index : {0, 1})
      if (filter(index))
        EXPECT_EQ(visit({(index == 0 ? input : other).data(), {}}), 0);
    return llvm::Error::success();
  }

  llvm::Expected<Program> compile(mlir::ModuleOp stepped) override {
    std::shared_ptr<execution::Executable> executable = llvm::cantFail(
        execution::Executable::link(llvm::cantFail(codegen::compile(
            stepped, "test",
            llvm::cantFail(codegen::Target::lookup("host"))))));
    return [executable](const Inputs &inputs, llvm::ArrayRef<void *> outputs) {
      return llvm::cantFail(executable->invoke(inputs.tensors, outputs));
    };
  }

  llvm::Expected<Plan> choosePlan(const Request &request, bool calibrated) {
    const Inventory inventory(llvm::cantFail(getFusedNetwork(*module)));
    return Calibration(inventory, calibrated ? this : nullptr,
                       [](const llvm::Twine &) {})
        .choosePlan(request, nullptr);
  }

  void choose(const Request &request, bool calibrated = true) {
    plan = llvm::cantFail(choosePlan(request, calibrated));
    mlir::OwningOpRef<mlir::ModuleOp> copy = module->clone();
    Plan saved = llvm::cantFail(parsePlan(printPlan(plan)));
    EXPECT_EQ(llvm::toString(applyPlan(*copy, saved)), "");
    EXPECT_TRUE(mlir::succeeded(mlir::verify(*copy)));
    EXPECT_TRUE(mlir::succeeded(verifyBoundaries(*copy)));
  }

  /// A tensor that stays f32 has width 0.
  Assignment get(llvm::StringRef name) const {
    return plan.find(name)->assignment.value_or(Assignment{.format = {0, 0}});
  }

  std::string listWidths() const {
    std::string text;
    for (const TensorPlan &tensor : plan.tensors)
      text += tensor.name + ":" +
              std::to_string(get(tensor.name).format.width) + " ";
    return text;
  }

  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<float> input = drawNormal(size);
  Plan plan;
};

} // namespace

static Request requestBoth(const char *format,
                           Rounding rounding = Rounding::Nearest) {
  FormatRequest both = llvm::cantFail(FormatRequest::parse(format));
  return {both, both, rounding};
}

TEST_F(ChoosePlan, WidensNothingOfATameNetwork) {
  choose({});
  EXPECT_EQ(listWidths(),
            "w:8 loose:8 mask:0 dense:8 pool:8 masked:0 soft:8 tiny:8 ");
  EXPECT_EQ(get("w").scaleShape, (std::vector<int64_t>{1, 32}));
  EXPECT_EQ(get("loose").scales.size(), 1U);
  EXPECT_EQ(get("pool"), get("dense"));
  EXPECT_NE(get("soft"), get("dense"));
}

TEST_F(ChoosePlan, WidensWhatEightBitsCannotHold) {
  input[7] = 1e7F;
  choose({});
  EXPECT_EQ(get("dense").format.width, 16U);
  EXPECT_EQ(get("pool"), get("dense"));
}

TEST_F(ChoosePlan, BindsEveryTensorToANamedFormat) {
  choose(requestBoth("5"));
  EXPECT_EQ(listWidths(),
            "w:5 loose:5 mask:0 dense:5 pool:5 masked:0 soft:5 tiny:5 ");
  choose(requestBoth("posit8"));
  EXPECT_EQ(get("w").format, (PositFormat{8, 2}));
  EXPECT_EQ(get("tiny").format, (PositFormat{8, 2}));
  choose(requestBoth("fp32"));
  EXPECT_EQ(listWidths(),
            "w:0 loose:0 mask:0 dense:0 pool:0 masked:0 soft:0 tiny:0 ");
}

TEST_F(ChoosePlan, KeepsToWhatACoreTakes) {
  input[7] = 1e7F;
  for (PositFormat core : {PositFormat{6, 1}, {8, 2}, {12, 0}, {32, 2}}) {
    choose({.weights = {}, .activations = {}, .core = Core{core}});
    EXPECT_EQ(get("dense").format.width, std::min(core.width, 16U));
    for (const TensorPlan &tensor : plan.tensors) {
      if (!tensor.assignment)
        continue;
      EXPECT_EQ(tensor.assignment->format.es, core.es);
      EXPECT_LE(tensor.assignment->format.width, core.width);
      EXPECT_EQ(tensor.assignment->offset, 0);
    }
  }
}

TEST_F(ChoosePlan, NeedsNoData) {
  choose({}, /*calibrated=*/false);
  EXPECT_EQ(listWidths(),
            "w:8 loose:16 mask:0 dense:16 pool:16 masked:0 soft:16 tiny:16 ");
  choose(requestBoth("3"), /*calibrated=*/false);
  EXPECT_EQ(get("dense").format, (PositFormat{3, 1}));
}

TEST_F(ChoosePlan, KeepsTruncationFromRaisingTinyProbabilities) {
  choose(requestBoth("8", Rounding::Truncate));
  EXPECT_FALSE(get("w").flush);
  EXPECT_FALSE(get("dense").flush);
  EXPECT_EQ(roundThrough(get("soft"), {1}, {1e-5F}).front(), 0);
}

TEST_F(ChoosePlan, KeepsInfinityOutOfPosits) {
  input[7] = -INFINITY;
  choose(requestBoth("8"));
  EXPECT_EQ(get("dense").format.width, 0U);
  EXPECT_EQ(plan.find("dense")->note,
            "stays fp32: it holds values that are not finite");
}

TEST_F(ChoosePlan, NamesTheTensorThatHoldsNaN) {
  input[7] = NAN;
  EXPECT_TRUE(failsWith(choosePlan({}, /*calibrated=*/true).takeError(),
                        "NaN in tensor 'dense'"));
}
