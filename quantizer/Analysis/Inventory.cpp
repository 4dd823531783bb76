//===- Inventory.cpp - A network's stored tensors, and their uses ---------===//

#include "quantizer/Analysis/Inventory.h"

#include "dialect/NN/IR/Origin.h"
#include "quantizer/Analysis/Facts.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

Inventory::Inventory(func::FuncOp network)
    : network(network), tensors(findStoredTensors(network)), uses(network),
      roles(findOutputRoles(network, uses.getFactAnalysis())),
      scoringLayers(findScoringLayers(network, uses.getFactAnalysis(), roles)) {
  for (auto kernel : network.getOps<nn::KernelOp>()) {
    kernels.push_back(kernel);
    work += countWork(kernel);
  }
  for (auto [place, tensor] : llvm::enumerate(tensors)) {
    places[tensor.value] = place;
    weightsBefore.push_back(weightsBefore.back() +
                            (tensor.kind == TensorKind::Weight
                                 ? nn::countElements(tensor.value)
                                 : 0));
    auto kernel = tensor.value.getDefiningOp<nn::KernelOp>();
    if (!kernel || !(canWorkOnCodes(kernel) || takesChannelMaxima(kernel)))
      continue;
    SmallVector<std::optional<size_t>> sources;
    for (Value input :
         llvm::make_filter_range(kernel.getInputs(), isFloatTensor)) {
      std::optional<size_t> source = find(input);
      if (source && tensors[*source].kind == TensorKind::Activation)
        sources.emplace_back(findCodeSource(*source).value_or(*source));
      else
        sources.emplace_back();
    }
    if (!sources.empty() && llvm::all_equal(sources) && sources.front())
      codeSources[place] = *sources.front();
  }
}

std::optional<size_t> Inventory::find(Value tensor) const {
  auto found = places.find(tensor);
  return found == places.end() ? std::nullopt : std::optional(found->second);
}

std::optional<size_t> Inventory::findCodeSource(size_t tensor) const {
  auto found = codeSources.find(tensor);
  return found == codeSources.end() ? std::nullopt
                                    : std::optional(found->second);
}

bool quantizer::takesChannelMaxima(nn::KernelOp kernel) {
  return isFloatTensor(kernel) && kernel.getNumOperands() == 1 &&
         llvm::all_of(
             kernel.getBody()->without_terminator(), [](Operation &op) {
               auto pool = dyn_cast<nn::PoolOp>(op);
               auto reduce = dyn_cast<nn::ReduceOp>(op);
               if (!isa<nn::ReshapeOp>(op) &&
                   !(pool && pool.getCombiner() == nn::Combiner::Max) &&
                   !(reduce && reduce.getCombiner() == nn::Combiner::Max))
                 return false;
               return nn::getShape(op.getOperand(0)).take_back() ==
                      nn::getShape(op.getResult(0)).take_back();
             });
}

bool quantizer::storesProbabilities(nn::KernelOp kernel) {
  return !kernel.getBody()->getOps<nn::SoftmaxOp>().empty() &&
         kernel.getBody()->getOps<nn::MatMulOp>().empty();
}

static nn::KernelOp findOnlyReader(Value tensor) {
  return tensor.hasOneUse() ? dyn_cast<nn::KernelOp>(*tensor.user_begin())
                            : nullptr;
}

size_t Inventory::findPooledResult(size_t tensor) const {
  nn::KernelOp reader = findOnlyReader(tensors[tensor].value);
  std::optional<size_t> result = reader ? find(reader) : std::nullopt;
  return result && takesChannelMaxima(reader) ? findPooledResult(*result)
                                              : tensor;
}

nn::KernelOp Inventory::findSoftmaxOf(size_t tensor) const {
  Value value = tensors[tensor].value;
  nn::KernelOp reader = findOnlyReader(value);
  if (!reader || !isFloatTensor(reader) ||
      nn::countElements(reader) != nn::countElements(value))
    return nullptr;
  auto skipReshapes = [](Value view) {
    while (auto reshape = view.getDefiningOp<nn::ReshapeOp>())
      view = reshape.getInput();
    return view;
  };
  auto softmax =
      skipReshapes(reader.getStoredValue()).getDefiningOp<nn::SoftmaxOp>();
  if (!softmax || softmax.getLog())
    return nullptr;
  llvm::SetVector<Value> scores;
  scores.insert(softmax.getInput());
  for (size_t i = 0; i < scores.size(); ++i) {
    if (getOuterValue(scores[i]) == value)
      return reader;
    Operation *op = scores[i].getDefiningOp();
    if (isa_and_present<nn::MapOp, nn::ReshapeOp>(op))
      scores.insert_range(op->getOperands());
  }
  return nullptr;
}

/// The ops, within kernels, that read `tensor` directly or through views.
static SmallVector<OpOperand *> findReads(Value tensor) {
  SmallVector<OpOperand *> reads = getInnerUses(tensor);
  DenseSet<Operation *> views;
  for (size_t i = 0; i < reads.size(); ++i)
    if (Operation *op = reads[i]->getOwner();
        nn::isView(op) && !isa<nn::GatherOp>(op) && views.insert(op).second)
      llvm::append_range(reads, llvm::make_pointer_range(op->getUses()));
  return reads;
}

std::vector<std::string> Inventory::getNodes(size_t tensor) const {
  Value value = tensors[tensor].value;
  llvm::SetVector<StringRef> nodes;
  if (auto kernel = value.getDefiningOp<nn::KernelOp>())
    nodes.insert_range(kernel.getNodes().getAsValueRange<StringAttr>());
  else
    for (OpOperand *read : findReads(value))
      nodes.insert(nn::Origin::of(read->getOwner()->getLoc()).node);
  nodes.remove("");
  return {nodes.begin(), nodes.end()};
}

int64_t quantizer::countMultiplyAdds(Operation *contraction) {
  ArrayRef<int64_t> weights = nn::getShape(contraction->getOperand(1));
  return nn::countElements(contraction->getResult(0)) *
         (isa<nn::ConvOp>(contraction)
              ? llvm::product_of(weights.drop_front())
              : weights[nn::getInputChannelAxis(contraction)]);
}

int64_t quantizer::countWork(nn::KernelOp kernel) {
  int64_t work = nn::countElements(kernel);
  kernel.walk([&](Operation *op) {
    if (!nn::isContraction(op))
      return;
    auto recur = op->getParentOfType<nn::RecurOp>();
    work += countMultiplyAdds(op) * (recur ? nn::getShape(recur).front() : 1);
  });
  return work;
}

bool quantizer::isDepthwise(Operation *contraction) {
  auto conv = dyn_cast<nn::ConvOp>(contraction);
  return conv && conv.getGroups() > 1 &&
         nn::getShape(conv.getFilter())[1] == 1 &&
         std::cmp_equal(conv.getGroups(), nn::getShape(conv).back());
}

SmallVector<Operation *> quantizer::findContractionsOf(Value tensor) {
  SmallVector<Operation *> contractions;
  for (OpOperand *read : findReads(tensor))
    if (nn::isContraction(read->getOwner()) && read->getOperandNumber() == 0)
      contractions.push_back(read->getOwner());
  return contractions;
}

void Inventory::reportFitting(size_t tensor, const Advance &advance) const {
  if (getTensors()[tensor].kind == TensorKind::Weight)
    advance(weightsBefore[tensor], weightsBefore.back());
}
