//===- Builders.cpp - Creates nn ops and infers their types ---------------===//

#include "dialect/NN/IR/Builders.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace pq;
using namespace pq::nn;

Value nn::createMap(ImplicitLocOpBuilder &b, ValueRange inputs,
                    ScalarBody body) {
  Extents shape(getExtents(inputs.front()));
  Region region;
  Block &block = region.emplaceBlock();
  for (Value input : inputs) {
    for (auto [full, size] : llvm::zip(shape, getExtents(input)))
      if (size != 1)
        full = size;
    block.addArgument(getElementTypeOrSelf(input), b.getLoc());
  }
  ImplicitLocOpBuilder inner(b.getLoc(), b.getContext());
  inner.setInsertionPointToEnd(&block);
  Value element = body(inner, block.getArguments());
  YieldOp::create(inner, element);

  Type type = getTensorType(shape, element.getType());
  auto map = MapOp::create(b, type, inputs);
  map.getRegion().takeBody(region);
  return map;
}

Value nn::createReshape(ImplicitLocOpBuilder &b, Value input,
                        ArrayRef<Extent> shape) {
  if (getExtents(input) == shape)
    return input;
  if (mergeFixedAxes(getExtents(input)) != mergeFixedAxes(shape))
    return RegroupOp::create(b, withExtents(input, shape), input);
  return ReshapeOp::create(b, withExtents(input, shape), input);
}

Value nn::createTranspose(ImplicitLocOpBuilder &b, Value input,
                          ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return input;
  auto shape = applyPermutation(getExtents(input), permutation);
  return TransposeOp::create(b, withExtents(input, shape), input, permutation);
}

Value nn::createSlice(ImplicitLocOpBuilder &b, Value input,
                      ArrayRef<Extent> starts, ArrayRef<int64_t> steps,
                      ArrayRef<Extent> shape) {
  Shape fixedStarts = getBounds(starts);
  Shape fixedSteps(steps);
  for (auto [axis, start] : llvm::enumerate(starts)) {
    if (start.isFixed())
      continue;
    Extents moved(getExtents(input));
    moved[axis] = shape[axis];
    input = MovingSliceOp::create(b, withExtents(input, moved), input, axis,
                                  b.getAttr<ExtentsAttr>(Extents{start}),
                                  std::exchange(fixedSteps[axis], 1));
    fixedStarts[axis] = 0;
  }
  auto keepsOrder = [](int64_t step, const Extent &size) {
    return step == 1 || size.max() <= 1;
  };
  if (getExtents(input) == shape &&
      llvm::all_of_zip(fixedSteps, shape, keepsOrder))
    return input;
  return SliceOp::create(b, withExtents(input, shape), input, fixedStarts,
                         fixedSteps);
}

Value nn::createConcat(ImplicitLocOpBuilder &b, ValueRange inputs,
                       int64_t axis) {
  SmallVector<Value> parts;
  Extents shape(getExtents(inputs.front()));
  shape[axis] = 0;
  for (Value input : inputs) {
    shape[axis] = shape[axis] + getExtents(input)[axis];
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
  return ConcatOp::create(b, withExtents(parts.front(), shape), parts, axis);
}

Value nn::createReduce(ImplicitLocOpBuilder &b, Value input, Combiner combiner,
                       ArrayRef<int64_t> axes) {
  Extents shape(getExtents(input));
  Shape sorted;
  for (int64_t axis : axes)
    if (std::exchange(shape[axis], 1) != 1)
      sorted.push_back(axis);
  if (sorted.empty())
    return input;
  llvm::sort(sorted);
  return ReduceOp::create(b, withExtents(input, shape), input, combiner,
                          sorted);
}
