//===- Selection.cpp - The end of a network that selects its results ------===//

#include "dialect/NN/Transforms/Selection.h"
#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Signature.h"

#include "mlir/IR/AttrTypeSubElements.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace pq;
using namespace pq::nn;

using Kernels = llvm::SetVector<Operation *>;

static bool holds(Operation *kernel, function_ref<bool(Operation *)> matches) {
  return kernel
      ->walk([&](Operation *op) {
        return matches(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

/// For each kernel, those whose results or whose sizes it needs.
static DenseMap<Operation *, Kernels> findSources(func::FuncOp network) {
  DenseMap<Operation *, Kernels> sources;
  DenseMap<int64_t, Operation *> finders;
  for (auto kernel : network.getOps<KernelOp>()) {
    Kernels &own = sources[kernel];
    for (Value input : kernel.getInputs())
      if (auto source = input.getDefiningOp<KernelOp>())
        own.insert(source);
    AttrTypeWalker walker;
    walker.addWalk([&](ExtentsAttr list) {
      for (const Extent &extent : list.getExtents())
        for (const int64_t size : extent.listSizes())
          if (Operation *finder = finders.lookup(size))
            own.insert(finder);
    });
    kernel->walk([&](Operation *op) {
      walker.walk(op->getAttrDictionary());
      for (Type type : op->getResultTypes())
        walker.walk(type);
    });
    if (const std::optional<int64_t> size = getFoundSize(kernel))
      finders[*size] = kernel;
  }
  return sources;
}

static Kernels findSelection(func::FuncOp network) {
  const DenseMap<Operation *, Kernels> sources = findSources(network);
  const auto kernels =
      llvm::to_vector_of<Operation *>(network.getOps<KernelOp>());
  Kernels feedsLayer;
  Kernels feedsLength;
  for (Operation *kernel : llvm::reverse(kernels)) {
    if (holds(kernel, isContraction))
      feedsLayer.insert(kernel);
    if (getFoundSize(kernel) && !feedsLayer.contains(kernel))
      feedsLength.insert(kernel);
    for (Kernels *set : {&feedsLayer, &feedsLength})
      if (set->contains(kernel))
        set->insert_range(sources.at(kernel));
  }

  Kernels selection;
  auto isSelected = [&](Operation *op) { return selection.contains(op); };
  for (Operation *kernel : kernels) {
    const bool decides = getFoundSize(kernel) ||
                         (feedsLength.contains(kernel) &&
                          holds(kernel, llvm::IsaPred<TopKOp, SuppressOp>));
    if (!feedsLayer.contains(kernel) &&
        (decides || llvm::any_of(sources.at(kernel), isSelected)))
      selection.insert(kernel);
  }
  // Flags and keys say less of the noise than the floats that they come from.
  for (Operation *kernel : llvm::reverse(kernels))
    if (!feedsLayer.contains(kernel) &&
        getElementTypeOrSelf(kernel->getResult(0)).isInteger() &&
        llvm::all_of(kernel->getUsers(), isSelected))
      selection.insert(kernel);
  return selection;
}

SmallVector<Value> nn::findCandidates(func::FuncOp network) {
  if (!getSignature(network).findsSizes())
    return {};
  const Kernels selection = findSelection(network);
  Kernels learned;
  SmallVector<Value> candidates;
  bool isLearned = false;
  for (auto kernel : network.getOps<KernelOp>()) {
    if (holds(kernel, isContraction) ||
        llvm::any_of(kernel.getInputs(), [&](Value input) {
          return learned.contains(input.getDefiningOp());
        }))
      learned.insert(kernel);
    if (selection.contains(kernel) ||
        llvm::none_of(kernel->getUsers(), [&](Operation *user) {
          return selection.contains(user) || isa<func::ReturnOp>(user);
        }))
      continue;
    candidates.push_back(kernel);
    isLearned |= learned.contains(kernel);
  }
  return isLearned && !selection.empty() ? candidates : SmallVector<Value>();
}

void nn::cutSelection(func::FuncOp network) {
  const SmallVector<Value> candidates = findCandidates(network);
  Signature signature = getSignature(network);
  Operation *exit = network.front().getTerminator();
  std::vector<TensorSpec> outputs;
  for (Value candidate : candidates) {
    const auto place = llvm::find(exit->getOperands(), candidate);
    outputs.push_back(
        place == exit->operand_end()
            ? getTensorSpec(candidate.getDefiningOp<KernelOp>().getName(),
                            candidate.getType())
            : signature.outputs[place - exit->operand_begin()]);
  }
  for (Operation *kernel : findSelection(network))
    kernel->removeAttr(KernelOp::findsAttrName);
  exit->setOperands(candidates);
  network.setType(FunctionType::get(network.getContext(),
                                    network.getArgumentTypes(),
                                    exit->getOperandTypes()));
  signature.outputs = outputs;
  setSignature(network, signature);
  eraseDeadOps(network.front());
}
