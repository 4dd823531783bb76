//===- DotProductTest.cpp - Every dot product of every target -------------===//
//
// Declaring a row declares its test: some layer here must take it, for each
// kind of tile that it has, and give the exact sums.
//
//===----------------------------------------------------------------------===//

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Library/Library.h"
#include "codegen/Object/Compile.h"
#include "execution/Emulator/EmulatedExecutable.h"
#include "execution/Host/CompileSource.h"
#include "posit/Convert.h"
#include "tests/unit/Support/Files.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>

using namespace pq;
using namespace pq::codegen;
using namespace pq::execution;
using namespace pq::test;

/// A convolution along one axis, with no padding.
static constexpr int taps = 3;

static constexpr const char *network = R"(
!p = !posit<{0}, {1}>
!x = tensor<1x{2}x{3}xf32>
!codes = tensor<1x{2}x{3}x!p>
!w = tensor<{4}xf32>
!packed = tensor<{4}x!p>
!y = tensor<1x{5}xf32>
!one = tensor<1x1x1xf32>
func.func @main(%x: !x) -> !y {{
  %one = nn.constant "one" dense<1.0> : !one
  %w = posit.constant dense<"0x{6}"> : tensor<{4}xi{0}> as !packed
  %a = nn.kernel "a"(%x, %one) nodes [] : (!x, !one) -> !codes {{
  ^bb0(%v: !x, %s: !one):
    %q = posit.quantize %v, %s {8} : !x, !one to !codes
    nn.yield %q : !codes
  }
  %y = nn.kernel "y"(%a, %w, %one) nodes [] : (!codes, !packed, !one) -> !y {{
  ^bb0(%c: !codes, %p: !packed, %s: !one):
    %v = posit.dequantize %c, %s {8} : !codes, !one to !x
    %f = posit.dequantize %p, %s : !packed, !one to !w
    %z = nn.conv %v, %f strides [1] dilations [1] pads [0] groups {7}
        : (!x, !w) -> !y
    nn.yield %z : !y
  }
  return %y : !y
})";

namespace {
struct Layer {
  /// With `hasByteWeights`, they keep to a byte window.
  Layer(PositFormat format, bool hasByteWeights, int positions, int inputs,
        bool isDepthwise);

  std::string print(bool hasWindow) const;
  std::vector<float> computeExactly() const;

  PositFormat format;
  int positions;
  int length = positions + taps - 1;
  int inputs;
  int outputs = 37;
  bool isDepthwise;
  int summed = isDepthwise ? 1 : inputs;
  std::vector<float> x;
  std::vector<float> weights;
};

class DotProducts : public FolderTest,
                    public testing::WithParamInterface<std::string> {
protected:
  void checkSums(mlir::ModuleOp module, const Layer &layer,
                 const Target &target);
};
} // namespace

/// Every format here holds the multiples of 1/32 in [-2, 2), and 6. An f32
/// holds their sums.
Layer::Layer(PositFormat format, bool hasByteWeights, int positions, int inputs,
             bool isDepthwise)
    : format(format), positions(positions), inputs(inputs),
      isDepthwise(isDepthwise), x(static_cast<size_t>(length) * inputs),
      weights(size_t{taps} * outputs * summed) {
  std::mt19937 random(inputs);
  for (float &value : llvm::concat<float>(x, weights))
    value = (static_cast<float>(random() % 128) / 32) - 2;
  if (!hasByteWeights)
    weights.front() = 6;
}

std::string Layer::print(bool hasWindow) const {
  std::string bytes;
  for (float weight : weights)
    for (unsigned bit = 0; bit < format.width; bit += CHAR_BIT)
      bytes += static_cast<char>(positFromDouble(format, weight) >> bit);
  return llvm::formatv(network, format.width, format.es, length, inputs,
                       llvm::formatv("{0}x{1}x{2}", outputs, summed, taps),
                       llvm::formatv("{0}x{1}", positions, outputs),
                       llvm::toHex(bytes), isDepthwise ? inputs : 1,
                       hasWindow ? "window [-2.0, 1.96875]" : "");
}

std::vector<float> Layer::computeExactly() const {
  std::vector<float> sums;
  for (int position : llvm::seq(positions))
    for (int output : llvm::seq(outputs)) {
      float &sum = sums.emplace_back();
      for (int input : llvm::seq(summed))
        for (int tap : llvm::seq(taps))
          sum +=
              x[((position + tap) * inputs) + (isDepthwise ? output : input)] *
              weights[(((output * summed) + input) * taps) + tap];
    }
  return sums;
}

void DotProducts::checkSums(mlir::ModuleOp module, const Layer &layer,
                            const Target &target) {
  CompiledModel model = take(compile(module, "net", target));
  std::unique_ptr<Executable> executable;
  if (messageOf(target.checkRunsOnHost()).empty()) {
    executable = take(Executable::link(model));
  } else if (target.isSource) {
    ASSERT_EQ(messageOf(writeLibrary(model, folder)), "");
    executable = take(compileSource(folder, "net"));
  } else if (llvm::StringRef(target.name).starts_with("x86-64-v4") ||
             target.name == "x86-64-v3-vnni") {
    GTEST_SKIP() << "QEMU has neither AVX-512 nor AVX-VNNI";
  } else {
    ASSERT_EQ(messageOf(writeLibrary(model, folder)), "");
    const std::string file = EmulatedExecutable::getLibraryFile(target, "net");
    executable =
        take(EmulatedExecutable::start({.path = locate(file),
                                        .name = "net",
                                        .target = target,
                                        .signature = model.signature,
                                        .arenaBytes = model.arenaBytes}));
  }
  std::vector<float> sums(static_cast<size_t>(layer.positions) * layer.outputs);
  EXPECT_EQ(take(executable->invoke({layer.x.data()}, {sums.data()})), 0);
  EXPECT_EQ(sums, layer.computeExactly());
}

TEST_P(DotProducts, AreEachChosenAndExact) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<mlir::func::FuncDialect, nn::NNDialect,
                      posit::PositDialect>();
  const Target machine = take(Target::lookup(GetParam()));
  std::vector<Target> targets = {
      take(Target::lookup(GetParam() + "/arith=posit"))};
  if (machine.hasFpu)
    targets.push_back(take(Target::lookup(GetParam() + "/arith=float")));

  std::set<std::pair<const DotProduct *, bool>> tested;
  for (auto [format, hasWindow] :
       {std::pair{PositFormat{8, 0}, false}, {{8, 0}, true}, {{16, 1}, false}})
    for (const Layer &layer :
         {Layer(format, true, 21, 16, false),
          Layer(format, false, 21, 16, false),
          Layer(format, false, 21, 7, false), Layer(format, true, 1, 16, false),
          Layer(format, false, 1, 16, false),
          Layer(format, true, 21, 37, true)}) {
      auto module = mlir::parseSourceString<mlir::ModuleOp>(
          layer.print(hasWindow), &context);
      ASSERT_TRUE(module);
      for (const Target &target : targets)
        module->walk([&](nn::ConvOp conv) {
          const DotProduct *dot = ContractionPlan::choose(conv, target).dot;
          SCOPED_TRACE(dot->name.str());
          if (tested.insert({dot, layer.isDepthwise}).second)
            checkSums(*module, layer, target);
        });
    }

  for (const DotProduct &dot : machine.isa->dotProducts) {
    SCOPED_TRACE(dot.name.str());
    EXPECT_EQ(machine.isa->findDotProduct(dot.name), &dot);
    bool runs = machine.hasFpu || !dot.sum.isFloat;
    EXPECT_EQ(tested.contains({&dot, false}), runs && dot.denseTile);
    EXPECT_EQ(tested.contains({&dot, true}), runs && dot.depthwiseTile);
  }
}

/// Posit hardware has a quire of its own, and no tiles. Nothing here runs code
/// for macOS, whose tiles are those of AArch64.
static std::vector<std::string> listTargets() {
  std::vector<std::string> names;
  for (const Target &target : Target::getTable())
    if (!target.positUnit && target.name != "macos-arm64")
      names.push_back(target.name);
  // The kernels of AVX-VNNI, in the encoding of AVX-512.
  names.emplace_back("x86-64-v3-vnni/features=-avxvnni,+avx512vnni,+avx512vl");
  return names;
}

INSTANTIATE_TEST_SUITE_P(Targets, DotProducts,
                         testing::ValuesIn(listTargets()));
