//===- ChannelFlow.cpp - Follows channels between contractions ------------===//

#include "dialect/NN/Transforms/ChannelFlow.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace pq;
using namespace pq::nn;

static Levels measureConstant(Value tensor, const ChannelLayout &layout) {
  ConstantData data(tensor.getDefiningOp<ConstantOp>().getValue());
  if (!data.getAttr().getElementType().isF32() || data.size() == 0)
    return Levels(layout.count);
  if (data.isSplat())
    return Levels(layout.count, Level::ofConstant(data.get<float>(0)));
  int64_t stride =
      layout.count == 1
          ? 1
          : layout.run * computeStrides(getShape(tensor))[layout.axis];
  Levels levels;
  for (int64_t channel = 0; channel < layout.count; ++channel)
    levels.push_back(Level::ofConstant(data.get<float>(channel * stride)));
  for (int64_t i = 0; i < data.size(); ++i) {
    Level &level = levels[i / stride % layout.count];
    level = level.merge(Level::ofConstant(data.get<float>(i)));
  }
  return levels;
}

/// Whether each index of `axis` of the result comes from that index alone.
static bool keepsAxis(Operation *op, Value operand, int64_t axis) {
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  if (getShape(operand)[axis] != shape[axis])
    return false;
  if (auto slice = dyn_cast<SliceOp>(op))
    return slice.getSteps()[axis] == 1;
  if (auto concat = dyn_cast<ConcatOp>(op))
    return std::cmp_not_equal(concat.getAxis(), axis);
  return !isa<PoolOp>(op) || axis + 1 == std::ssize(shape);
}

static Level combine(Level level, Combiner combiner, int64_t count) {
  if (combiner == Combiner::Product || count == 0)
    return {};
  return combiner == Combiner::Sum ? level.sum(count) : level;
}

/// Whether a window might have no tap inside the input.
static bool mayMissInput(PoolOp pool) {
  for (auto [axis, size] : llvm::enumerate(pool.getWindow())) {
    int64_t input = getShape(pool.getInput())[axis + 1];
    int64_t pad = pool.getPads()[axis];
    int64_t dilation = pool.getDilations()[axis];
    if (dilation > input || pad > (size - 1) * dilation ||
        (getShape(pool)[axis + 1] - 1) * pool.getStrides()[axis] >= input + pad)
      return true;
  }
  return false;
}

static Level poolLevel(PoolOp pool, Level level) {
  if (pool.getCombiner() != Combiner::Sum && mayMissInput(pool))
    return {};
  if (pool.getCombiner() == Combiner::Sum &&
      readsPadding(pool, pool.getWindow()))
    level = level.pad();
  return combine(level, pool.getCombiner(), llvm::product_of(pool.getWindow()));
}

static Levels computeLevels(Operation *op, ArrayRef<Levels> inputs) {
  if (auto map = dyn_cast<MapOp>(op))
    return mapLevels(map, inputs);
  Levels levels = inputs.front();
  for (auto [channel, level] : llvm::enumerate(levels)) {
    for (const Levels &other : inputs.drop_front())
      level = level.merge(other[channel]);
    if (auto pool = dyn_cast<PoolOp>(op))
      level = poolLevel(pool, level);
    else if (auto reduce = dyn_cast<ReduceOp>(op))
      level = combine(level, reduce.getCombiner(),
                      countElements(reduce.getInput()) / countElements(reduce));
  }
  return levels;
}

/// For an op that does not keep the channels of `tensor` apart.
Channels ChannelFlow::mix(Value tensor) {
  if (tensor.getDefiningOp<ConstantOp>())
    return {.layout = {}, .levels = measureConstant(tensor, {})};
  fix(tensor);
  return {.layout = {}, .levels = {mergeLevels(get(tensor).levels)}};
}

/// The level of `operand` in each channel of an op's result.
Levels ChannelFlow::align(Value operand, const Channels &result) {
  const ChannelLayout &layout = result.layout;
  if (layout.count == 1 || getShape(operand)[layout.axis] == 1)
    return Levels(layout.count, mix(operand).levels.front());
  if (operand.getDefiningOp<ConstantOp>())
    return measureConstant(operand, layout);
  if (get(operand).layout == layout) {
    groups.join(result.group, get(operand).group);
    return get(operand).levels;
  }
  groups.join(result.group, fixedGroup);
  return Levels(layout.count, mix(operand).levels.front());
}

Channels ChannelFlow::followChannelwise(Operation *op) {
  Channels result;
  for (Value operand : op->getOperands())
    if (const Channels &input = get(operand);
        input.layout.count > 1 && keepsAxis(op, operand, input.layout.axis)) {
      result = input;
      break;
    }
  SmallVector<Levels> inputs;
  for (Value operand : op->getOperands())
    inputs.push_back(align(operand, result));
  result.levels = computeLevels(op, inputs);
  return result;
}

Channels ChannelFlow::followReshape(ReshapeOp reshape) {
  Channels result = get(reshape.getInput());
  ChannelLayout &layout = result.layout;
  if (layout.count == 1)
    return mix(reshape.getInput());
  int64_t distance =
      layout.run * computeStrides(getShape(reshape.getInput()))[layout.axis];
  Shape strides = computeStrides(getShape(reshape));
  for (auto [axis, size, stride] : llvm::enumerate(getShape(reshape), strides))
    if (distance % stride == 0 &&
        size * stride % (distance * layout.count) == 0) {
      layout.axis = static_cast<int64_t>(axis);
      layout.run = distance / stride;
      return result;
    }
  return mix(reshape.getInput());
}

Channels ChannelFlow::followFilter(Filter filter) {
  Operation *op = filter.getOp();
  Value input = op->getOperand(0);
  int64_t last = getTensorType(input).getRank() - 1;
  Channels read = get(input);
  if (read.layout.axis != last || read.layout.count == 1)
    read = mix(input);
  Levels levels;
  for (int64_t index = 0; index < getShape(input).back(); ++index)
    levels.push_back(read.levels[read.layout.getChannel(index)]);

  Channels result = {{last, 1, filter.countRows()},
                     filter.apply(std::move(levels)),
                     groupCount};
  groups.grow(++groupCount);
  // Cutting a weight that has other readers would only add a copy of it.
  bool isShared = !op->getOperand(1).hasOneUse();
  bool passesOn = filter.isDepthwise() && read.layout == result.layout;
  if (passesOn)
    groups.join(result.group, read.group);
  if (isShared || (filter.countGroups() > 1 && !passesOn)) {
    fix(input);
    groups.join(result.group, fixedGroup);
  }
  if (filter.countRows() == 1)
    groups.join(result.group, fixedGroup);
  filters.push_back(std::move(filter));
  return result;
}

Channels ChannelFlow::follow(Operation *op) {
  if (op->getNumResults() == 1 && op->getNumOperands() > 0 &&
      isa_and_present<NNDialect>(op->getDialect()) &&
      countElements(op->getResult(0)) > 0) {
    if (std::optional<Filter> filter = Filter::of(op))
      return followFilter(std::move(*filter));
    if (isa<MapOp, PoolOp, ReduceOp, SliceOp, ConcatOp>(op))
      return followChannelwise(op);
    if (auto reshape = dyn_cast<ReshapeOp>(op))
      return followReshape(reshape);
    if (auto transpose = dyn_cast<TransposeOp>(op)) {
      Channels result = get(transpose.getInput());
      if (result.layout.count == 1)
        return mix(transpose.getInput());
      result.layout.axis = invertPermutationVector(
          transpose.getPermutation())[result.layout.axis];
      return result;
    }
  }
  for (Value operand : op->getOperands())
    fix(operand);
  if (auto gather = dyn_cast<GatherOp>(op))
    return mix(gather.getInput());
  if (auto softmax = dyn_cast<SoftmaxOp>(op); softmax && !softmax.getLog())
    return {.layout = {}, .levels = {Level::of(0, 0, 1)}};
  return {};
}

ChannelFlow::ChannelFlow(Block &network) : groups(1) {
  for (Value input : network.getArguments())
    tensors[input].levels = {Level::ofInput()};
  for (Operation &op : network) {
    Channels channels = follow(&op);
    for (Value result : op.getResults())
      tensors[result] = channels;
  }
  groups.compress();
  for (Channels &channels : llvm::make_second_range(tensors))
    channels.group = groups[channels.group];
}
