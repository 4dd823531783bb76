//===- FuzzPlan.cpp - Applies any bytes to a network as its plan ----------===//
//
// An input is plan.json, a NUL, and the file of rounded weights. The network is
// the fused IR in network.mlir.
//
//===----------------------------------------------------------------------===//

#include "dialect/NN/IR/NNOps.h"
#include "dialect/Posit/IR/PositDialect.h"
#include "quantizer/Apply/Quantizer.h"
#include "quantizer/Plan/RoundedWeights.h"
#include "tests/fuzz/Fuzz.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SHA256.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

static llvm::Error apply(const Plan &plan) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<func::FuncDialect, nn::NNDialect, posit::PositDialect>();
  auto module = parseSourceFile<ModuleOp>("network.mlir", &context);
  if (!module)
    fuzz::reportFinding("network.mlir is missing");
  if (llvm::Error error = applyPlan(*module, plan))
    return error;
  if (failed(verify(*module)) || failed(verifyBoundaries(*module)))
    fuzz::reportFinding("a plan that was accepted gives invalid IR");
  return llvm::Error::success();
}

llvm::Error fuzz::tryInput(StringRef bytes) {
  const auto [text, codes] = bytes.split('\0');
  llvm::Expected<Plan> plan = parsePlan(text);
  if (!plan)
    return plan.takeError();
  if (llvm::expectedToOptional(parsePlan(printPlan(*plan))) != *plan)
    reportFinding("a plan does not read back as it was printed");
  if (!codes.empty())
    if (auto stale = loadRoundedWeights(
            saveFile("work/codes.bin", codes),
            llvm::toHex(llvm::SHA256::hash(arrayRefFromStringRef(codes)),
                        /*LowerCase=*/true),
            *plan);
        !stale)
      return stale.takeError();
  return apply(*plan);
}
