//===- KnownIndices.cpp - What constant indices allow at import -----------===//

#include "importer/Fold/KnownIndices.h"
#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Constants.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using nn::ConstantData;
using nn::getShape;

template <typename Op>
static llvm::Error checkIndicesOf(Op op) {
  int64_t length = getShape(op.getInput())[op.getAxis()];
  if (llvm::is_contained(getShape(op.getIndices()), 0))
    return llvm::Error::success();
  if (length == 0)
    return makeError("it has indices into an empty axis");
  if (std::optional<ConstantData> known = ConstantData::of(op.getIndices()))
    for (int64_t i : llvm::seq(known->isSplat() ? 1 : known->size()))
      if (int64_t index = known->getInteger(i);
          index < -length || index >= length)
        return makeError("index {0} is outside an axis of size {1}", index,
                         length);
  return llvm::Error::success();
}

llvm::Error importer::checkIndices(Operation *op) {
  if (auto gather = dyn_cast<nn::GatherOp>(op))
    return checkIndicesOf(gather);
  if (auto scatter = dyn_cast<nn::ScatterOp>(op))
    return checkIndicesOf(scatter);
  return llvm::Error::success();
}

Value importer::createEqualSlice(nn::GatherOp gather) {
  std::optional<ConstantData> known = ConstantData::of(gather.getIndices());
  if (!known)
    return {};
  size_t axis = gather.getAxis();
  ArrayRef<int64_t> input = getShape(gather.getInput());
  ArrayRef<int64_t> indices = getShape(gather.getIndices());
  auto read = [&](int64_t i) {
    return (known->getInteger(i) + input[axis]) % input[axis];
  };
  int64_t stride = ShapedType::getNumElements(indices.drop_front(axis + 1));
  int64_t start = read(0);
  int64_t step = indices[axis] > 1 ? read(stride) - start : 0;
  for (int64_t i : llvm::seq(known->isSplat() ? 1 : known->size()))
    if (read(i) != start + (i / stride % indices[axis] * step))
      return {};

  Shape starts(input.size());
  Shape steps;
  for (auto [from, to] : llvm::zip(input, getShape(gather)))
    steps.push_back(from == to ? 1 : 0);
  starts[axis] = start;
  steps[axis] = getShape(gather)[axis] > 1 ? step : 1;
  ImplicitLocOpBuilder b(gather.getLoc(), gather);
  return nn::createSlice(b, gather.getInput(), starts, steps, getShape(gather));
}
