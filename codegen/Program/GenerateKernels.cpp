//===- GenerateKernels.cpp - From a network of kernels to vector loops ----===//

#include "codegen/Kernels/KernelFunction.h"
#include "codegen/Passes.h"
#include "codegen/Program/EntryPoints.h"
#include "dialect/NN/IR/Signature.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace pq::codegen {
#define GEN_PASS_DEF_GENERATEKERNELS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static LogicalResult checkFused(func::FuncOp network) {
  if (!network.getBody().hasOneBlock())
    return network.emitOpError("must have one block to be compiled");
  for (Operation &op : network.front().without_terminator())
    if (!isa<nn::KernelOp, nn::ConstantOp, posit::ConstantOp>(op))
      return op.emitOpError("is outside any kernel; run --nn-fuse first");
  DenseSet<Value> seen;
  for (Value result : network.front().getTerminator()->getOperands())
    if (!result.getDefiningOp<nn::KernelOp>() || !seen.insert(result).second)
      return network.emitOpError("needs a kernel of its own for each result");
  return success();
}

/// Offsets are signed and as wide as a pointer, and those of packed weights
/// count bits.
static LogicalResult checkTensorSizes(func::FuncOp network,
                                      const Target &target) {
  int64_t limit = llvm::maxIntN(target.pointerBits) / CHAR_BIT;
  WalkResult walk =
      network.walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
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

static LogicalResult checkTotalSize(ModuleOp module, int64_t bytes,
                                    const Target &target) {
  if (bytes <= llvm::maxIntN(target.pointerBits))
    return success();
  return module.emitError("the weights and the arena take ")
         << bytes << " bytes, too many for the " << target.pointerBits
         << "-bit offsets of " << target.name;
}

namespace {
/// Keeps one function of each body.
class KernelTable {
public:
  explicit KernelTable(func::FuncOp network) : network(network) {}

  func::FuncOp intern(OwningOpRef<func::FuncOp> candidate) {
    SmallVector<func::FuncOp> &namesakes = functions[candidate->getName()];
    for (func::FuncOp known : namesakes)
      if (known.getAllArgAttrs() == candidate->getAllArgAttrs() &&
          OperationEquivalence::isRegionEquivalentTo(
              &known.getBody(), &candidate->getBody(),
              OperationEquivalence::IgnoreLocations))
        return known;
    func::FuncOp function = candidate.release();
    function.setName(
        (function.getName() + "." + Twine(namesakes.size())).str());
    OpBuilder(network).insert(function);
    namesakes.push_back(function);
    return function;
  }

private:
  func::FuncOp network;
  llvm::StringMap<SmallVector<func::FuncOp>> functions;
};

struct GenerateKernelsPass
    : codegen::impl::GenerateKernelsBase<GenerateKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    func::FuncOp network = nn::getNetwork(module);
    if (!network)
      return;
    std::optional<Target> target = lookupTarget(targetName, module);
    if (!target || failed(checkFused(network)) ||
        failed(checkTensorSizes(network, *target)))
      return signalPassFailure();

    WeightBlob blob(*target);
    KernelTable table(network);
    SmallVector<KernelCall, 0> calls;
    SmallVector<int64_t> weightBytes;
    for (auto kernel : network.getOps<nn::KernelOp>()) {
      const int64_t earlierBytes = blob.getSize();
      FailureOr<KernelFunction> emitted =
          emitKernelFunction(kernel, *target, blob);
      if (failed(emitted))
        return signalPassFailure();
      calls.push_back({kernel, table.intern(std::move(emitted->function)),
                       emitted->arguments, emitted->canFault,
                       emitted->maxParts});
      weightBytes.push_back(blob.getSize() - earlierBytes);
    }
    ArenaLayout arena = emitEntryPoints(network, calls, prefix, *target);
    if (failed(checkTotalSize(module, arena.bytes + blob.getSize(), *target)))
      return signalPassFailure();

    Builder b(&getContext());
    module->setAttr(weightsAttrName, blob.build(&getContext()));
    module->setAttr(arenaBytesAttrName, b.getI64IntegerAttr(arena.bytes));
    module->setAttr(arenaBoundAttrName, b.getI64IntegerAttr(arena.lowerBound));
    SmallVector<Attribute> functions;
    SmallVector<int64_t> threads;
    for (KernelCall &call : calls) {
      functions.push_back(call.callee.getNameAttr());
      threads.push_back(call.maxParts);
    }
    module->setAttr(threadsAttrName, b.getDenseI64ArrayAttr(threads));
    module->setAttr(functionsAttrName, b.getArrayAttr(functions));
    module->setAttr(weightBytesAttrName, b.getDenseI64ArrayAttr(weightBytes));
    SmallVector<Attribute> buffers;
    for (const ArenaBuffer &buffer : arena.buffers)
      buffers.push_back(
          b.getDenseI64ArrayAttr({buffer.bytes, buffer.first, buffer.last,
                                  buffer.offset, buffer.isScratch ? 1 : 0}));
    module->setAttr(buffersAttrName, b.getArrayAttr(buffers));
    module->setAttr(inputRoomAttrName,
                    b.getDenseI64ArrayAttr(
                        {arena.inputRoom.offset, arena.inputRoom.bytes}));
    network.erase();
  }
};
} // namespace
