//===- Builders.cpp - Creates nn ops and infers their types ---------------===//

#include "dialect/NN/IR/Builders.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq;
using namespace pq::nn;

Value nn::createMap(ImplicitLocOpBuilder &b, ValueRange inputs,
                    ScalarBody body) {
  Shape shape(getShape(inputs.front()));
  Region region;
  Block &block = region.emplaceBlock();
  for (Value input : inputs) {
    for (auto [full, size] : llvm::zip(shape, getShape(input)))
      if (size != 1)
        full = size;
    block.addArgument(getElementTypeOrSelf(input), b.getLoc());
  }
  ImplicitLocOpBuilder inner(b.getLoc(), b.getContext());
  inner.setInsertionPointToEnd(&block);
  Value element = body(inner, block.getArguments());
  YieldOp::create(inner, element);

  Type type = RankedTensorType::get(shape, element.getType());
  auto map = MapOp::create(b, type, inputs);
  map.getRegion().takeBody(region);
  return map;
}

Value nn::createReshape(ImplicitLocOpBuilder &b, Value input,
                        ArrayRef<int64_t> shape) {
  if (getShape(input) == shape)
    return input;
  return ReshapeOp::create(b, getTensorType(input).clone(shape), input);
}

Value nn::createTranspose(ImplicitLocOpBuilder &b, Value input,
                          ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return input;
  Shape shape = applyPermutation(getShape(input), permutation);
  return TransposeOp::create(b, getTensorType(input).clone(shape), input,
                             permutation);
}

Value nn::createSlice(ImplicitLocOpBuilder &b, Value input,
                      ArrayRef<int64_t> starts, ArrayRef<int64_t> steps,
                      ArrayRef<int64_t> shape) {
  auto keepsOrder = [](int64_t step, int64_t size) {
    return step == 1 || size <= 1;
  };
  if (getShape(input) == shape && llvm::all_of_zip(steps, shape, keepsOrder))
    return input;
  return SliceOp::create(b, getTensorType(input).clone(shape), input, starts,
                         steps);
}

Value nn::createConcat(ImplicitLocOpBuilder &b, ValueRange inputs,
                       int64_t axis) {
  SmallVector<Value> parts;
  Shape shape(getShape(inputs.front()));
  shape[axis] = 0;
  for (Value input : inputs) {
    shape[axis] += getShape(input)[axis];
    if (getShape(input)[axis] != 0)
      parts.push_back(input);
  }
  if (parts.size() <= 1)
    return parts.empty() ? inputs.front() : parts.front();
  if (parts.size() > maxConcatParts) {
    SmallVector<Value> branches;
    for (size_t first = 0; first < parts.size(); first += maxConcatParts)
      branches.push_back(createConcat(
          b, ArrayRef(parts).drop_front(first).take_front(maxConcatParts),
          axis));
    return createConcat(b, branches, axis);
  }
  return ConcatOp::create(b, getTensorType(parts.front()).clone(shape), parts,
                          axis);
}

Value nn::createReduce(ImplicitLocOpBuilder &b, Value input, Combiner combiner,
                       ArrayRef<int64_t> axes) {
  Shape shape(getShape(input));
  Shape sorted;
  for (int64_t axis : axes)
    if (std::exchange(shape[axis], 1) != 1)
      sorted.push_back(axis);
  if (sorted.empty())
    return input;
  llvm::sort(sorted);
  return ReduceOp::create(b, getTensorType(input).clone(shape), input, combiner,
                          sorted);
}
