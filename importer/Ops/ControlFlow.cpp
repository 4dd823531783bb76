//===- ControlFlow.cpp - If, Loop and Scan, as straight-line code ---------===//

#include "dialect/NN/IR/Constants.h"
#include "importer/Convert/Scope.h"
#include "importer/Convert/TensorBuilder.h"
#include "importer/Tensor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using Tensors = SmallVector<Tensor>;

/// Folds the node's ops so far, and erases those that `kept` does not need.
static LogicalResult fold(Node &node, MutableArrayRef<Tensor> kept) {
  return node.check(node.getScope().getFolder().foldNewOps(kept));
}

static bool isTrue(Tensor constant) {
  return nn::ConstantData(
             constant.value.getDefiningOp<nn::ConstantOp>().getValue())
             .getInteger(0) != 0;
}

static FailureOr<Tensor> readCondition(Node &node, Tensor given) {
  if (given.type != DataType::Bool || given.getNumElements() != 1)
    return node.fail("a condition must be one bool, but is {0} of shape {1}",
                     getInfo(given.type).name, formatList(given.getShape()));
  Tensor condition = node.reshape(given, {});
  if (failed(fold(node, condition)))
    return failure();
  return condition;
}

static const onnx::GraphProto *readBody(Node &node, StringRef name,
                                        int64_t inputs, int64_t outputs) {
  const onnx::GraphProto *body = node.getGraph(name);
  if (!body || (body->input_size() == inputs && body->output_size() == outputs))
    return body;
  (void)node.fail("graph '{0}' has {1} inputs and {2} outputs, but must have "
                  "{3} and {4}",
                  name, body->input_size(), body->output_size(), inputs,
                  outputs);
  return nullptr;
}

static void predicateIndices(OpOperand &indices, Tensor isTaken) {
  Tensor positions{indices.get(), DataType::Int64};
  if (positions.isConstant())
    return;
  Operation *op = indices.getOwner();
  TensorBuilder b(op->getLoc(), op);
  indices.set(b.map({isTaken, positions}, [](Scalars x) {
                 ImplicitLocOpBuilder &inner = x[1].getBuilder();
                 Value zero = arith::ConstantOp::create(
                     inner, inner.getZeroAttr(x[1].getStored().getType()));
                 return select(x[0], x[1], {inner, zero, x[1].getType()});
               }).value);
}

static void predicateGuards(nn::MapOp map, Tensor isTaken) {
  auto guards = llvm::to_vector(map.getBody()->getOps<nn::GuardOp>());
  if (guards.empty())
    return;
  TensorBuilder b(map.getLoc(), map);
  map.getInputsMutable().append(
      b.raiseRank(isTaken, map.getType().getRank()).value);
  Scalar taken(b, map.getBody()->addArgument(b.getI8Type(), b.getLoc()),
               DataType::Bool);
  for (nn::GuardOp guard : guards) {
    b.setInsertionPoint(guard);
    guard.getValueMutable().assign(arith::SelectOp::create(
        b, guard.getCondition(), guard.getValue(), guard.getFallback()));
    guard.getConditionMutable().assign(arith::OrIOp::create(
        b, guard.getCondition(), (taken == 0).getCondition()));
  }
}

/// Rewrites the ops that follow `last` in its block, so that they report no
/// fault unless the scalar boolean `isTaken` holds.
static void predicateFaultsAfter(Operation *last, Tensor isTaken) {
  for (Operation *op = last->getNextNode(); op; op = op->getNextNode()) {
    if (auto gather = dyn_cast<nn::GatherOp>(op))
      predicateIndices(gather.getIndicesMutable(), isTaken);
    else if (auto scatter = dyn_cast<nn::ScatterOp>(op))
      predicateIndices(scatter.getIndicesMutable(), isTaken);
    else if (auto map = dyn_cast<nn::MapOp>(op))
      predicateGuards(map, isTaken);
  }
}

/// Converts one copy of a body. If only run time tells whether it is taken, it
/// has no faults when it is not.
static FailureOr<Tensors> inlineBody(Node &node, const onnx::GraphProto &body,
                                     const Twine &label,
                                     MutableArrayRef<Tensor> arguments,
                                     Tensor isTaken = {}) {
  if (failed(fold(node, arguments)))
    return failure();
  Operation *last = isTaken && !isTaken.isConstant()
                        ? &node.getInsertionBlock()->back()
                        : nullptr;
  FailureOr<Tensors> results = node.getScope().inlineGraph(
      body, node.getName() + "/" + label, arguments);
  if (last)
    predicateFaultsAfter(last, isTaken);
  return results;
}

static LogicalResult requireAlike(Node &node, Tensor x, Tensor y,
                                  const Twine &what) {
  if (x.getShape() == y.getShape() && areAlike(x.type, y.type))
    return success();
  return node.fail("{0} is {1} {2} or {3} {4}, but shapes and types are static",
                   what.str(), getInfo(x.type).name, formatList(x.getShape()),
                   getInfo(y.type).name, formatList(y.getShape()));
}

/// Picks `chosen` or `others` as the first outputs of the node.
static FailureOr<Tensors> choose(Node &node, Tensor condition,
                                 ArrayRef<Tensor> chosen,
                                 ArrayRef<Tensor> others) {
  Tensors results;
  for (auto [index, x, y] : llvm::enumerate(chosen, others)) {
    if (failed(requireAlike(node, x, y, "at run time, output " + Twine(index))))
      return failure();
    node.beginOutput(index);
    results.push_back(
        x.value == y.value ? x : node.map({condition, x, y}, [](Scalars s) {
          return select(s[0], s[1], s[2]);
        }));
  }
  if (failed(fold(node, results)))
    return failure();
  return results;
}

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
  if (failed(fold(node, opposite)))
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
static LogicalResult finishTrips(Node &node, Trips &trips, int64_t count,
                                 ArrayRef<int64_t> axes) {
  for (auto [index, steps, given] : llvm::enumerate(trips.scanned, axes)) {
    size_t output = trips.carried.size() + index;
    Tensor first = steps.front();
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

  FailureOr<Tensors> carried = choose(node, isTaken, next, trips.carried);
  FailureOr<Tensor> goesOn = readCondition(node, results->front());
  if (failed(carried) || failed(goesOn))
    return failure();
  trips.carried = *carried;
  if (goesOn->isConstant())
    return isTrue(*goesOn) ? isTaken : *goesOn;
  return readCondition(node, node.map({isTaken, *goesOn},
                                      [](Scalars x) { return x[0] & x[1]; }));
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
  std::optional<double> bound = node.getConstantNumber(0);
  if (!body || (node.getInput(0) && !bound) ||
      (!trips.scanned.empty() && node.getInput(1) && !node.getConstantInts(1)))
    return failure();
  double limit = bound.value_or(std::numeric_limits<double>::infinity());

  FailureOr<Tensor> isTaken =
      readCondition(node, node.getInput(1) ? node.getInput(1)
                                           : node.splat(1, DataType::Bool));
  int64_t count = 0;
  for (; succeeded(isTaken) && static_cast<double>(count) < limit; ++count) {
    bool isKnown = isTaken->isConstant();
    if (isKnown && !isTrue(*isTaken))
      break;
    if (!isKnown && !trips.scanned.empty())
      return node.fail("it may stop early at run time, so its scan outputs "
                       "have no static shape");
    if (count == maxTrips || (limit > maxTrips && !isKnown))
      return node.fail("it may take more than the limit of {0} trips",
                       maxTrips);
    isTaken = addTrip(node, *body, count, *isTaken, trips);
  }
  if (failed(isTaken))
    return failure();
  if (count == 0 && !trips.scanned.empty()) {
    Tensor never = node.splat(0, DataType::Bool);
    if (failed(fold(node, never)) ||
        failed(addTrip(node, *body, 0, never, trips)))
      return failure();
  }
  return finishTrips(node, trips, count, Shape(trips.scanned.size(), 0));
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
  static const std::string loopLimits = llvm::formatv(
      "unrolled, up to {0} trips; no scan outputs if it may stop early at run "
      "time",
      maxTrips);
  static const std::string scanLimits =
      llvm::formatv("unrolled, from 1 to {0} steps", maxTrips);
  return {
      {"If",
       1,
       {boolean},
       convertIf,
       "branches of equal shapes, unless the condition is constant"},
      {"Loop",
       1,
       {maybe(indices), maybe(boolean), anyNumberOf(unrelated)},
       convertLoop,
       loopLimits},
      {"Scan", 9, {many(unrelated)}, convertScan, scanLimits},
  };
}
