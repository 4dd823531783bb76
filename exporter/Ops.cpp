//===- Ops.cpp - The ops of a kernel, as ONNX nodes -----------------------===//

#include "exporter/Ops.h"

#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Signature.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::exporter;

using nn::Combiner;

static Type getElementType(Value tensor) {
  return getElementTypeOrSelf(tensor);
}
static int64_t getRank(Value tensor) {
  return nn::getTensorType(tensor).getRank();
}

/// As ONNX calls it between two tensors.
static StringRef getOperator(Combiner combiner) {
  constexpr std::array names = {"Add", "Mul", "Max", "Min", "Max", "Min"};
  return names.at(static_cast<size_t>(combiner));
}

Name OpLowering::getIdentity(Combiner combiner, Type type) {
  const StringRef name = getOperator(combiner);
  if (type.isFloat())
    return b.getReal(llvm::StringSwitch<double>(name)
                         .Case("Add", 0)
                         .Case("Mul", 1)
                         .Case("Max", -HUGE_VAL)
                         .Default(HUGE_VAL),
                     getHeldType(type));
  return b.getInteger(llvm::StringSwitch<int64_t>(name)
                          .Case("Add", 0)
                          .Case("Mul", 1)
                          .Case("Max", INT64_MIN)
                          .Default(INT64_MAX));
}

Name OpLowering::reorder(Combiner combiner, const Name &value, Type type) {
  if (combiner != Combiner::UnsignedMax && combiner != Combiner::UnsignedMin)
    return value;
  return b.add(
      "BitwiseXor",
      {value, b.getInteger(llvm::minIntN(type.getIntOrFloatBitWidth()))});
}

Name OpLowering::inOrderOf(Combiner combiner, Value input,
                           function_ref<Name(const Name &)> combine) {
  const Type type = getElementType(input);
  const Name result = combine(reorder(combiner, get(input), type));
  return reorder(combiner, narrow(b, result, type), type);
}

Name OpLowering::lower(nn::ConstantOp op) {
  const nn::ConstantData data(op.getValue());
  const DataType type = nn::getTensorSpec("", op.getType()).type;
  const int64_t size = getInfo(type).bytes;
  std::string bytes;
  for (const int64_t index : llvm::seq(data.size()))
    bytes.append(data.getAddress(index), size);
  const Name stored =
      b.addInitializer(op.getName(), type, nn::getShape(op), bytes);
  return type == getHeldType(op.getType())
             ? stored
             : b.cast(stored, getHeldType(op.getType()));
}

Name OpLowering::take(const Name &tensor, int64_t axis, const Extent &start,
                      int64_t step, const Extent &length) {
  if (step > 0)
    return b.add("Slice",
                 {tensor, b.getShape(start), b.getShape(start + length * step),
                  b.getIntegers(axis), b.getIntegers(step)});
  const Name positions =
      b.add("Add", {b.add("Mul", {b.count(length), b.getInteger(step)}),
                    b.getShape(start)});
  return b.add("Gather", {tensor, positions}, {{"axis", axis}});
}

Name OpLowering::lower(nn::SliceOp op) {
  Name tensor = get(op.getInput());
  for (auto [axis, start, step, from, length] :
       llvm::enumerate(op.getStarts(), op.getSteps(),
                       nn::getExtents(op.getInput()), nn::getExtents(op)))
    if (start != 0 || (step != 1 && length != 1) || from != length)
      tensor = take(tensor, static_cast<int64_t>(axis), start, step, length);
  return tensor;
}

Name OpLowering::lower(nn::MovingSliceOp op) {
  const auto axis = static_cast<int64_t>(op.getAxis());
  return take(get(op.getInput()), axis, op.getStart().getExtents().front(),
              op.getStep(), nn::getExtents(op)[axis]);
}

/// GatherElements does not broadcast, so this reads the input as one list.
Name OpLowering::lower(nn::GatherOp op) {
  const ArrayRef<Extent> extents = nn::getExtents(op.getInput());
  Name offsets = b.getInteger(0);
  for (auto [axis, extent] : llvm::enumerate(extents)) {
    Name index = get(op.getIndices());
    if (axis == op.getAxis())
      index =
          b.add("Where", {b.add("Less", {index, b.getInteger(0)}),
                          b.add("Add", {index, b.getShape(extent)}), index});
    else if (extent == 1)
      continue;
    else
      index = b.count(extent, static_cast<int64_t>(axis), std::ssize(extents));
    const Name stride = b.getShape(multiplyAll(extents.drop_front(axis + 1)));
    offsets = b.add("Add", {offsets, b.add("Mul", {index, stride})});
  }
  return b.add("Gather",
               {b.reshape(get(op.getInput()), multiplyAll(extents)), offsets});
}

Name OpLowering::lower(nn::MapOp op) {
  SmallVector<Name> inputs;
  Extents reached;
  for (auto [input, argument] :
       llvm::zip(op.getInputs(), op.getBody()->getArguments())) {
    inputs.push_back(get(input));
    if (argument.use_empty())
      continue;
    reached.resize(getRank(op), 1);
    for (auto [most, extent] : llvm::zip(reached, nn::getExtents(input)))
      if (extent != 1)
        most = extent;
  }
  const Name result = lowerBlock(*op.getBody(), inputs);
  return ArrayRef<Extent>(reached) == nn::getExtents(op)
             ? result
             : b.expand(result, nn::getExtents(op));
}

Name OpLowering::lower(nn::ReduceOp op) {
  const StringRef name = getOperator(op.getCombiner());
  const std::string reduction = "Reduce" + llvm::StringSwitch<StringRef>(name)
                                               .Case("Add", "Sum")
                                               .Case("Mul", "Prod")
                                               .Default(name)
                                               .str();
  return inOrderOf(op.getCombiner(), op.getInput(), [&](const Name &input) {
    return b.add(reduction, {input, b.getIntegers(op.getAxes())},
                 {{"noop_with_empty_axes", 1}});
  });
}

/// What makes the windows of `op` end with its input: for each spatial axis the
/// padding before, and then for each that after, which may be negative.
template <typename Op>
static Extents findPads(Op op, ArrayRef<int64_t> window) {
  Extents pads(op.getPads());
  for (auto [axis, size] : llvm::enumerate(window))
    pads.push_back((nn::getExtents(op)[axis + 1] - 1) * op.getStrides()[axis] +
                   ((size - 1) * op.getDilations()[axis]) + 1 -
                   op.getPads()[axis] -
                   nn::getExtents(op.getInput())[axis + 1]);
  return pads;
}

static Name pad(GraphBuilder &b, const Name &input, const Extents &pads,
                const Name &value) {
  if (llvm::all_of(pads, [](const Extent &each) { return each == 0; }))
    return input;
  // ONNX Runtime's optimizer overlooks `axes`, so every axis has its pads.
  Extents all = pads;
  all.insert(all.begin() + (std::ssize(pads) / 2), 2, 0);
  all.insert(all.begin(), 0);
  all.push_back(0);
  return b.add("Pad", {input, b.getShape(all), value});
}

/// Runs `compute` with the channels second, as ONNX has them.
static Name withChannelsFirst(GraphBuilder &b, const Name &input, int64_t rank,
                              function_ref<Name(const Name &)> compute) {
  auto order = llvm::to_vector(llvm::seq(rank));
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return b.transpose(compute(b.transpose(input, order)),
                     invertPermutationVector(order));
}

Name OpLowering::lower(nn::PoolOp op) {
  const Combiner combiner = op.getCombiner();
  const ArrayRef<int64_t> window = op.getWindow();
  const Type type = getElementType(op);
  return inOrderOf(combiner, op.getInput(), [&](const Name &input) {
    Name tensor =
        pad(b, input, findPads(op, window), getIdentity(combiner, type));
    if (combiner == Combiner::Max && type.isF32() && window.size() <= 3)
      return withChannelsFirst(b, tensor, getRank(op), [&](const Name &image) {
        return b.add("MaxPool", image,
                     {{"kernel_shape", window.vec()},
                      {"strides", op.getStrides().vec()},
                      {"dilations", op.getDilations().vec()}});
      });
    // One axis at a time takes few nodes, and serves every type.
    for (auto [axis, size, stride, dilation] :
         llvm::enumerate(window, op.getStrides(), op.getDilations())) {
      Name total;
      for (const int64_t tap : llvm::seq(size)) {
        const Name part =
            take(tensor, static_cast<int64_t>(axis) + 1, tap * dilation, stride,
                 nn::getExtents(op)[axis + 1]);
        total = tap == 0 ? part : b.add(getOperator(combiner), {total, part});
      }
      tensor = total;
    }
    return tensor;
  });
}

Name OpLowering::lower(nn::ConvOp op) {
  const ArrayRef<int64_t> window = nn::getShape(op.getFilter()).drop_front(2);
  const Extents pads = findPads(op, window);
  Name input = roundInput(op, get(op.getInput()));
  // Conv leaves out by itself an end that is shorter than a stride.
  Integers own;
  for (auto [place, each] : llvm::enumerate(pads))
    if (each.isFixed() &&
        each.max() > (place < window.size()
                          ? -1
                          : -op.getStrides()[place - window.size()]))
      own.push_back(std::max<int64_t>(each.max(), 0));
  if (own.size() != pads.size()) {
    input = pad(b, input, pads, b.getReal(0));
    own.assign(pads.size(), 0);
  }
  return withChannelsFirst(b, input, getRank(op), [&](const Name &image) {
    SmallVector<Name> inputs = {image, get(op.getFilter())};
    if (op.getBias())
      inputs.push_back(get(op.getBias()));
    return b.add("Conv", inputs,
                 {{"strides", op.getStrides().vec()},
                  {"dilations", op.getDilations().vec()},
                  {"pads", own},
                  {"group", static_cast<int64_t>(op.getGroups())}});
  });
}

Name OpLowering::lower(nn::MatMulOp op) {
  auto order = llvm::to_vector(llvm::seq(getRank(op.getRhs())));
  if (op.getTransposed())
    std::swap(order.back(), order[order.size() - 2]);
  const Name product = b.add("MatMul", {roundInput(op, get(op.getLhs())),
                                        b.transpose(get(op.getRhs()), order)});
  return op.getBias() ? b.add("Add", {product, get(op.getBias())}) : product;
}

Name OpLowering::lower(nn::SoftmaxOp op) {
  const Name input = get(op.getInput());
  const Name result = b.add(op.getLog() ? "LogSoftmax" : "Softmax", input,
                            {{"axis", static_cast<int64_t>(op.getAxis())}});
  // ONNX gives NaN for a row that is all masked.
  const Name masked = b.getReal(-HUGE_VAL);
  return b.add("Where", {b.add("Equal", {input, masked}),
                         op.getLog() ? masked : b.getReal(0), result});
}

Name OpLowering::lower(nn::ScanOp op) {
  const Combiner combiner = op.getCombiner();
  const auto axis = static_cast<int64_t>(op.getAxis());
  return inOrderOf(combiner, op.getInput(), [&](const Name &input) {
    if (combiner == Combiner::Sum)
      return b.add("CumSum", {input, b.getInteger(axis)});
    Extents slice = nn::getExtents(op);
    slice.erase(slice.begin() + axis);
    const DataType type = getHeldType(op.getType());
    return b.scan(input, type, axis,
                  b.expand(getIdentity(combiner, getElementType(op)), slice),
                  type, [&](const Name &element, const Name &total) {
                    return b.add(getOperator(combiner), {total, element});
                  });
  });
}

Name OpLowering::lower(nn::SuppressOp op) {
  const ArrayRef<Extent> extents = nn::getExtents(op);
  const ArrayRef<Extent> keyExtents = nn::getExtents(op.getKeys());
  const Name keys = get(op.getKeys());
  // A float cannot hold every key, so a box scores by its rank.
  const Name boxes = b.getShape(keyExtents.back());
  const Name order = b.add("TopK", {keys, boxes}, {}, /*outputs=*/2);
  const Name ranks =
      b.expand(b.add("Sub", {boxes, b.count(keyExtents.back())}), keyExtents);
  const Name scores =
      b.add("Where",
            {b.add("Equal", {keys, b.getInteger(INT32_MIN)}), b.getInteger(-1),
             b.add("ScatterElements", {keys, order, ranks}, {{"axis", 2}})});
  const Name picks =
      b.add("NonMaxSuppression",
            {get(op.getBoxes()), b.cast(scores, DataType::Float32),
             b.getShape(extents.back()),
             b.reshape(get(op.getOverlap()), Extent(1)), b.getFloats(0.0F, 1)});

  // The picks of each row follow those of the row before.
  auto getColumn = [&](int64_t column) {
    return b.add("Gather", {picks, b.getInteger(column)}, {{"axis", 1}});
  };
  const Name rows =
      b.add("Add", {b.add("Mul", {getColumn(0), b.getShape(extents[1])}),
                    getColumn(1)});
  const Name ones = b.add("Expand", {b.getInteger(1), b.add("Shape", rows)});
  auto countBefore = [&](const Name &counts) {
    return b.add("CumSum", {counts, b.getInteger(0)}, {{"exclusive", 1}});
  };
  const Name counts =
      b.add("ScatterElements",
            {b.expand(b.getInteger(0), extents[0] * extents[1]), rows, ones},
            {{"reduction", "add"}});
  const Name inRow = b.add(
      "Sub", {countBefore(ones), b.add("Gather", {countBefore(counts), rows})});
  const Name places =
      b.add("Add", {b.add("Mul", {rows, b.getShape(extents.back())}), inRow});
  return b.reshape(b.add("ScatterElements",
                         {b.expand(b.getInteger(-1), multiplyAll(extents)),
                          places, getColumn(2)}),
                   extents);
}

Name OpLowering::lower(nn::ScatterOp op) {
  const Name indices =
      b.expand(get(op.getIndices()), nn::getExtents(op.getUpdates()));
  const std::optional<Combiner> combiner = op.getCombiner();
  auto scatter = [&](const Name &input, const Name &updates) {
    return b.add(
        "ScatterElements", {input, indices, updates},
        {{"axis", static_cast<int64_t>(op.getAxis())},
         {"reduction", combiner ? getOperator(*combiner).lower() : "none"}});
  };
  if (!combiner)
    return scatter(get(op.getInput()), get(op.getUpdates()));
  return inOrderOf(*combiner, op.getInput(), [&](const Name &input) {
    return scatter(
        input, reorder(*combiner, get(op.getUpdates()), getElementType(op)));
  });
}

Name OpLowering::lower(nn::RecurOp op) {
  return b.scan(get(op.getSequence()), getHeldType(op.getSequence().getType()),
                0, get(op.getInitial()), getHeldType(op.getType()),
                [&](const Name &element, const Name &state) {
                  return lowerBlock(*op.getBody(), {element, state});
                });
}

Name OpLowering::lower(Operation &op) {
  const auto operands = llvm::map_to_vector(
      op.getOperands(), [&](Value value) { return get(value); });
  return TypeSwitch<Operation *, Name>(&op)
      .Case<nn::ConstantOp, nn::SliceOp, nn::MovingSliceOp, nn::GatherOp,
            nn::MapOp, nn::ReduceOp, nn::PoolOp, nn::ConvOp, nn::MatMulOp,
            nn::SoftmaxOp, nn::ScanOp, nn::SuppressOp, nn::ScatterOp,
            nn::RecurOp>([&](auto own) { return lower(own); })
      .Case<nn::ReshapeOp, nn::RegroupOp>(
          [&](auto own) { return b.reshape(operands[0], nn::getExtents(own)); })
      .Case([&](nn::IotaOp own) {
        const ArrayRef<Extent> extents = nn::getExtents(own);
        const auto axis = static_cast<int64_t>(own.getAxis());
        return b.expand(b.count(extents[axis], axis, std::ssize(extents)),
                        extents);
      })
      .Case([&](nn::SizesOp own) {
        return b.reshape(b.getShape(own.getValues().getExtents()),
                         nn::getExtents(own));
      })
      .Case([&](nn::TransposeOp own) {
        return b.transpose(operands[0], own.getPermutation());
      })
      .Case([&](nn::ConcatOp own) {
        return b.add("Concat", operands,
                     {{"axis", static_cast<int64_t>(own.getAxis())}});
      })
      .Case([&](nn::TopKOp own) {
        return b.add(
            "TopK",
            {operands[0], b.getShape(nn::getExtents(own)[own.getAxis()])},
            {{"axis", static_cast<int64_t>(own.getAxis())}}, /*outputs=*/2);
      })
      .Default([&](Operation *) {
        return isa<nn::MapOp>(op.getParentOp()) ? lowerScalar(b, op, operands)
                                                : Name();
      });
}

Name OpLowering::lowerBlock(Block &block, ArrayRef<Name> arguments) {
  for (auto [argument, name] : llvm::zip_equal(block.getArguments(), arguments))
    names[argument] = name;
  for (Operation &op : block.without_terminator()) {
    Name result = lower(op);
    if (result.empty() && !refused)
      refused = &op;
    names[op.getResult(0)] = std::move(result);
  }
  return get(block.getTerminator()->getOperand(0));
}
