//===- KernelEditor.cpp - Gives formed kernels new constants --------------===//

#include "quantizer/Apply/KernelEditor.h"

#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Constants.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// Empty if the contraction has no bias.
static MutableOperandRange getBiasOperands(Operation *contraction) {
  if (auto conv = dyn_cast<nn::ConvOp>(contraction))
    return conv.getBiasMutable();
  return cast<nn::MatMulOp>(contraction).getBiasMutable();
}

static Value getBias(Operation *contraction) {
  MutableOperandRange bias = getBiasOperands(contraction);
  return bias.empty() ? Value() : bias[0].get();
}

KernelEditor::KernelEditor(func::FuncOp network) {
  for (Operation &op : network.front().without_terminator())
    names.insert(op.getAttrOfType<StringAttr>("name"));
}

Value KernelEditor::createConstant(Operation *before, const Twine &name,
                                   ArrayRef<int64_t> shape,
                                   ArrayRef<float> values) {
  std::string unique = name.str();
  while (!names.insert(unique).second)
    unique += '_';
  ImplicitLocOpBuilder b(before->getLoc(), before);
  auto type = RankedTensorType::get(shape, b.getF32Type());
  return nn::createConstant(b, unique, nn::createElements(type, values));
}

Value KernelEditor::pass(nn::KernelOp kernel, Value tensor) {
  kernel.getInputsMutable().append(tensor);
  return kernel.getBody()->addArgument(tensor.getType(), tensor.getLoc());
}

Value KernelEditor::passVector(nn::KernelOp kernel, StringRef suffix,
                               int64_t rank, ArrayRef<float> values) {
  nn::Shape shape(rank, 1);
  shape.back() = std::ssize(values);
  return pass(kernel,
              createConstant(kernel, kernel.getName() + suffix, shape, values));
}

nn::MapOp KernelEditor::createShift(Value tensor, ArrayRef<int> exponents) {
  std::vector<float> powers;
  for (int exponent : exponents)
    powers.push_back(std::ldexp(1.0F, exponent));
  auto kernel = tensor.getParentRegion()->getParentOfType<nn::KernelOp>();
  Value factors =
      passVector(kernel, ".shift", nn::getTensorType(tensor).getRank(), powers);
  ImplicitLocOpBuilder b(kernel.getLoc(), kernel.getContext());
  b.setInsertionPointAfterValue(tensor);
  return nn::createMap<arith::MulFOp>(b, {tensor, factors})
      .getDefiningOp<nn::MapOp>();
}

std::optional<std::vector<float>>
KernelEditor::readBias(Operation *contraction) {
  std::vector<float> values(nn::getShape(contraction->getResult(0)).back());
  Value bias = getBias(contraction);
  if (!bias)
    return values;
  std::optional<nn::ConstantData> data = nn::ConstantData::of(bias);
  if (!data)
    return std::nullopt;
  for (auto [index, value] : llvm::enumerate(values))
    value = data->get<float>(static_cast<int64_t>(index));
  return values;
}

void KernelEditor::setBias(Operation *contraction, ArrayRef<float> bias) {
  auto kernel = contraction->getParentOfType<nn::KernelOp>();
  Value old = getBias(contraction);
  getBiasOperands(contraction).assign(passVector(kernel, ".bias", 1, bias));
  if (!old || !old.use_empty())
    return;
  if (auto argument = dyn_cast<BlockArgument>(old)) {
    kernel.getInputsMutable().erase(argument.getArgNumber());
    kernel.getBody()->eraseArgument(argument.getArgNumber());
  } else {
    old.getDefiningOp()->erase();
  }
}

void KernelEditor::addToBias(Operation *contraction, ArrayRef<float> addends) {
  if (std::optional<std::vector<float>> bias = readBias(contraction)) {
    for (auto [value, addend] : llvm::zip_equal(*bias, addends))
      value += addend;
    setBias(contraction, *bias);
    return;
  }
  Value constant = passVector(contraction->getParentOfType<nn::KernelOp>(),
                              ".correction", 1, addends);
  ImplicitLocOpBuilder b(contraction->getLoc(), contraction);
  getBiasOperands(contraction)
      .assign(
          nn::createMap<arith::AddFOp>(b, {getBias(contraction), constant}));
}
