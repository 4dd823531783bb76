//===- StoredTensors.cpp - Finds the tensors that may be posits -----------===//

#include "quantizer/Analysis/StoredTensors.h"

#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Signature.h"
#include "dialect/Posit/IR/PositDialect.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// A constant that no contraction or gather reads is a weight from this size.
static constexpr int64_t minLooseWeightSize = 1024;

llvm::Expected<func::FuncOp> quantizer::getFusedNetwork(ModuleOp module) {
  func::FuncOp network;
  if (!module.getOps<func::FuncOp>().empty())
    network = nn::getNetwork(module);
  if (!network || !network.getBody().hasOneBlock())
    return llvm::createStringError("the module holds no network");
  llvm::StringSet<> names;
  for (Operation &op : network.front().without_terminator()) {
    if (llvm::any_of(op.getResultTypes(), posit::getPositElementType))
      return llvm::createStringError("the network is already quantized");
    if (!isa<nn::ConstantOp, nn::KernelOp>(op))
      return llvm::createStringError(
          "the network is not fused: " + op.getName().getStringRef() +
          " is outside a kernel");
    StringRef name = op.getAttrOfType<StringAttr>("name");
    if (!names.insert(name).second)
      return llvm::createStringError("two tensors are named '" + name + "'");
  }
  return network;
}

/// Whether every op of `kernel` that touches floats passes `allows`.
static bool onlyDoes(nn::KernelOp kernel,
                     function_ref<bool(Operation *)> allows) {
  return isFloatTensor(kernel) &&
         llvm::all_of(
             kernel.getBody()->without_terminator(), [&](Operation &op) {
               return allows(&op) ||
                      (llvm::none_of(op.getOperands(), isFloatTensor) &&
                       llvm::none_of(op.getResults(), isFloatTensor));
             });
}

bool quantizer::canWorkOnCodes(nn::KernelOp kernel) {
  return onlyDoes(kernel, [](Operation *op) {
    auto pool = dyn_cast<nn::PoolOp>(op);
    return pool ? pool.getCombiner() == nn::Combiner::Max : nn::isView(op);
  });
}

/// The model's inputs and outputs, and mere rearrangements of them.
static DenseSet<Value> findInterfaceTensors(func::FuncOp network) {
  DenseSet<Value> tensors;
  tensors.insert_range(network.getArguments());
  tensors.insert_range(network.front().getTerminator()->getOperands());
  auto views = llvm::filter_to_vector(
      network.getOps<nn::KernelOp>(),
      [](nn::KernelOp kernel) { return onlyDoes(kernel, nn::isView); });
  for (nn::KernelOp view : llvm::reverse(views))
    if (tensors.contains(view))
      tensors.insert_range(view.getInputs());
  for (nn::KernelOp view : views)
    if (llvm::all_of(view.getInputs(), [&](Value input) {
          return !isFloatTensor(input) || tensors.contains(input);
        }))
      tensors.insert(view);
  return tensors;
}

Value quantizer::getOuterValue(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto kernel = dyn_cast_if_present<nn::KernelOp>(
      argument ? argument.getOwner()->getParentOp() : nullptr);
  return kernel ? kernel.getOperand(argument.getArgNumber()) : Value();
}

SmallVector<OpOperand *> quantizer::getInnerUses(Value tensor) {
  SmallVector<OpOperand *> uses;
  for (OpOperand &operand : tensor.getUses())
    if (auto kernel = dyn_cast<nn::KernelOp>(operand.getOwner()))
      for (OpOperand &use :
           kernel.getBody()->getArgument(operand.getOperandNumber()).getUses())
        uses.push_back(&use);
  return uses;
}

bool quantizer::isVector(Value tensor) {
  return llvm::count_if(nn::getShape(tensor),
                        [](int64_t size) { return size > 1; }) < 2;
}

/// For each use of `constant` as a weight, the axis that it wants scales along.
static SmallVector<std::optional<int64_t>> findWeightUses(Value constant) {
  SmallVector<std::optional<int64_t>> axes;
  if (!llvm::all_of(constant.getUsers(), llvm::IsaPred<nn::KernelOp>))
    return axes;
  for (OpOperand *use : getInnerUses(constant)) {
    Operation *user = use->getOwner();
    if (nn::isContraction(user) && use->getOperandNumber() == 0)
      axes.emplace_back();
    else if (nn::isContraction(user) && use->getOperandNumber() == 1)
      axes.emplace_back(nn::getOutputChannelAxis(user));
    else if (isa<nn::GatherOp>(user) && !isVector(constant))
      axes.emplace_back(cast<nn::GatherOp>(user).getAxis());
  }
  return axes;
}

static Operation *findSoleContraction(Value weight) {
  SmallVector<OpOperand *> uses = getInnerUses(weight);
  const size_t count = uses.size();
  llvm::erase_if(
      uses, [](OpOperand *use) { return isa<nn::GatherOp>(use->getOwner()); });
  if (!weight.hasNUses(count) || uses.size() != 1 ||
      uses[0]->getOperandNumber() != 1)
    return nullptr;
  Operation *user = uses[0]->getOwner();
  if (count > 1 &&
      !(isa<nn::MatMulOp>(user) && llvm::all_equal(findWeightUses(weight))))
    return nullptr;
  bool isPlain = isa<nn::ConvOp>(user) ||
                 (isa<nn::MatMulOp>(user) &&
                  llvm::product_of(nn::getShape(weight).drop_back(2)) == 1);
  return isPlain ? user : nullptr;
}

std::vector<StoredTensor> quantizer::findStoredTensors(func::FuncOp network) {
  DenseSet<Value> interface = findInterfaceTensors(network);
  std::vector<StoredTensor> tensors;
  for (Operation &op : network.front().without_terminator()) {
    Value value = op.getResult(0);
    int64_t size = nn::getTensorType(value).getNumElements();
    if (!isFloatTensor(value) || size == 0)
      continue;
    if (auto kernel = dyn_cast<nn::KernelOp>(op)) {
      if (!interface.contains(value))
        tensors.push_back(
            {value, kernel.getName(), TensorKind::Activation, std::nullopt});
      continue;
    }
    SmallVector<std::optional<int64_t>> axes = findWeightUses(value);
    if (axes.empty() && (size < minLooseWeightSize || isVector(value) ||
                         interface.contains(value)))
      continue;
    bool agree = !axes.empty() && llvm::all_equal(axes);
    tensors.push_back({value, cast<nn::ConstantOp>(op).getName(),
                       TensorKind::Weight, agree ? axes.front() : std::nullopt,
                       findSoleContraction(value)});
    tensors.back().isTied = tensors.back().contraction && !value.hasOneUse();
  }
  return tensors;
}

ArrayRef<float> quantizer::getWeightValues(Value weight,
                                           std::vector<float> &storage) {
  nn::ConstantData data(weight.getDefiningOp<nn::ConstantOp>().getValue());
  if (!data.isSplat())
    return {reinterpret_cast<const float *>(data.getAddress(0)),
            static_cast<size_t>(data.size())};
  storage.assign(data.size(), data.get<float>(0));
  return storage;
}

RoundedWeight quantizer::getCodes(const StoredTensor &weight,
                                  const TensorPlan &entry) {
  if (entry.rounded)
    return *entry.rounded;
  std::vector<float> splat;
  const ArrayRef<float> values = getWeightValues(weight.value, splat);
  std::vector<char> codes(values.size() *
                          entry.assignment->format.storageWidth() / CHAR_BIT);
  encode(*entry.assignment, entry.shape, values, codes.data());
  return {std::move(codes), {}};
}
