//===- KernelFunction.cpp - Turns an nn.kernel into a function ------------===//

#include "codegen/Kernels/KernelFunction.h"
#include "codegen/Kernels/Materialize.h"
#include "codegen/Loops/Sharing.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static LogicalResult checkOps(Block &block) {
  for (Operation &op : block) {
    if ((!isa<nn::NNDialect>(op.getDialect()) &&
         !isa<posit::QuantizeOp, posit::DequantizeOp>(op)) ||
        isa<nn::KernelOp>(op))
      return op.emitOpError("cannot be compiled as part of a kernel");
    auto recur = dyn_cast<nn::RecurOp>(op);
    if (recur && failed(checkOps(*recur.getBody())))
      return failure();
  }
  return success();
}

/// Such as `conv_1x32x32x16_p8e0`.
static std::string describe(nn::KernelOp kernel) {
  StringRef leader = "copy";
  for (Operation &op : *kernel.getBody())
    if (nn::isContraction(&op) || nn::isSequential(&op) ||
        isa<nn::PoolOp, nn::ReduceOp, nn::SoftmaxOp>(op) ||
        (leader == "copy" && isa<nn::MapOp, nn::GatherOp>(op)))
      leader = op.getName().stripDialect();

  std::string name;
  llvm::raw_string_ostream os(name);
  os << leader << '_';
  llvm::interleave(nn::getShape(kernel), os, "x");
  if (auto posit = posit::getPositElementType(kernel.getType()))
    os << "_p" << posit.getWidth() << 'e' << posit.getEs();
  else
    os << '_' << kernel.getType().getElementType();
  return name;
}

static size_t countKindsOfFault(nn::KernelOp kernel) {
  llvm::SmallDenseSet<nn::Fault> faults;
  kernel.walk([&](Operation *op) {
    if (auto guard = dyn_cast<nn::GuardOp>(op))
      faults.insert(guard.getFault());
    else if (isa<nn::GatherOp, nn::ScatterOp>(op))
      faults.insert(nn::Fault::IndexOutOfRange);
  });
  return faults.size();
}

/// No two arguments overlap, but for the result and what it may overwrite.
static void markDistinct(func::FuncOp function,
                         ArrayRef<KernelArgument> arguments, Value result) {
  bool mayOverwrite =
      llvm::any_of(arguments, std::mem_fn(&KernelArgument::mayHoldResult));
  for (auto [number, argument] : llvm::enumerate(arguments))
    if (!argument.mayHoldResult && (!mayOverwrite || argument.tensor != result))
      function.setArgAttr(number, LLVM::LLVMDialect::getNoAliasAttrName(),
                          UnitAttr::get(function.getContext()));
}

FailureOr<KernelFunction> codegen::emitKernelFunction(nn::KernelOp kernel,
                                                      const Target &target,
                                                      WeightBlob &blob) {
  if (failed(checkOps(*kernel.getBody())))
    return failure();

  Builder b(kernel.getContext());
  auto function = func::FuncOp::create(kernel.getLoc(), describe(kernel),
                                       b.getFunctionType({}, {}));
  Block *entry = function.addEntryBlock();
  Emitter emitter(kernel.getLoc(), *entry, target);
  size_t faults = countKindsOfFault(kernel);
  // Which of two faults is reported depends on the order of the work.
  std::unique_ptr<Sharing> sharing;
  if (target.isThreaded() && faults <= 1)
    sharing = std::make_unique<Sharing>(emitter, *entry);
  KernelMemory memory(emitter, *entry, kernel, blob, sharing.get());
  Buffer status = emitter.createVariable(emitter.constant(b.getI32Type(), 0));
  Evaluator evaluator(emitter, memory, status);
  materialize(kernel.getStoredValue(), memory.getResult(), evaluator);
  func::ReturnOp::create(emitter, Value(emitter.read(status)));
  int64_t maxParts = sharing ? sharing->finish() : 1;

  function.setType(
      b.getFunctionType(entry->getArgumentTypes(), b.getI32Type()));
  function.setPrivate();
  function.setNoInline(true);
  function->setAttr(
      "llvm.linkage",
      LLVM::LinkageAttr::get(b.getContext(), LLVM::Linkage::Internal));
  SmallVector<KernelArgument> arguments = memory.finish();
  markDistinct(function, arguments, kernel);
  return KernelFunction{function, arguments, faults != 0, maxParts};
}
