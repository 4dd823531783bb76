//===- MigratePlan.cpp - Fits an older plan to today's kernels ------------===//

#include "dialect/NN/IR/Origin.h"
#include "dialect/NN/IR/Signature.h"
#include "quantizer/Analysis/StoredTensors.h"
#include "quantizer/Apply/Quantizer.h"

#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// Up to plan version 3, these became other kernels.
static bool hasChangedKernels(func::FuncOp network) {
  return network
      .walk([](Operation *op) {
        const bool hasChanged =
            llvm::is_contained({"Attention", "Log", "Loop"},
                               nn::Origin::of(op->getLoc()).opType) ||
            llvm::any_of(op->getResultTypes(), [](Type type) {
              return getElementTypeOrSelf(type).isF64();
            });
        return hasChanged ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool quantizer::completePlan(ModuleOp module, Plan &plan, StringRef note) {
  func::FuncOp network = nn::getNetwork(module);
  llvm::StringMap<TensorPlan *> saved;
  for (TensorPlan &entry : plan.tensors)
    saved[entry.name] = &entry;
  auto findEntry = [&](const StoredTensor &tensor) {
    TensorPlan *entry = saved.lookup(toJsonText(tensor.name));
    return entry && entry->kind == tensor.kind &&
                   ArrayRef(entry->shape) == nn::getShape(tensor.value)
               ? entry
               : nullptr;
  };
  const std::vector<StoredTensor> tensors = findStoredTensors(network);
  if (tensors.size() == plan.tensors.size() && llvm::all_of(tensors, findEntry))
    return false;

  std::vector<TensorPlan> entries;
  for (const StoredTensor &tensor : tensors) {
    if (TensorPlan *entry = findEntry(tensor)) {
      entries.push_back(std::move(*entry));
      continue;
    }
    TensorPlan &added = entries.emplace_back();
    added.name = tensor.name;
    added.kind = tensor.kind;
    added.shape = nn::getShape(tensor.value);
    added.note = note;
  }
  plan.tensors = std::move(entries);
  return true;
}

bool quantizer::migratePlan(ModuleOp module, Plan &plan) {
  if (!plan.hasRetiredKey &&
      (plan.savedVersion > 3 || !hasChangedKernels(nn::getNetwork(module))))
    return false;
  return completePlan(module, plan,
                      "not in the plan of version " +
                          std::to_string(plan.savedVersion));
}
