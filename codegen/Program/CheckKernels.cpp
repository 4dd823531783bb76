//===- CheckKernels.cpp - What code generation demands of a network -------===//

#include "codegen/Program/CheckKernels.h"
#include "codegen/IR/ProgramOps.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/NNOps.h"
#include "dialect/Posit/IR/PositOps.h"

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

static LogicalResult checkFused(func::FuncOp entry) {
  if (!entry.getBody().hasOneBlock())
    return entry.emitOpError("must have one block to be compiled");
  for (Operation &op : entry.front().without_terminator()) {
    if (!isa<nn::KernelOp, nn::ConstantOp, posit::ConstantOp, program::DecodeOp,
             program::EncodeOp>(op))
      return op.emitOpError("is outside any kernel; run --nn-fuse first");
    auto kernel = dyn_cast<nn::KernelOp>(op);
    if (kernel && failed(checkOps(*kernel.getBody())))
      return failure();
  }
  DenseSet<Value> seen;
  for (Value result : entry.front().getTerminator()->getOperands())
    if (!isa_and_present<nn::KernelOp, program::EncodeOp>(
            result.getDefiningOp()) ||
        !seen.insert(result).second)
      return entry.emitOpError("needs a kernel of its own for each result");
  return success();
}

/// Offsets are signed and as wide as a pointer, and those of packed weights
/// count bits.
static LogicalResult checkTensorSizes(func::FuncOp entry,
                                      const Target &target) {
  int64_t limit = llvm::maxIntN(target.pointerBits) / CHAR_BIT;
  WalkResult walk =
      entry.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
        for (Type type :
             llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                llvm::to_vector(op->getResultTypes())))
          if (auto tensor = dyn_cast<RankedTensorType>(type);
              tensor && nn::getTensorBytes(tensor) > limit)
            return op->emitError("a tensor takes ")
                   << nn::getTensorBytes(tensor) << " bytes, and the "
                   << target.pointerBits << "-bit offsets of " << target.name
                   << " allow " << limit;
        return WalkResult::advance();
      });
  return failure(walk.wasInterrupted());
}

LogicalResult codegen::checkKernels(func::FuncOp entry, const Target &target) {
  return success(succeeded(checkFused(entry)) &&
                 succeeded(checkTensorSizes(entry, target)));
}
