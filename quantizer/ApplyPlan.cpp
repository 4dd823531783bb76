//===- ApplyPlan.cpp - Stores a network's tensors as a plan says ----------===//

#include "dialect/NN/IR/Constants.h"
#include "dialect/Posit/IR/PositOps.h"
#include "quantizer/Quantizer.h"
#include "quantizer/StoredTensors.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

using Assignments = DenseMap<Value, const Assignment *>;

static std::string describe(TensorKind kind, ArrayRef<int64_t> shape) {
  return llvm::formatv("{0} of shape [{1}]", toString(kind),
                       llvm::make_range(shape.begin(), shape.end()));
}

/// The axis along which a weight with a channel axis may have groups of scales.
static int64_t getGroupAxis(Value weight) {
  for (OpOperand &operand : weight.getUses()) {
    Block *body = cast<nn::KernelOp>(operand.getOwner()).getBody();
    for (OpOperand &use :
         body->getArgument(operand.getOperandNumber()).getUses())
      if (nn::isContraction(use.getOwner()) && use.getOperandNumber() == 1)
        return nn::getInputChannelAxis(use.getOwner());
  }
  return nn::getTensorType(weight).getRank() - 1;
}

static llvm::Error checkScales(const Assignment &assignment,
                               const StoredTensor &tensor) {
  if (assignment.scales.size() == 1)
    return llvm::Error::success();
  if (!tensor.channelAxis)
    return llvm::createStringError("it can have only one scale");
  int64_t axis = *tensor.channelAxis;
  int64_t groupAxis = getGroupAxis(tensor.value);
  int64_t channels = nn::getShape(tensor.value)[axis];
  int64_t groups = groupAxis == axis ? 1 : assignment.scaleShape[groupAxis];
  if (assignment.scaleShape[axis] == channels &&
      std::ssize(assignment.scales) == channels * groups)
    return llvm::Error::success();
  return llvm::createStringError(
      "it can have one scale, or one for each index of axis " + Twine(axis) +
      (groupAxis == axis ? ""
                         : ", which may be split into groups along axis " +
                               std::to_string(groupAxis)));
}

static llvm::Error checkEntry(const TensorPlan &entry,
                              const StoredTensor &tensor) {
  ArrayRef<int64_t> shape = nn::getShape(tensor.value);
  if (entry.kind != tensor.kind || ArrayRef(entry.shape) != shape)
    return llvm::createStringError(
        "the model has this " + describe(tensor.kind, shape) + ", not this " +
        describe(entry.kind, entry.shape));
  if (!entry.assignment)
    return llvm::Error::success();
  const Assignment &assignment = *entry.assignment;
  if (llvm::Error error = verify(assignment, shape))
    return error;
  if (llvm::Error error = checkScales(assignment, tensor))
    return error;
  if (tensor.kind == TensorKind::Activation)
    return llvm::Error::success();
  if (assignment.offset != 0)
    return llvm::createStringError("a weight cannot have an offset");
  std::vector<float> storage;
  if (!llvm::all_of(getWeightValues(tensor.value, storage),
                    [](float value) { return std::isfinite(value); }))
    return llvm::createStringError(
        "it holds values that are not finite, so it must stay fp32");
  return llvm::Error::success();
}

/// Pairs the plan's entries with the network's tensors, one to one.
static llvm::Expected<Assignments> matchPlan(func::FuncOp network,
                                             const Plan &plan) {
  std::vector<StoredTensor> tensors = findStoredTensors(network);
  llvm::StringMap<const StoredTensor *> byName;
  for (const StoredTensor &tensor : tensors)
    byName[toJsonText(tensor.name)] = &tensor;

  Assignments assignments;
  for (const TensorPlan &entry : plan.tensors) {
    std::string place = "tensor '" + entry.name + "' of the plan";
    const StoredTensor *tensor = byName.lookup(toJsonText(entry.name));
    if (!tensor)
      return llvm::createStringError(
          place + " is not a weight or an activation of the model");
    if (llvm::Error error = checkEntry(entry, *tensor))
      return llvm::createStringError(place + ": " + toString(std::move(error)));
    const Assignment *assignment =
        entry.assignment ? &*entry.assignment : nullptr;
    if (!assignments.try_emplace(tensor->value, assignment).second)
      return llvm::createStringError(place + " is listed twice");
  }
  for (const StoredTensor &tensor : tensors)
    if (!assignments.contains(tensor.value))
      return llvm::createStringError("the plan has no entry for the " +
                                     toString(tensor.kind) + " '" +
                                     tensor.name + "'");
  return assignments;
}

static RankedTensorType getPositTensorType(Value tensor, PositFormat format) {
  return nn::getTensorType(tensor).clone(
      posit::PositType::get(tensor.getContext(), format));
}

namespace {

class PlanRewriter {
public:
  PlanRewriter(func::FuncOp network, Assignments assignments);

  void rewrite(nn::ConstantOp weight);
  void rewrite(nn::KernelOp kernel);

private:
  void createScale(Value tensor, StringRef name, const Assignment &assignment);
  Value passScale(nn::KernelOp kernel, Value tensor);
  bool keepsCodes(nn::KernelOp kernel) const;
  void convertAtBoundaries(nn::KernelOp kernel);

  Assignments assignments;
  /// The nn.constant that holds each posit tensor's scales.
  DenseMap<Value, Value> scales;
  llvm::StringSet<> names;
};

} // namespace

PlanRewriter::PlanRewriter(func::FuncOp network, Assignments assignments)
    : assignments(std::move(assignments)) {
  for (Operation &op : network.front().without_terminator())
    names.insert(op.getAttrOfType<StringAttr>("name"));
}

void PlanRewriter::createScale(Value tensor, StringRef name,
                               const Assignment &assignment) {
  std::string scaleName = (name + ".scale").str();
  while (!names.insert(scaleName).second)
    scaleName += '_';
  ImplicitLocOpBuilder b(tensor.getLoc(), tensor.getDefiningOp());
  nn::Shape shape(assignment.scaleShape.begin(), assignment.scaleShape.end());
  shape.resize(nn::getShape(tensor).size(), 1);
  auto type = RankedTensorType::get(shape, b.getF32Type());
  scales[tensor] = nn::createConstant(
      b, scaleName, nn::createElements(type, ArrayRef(assignment.scales)));
}

/// Makes the scales of `tensor` an operand, and returns the argument for it.
Value PlanRewriter::passScale(nn::KernelOp kernel, Value tensor) {
  Value scale = scales.at(tensor);
  kernel.getInputsMutable().append(scale);
  return kernel.getBody()->addArgument(scale.getType(), scale.getLoc());
}

void PlanRewriter::rewrite(nn::ConstantOp weight) {
  const Assignment *assignment = assignments.lookup(weight);
  if (!assignment)
    return;
  RankedTensorType type = getPositTensorType(weight, assignment->format);
  Type storageType = posit::getPositElementType(type).getStorageType();
  ElementsAttr codes = nn::createElements(
      type.clone(storageType), [&](MutableArrayRef<char> bytes) {
        std::vector<float> storage;
        encode(*assignment, type.getShape(), getWeightValues(weight, storage),
               bytes.data());
      });
  ImplicitLocOpBuilder b(weight.getLoc(), weight);
  Value constant = posit::ConstantOp::create(b, type, codes);
  createScale(constant, weight.getName(), *assignment);
  assignments.erase(weight);
  assignments[constant] = assignment;
  weight.replaceAllUsesWith(constant);
  weight.erase();
}

bool PlanRewriter::keepsCodes(nn::KernelOp kernel) const {
  const Assignment *stored = assignments.lookup(kernel);
  return stored && canWorkOnCodes(kernel) &&
         llvm::all_of(kernel.getInputs(), [&](Value input) {
           const Assignment *loaded = assignments.lookup(input);
           return loaded ? *loaded == *stored : !isFloatTensor(input);
         });
}

void PlanRewriter::convertAtBoundaries(nn::KernelOp kernel) {
  Block *body = kernel.getBody();
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), body);
  for (auto [index, input] :
       llvm::enumerate(llvm::to_vector(kernel.getInputs()))) {
    const Assignment *loaded = assignments.lookup(input);
    if (!loaded)
      continue;
    Value argument = body->getArgument(index);
    auto dequantize = posit::DequantizeOp::create(
        b, argument.getType(), argument, passScale(kernel, input),
        APFloat(loaded->offset));
    argument.replaceAllUsesExcept(dequantize, dequantize);
    argument.setType(input.getType());
  }

  const Assignment *stored = assignments.lookup(kernel);
  if (!stored)
    return;
  createScale(kernel, kernel.getName(), *stored);
  b.setInsertionPoint(body->getTerminator());
  RankedTensorType type = getPositTensorType(kernel, stored->format);
  Value codes = posit::QuantizeOp::create(
      b, type, kernel.getStoredValue(), passScale(kernel, kernel),
      APFloat(stored->offset), stored->flush);
  body->getTerminator()->setOperand(0, codes);
  kernel.getResult().setType(type);
}

void PlanRewriter::rewrite(nn::KernelOp kernel) {
  if (!keepsCodes(kernel)) {
    convertAtBoundaries(kernel);
    return;
  }
  PositFormat format = assignments.at(kernel)->format;
  auto retype = [&](ValueRange values) {
    for (Value value : values)
      if (isFloatTensor(value))
        value.setType(getPositTensorType(value, format));
  };
  retype(kernel.getBody()->getArguments());
  for (Operation &op : *kernel.getBody())
    retype(op.getResults());
  retype(kernel->getResults());
  createScale(kernel, kernel.getName(), *assignments.at(kernel));
}

llvm::Error quantizer::applyPlan(ModuleOp module, const Plan &plan) {
  llvm::Expected<func::FuncOp> network = getFusedNetwork(module);
  if (!network)
    return network.takeError();
  llvm::Expected<Assignments> assignments = matchPlan(*network, plan);
  if (!assignments)
    return assignments.takeError();

  module.getContext()->loadDialect<posit::PositDialect>();
  PlanRewriter rewriter(*network, std::move(*assignments));
  for (auto weight : llvm::to_vector(network->getOps<nn::ConstantOp>()))
    rewriter.rewrite(weight);
  for (auto kernel : network->getOps<nn::KernelOp>())
    rewriter.rewrite(kernel);
  // A tensor that only passes from codes to codes needs no scale.
  for (auto constant : llvm::to_vector(network->getOps<nn::ConstantOp>()))
    if (constant->use_empty())
      constant.erase();
  return llvm::Error::success();
}
