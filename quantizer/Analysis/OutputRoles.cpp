//===- OutputRoles.cpp - What the graph makes each output -----------------===//

#include "quantizer/Analysis/Facts.h"

#include "quantizer/Analysis/StoredTensors.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

using Row = OutputRole::Row;

static int64_t getRowLength(Value tensor) {
  for (const int64_t size : llvm::reverse(nn::getShape(tensor)))
    if (size != 1)
      return size;
  return 1;
}

/// The lengths of the constant tables that the inputs index.
static DenseSet<int64_t> findVocabularies(func::FuncOp network,
                                          const FactAnalysis &facts) {
  DenseSet<int64_t> lengths;
  network.walk([&](nn::GatherOp gather) {
    const Facts indices = facts.get(gather.getIndices());
    if (!facts.get(gather.getInput()).varies && indices.varies &&
        !indices.isLearned && !isVector(gather.getInput()))
      lengths.insert(nn::getShape(gather.getInput())[gather.getAxis()]);
  });
  return lengths;
}

/// The op that gives a tensor's rows their meaning, or null.
static Operation *findRowSource(Value tensor, const FactAnalysis &facts) {
  const int64_t length = getRowLength(tensor);
  while (getRowLength(tensor) == length) {
    if (Value outer = getOuterValue(tensor)) {
      tensor = outer;
      continue;
    }
    Operation *op = tensor.getDefiningOp();
    if (auto kernel = dyn_cast_if_present<nn::KernelOp>(op)) {
      tensor = kernel.getStoredValue();
      continue;
    }
    if (!op || nn::isContraction(op) || isa<nn::SoftmaxOp, nn::ConstantOp>(op))
      return op;
    // Of a sum or an average of models, any one will do.
    Value next;
    for (Value operand : op->getOperands()) {
      const Facts own = facts.get(operand);
      if (!isa<FloatType>(getElementTypeOrSelf(operand)) || !own.varies)
        continue;
      if (own.isRaw && facts.get(tensor).isLearned)
        return nullptr;
      if (!next || nn::countElements(operand) > nn::countElements(next))
        next = operand;
    }
    if (!next)
      return op;
    tensor = next;
  }
  return nullptr;
}

/// Whether an integer is chosen, by a ranking or a comparison, and not counted.
static bool isChoice(Value output) {
  llvm::SetVector<Value> values;
  values.insert(output);
  for (size_t i = 0; i < values.size(); ++i) {
    Operation *op = values[i].getDefiningOp();
    if (!op) {
      if (Value outer = getOuterValue(values[i]))
        values.insert(outer);
      continue;
    }
    if (auto kernel = dyn_cast<nn::KernelOp>(op)) {
      values.insert(kernel.getStoredValue());
      continue;
    }
    auto map = dyn_cast<nn::MapOp>(op);
    if (map && (!map.getBody()->getOps<arith::FPToSIOp>().empty() ||
                !map.getBody()->getOps<arith::FPToUIOp>().empty()))
      return false;
    for (Value operand : op->getOperands())
      if (!isa<FloatType>(getElementTypeOrSelf(operand)))
        values.insert(operand);
  }
  return true;
}

static Row classifyRows(Value output, const FactAnalysis &facts,
                        const DenseSet<int64_t> &vocabularies) {
  // With no weights there is nothing to go by.
  const Facts own = facts.get(output);
  const Row unknown = own.isLearned ? Row::Other : Row::Units;
  if (!isa<FloatType>(getElementTypeOrSelf(output)))
    return isChoice(output) ? Row::Units : unknown;
  const int64_t length = getRowLength(output);
  Operation *source = length > 1 ? findRowSource(output, facts) : nullptr;
  if (!source)
    return unknown;
  ArrayRef<int64_t> shape = nn::getShape(source->getResult(0));
  if (auto softmax = dyn_cast<nn::SoftmaxOp>(source)) {
    if (shape[softmax.getAxis()] != length ||
        llvm::product_of(shape.drop_front(softmax.getAxis())) != length)
      return unknown;
    if (!softmax.getLog())
      return own.hasProbabilities ? Row::Distribution : Row::Units;
    return vocabularies.contains(length) ? Row::Tokens : Row::Logits;
  }
  if (!nn::isContraction(source))
    return unknown;
  // Two activations' products, as of a picture and captions, are scores too.
  if (shape.back() != length &&
      (isa<nn::ConvOp>(source) || facts.get(source->getOperand(0)).varies))
    return Row::Other;
  return vocabularies.contains(length) && !own.hasProbabilities ? Row::Tokens
                                                                : Row::Units;
}

static bool hasFixedRows(Value output) {
  for (const pq::Extent &length : llvm::reverse(nn::getExtents(output)))
    if (length != 1)
      return length.isFixed();
  return true;
}

std::vector<OutputRole> quantizer::findOutputRoles(func::FuncOp network,
                                                   const FactAnalysis &facts) {
  const DenseSet<int64_t> vocabularies = findVocabularies(network, facts);
  std::vector<OutputRole> roles;
  for (Value output : network.front().getTerminator()->getOperands())
    roles.push_back({hasFixedRows(output)
                         ? classifyRows(output, facts, vocabularies)
                         : Row::Other,
                     facts.get(output).hasProbabilities});
  return roles;
}

std::vector<Operation *>
quantizer::findScoringLayers(func::FuncOp network, const FactAnalysis &facts,
                             ArrayRef<OutputRole> roles) {
  std::vector<Operation *> layers;
  for (auto [output, role] :
       llvm::zip_equal(network.front().getTerminator()->getOperands(), roles)) {
    if (role.row == Row::Other || role.row == Row::Tokens)
      continue;
    Operation *source = findRowSource(output, facts);
    if (auto softmax = dyn_cast_if_present<nn::SoftmaxOp>(source))
      source = findRowSource(softmax.getInput(), facts);
    if (source && nn::isContraction(source))
      layers.push_back(source);
  }
  return layers;
}
