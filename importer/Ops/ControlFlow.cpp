//===- ControlFlow.cpp - If, Loop and Scan, as straight-line code ---------===//

#include "importer/Convert/Scope.h"
#include "importer/Ops/Subgraphs.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static LogicalResult setOutputs(Node &node, const FailureOr<Tensors> &results) {
  if (failed(results))
    return failure();
  for (auto [index, result] : llvm::enumerate(*results))
    (void)node.setOutput(result, index);
  return success();
}

static LogicalResult convertIf(Node &node) {
  auto count = static_cast<int64_t>(node.getNumOutputs());
  const onnx::GraphProto *thenBody = readBody(node, "then_branch", 0, count);
  const onnx::GraphProto *elseBody = readBody(node, "else_branch", 0, count);
  FailureOr<Tensor> condition = readCondition(node, node.getInput());
  if (!thenBody || !elseBody || failed(condition))
    return failure();
  if (condition->isConstant())
    return setOutputs(node, isTrue(*condition)
                                ? inlineBody(node, *thenBody, "then", {})
                                : inlineBody(node, *elseBody, "else", {}));

  // It must be in memory before the branches, if one is to be skipped.
  if (!node.getScope().makesOldGraph())
    *condition = node.createKernel([&] {
      return node.map(*condition, [](Scalars x) { return x[0] != 0; });
    });
  Tensor opposite = node.map(*condition, [](Scalars x) { return x[0] ^ 1; });
  if (failed(node.fold(opposite)))
    return failure();
  FailureOr<Tensors> ifTrue =
      inlineBody(node, *thenBody, "then", {}, *condition);
  FailureOr<Tensors> ifFalse =
      inlineBody(node, *elseBody, "else", {}, opposite);
  if (failed(ifTrue) || failed(ifFalse))
    return failure();
  return setOutputs(node, choose(node, *condition, *ifTrue, *ifFalse));
}

namespace {

/// The values that pass through the trips of a Loop or a Scan.
struct Trips {
  Trips(ArrayRef<Tensor> initial, size_t outputs)
      : carried(initial), scanned(outputs - initial.size()) {}

  void recordScans(ArrayRef<Tensor> results) {
    for (auto [steps, result] :
         llvm::zip(scanned, results.take_back(scanned.size())))
      steps.push_back(result);
  }

  Tensors carried;
  SmallVector<Tensors> scanned;
};

} // namespace

/// Stacks each scan output along its axis. A loop of no trips has recorded one,
/// which gives only the shapes.
static LogicalResult finishTrips(Node &node, Trips &trips, const Extent &count,
                                 ArrayRef<int64_t> axes) {
  for (auto [index, steps, given] : llvm::enumerate(trips.scanned, axes)) {
    size_t output = trips.carried.size() + index;
    Tensor first = steps.front();
    if (isContainer(first.type))
      return node.fail("scan output {0} is no tensor", output);
    FailureOr<int64_t> axis = node.resolveAxis(given, first.getRank() + 1);
    if (failed(axis))
      return failure();
    Extents shape(first.getShape());
    shape.insert(shape.begin() + *axis, 1);
    node.beginOutput(output);
    for (Tensor &step : steps) {
      if (failed(requireAlike(node, first, step,
                              "a step of output " + Twine(output))))
        return failure();
      step = node.reshape(step, shape);
    }
    (void)node.setOutput(node.slice(node.concat(steps, *axis), *axis, 0, count),
                         output);
  }
  return setOutputs(node, trips.carried);
}

/// Converts one trip of a Loop, and returns whether the next one is taken.
static FailureOr<Tensor> addTrip(Node &node, const onnx::GraphProto &body,
                                 int64_t trip, Tensor isTaken, Trips &trips) {
  Tensors arguments = {node.splat(static_cast<double>(trip), DataType::Int64),
                       node.splat(1, DataType::Bool)};
  // Some exporters declare these two as lists of one element.
  for (auto [argument, info] : llvm::zip(arguments, body.input()))
    if (info.type().tensor_type().shape().dim_size() == 1)
      argument = node.raiseRank(argument, 1);
  arguments.append(trips.carried);
  FailureOr<Tensors> results =
      inlineBody(node, body, Twine(trip), arguments, isTaken);
  if (failed(results))
    return failure();
  trips.recordScans(*results);
  ArrayRef<Tensor> next = ArrayRef(*results).slice(1, trips.carried.size());
  if (isTaken.isConstant()) {
    if (isTrue(isTaken))
      trips.carried.assign(next);
    return readCondition(node, results->front());
  }

  FailureOr<Tensors> carried =
      choose(node, isTaken, next, trips.carried, "@" + std::to_string(trip));
  FailureOr<Tensor> goesOn = readCondition(node, results->front());
  if (failed(carried) || failed(goesOn))
    return failure();
  trips.carried = *carried;
  if (goesOn->isConstant())
    return isTrue(*goesOn) ? isTaken : *goesOn;
  return readCondition(node, node.map({isTaken, *goesOn},
                                      [](Scalars x) { return x[0] & x[1]; }));
}

/// Where nothing limits a Loop whose end depends on the data, its bound does.
/// While the data is measured, it is this.
static constexpr int64_t tripsToMeasure = 128;

/// Unrolls a Loop, and returns how many trips a call takes.
static FailureOr<Extent> addTrips(Node &node, const onnx::GraphProto &body,
                                  const Extent &limit, Trips &trips) {
  FoundLengths &lengths = node.getScope().getState().lengths;
  FailureOr<Tensor> isTaken =
      readCondition(node, node.getInput(1) ? node.getInput(1)
                                           : node.splat(1, DataType::Bool));
  int64_t most = limit.max();
  int64_t count = 0;
  // Those of the trips that a call may leave out.
  Tensors doubtful;
  for (; succeeded(isTaken) && count < most; ++count) {
    if (count >= limit.min())
      isTaken = readCondition(
          node, node.map({*isTaken, node.sizes(limit - count)},
                         [](Scalars s) { return s[0] & (s[1] > 0); }));
    if (failed(isTaken) || (isTaken->isConstant() && !isTrue(*isTaken)))
      break;
    if (!isTaken->isConstant() && most > maxTrips && doubtful.empty())
      most = std::min(maxTrips,
                      lengths.getBound(node.nameLength(), std::nullopt)
                          .value_or(lengths.measures ? tripsToMeasure : 0));
    if (count == maxTrips)
      return node.fail("it takes more than the limit of {0} trips", maxTrips);
    if (count >= most)
      break;
    if (!isTaken->isConstant())
      doubtful.push_back(*isTaken);
    isTaken = addTrip(node, body, count, *isTaken, trips);
  }
  if (failed(isTaken))
    return failure();
  const bool mayGoOn =
      count < limit.max() && (!isTaken->isConstant() || isTrue(*isTaken));
  if (!mayGoOn && (doubtful.empty() || trips.scanned.empty()))
    return Extent(count);

  Tensor taken = node.integers(count - std::ssize(doubtful));
  // A trip that is still due then passes the bound.
  if (mayGoOn)
    doubtful.push_back(*isTaken);
  doubtful.push_back(taken);
  taken = node.map(doubtful, [](Scalars s) {
    return std::accumulate(s.begin(), s.end() - 1, s.back(),
                           [](Scalar sum, Scalar flag) {
                             return sum + flag.castTo(DataType::Int64);
                           });
  });
  const bool isOpen =
      mayGoOn && !lengths.getBound(node.nameLength(), std::nullopt);
  return node.findLength(taken, isOpen ? std::nullopt : std::optional(count));
}

/// The trip count, where that is given.
static FailureOr<Extent> readTripLimit(Node &node) {
  Tensor given = node.getInput(0);
  if (!given)
    return Extent(maxElements);
  if (given.getNumElements() != 1)
    return node.fail("its trip count must be one number");
  if (node.hasKnownLengths(0))
    return minimum(node.getLengths(0)->front(), maxElements);
  const std::optional<int64_t> bound = findUpperBound(given.value);
  return node.findLength(
      node.map(given, [](Scalars s) { return maximum(s[0], 0); }),
      bound > maxTrips ? std::nullopt : bound, {}, ":limit");
}

static LogicalResult convertLoop(Node &node) {
  ArrayRef<Tensor> initial =
      node.getInputs().drop_front(std::min<size_t>(node.getInputs().size(), 2));
  if (node.getNumOutputs() < initial.size())
    return node.fail("it has fewer outputs than carried values");
  Trips trips(initial, node.getNumOutputs());
  const onnx::GraphProto *body =
      readBody(node, "body", 2 + std::ssize(initial),
               1 + static_cast<int64_t>(node.getNumOutputs()));
  FailureOr<Extent> limit = readTripLimit(node);
  if (!body || failed(limit))
    return failure();
  FailureOr<Extent> count = addTrips(node, *body, *limit, trips);
  if (failed(count))
    return failure();
  if (*count == 0 && !trips.scanned.empty()) {
    Tensor never = node.splat(0, DataType::Bool);
    if (failed(node.fold(never)) ||
        failed(addTrip(node, *body, 0, never, trips)))
      return failure();
  }
  return finishTrips(node, trips, *count, Shape(trips.scanned.size(), 0));
}

/// A list with an entry for each scan input or output, which is 0 by default.
static Shape readScanList(Node &node, StringRef name, size_t count) {
  Shape list = node.getInts(name).value_or(Shape(count, 0));
  if (list.size() != count)
    (void)node.fail("attribute '{0}' has {1} entries, but must have {2}", name,
                    list.size(), count);
  list.resize(count);
  return list;
}

/// Resolves the axes of a Scan's inputs, and returns their common length.
static FailureOr<int64_t> measureScan(Node &node, ArrayRef<Tensor> sequences,
                                      Shape &axes) {
  Shape lengths;
  for (auto [sequence, axis] : llvm::zip(sequences, axes)) {
    FailureOr<int64_t> resolved = node.resolveAxis(axis, sequence.getRank());
    if (failed(resolved))
      return failure();
    axis = *resolved;
    lengths.push_back(node.requireFixed(sequence.getShape()[axis]));
  }
  if (!llvm::all_equal(lengths) || lengths[0] < 1 || lengths[0] > maxTrips)
    return node.fail("its scan inputs have lengths {0}, but must have one "
                     "length from 1 to {1}",
                     formatList(lengths), maxTrips);
  return lengths[0];
}

static LogicalResult convertScan(Node &node) {
  ArrayRef<Tensor> inputs = node.getInputs();
  auto outputs = static_cast<int64_t>(node.getNumOutputs());
  int64_t scans = node.getInt("num_scan_inputs");
  if (scans < 1 || scans > std::ssize(inputs) ||
      outputs < std::ssize(inputs) - scans)
    return node.fail("attribute 'num_scan_inputs' does not fit its {0} inputs "
                     "and {1} outputs",
                     inputs.size(), outputs);
  ArrayRef<Tensor> sequences = inputs.take_back(scans);
  Trips trips(inputs.drop_back(scans), outputs);
  size_t stacks = trips.scanned.size();
  Shape axes = readScanList(node, "scan_input_axes", scans);
  Shape readsBack = readScanList(node, "scan_input_directions", scans);
  Shape outputAxes = readScanList(node, "scan_output_axes", stacks);
  Shape writesBack = readScanList(node, "scan_output_directions", stacks);
  const onnx::GraphProto *body =
      readBody(node, "body", std::ssize(inputs), outputs);
  FailureOr<int64_t> length = measureScan(node, sequences, axes);
  if (!body || failed(length))
    return failure();

  for (int64_t trip : llvm::seq(*length)) {
    Tensors arguments = trips.carried;
    for (auto [sequence, axis, back] : llvm::zip(sequences, axes, readsBack)) {
      int64_t position = back != 0 ? *length - 1 - trip : trip;
      arguments.push_back(
          node.squeeze(node.slice(sequence, axis, position, 1), axis));
    }
    FailureOr<Tensors> results =
        inlineBody(node, *body, Twine(trip), arguments);
    if (failed(results))
      return failure();
    trips.recordScans(*results);
    trips.carried.assign(ArrayRef(*results).drop_back(stacks));
  }
  for (auto [steps, back] : llvm::zip(trips.scanned, writesBack))
    if (back != 0)
      std::ranges::reverse(steps);
  return finishTrips(node, trips, *length, outputAxes);
}

std::vector<Converter> importer::getControlFlowConverters() {
  using namespace operands;
  static const std::string loopLimits =
      llvm::formatv("unrolled, up to {0} trips", maxTrips);
  static const std::string scanLimits =
      llvm::formatv("unrolled, from 1 to {0} steps", maxTrips);
  return {
      {"If",
       1,
       {boolean},
       convertIf,
       "branches of equal ranks, unless the condition is constant"},
      {"Loop",
       1,
       {maybe(indices), maybe(boolean), anyNumberOf(anyValue)},
       convertLoop,
       loopLimits},
      {"Scan", 9, {many(unrelated)}, convertScan, scanLimits},
  };
}
