//===- Doubles.cpp - Keeps the digits of integers cast to double ----------===//

#include "importer/Convert/Doubles.h"
#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Constants.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static bool isWideConstant(Value value) {
  std::optional<nn::ConstantData> data = nn::ConstantData::of(value);
  return data && llvm::any_of(llvm::seq(data->isSplat() ? 1 : data->size()),
                              [&](int64_t i) {
                                float size = std::abs(data->get<float>(i));
                                return size >= 0x1p24F && size <= 0x1p64F;
                              });
}

void IntegerDoubles::recordCast(Tensor from, Tensor to) {
  if (to.type == DataType::Float64 && !isFloat(from.type) &&
      getInfo(from.type).bytes >= 4 &&
      (!to.isConstant() || isWideConstant(to.value)))
    sources[to.value] = from;
}

Tensor IntegerDoubles::getExact(Tensor tensor) const {
  return tensor.type == DataType::Float64
             ? sources.lookup_or(tensor.value, tensor)
             : tensor;
}

bool IntegerDoubles::mayHaveLostDigits(Tensor tensor) const {
  if (tensor.type != DataType::Float64)
    return false;
  if (isWideConstant(tensor.value))
    return true;
  SmallVector<Value> pending = {tensor.value};
  DenseSet<Value> seen;
  while (!sources.empty() && !pending.empty()) {
    Value value = pending.pop_back_val();
    if (sources.contains(value))
      return true;
    if (Operation *op = value.getDefiningOp())
      for (Value operand : op->getOperands())
        if (nn::getTensorType(operand).getElementType().isF32() &&
            seen.insert(operand).second)
          pending.push_back(operand);
  }
  return false;
}

Value IntegerDoubles::leave(TensorBuilder &b, Tensor output) const {
  Tensor exact = getExact(output);
  if (exact.type == output.type)
    return b.leave(output);
  return nn::createMap(
      b, exact.value, [&](ImplicitLocOpBuilder &inner, ValueRange x) {
        return convertScalarToDtype(inner, inner.getLoc(), x[0], b.getF64Type(),
                                    /*isUnsignedCast=*/!isSigned(exact.type));
      });
}
