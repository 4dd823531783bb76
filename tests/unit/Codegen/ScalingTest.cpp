//===- ScalingTest.cpp - Every way to apply scale, offset and flush -------===//

#include "codegen/Object/Compile.h"
#include "dialect/NN/IR/NNOps.h"
#include "dialect/Posit/IR/PositDialect.h"
#include "execution/Host/Executable.h"
#include "posit/Convert.h"
#include "tests/unit/Support/Files.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/FormatVariadic.h"

using namespace pq;
using namespace pq::codegen;
using namespace pq::execution;
using namespace pq::test;

/// Stores `x`, and then converts it to another scale and offset. That scale is
/// a power of two, so dividing by it and multiplying by its reciprocal agree.
static constexpr const char *network = R"(
!x = tensor<1x{0}x1xf32>
!p = tensor<1x{0}x1x!posit<8, 0>>
!s = tensor<1x1x1xf32>
!w = tensor<1x1x1x!posit<8, 0>>
func.func @main(%x: !x) -> !x {{
  %from = nn.constant "from" dense<0.375> : !s
  %to = nn.constant "to" dense<4.0> : !s
  %one = posit.constant dense<16> : tensor<1x1x1xi8> as !w
  %a = nn.kernel "a"(%x, %from) nodes [] : (!x, !s) -> !p {{
  ^bb0(%v: !x, %s: !s):
    %q = posit.quantize %v, %s offset 1.0 flush : !x, !s to !p
    nn.yield %q : !p
  }
  %b = nn.kernel "b"(%a, %one, %from, %to) nodes [] : (!p, !w, !s, !s) -> !p {{
  ^bb0(%c: !p, %w: !w, %s: !s, %t: !s):
    %v = posit.dequantize %c, %s offset 1.0 : !p, !s to !x
    %f = posit.dequantize %w, %t : !w, !s to !s
    %product = nn.conv %v, %f strides [1] dilations [1] pads [0] groups 1
        : (!x, !s) -> !x
    %q = posit.quantize %{1}, %t offset 0.125 rounding {2} {3} : !x, !s to !p
    nn.yield %q : !p
  }
  %y = nn.kernel "y"(%b, %to) nodes [] : (!p, !s) -> !x {{
  ^bb0(%c: !p, %t: !s):
    %v = posit.dequantize %c, %t offset 0.125 : !p, !s to !x
    nn.yield %v : !x
  }
  return %y : !x
})";

static void check(const char *spec, int size, const char *source,
                  Rounding rounding, bool flush) {
  const PositFormat format{8, 0, rounding};
  std::vector<float> x;
  std::vector<float> expected;
  for (int index : llvm::seq(size)) {
    const uint32_t code = index % 256 == 128 ? 0 : index % 256;
    x.push_back((positToFloat(format, code) + 1) * 0.375F);
    const float unscaled = (x.back() / 4) - 0.125F;
    const bool isFlushed = flush && std::abs(unscaled) <= 1.0F / 128;
    const uint32_t stored = isFlushed ? 0 : positFromFloat(format, unscaled);
    expected.push_back((positToFloat(format, stored) + 0.125F) * 4);
  }

  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<mlir::func::FuncDialect, nn::NNDialect,
                      posit::PositDialect>();
  const std::string text =
      llvm::formatv(network, size, source,
                    rounding == Rounding::Nearest ? "nearest" : "truncate",
                    flush ? "flush" : "");
  auto module = mlir::parseSourceString<mlir::ModuleOp>(text, &context);
  ASSERT_TRUE(module);
  const CompiledModel model =
      take(compile(*module, "net", take(Target::lookup(spec))));
  std::vector<float> y(size);
  EXPECT_EQ(take(take(Executable::link(model))->invoke({x.data()}, {y.data()})),
            0);
  EXPECT_EQ(y, expected) << spec << text;
}

TEST(Scaling, AgreesWithTheRuntime) {
  for (Rounding rounding : {Rounding::Nearest, Rounding::Truncate})
    for (bool flush : {false, true}) {
      // In floats, in reals, by a table, and in fixed point.
      check("host", 256, "v", rounding, flush);
      check("host/arith=posit", 256, "v", rounding, flush);
      check("host/arith=posit", 512, "v", rounding, flush);
      check("host/arith=posit", 256, "product", rounding, flush);
    }
}
