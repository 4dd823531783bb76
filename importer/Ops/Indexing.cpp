//===- Indexing.cpp - Ops that select elements, or pad with them ----------===//

#include "dialect/NN/IR/Builders.h"
#include "importer/Convert/Node.h"
#include "importer/Fold/FoldSizes.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

namespace {

/// The positions that a slice reads along one axis.
struct Run {
  Extent start;
  int64_t step;
  Extent size;
};

} // namespace

/// `start` and `end` must keep their signs at all sizes.
static Run clampRun(Extent start, Extent end, int64_t step,
                    const Extent &length) {
  if (length == 0)
    return {0, 1, 0};
  // The largest integer stands for an open end, also when going backward.
  if (step < 0 && (end == INT32_MAX || end == INT64_MAX))
    end = INT64_MIN;
  start = start.min() < 0 ? start + length : start;
  end = end.min() < 0 ? end + length : end;
  step = std::clamp(step, -length.max(), length.max());
  const Extent last = step > 0 ? length : length - 1;
  start = minimum(maximum(start, 0), last);
  end = minimum(maximum(end, step > 0 ? 0 : -1), last);
  const Extent size =
      (step > 0 ? end - start : start - end).ceilDiv(std::abs(step));
  return {start, size.max() > 1 ? step : 1, maximum(size, 0)};
}

/// A position that is negative at some sizes and not at others is taken to keep
/// the sign that it has at most.
static Extent fixSign(Node &node, const Extent &position,
                      const Extent &length) {
  if (position.min() >= 0 || position.max() < 0)
    return position;
  const bool countsBack = position.max() < -position.min();
  node.requireAtLeast(countsBack ? -1 - position : position, 0);
  return maximum(countsBack ? position + length : position, 0);
}

/// Slices one axis between the elements at `place` of the starts and the ends,
/// of which one or both depend on the data.
static FailureOr<Tensor> sliceAtRunTime(Node &node, Tensor x, int64_t axis,
                                        int64_t place, int64_t step) {
  const Extent length = x.getShape()[axis];
  step = std::clamp(step, -length.max() - 1, length.max() + 1);
  auto resolve = [&](size_t input) {
    Tensor list = node.getInput(input);
    Tensor given = node.slice(node.alongAxis(list, 0, 1), 0, place, 1);
    return node.map({given, node.sizes(length)}, [&](Scalars s) {
      Scalar at = s[0].castTo(DataType::Int64);
      const bool endsBack = step < 0 && input == 2;
      if (endsBack)
        at = select((at == INT32_MAX) | (at == at.getInteger(INT64_MAX)),
                    -1 - s[1], at);
      return minimum(maximum(select(at < 0, at + s[1], at), endsBack ? -1 : 0),
                     s[1] - (step < 0 ? 1 : 0));
    });
  };
  std::array kept = {x, resolve(1)};
  Tensor count = node.map({kept[1], resolve(2)}, [&](Scalars s) {
    Scalar stride = s[0].getInteger(std::abs(step));
    return (maximum(step < 0 ? s[0] - s[1] : s[1] - s[0], 0) + stride - 1) /
           stride;
  });
  FailureOr<Extent> size = node.findLength(
      count, length.ceilDiv(std::abs(step)).max(), kept, ":" + Twine(axis));
  if (failed(size))
    return failure();
  return node.take(kept[0], axis,
                   node.map({node.iota(*size), kept[1]}, [&](Scalars s) {
                     return s[1] + (s[0] * s[0].getInteger(step));
                   }));
}

/// An element that depends on the data is absent.
static std::optional<SmallVector<std::optional<Extent>>>
readEnds(Node &node, StringRef name, size_t index) {
  if (!node.hasKnownLengths(index))
    return findKnownElements(node.getInput(index).value);
  const std::optional<Extents> known = node.getLengths(name, index);
  if (!known)
    return std::nullopt;
  return llvm::to_vector_of<std::optional<Extent>>(*known);
}

static LogicalResult convertSlice(Node &node) {
  Tensor x = node.getInput();
  const auto starts = readEnds(node, "starts", 1);
  const auto ends = readEnds(node, "ends", 2);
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

  Extents shape(x.getShape());
  Extents firsts(shape.size(), 0);
  Shape strides(shape.size(), 1);
  for (auto [axis, start, end, step] : llvm::zip(axes, *starts, *ends, steps)) {
    if (!start || !end)
      continue;
    Run run = clampRun(fixSign(node, *start, shape[axis]),
                       fixSign(node, *end, shape[axis]), step, shape[axis]);
    firsts[axis] = run.start;
    strides[axis] = run.step;
    shape[axis] = run.size;
  }
  FailureOr<Tensor> result =
      Tensor{nn::createSlice(node, x.value, firsts, strides, shape), x.type};
  for (const int64_t place : llvm::seq(std::ssize(axes)))
    if (succeeded(result) && !((*starts)[place] && (*ends)[place]))
      result = sliceAtRunTime(node, *result, axes[place], place, steps[place]);
  return failed(result) ? failure() : node.setOutput(*result);
}

static LogicalResult convertSplit(Node &node, int64_t axis) {
  Tensor x = node.getInput();
  const Extent length = x.getShape()[axis];
  auto parts = static_cast<int64_t>(node.getNumOutputs());
  bool mayBeUneven = node.getOpset() >= 18;
  if (mayBeUneven && node.getInt("num_outputs", parts) != parts)
    return node.fail("attribute 'num_outputs' is not its number of outputs");

  Extents sizes = node.getLengths("split", 1).value_or(Extents());
  if (sizes.empty()) {
    sizes.assign(parts, length.ceilDiv(parts));
    if (mayBeUneven)
      sizes.back() = length - (sizes.back() * (parts - 1));
  }
  auto fits = [&](const Extent &size) {
    return size.max() >= 0 && size.min() <= length.max();
  };
  const Extent total = std::accumulate(sizes.begin(), sizes.end(), Extent());
  if (std::ssize(sizes) != parts || !llvm::all_of(sizes, fits) ||
      !mayMatch(total, length))
    return node.fail("an axis of size {0} cannot be split into {1} parts of "
                     "sizes {2}",
                     length, parts, formatList(sizes));

  node.rules->requireEqual(node.getLoc(), total, length);
  Extent start;
  for (auto [index, size] : llvm::enumerate(sizes)) {
    node.beginOutput(index);
    (void)node.setOutput(node.slice(x, axis, start, size), index);
    start = start + size;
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
                              const Extent &before, const Extent &after,
                              StringRef mode) {
  const Extent length = x.getShape()[axis];
  Tensor sources =
      node.map({node.iota(before + length + after), node.sizes(before),
                node.sizes(length - 1)},
               [&](Scalars s) {
                 Scalar at = s[0] - s[1];
                 Scalar last = s[2];
                 if (mode == "edge" || length == 1)
                   return minimum(maximum(at, 0), last);
                 Scalar period =
                     mode == "wrap" ? last + 1 : maximum(last * 2, 1);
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
  Extents pads = node.getLengths("pads", 1).value_or(Extents());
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
    Extent before = pads[index];
    Extent after = pads[index + axes.size()];
    const Extent length = x.getShape()[axis];
    if (std::min(before.max(), after.max()) < -length.max() ||
        std::max(before.max(), after.max()) > maxElements)
      return node.fail("pads {0} are out of range", formatList(pads));

    // A negative pad crops, and does so first.
    const Extent start = maximum(0 - before, 0);
    const Extent kept = length - start - maximum(0 - after, 0);
    bool grows = before.max() > 0 || after.max() > 0;
    if (kept.max() < 0 || (kept == 0 && grows && mode != "constant"))
      return node.fail("pads {0} leave nothing of axis {1}", formatList(pads),
                       axis);
    x = node.slice(x, axis, start, kept);
    if (!grows)
      continue;
    before = maximum(before, 0);
    after = maximum(after, 0);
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
       "constant axes and steps"},
      {"Split", 2, {anything}, withAxis(0, convertSplit)},
      {"Split",
       13,
       {anything, maybe(indices)},
       withAxis(0, convertSplit),
       "constant sizes"},
  };
}
