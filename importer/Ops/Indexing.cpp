//===- Indexing.cpp - Ops that select elements, or pad with them ----------===//

#include "dialect/NN/IR/Builders.h"
#include "importer/Convert/Node.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

namespace {

/// The positions that a slice reads along one axis.
struct Run {
  int64_t start;
  int64_t step;
  int64_t size;
};

} // namespace

static Run clampRun(int64_t start, int64_t end, int64_t step, int64_t length) {
  if (length == 0)
    return {0, 1, 0};
  // The largest integer stands for an open end, also when going backward.
  if (step < 0 && (end == INT32_MAX || end == INT64_MAX))
    end = INT64_MIN;
  start += start < 0 ? length : 0;
  end += end < 0 ? length : 0;
  step = std::clamp(step, -length, length);
  int64_t last = step > 0 ? length : length - 1;
  start = std::clamp<int64_t>(start, 0, last);
  end = std::clamp<int64_t>(end, step > 0 ? 0 : -1, last);
  int64_t size = llvm::divideCeilSigned(end - start, step);
  return {start, size > 1 ? step : 1, std::max<int64_t>(size, 0)};
}

static LogicalResult convertSlice(Node &node) {
  Tensor x = node.getInput();
  std::optional<Shape> starts = node.getList("starts", 1);
  std::optional<Shape> ends = node.getList("ends", 2);
  if (!starts || !ends)
    return node.fail("attribute 'starts' or 'ends' is missing");
  Shape axes =
      node.resolveAxes(node.getList("axes", 3).value_or(llvm::to_vector(
                           llvm::seq<int64_t>(std::ssize(*starts)))),
                       x.getRank());
  Shape steps = node.getConstantInts(4).value_or(Shape(axes.size(), 1));
  if (!llvm::all_equal(
          {starts->size(), ends->size(), axes.size(), steps.size()}))
    return node.fail("its starts, ends, axes and steps differ in length");
  if (llvm::is_contained(steps, 0))
    return node.fail("a step is 0");

  Shape shape(x.getShape());
  Shape firsts(shape.size(), 0);
  Shape strides(shape.size(), 1);
  for (auto [axis, start, end, step] : llvm::zip(axes, *starts, *ends, steps)) {
    Run run = clampRun(start, end, step, shape[axis]);
    firsts[axis] = run.start;
    strides[axis] = run.step;
    shape[axis] = run.size;
  }
  return node.setOutput(
      {nn::createSlice(node, x.value, firsts, strides, shape), x.type});
}

static LogicalResult convertSplit(Node &node, int64_t axis) {
  Tensor x = node.getInput();
  int64_t length = x.getShape()[axis];
  auto parts = static_cast<int64_t>(node.getNumOutputs());
  bool mayBeUneven = node.getOpset() >= 18;
  if (mayBeUneven && node.getInt("num_outputs", parts) != parts)
    return node.fail("attribute 'num_outputs' is not its number of outputs");

  Shape sizes = node.getList("split", 1).value_or(Shape());
  if (sizes.empty()) {
    sizes.assign(parts, llvm::divideCeilSigned(length, parts));
    if (mayBeUneven)
      sizes.back() = length - (sizes.back() * (parts - 1));
  }
  auto fits = [&](int64_t size) { return size >= 0 && size <= length; };
  if (std::ssize(sizes) != parts || !llvm::all_of(sizes, fits) ||
      llvm::sum_of(sizes) != length)
    return node.fail("an axis of size {0} cannot be split into {1} parts of "
                     "sizes {2}",
                     length, parts, formatList(sizes));

  int64_t start = 0;
  for (auto [index, size] : llvm::enumerate(sizes)) {
    node.beginOutput(index);
    (void)node.setOutput(node.slice(x, axis, start, size), index);
    start += size;
  }
  return success();
}

static LogicalResult convertGather(Node &node, int64_t axis) {
  Tensor x = node.getInput(0);
  Tensor indices = node.getInput(1);
  return node.setOutput(
      node.splitAxis(node.take(x, axis, indices), axis, indices.getShape()));
}

static Tensor padWithElements(Node &node, Tensor x, int64_t axis,
                              int64_t before, int64_t after, StringRef mode) {
  int64_t length = x.getShape()[axis];
  Tensor sources =
      node.map(node.iota(before + length + after), [&](Scalars position) {
        Scalar at = position[0] - position[0].getInteger(before);
        Scalar last = at.getInteger(length - 1);
        if (mode == "edge" || length == 1)
          return minimum(maximum(at, 0), last);
        Scalar period = mode == "wrap" ? last + 1 : last * 2;
        Scalar phase = ((at % period) + period) % period;
        return select(phase > last, period - phase, phase);
      });
  return node.take(x, axis, sources);
}

static Tensor readPadValue(Node &node) {
  if (Tensor value = node.getInput(2); value && value.getNumElements() != 0)
    return value;
  return node.splat(node.getOpset() < 11 ? node.getFloat("value", 0) : 0,
                    node.getInput().type);
}

static LogicalResult convertPad(Node &node) {
  Tensor x = node.getInput();
  StringRef mode =
      node.getChoice("mode", {"constant", "reflect", "edge", "wrap"});
  Shape pads = node.getList("pads", 1).value_or(Shape());
  Shape axes = node.resolveAxes(
      node.getConstantInts(3).value_or(llvm::to_vector(llvm::seq(x.getRank()))),
      x.getRank());
  if (pads.size() != 2 * axes.size())
    return node.fail("pads {0} must have {1} elements", formatList(pads),
                     2 * axes.size());
  Tensor value = readPadValue(node);
  if (value.getNumElements() != 1)
    return node.fail("the value to pad with must be one number");
  value = node.reshape(value, {});
  value.type = x.type;

  for (auto [index, axis] : llvm::enumerate(axes)) {
    int64_t before = pads[index];
    int64_t after = pads[index + axes.size()];
    int64_t length = x.getShape()[axis];
    if (std::min(before, after) < -length ||
        std::max(before, after) > maxElements)
      return node.fail("pads {0} are out of range", formatList(pads));
    // A negative pad crops, and does so first.
    int64_t start = std::max<int64_t>(-before, 0);
    int64_t kept = length - start - std::max<int64_t>(-after, 0);
    bool grows = before > 0 || after > 0;
    if (kept < 0 || (kept == 0 && grows && mode != "constant"))
      return node.fail("pads {0} leave nothing of axis {1}", formatList(pads),
                       axis);
    x = node.slice(x, axis, start, kept);
    if (!grows)
      continue;
    before = std::max<int64_t>(before, 0);
    after = std::max<int64_t>(after, 0);
    x = mode == "constant"
            ? node.pad(x, axis, before, after, value)
            : padWithElements(node, x, axis, before, after, mode);
  }
  return node.setOutput(x);
}

std::vector<Converter> importer::getIndexingConverters() {
  using namespace operands;
  return {
      {"Gather", 1, {anything, indices}, withAxis(0, convertGather)},
      {"Pad", 2, {real}, convertPad},
      {"Pad", 11, {anything, indices, maybe(anything)}, convertPad},
      {"Pad",
       18,
       {anything, indices, maybe(anything), maybe(indices)},
       convertPad,
       "constant pads and axes"},
      {"Slice", 1, {anything}, convertSlice},
      {"Slice",
       10,
       {anything, indices, indices, maybe(indices), maybe(indices)},
       convertSlice,
       "constant starts, ends, axes and steps"},
      {"Split", 2, {anything}, withAxis(0, convertSplit)},
      {"Split",
       13,
       {anything, maybe(indices)},
       withAxis(0, convertSplit),
       "constant sizes"},
  };
}
