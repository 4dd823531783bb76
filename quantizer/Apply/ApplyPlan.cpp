//===- ApplyPlan.cpp - Stores a network's tensors as a plan says ----------===//

#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/InputRounding.h"
#include "dialect/Posit/IR/PositOps.h"
#include "quantizer/Apply/ApplyShifts.h"
#include "quantizer/Apply/MatchPlan.h"
#include "quantizer/Apply/Quantizer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

static RankedTensorType getPositTensorType(Value tensor, PositFormat format) {
  return nn::getTensorType(tensor).clone(
      posit::PositType::get(tensor.getContext(), format));
}

template <typename Conversion>
static void setWindow(Conversion op, const Assignment &assignment) {
  if (const std::optional<posit::Window> window = assignment.window)
    op.setWindow(ArrayRef{window->low, window->high});
}

namespace {

class PlanRewriter {
public:
  explicit PlanRewriter(func::FuncOp network)
      : network(network), editor(network) {}

  void run(ArrayRef<Match> matches);

private:
  const Assignment *find(Value tensor) const;
  void createScale(Value tensor, StringRef name);
  Value passScale(nn::KernelOp kernel, Value tensor);
  void storeCodes(nn::ConstantOp weight, const TensorPlan &entry);
  bool keepsCodes(nn::KernelOp kernel) const;
  void workOnCodes(nn::KernelOp kernel);
  void convertAtBoundaries(nn::KernelOp kernel);

  func::FuncOp network;
  KernelEditor editor;
  /// What each conversion does. A weight's scales may take in shifts.
  Assignments assignments;
  /// The nn.constant that holds each posit tensor's scales.
  DenseMap<Value, Value> scales;
};

} // namespace

/// Null for a tensor that stays f32.
const Assignment *PlanRewriter::find(Value tensor) const {
  auto found = assignments.find(tensor);
  return found == assignments.end() ? nullptr : &found->second;
}

void PlanRewriter::createScale(Value tensor, StringRef name) {
  const Assignment &assignment = assignments.at(tensor);
  std::vector<int64_t> shape = assignment.scaleShape;
  shape.resize(nn::getShape(tensor).size(), 1);
  scales[tensor] = editor.createConstant(
      tensor.getDefiningOp(), name + ".scale", shape, assignment.scales);
}

Value PlanRewriter::passScale(nn::KernelOp kernel, Value tensor) {
  return KernelEditor::pass(kernel, scales.at(tensor));
}

void PlanRewriter::storeCodes(nn::ConstantOp weight, const TensorPlan &entry) {
  if (!entry.assignment)
    return;
  const Assignment &planned = *entry.assignment;
  RankedTensorType type = getPositTensorType(weight, planned.format);
  Type storageType = posit::getPositElementType(type).getStorageType();
  ElementsAttr codes = nn::createElements(
      type.clone(storageType), [&](MutableArrayRef<char> bytes) {
        std::vector<float> storage;
        if (entry.rounded)
          llvm::copy(entry.rounded->codes, bytes.data());
        else
          encode(planned, type.getShape(), getWeightValues(weight, storage),
                 bytes.data());
      });
  ImplicitLocOpBuilder b(weight.getLoc(), weight);
  Value constant = posit::ConstantOp::create(b, type, codes);
  Assignment assignment = std::move(assignments[weight]);
  assignments.erase(weight);
  assignments[constant] = std::move(assignment);
  createScale(constant, weight.getName());
  weight.replaceAllUsesWith(constant);
  weight.erase();
}

bool PlanRewriter::keepsCodes(nn::KernelOp kernel) const {
  const Assignment *stored = find(kernel);
  return stored && canWorkOnCodes(kernel) &&
         (stored->shifts.empty() || keepsChannelsInPlace(kernel)) &&
         llvm::all_of(kernel.getInputs(), [&](Value input) {
           const Assignment *loaded = find(input);
           return loaded ? *loaded == *stored : !isFloatTensor(input);
         });
}

void PlanRewriter::convertAtBoundaries(nn::KernelOp kernel) {
  Block *body = kernel.getBody();
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), body);
  for (auto [index, input] :
       llvm::enumerate(llvm::to_vector(kernel.getInputs()))) {
    const Assignment *loaded = find(input);
    if (!loaded)
      continue;
    Value argument = body->getArgument(index);
    auto dequantize = posit::DequantizeOp::create(
        b, argument.getType(), argument, passScale(kernel, input),
        APFloat(loaded->offset));
    setWindow(dequantize, *loaded);
    argument.replaceAllUsesExcept(dequantize, dequantize);
    argument.setType(input.getType());
  }

  const Assignment *stored = find(kernel);
  if (!stored)
    return;
  createScale(kernel, kernel.getName());
  b.setInsertionPoint(body->getTerminator());
  RankedTensorType type =
      getPositTensorType(kernel.getStoredValue(), stored->format);
  auto codes = posit::QuantizeOp::create(
      b, type, kernel.getStoredValue(), passScale(kernel, kernel),
      APFloat(stored->offset), stored->flush);
  setWindow(codes, *stored);
  body->getTerminator()->setOperand(0, codes);
  kernel.getResult().setType(getPositTensorType(kernel, stored->format));
}

void PlanRewriter::workOnCodes(nn::KernelOp kernel) {
  PositFormat format = assignments.at(kernel).format;
  auto retype = [&](ValueRange values) {
    for (Value value : values)
      if (isFloatTensor(value))
        value.setType(getPositTensorType(value, format));
  };
  retype(kernel.getBody()->getArguments());
  for (Operation &op : *kernel.getBody())
    retype(op.getResults());
  retype(kernel->getResults());
  createScale(kernel, kernel.getName());
}

void PlanRewriter::run(ArrayRef<Match> matches) {
  for (const auto &[tensor, entry] : matches) {
    if (const std::optional<Assignment> &assignment = entry->assignment)
      (assignments[tensor.value] = *assignment).simplify();
    if (entry->roundsInput)
      tensor.contraction->setAttr(nn::roundsInputAttrName,
                                  UnitAttr::get(network.getContext()));
    if (entry->roundsInputToBytes)
      tensor.contraction->setAttr(nn::roundsToBytesAttrName,
                                  UnitAttr::get(network.getContext()));
    if (const std::optional<RoundedWeight> &rounded = entry->rounded;
        rounded && !rounded->biasCorrection.empty())
      editor.addToBias(tensor.contraction, rounded->biasCorrection);
  }
  DenseSet<Operation *> onCodes;
  for (auto kernel : network.getOps<nn::KernelOp>()) {
    if (keepsCodes(kernel))
      onCodes.insert(kernel);
    else
      applyShifts(kernel, assignments, editor);
  }
  for (const auto &[tensor, entry] : matches)
    if (tensor.kind == TensorKind::Weight)
      storeCodes(tensor.value.getDefiningOp<nn::ConstantOp>(), *entry);
  for (auto kernel : network.getOps<nn::KernelOp>()) {
    if (onCodes.contains(kernel))
      workOnCodes(kernel);
    else
      convertAtBoundaries(kernel);
  }
  // Replaced biases, and the scales of what only passes from codes to codes.
  for (auto constant : llvm::to_vector(network.getOps<nn::ConstantOp>()))
    if (constant->use_empty())
      constant.erase();
}

llvm::Error quantizer::applyPlan(ModuleOp module, const Plan &plan) {
  llvm::Expected<func::FuncOp> network = getFusedNetwork(module);
  if (!network)
    return network.takeError();
  llvm::Expected<std::vector<Match>> matches = matchPlan(*network, plan);
  if (!matches)
    return matches.takeError();
  module.getContext()->loadDialect<arith::ArithDialect, posit::PositDialect>();
  PlanRewriter(*network).run(*matches);
  return llvm::Error::success();
}
