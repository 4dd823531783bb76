//===- KernelFunction.cpp - Turns an nn.kernel into a function ------------===//

#include "codegen/Kernels/KernelFunction.h"
#include "codegen/Kernels/Materialize.h"
#include "codegen/Loops/WorkPartition.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"

#include <set>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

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

static SmallVector<int64_t, 1> listFaults(nn::KernelOp kernel) {
  std::set<int64_t> faults;
  kernel.walk([&](Operation *op) {
    if (auto guard = dyn_cast<nn::GuardOp>(op))
      faults.insert(llvm::to_underlying(guard.getFault()));
    else if (isa<nn::GatherOp, nn::ScatterOp>(op))
      faults.insert(llvm::to_underlying(nn::Fault::IndexOutOfRange));
  });
  return {faults.begin(), faults.end()};
}

/// No two arguments overlap, but for the result and what it may overwrite.
static void markDistinct(func::FuncOp function,
                         ArrayRef<KernelArgument> arguments) {
  auto mark = [&](unsigned parameter) {
    function.setArgAttr(parameter, LLVM::LLVMDialect::getNoAliasAttrName(),
                        UnitAttr::get(function.getContext()));
  };
  if (llvm::none_of(arguments, std::mem_fn(&KernelArgument::mayHoldResult)))
    mark(0);
  for (auto [number, argument] : llvm::enumerate(arguments))
    if (!argument.mayHoldResult)
      mark(number + 1);
}

/// C source must know which loads are of little-endian bytes.
static void markConstants(func::FuncOp function,
                          ArrayRef<KernelArgument> arguments) {
  for (auto [number, argument] : llvm::enumerate(arguments))
    if (argument.kind == KernelArgument::Kind::Constant)
      function.setArgAttr(number + 1, program::constantAttrName,
                          UnitAttr::get(function.getContext()));
}

KernelFunction codegen::emitKernelFunction(nn::KernelOp kernel,
                                           const Target &target,
                                           ConstantPool &constants) {
  Builder b(kernel.getContext());
  auto function = func::FuncOp::create(kernel.getLoc(), describe(kernel),
                                       b.getFunctionType({}, {}));
  Block *entry = function.addEntryBlock();
  Emitter emitter(kernel.getLoc(), *entry, target);
  SmallVector<int64_t, 1> faults = listFaults(kernel);
  // Which of two faults is reported depends on the order of the work.
  std::unique_ptr<WorkPartition> partition;
  if (target.isThreaded() && faults.size() <= 1)
    partition = std::make_unique<WorkPartition>(emitter, *entry);
  KernelMemory memory(emitter, *entry, kernel, constants, partition.get());
  Buffer status = emitter.createVariable(emitter.constant(b.getI32Type(), 0));
  Evaluator evaluator(emitter, memory, getArithmetic(target), status);
  materialize(kernel, evaluator);
  func::ReturnOp::create(emitter, Value(emitter.read(status)));
  int64_t threads = partition ? partition->finish() : 1;

  function.setType(
      b.getFunctionType(entry->getArgumentTypes(), b.getI32Type()));
  function.setNoInline(true);
  program::makeInternal(function);
  SmallVector<KernelArgument> arguments = memory.finish();
  markDistinct(function, arguments);
  if (target.isSource)
    markConstants(function, arguments);
  return {function, arguments, faults, threads};
}
