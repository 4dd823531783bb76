//===- TensorBuilder.cpp - Builds nn ops on tensors with ONNX types -------===//

#include "importer/Convert/TensorBuilder.h"
#include "dialect/NN/IR/Builders.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Signature.h"
#include "importer/Fold/FoldSizes.h"
#include "importer/Onnx/TensorData.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

Tensor TensorBuilder::constant(const TensorData &data) {
  if (data.type == DataType::String)
    return reshape(strings(data.strings),
                   Extents(data.elements.getShapedType().getShape()));
  return enter(nn::createConstant(*this, "", data.elements), data.type);
}

Tensor TensorBuilder::integers(ArrayRef<int64_t> values, DataType type) {
  auto wide = RankedTensorType::get(std::ssize(values), getI64Type());
  Tensor list = constant({nn::createElements(wide, values), DataType::Int64});
  return type == list.type ? list : castTo(list, type);
}

Tensor TensorBuilder::strings(ArrayRef<StringRef> values) {
  Shape numbers;
  for (StringRef value : values)
    numbers.push_back(
        stringNumbers->try_emplace(value, stringNumbers->size()).first->second);
  return {integers(numbers).value, DataType::String};
}

Tensor TensorBuilder::pack(ArrayRef<Tensor> elements, DataType type) {
  auto op = UnrealizedConversionCastOp::create(
      *this, RankedTensorType::get(0, getI8Type()),
      llvm::map_to_vector(elements, std::mem_fn(&Tensor::value)));
  if (!elements.empty())
    op->setAttr("type",
                getI64IntegerAttr(llvm::to_underlying(elements[0].type)));
  return {op.getResult(0), type};
}

SmallVector<Tensor> TensorBuilder::unpack(Tensor sequence) {
  Operation *op = sequence.value.getDefiningOp();
  return llvm::map_to_vector(op->getOperands(), [&](Value element) {
    return Tensor{
        element,
        static_cast<DataType>(op->getAttrOfType<IntegerAttr>("type").getInt())};
  });
}

Tensor TensorBuilder::sizes(ArrayRef<Extent> values) {
  auto type = RankedTensorType::get(std::ssize(values), getI64Type());
  return {createSizes(*this, type, values), DataType::Int64};
}

Tensor TensorBuilder::reals(ArrayRef<double> values, DataType type) {
  auto doubles = RankedTensorType::get(std::ssize(values), getF64Type());
  return constant({nn::createElements(doubles, values), type});
}

Tensor TensorBuilder::splat(double value, DataType type,
                            ArrayRef<Extent> shape) {
  Type inner = getInnerType(getContext(), type);
  Attribute element =
      isFloat(type)
          ? Attribute(getFloatAttr(inner, value))
          : Attribute(getIntegerAttr(inner, static_cast<int64_t>(value)));
  auto one = DenseElementsAttr::get(RankedTensorType::get({}, inner), element);
  return broadcast({nn::createConstant(*this, "", one), type}, shape);
}

Tensor TensorBuilder::iota(const Extent &count) {
  auto type = nn::getTensorType(count, getI64Type());
  return {nn::IotaOp::create(*this, type, uint64_t{0}), DataType::Int64};
}

Tensor TensorBuilder::positions(const Extent &count, int64_t axis,
                                int64_t rank) {
  return alongAxis(iota(count), axis, rank);
}

static Value convertFloats(ImplicitLocOpBuilder &b, Value tensor, Type target) {
  if (nn::getTensorType(tensor).getElementType() == target)
    return tensor;
  return nn::createMap(
      b, tensor, [&](ImplicitLocOpBuilder &inner, ValueRange x) {
        return convertScalarToDtype(inner, inner.getLoc(), x[0], target,
                                    /*isUnsignedCast=*/false);
      });
}

Tensor TensorBuilder::enter(Value value, DataType type) {
  return {convertFloats(*this, value, getInnerType(getContext(), type)), type};
}

Value TensorBuilder::leave(Tensor tensor) {
  return convertFloats(*this, tensor.value,
                       nn::getElementType(getContext(), tensor.type));
}

Tensor TensorBuilder::map(ArrayRef<Tensor> inputs, Body body) {
  Extents shape;
  for (Tensor input : inputs)
    shape = broadcastShapes(shape, input.getShape()).value_or(shape);
  SmallVector<Value> values;
  for (Tensor input : inputs)
    values.push_back(conform(raiseRank(input, std::ssize(shape)), shape).value);

  Tensor result;
  result.value = nn::createMap(
      *this, values, [&](ImplicitLocOpBuilder &inner, ValueRange arguments) {
        SmallVector<Scalar> scalars;
        for (auto [argument, input] : llvm::zip(arguments, inputs))
          scalars.emplace_back(inner, argument, input.type);
        Scalar element = body(scalars);
        result.type = element.getType();
        return element.getStored();
      });

  auto op = result.value.getDefiningOp<nn::MapOp>();
  if (values.size() == 1 && op.getBody()->without_terminator().empty()) {
    op.erase();
    result.value = values.front();
  }
  return result;
}

Tensor TensorBuilder::mapUnrounded(ArrayRef<Tensor> inputs, Body body) {
  Tensor result = map(inputs, body);
  if (auto op = result.value.getDefiningOp<nn::MapOp>())
    op.setMark(nn::MapOp::unroundedMark);
  return result;
}

Tensor TensorBuilder::castTo(Tensor input, DataType type) {
  return map(input, [&](Scalars s) { return s[0].castTo(type); });
}

Tensor TensorBuilder::scale(Tensor input, double factor) {
  return factor == 1 ? input : multiply(input, splat(factor, input.type));
}

Tensor TensorBuilder::add(Tensor x, Tensor y) {
  return map({x, y}, [](Scalars s) { return s[0] + s[1]; });
}

Tensor TensorBuilder::multiply(Tensor x, Tensor y) {
  return map({x, y}, [](Scalars s) { return s[0] * s[1]; });
}

Tensor TensorBuilder::reshape(Tensor input, ArrayRef<Extent> shape) {
  return {nn::createReshape(*this, input.value, shape), input.type};
}

Tensor TensorBuilder::flatten(Tensor input, int64_t axis) {
  ArrayRef<Extent> shape = input.getShape();
  return reshape(input, {multiplyAll(shape.take_front(axis)),
                         multiplyAll(shape.drop_front(axis))});
}

Tensor TensorBuilder::squeeze(Tensor input, ArrayRef<int64_t> axes) {
  Extents shape;
  for (int64_t axis : llvm::seq(input.getRank()))
    if (!llvm::is_contained(axes, axis))
      shape.push_back(input.getShape()[axis]);
  return reshape(input, shape);
}

Tensor TensorBuilder::raiseRank(Tensor input, int64_t rank) {
  Extents shape(rank - input.getRank(), 1);
  llvm::append_range(shape, input.getShape());
  return reshape(input, shape);
}

Tensor TensorBuilder::alongAxis(Tensor input, int64_t axis, int64_t rank) {
  Extents shape(rank, 1);
  shape[axis] = input.getNumElements();
  return reshape(input, shape);
}

Tensor TensorBuilder::broadcast(Tensor input, ArrayRef<Extent> shape) {
  input = conform(raiseRank(input, std::ssize(shape)), shape);
  Shape steps;
  for (auto [from, to] : llvm::zip(input.getShape(), shape))
    steps.push_back(from == to ? 1 : 0);
  return {
      nn::createSlice(*this, input.value, Extents(shape.size()), steps, shape),
      input.type};
}

Tensor TensorBuilder::conform(Tensor input, ArrayRef<Extent> shape) {
  Extents fitted(input.getShape());
  for (auto [own, wanted] :
       llvm::zip(llvm::reverse(fitted), llvm::reverse(shape)))
    if (own != wanted && own != 1 && wanted != 1)
      rules->requireEqual(getLoc(), std::exchange(own, wanted), wanted);
  return {nn::createSlice(*this, input.value, Extents(fitted.size()),
                          Shape(fitted.size(), 1), fitted),
          input.type};
}

Tensor TensorBuilder::transpose(Tensor input, ArrayRef<int64_t> permutation) {
  return {nn::createTranspose(*this, input.value, permutation), input.type};
}

Tensor TensorBuilder::moveAxis(Tensor input, int64_t from, int64_t to) {
  Shape permutation = llvm::to_vector(llvm::seq(input.getRank()));
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return transpose(input, permutation);
}

Tensor TensorBuilder::splitAxis(Tensor input, int64_t axis,
                                ArrayRef<Extent> sizes) {
  Extents shape(input.getShape());
  shape.insert(shape.erase(shape.begin() + axis), sizes.begin(), sizes.end());
  return reshape(input, shape);
}

Tensor TensorBuilder::mergeAxes(Tensor input, int64_t axis) {
  Extents shape(input.getShape());
  shape[axis + 1] = shape[axis + 1] * shape[axis];
  shape.erase(shape.begin() + axis);
  return reshape(input, shape);
}

Tensor TensorBuilder::slice(Tensor input, int64_t axis, const Extent &start,
                            const Extent &size, int64_t step) {
  Extents starts(input.getRank());
  Shape steps(input.getRank(), 1);
  Extents shape(input.getShape());
  starts[axis] = start;
  steps[axis] = step;
  shape[axis] = size;
  return {nn::createSlice(*this, input.value, starts, steps, shape),
          input.type};
}

Tensor TensorBuilder::reverse(Tensor input, int64_t axis) {
  const Extent length = input.getShape()[axis];
  return slice(input, axis, length - 1, length, -1);
}

Tensor TensorBuilder::repeat(Tensor input, int64_t axis, const Extent &run,
                             const Extent &count) {
  Extents shape(input.getShape());
  if (count == 1 || shape[axis] == 0)
    return input;
  Tensor runs =
      splitAxis(input, axis, {*shape[axis].divideExactly(run), 1, run});
  shape[axis] = shape[axis] * count;
  return reshape(slice(runs, axis + 1, 0, count, 0), shape);
}

Tensor TensorBuilder::pad(Tensor input, int64_t axis, const Extent &before,
                          const Extent &after, Tensor value) {
  auto createBorder = [&](const Extent &size) {
    Extents shape(input.getShape());
    shape[axis] = size;
    return broadcast(value, shape);
  };
  return concat({createBorder(before), input, createBorder(after)}, axis);
}

Tensor TensorBuilder::concat(ArrayRef<Tensor> inputs, int64_t axis) {
  auto values = llvm::map_to_vector(inputs, [&](Tensor input) {
    Extents others(inputs.front().getShape());
    others[axis] = 1;
    return conform(input, others).value;
  });
  return {nn::createConcat(*this, values, axis), inputs.front().type};
}

Tensor TensorBuilder::take(Tensor input, int64_t axis, Tensor indices) {
  return gather(input, axis, alongAxis(indices, axis, input.getRank()));
}

Tensor TensorBuilder::gather(Tensor input, int64_t axis, Tensor indices) {
  Extents shape(input.getShape());
  for (int64_t other : llvm::seq(input.getRank()))
    if (other == axis || shape[other] == 1)
      shape[other] = indices.getShape()[other];
  return {nn::GatherOp::create(*this, nn::withExtents(input.value, shape),
                               input.value, conform(indices, shape).value,
                               axis),
          input.type};
}

Tensor TensorBuilder::scatter(Tensor input, int64_t axis, Tensor indices,
                              Tensor updates,
                              std::optional<nn::Combiner> combiner) {
  if (updates.getNumElements() == 0)
    return input;
  nn::CombinerAttr attribute;
  if (combiner)
    attribute = getAttr<nn::CombinerAttr>(adaptCombiner(*combiner, input.type));
  return {nn::ScatterOp::create(
              *this, input.value.getType(), updates.value, input.value,
              conform(indices, updates.getShape()).value, attribute, axis),
          input.type};
}

Tensor TensorBuilder::accumulate(Tensor input, int64_t axis) {
  return {nn::ScanOp::create(*this, input.value.getType(), input.value,
                             nn::Combiner::Sum, axis),
          input.type};
}

Tensor TensorBuilder::reduce(Tensor input, nn::Combiner combiner,
                             ArrayRef<int64_t> axes) {
  return {nn::createReduce(*this, input.value,
                           adaptCombiner(combiner, input.type), axes),
          input.type};
}

Tensor TensorBuilder::mean(Tensor input, ArrayRef<int64_t> axes) {
  Extent total = 1;
  for (int64_t axis : axes)
    total = total * input.getShape()[axis];
  Tensor sum = reduce(input, nn::Combiner::Sum, axes);
  if (!total.isFixed())
    return map({sum, sizes(total)}, [&](Scalars s) {
      const bool isDouble = input.type == DataType::Float64;
      return s[0] / s[1].castTo(isDouble ? input.type : DataType::Float32);
    });
  const auto count = static_cast<double>(total.max());
  if (input.type != DataType::Float64)
    return scale(sum, 1 / count);
  return map(sum, [&](Scalars s) { return s[0] / count; });
}

/// What nn.softmax gives, which takes no doubles.
static Tensor spellOutSoftmax(TensorBuilder &b, Tensor input, int64_t axis,
                              bool isLog) {
  Tensor shifted =
      b.map({input, b.reduce(input, nn::Combiner::Max, axis)}, [](Scalars s) {
        return s[0] - maximum(s[1], std::numeric_limits<double>::lowest());
      });
  Tensor weights = b.map(shifted, [](Scalars s) { return exp(s[0]); });
  Tensor total = b.map(b.reduce(weights, nn::Combiner::Sum, axis),
                       [](Scalars s) { return maximum(s[0], 1); });
  return b.map({isLog ? shifted : weights, total}, [&](Scalars s) {
    return isLog ? s[0] - log(s[1]) : s[0] / s[1];
  });
}

Tensor TensorBuilder::softmax(Tensor input, int64_t axis, bool isLog) {
  if (input.type == DataType::Float64)
    return spellOutSoftmax(*this, input, axis, isLog);
  return {nn::SoftmaxOp::create(*this, input.value.getType(), input.value, axis,
                                isLog),
          input.type};
}

Tensor TensorBuilder::matmul(Tensor lhs, Tensor rhs, bool transposed,
                             Tensor bias) {
  Extents shape(lhs.getShape());
  for (auto [full, size] : llvm::zip(shape, rhs.getShape().drop_back(2)))
    if (full == 1)
      full = size;
  Extents right = shape;
  right.end()[-2] = 1;
  if (!transposed)
    std::swap(right.end()[-2], right.back());
  rhs = conform(rhs, right);
  shape.back() = rhs.getShape()[rhs.getRank() - (transposed ? 2 : 1)];
  return {nn::MatMulOp::create(*this, nn::withExtents(lhs.value, shape),
                               lhs.value, rhs.value, bias.value, transposed),
          lhs.type};
}

nn::Combiner importer::adaptCombiner(nn::Combiner combiner, DataType type) {
  if (isFloat(type) || isSigned(type))
    return combiner;
  if (combiner == nn::Combiner::Max)
    return nn::Combiner::UnsignedMax;
  return combiner == nn::Combiner::Min ? nn::Combiner::UnsignedMin : combiner;
}

std::optional<Extents> importer::broadcastShapes(ArrayRef<Extent> x,
                                                 ArrayRef<Extent> y) {
  Extents shape(x);
  shape.insert(shape.begin(), y.size() - std::min(x.size(), y.size()), 1);
  for (auto [full, size] : llvm::zip(llvm::reverse(shape), llvm::reverse(y))) {
    if (full == 1)
      full = size;
    else if (size != 1 && !mayMatch(full, size))
      return std::nullopt;
  }
  return shape;
}
