//===- FormKernels.cpp - Fuses ops into kernels ---------------------------===//

#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Origin.h"
#include "dialect/NN/IR/Signature.h"
#include "dialect/NN/Transforms/FusionGroups.h"
#include "dialect/NN/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringMap.h"

namespace pq::nn {
#define GEN_PASS_DEF_FORMKERNELS
#include "dialect/NN/Transforms/Passes.h.inc"
} // namespace pq::nn

using namespace mlir;
using namespace pq::nn;

/// Gives each result an op of its own, since each has a buffer of its own.
static void separateResults(Operation *terminator) {
  OpBuilder b(terminator);
  DenseSet<Value> seen;
  for (OpOperand &result : terminator->getOpOperands()) {
    Value value = result.get();
    if (!value.getDefiningOp() || value.getDefiningOp<ConstantOp>() ||
        !seen.insert(value).second)
      result.set(ReshapeOp::create(b, value.getLoc(), value.getType(), value));
  }
}

static bool isWeightUse(OpOperand &use) {
  if (auto kernel = dyn_cast<KernelOp>(use.getOwner()))
    return llvm::any_of(
        kernel.getBody()->getArgument(use.getOperandNumber()).getUses(),
        isWeightUse);
  return isContraction(use.getOwner()) && use.getOperandNumber() == 1;
}

/// A contraction's weights stay outside even as a splat, to be given a format.
static bool belongsInside(Value input, const DenseSet<Operation *> &stored) {
  Operation *op = input.getDefiningOp();
  if (auto constant = dyn_cast_if_present<ConstantOp>(op))
    return constant.getValue().isSplat() &&
           llvm::none_of(constant->getUses(), isWeightUse);
  return op && !stored.contains(op);
}

static KernelOp outline(Operation *root, const DenseSet<Operation *> &stored) {
  llvm::SetVector<Operation *> found;
  llvm::SetVector<Value> inputs;
  found.insert(root);
  for (size_t i = 0; i < found.size(); ++i)
    for (Value input : found[i]->getOperands()) {
      if (belongsInside(input, stored))
        found.insert(input.getDefiningOp());
      else
        inputs.insert(input);
    }
  SmallVector<Operation *> ops = found.takeVector();
  llvm::sort(ops, std::mem_fn(&Operation::isBeforeInBlock));

  llvm::SetVector<StringRef> nodes;
  for (Operation *op : ops)
    if (StringRef node = Origin::of(op->getLoc()).node;
        !node.empty() && !isa<ConstantOp>(op))
      nodes.insert(node);

  OpBuilder b(root);
  Location loc = root->getLoc();
  auto kernel = KernelOp::create(b, loc, root->getResult(0).getType(),
                                 inputs.getArrayRef(), Origin::of(loc).tensor,
                                 b.getStrArrayAttr(nodes.getArrayRef()));
  Block *body = b.createBlock(&kernel.getRegion());
  IRMapping mapping;
  for (Value input : inputs)
    mapping.map(input, body->addArgument(input.getType(), input.getLoc()));
  for (Operation *op : ArrayRef(ops).drop_back())
    b.clone(*op, mapping);
  if (auto formed = dyn_cast<KernelOp>(root)) {
    kernel->setDiscardableAttrs(formed->getDiscardableAttrDictionary());
    if (!formed.getName().empty())
      kernel.setName(formed.getName());
    for (auto [argument, input] :
         llvm::zip(formed.getBody()->getArguments(), formed.getInputs()))
      mapping.map(argument, mapping.lookup(input));
    for (Operation &op : *formed.getBody())
      b.clone(op, mapping);
    return kernel;
  }
  if (auto append = dyn_cast<AppendOp>(root)) {
    kernel->setAttr(KernelOp::appendsAttrName, b.getUnitAttr());
    mapping.map(append.getResult(), mapping.lookup(append.getInput()));
  } else if (auto find = dyn_cast<FindOp>(root)) {
    kernel->setAttr(KernelOp::findsAttrName, find.getSizeAttr());
    mapping.map(find.getResult(), mapping.lookup(find.getInput()));
  } else {
    b.clone(*root, mapping);
  }
  YieldOp::create(b, loc, mapping.lookup(root->getResult(0)));
  return kernel;
}

namespace {
class UniqueNames {
public:
  std::string claim(StringRef wanted) {
    std::string base = wanted.empty() ? "tensor" : wanted.str();
    std::string name = base;
    while (!claims.try_emplace(name, 1).second)
      name = base + "#" + std::to_string(++claims[base]);
    return name;
  }

private:
  llvm::StringMap<int> claims;
};
} // namespace

/// The model's outputs choose first, then constants, then the other kernels.
static void assignNames(func::FuncOp network) {
  UniqueNames names;
  DenseSet<Operation *> named;
  pq::Signature signature = getSignature(network);
  for (auto [spec, value] : llvm::zip(
           signature.outputs, network.front().getTerminator()->getOperands())) {
    auto kernel = value.getDefiningOp<KernelOp>();
    kernel.setName(names.claim(spec.name));
    named.insert(kernel);
  }
  for (auto constant : network.getOps<ConstantOp>())
    constant.setName(names.claim(constant.getName()));
  for (auto kernel : network.getOps<KernelOp>())
    if (!named.contains(kernel))
      kernel.setName(names.claim(kernel.getName()));
}

static LogicalResult checkFusible(func::FuncOp network) {
  if (!network.getBody().hasOneBlock())
    return network.emitOpError("must have one block to be fused");
  for (Operation &op : network.front().without_terminator())
    if (!isa_and_present<NNDialect>(op.getDialect()))
      return op.emitOpError("cannot be part of a kernel");
  if (!llvm::all_of(network.getResultTypes(), llvm::IsaPred<TensorType>) ||
      !llvm::all_of(network.getArgumentTypes(), llvm::IsaPred<TensorType>))
    return network.emitOpError("must take and return tensors to be fused");
  return success();
}

namespace {
struct FormKernelsPass : pq::nn::impl::FormKernelsBase<FormKernelsPass> {
  void runOnOperation() override {
    func::FuncOp network = getOperation();
    if (failed(checkFusible(network)))
      return signalPassFailure();
    Block &block = network.front();
    eraseDeadOps(block);
    separateResults(block.getTerminator());

    DenseSet<Operation *> stored = chooseStoredOps(block);
    SmallVector<std::pair<Operation *, KernelOp>> kernels;
    for (Operation &op : block)
      if (stored.contains(&op))
        kernels.emplace_back(&op, outline(&op, stored));
    for (auto [root, kernel] : kernels) {
      root->replaceAllUsesWith(kernel);
      root->erase();
    }
    eraseDeadOps(block);
    assignNames(network);
  }
};
} // namespace
