//===- LoopNest.cpp - Stores a tensor element by element ------------------===//

#include "codegen/Elements/StoreLoops.h"
#include "codegen/Kernels/Materialize.h"
#include "codegen/Loops/Shuffles.h"
#include "codegen/Loops/VectorLoops.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::getShape;

/// The most weights of a softmax that are held for several rows at once.
static constexpr int64_t maxHeldInLanes = 4096;

/// The softmax whose rows are the tensor's, so that each is prepared just once.
static nn::SoftmaxOp findSoftmax(Value tensor, ArrayRef<Operation *> ops) {
  for (Operation *op : llvm::reverse(ops))
    if (auto softmax = dyn_cast<nn::SoftmaxOp>(op))
      if (nn::haveSamePositions(softmax, tensor))
        return softmax;
  return {};
}

static bool isBytes(Value tensor) {
  return getStorageType(tensor).isInteger(8);
}

/// Work on nothing wider than bytes fills a register with them.
static int64_t chooseLanes(ArrayRef<Operation *> ops, Evaluator &evaluator) {
  bool onlyBytes = llvm::all_of(ops, [](Operation *op) {
    return isBytes(op->getResult(0)) &&
           llvm::all_of(op->getOperands(), isBytes);
  });
  return onlyBytes && !ops.empty()
             ? evaluator.getEmitter().getIsa().getByteLanes()
             : evaluator.getLoopLanes();
}

/// A reshape at the end may hide axes along which the work is regular.
static Value chooseDomain(Value tensor) {
  Value source = tensor;
  auto keepsOrder = [](Operation *op) {
    return isa_and_present<posit::QuantizeOp, nn::ReshapeOp>(op) ||
           (isa_and_present<nn::MapOp>(op) && op->getNumOperands() == 1 &&
            getShape(op->getOperand(0)) == getShape(op->getResult(0)));
  };
  while (keepsOrder(source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  return source.getDefiningOp<nn::TransposeOp>() ? source : tensor;
}

static Lanes evaluateIn(ArrayRef<int64_t> domain, At at, Value tensor,
                        Evaluator &evaluator) {
  return getShape(tensor) == domain
             ? evaluator.evaluate(tensor, at)
             : evaluator.evaluateFlat(tensor, linearize(at, domain));
}

/// Stores the elements of `tensor` at one row of the softmax in each lane.
static void storeRow(Value tensor, nn::SoftmaxOp softmax, At row,
                     Buffer destination, Evaluator &evaluator,
                     WorkPartition *partition) {
  Emitter &emitter = evaluator.getEmitter();
  ArrayRef<int64_t> domain = getShape(softmax);
  size_t axis = softmax.getAxis();
  Indices at(row);
  bool hasLanes = countLanes(row) > 1;
  const Index length = emitter.getDomain(softmax)[axis];
  if (hasLanes && length.isConstant() && domain[axis] <= maxUnrolledRun &&
      llvm::product_of(domain.drop_front(axis + 1)) == 1 &&
      shufflesFreely(emitter.getIsa())) {
    SmallVector<Lanes> columns;
    for (int64_t position : llvm::seq(domain[axis])) {
      at[axis] = position;
      columns.push_back(evaluateIn(domain, at, tensor, evaluator));
    }
    return storeInterleaved(emitter, columns, destination,
                            linearize(row, domain));
  }
  auto store = [&](At position) {
    at[axis] = position.front();
    emitter.store(evaluateIn(domain, at, tensor, evaluator), destination,
                  linearize(at, domain));
  };
  forEachVector(emitter, length, hasLanes ? 1 : evaluator.getLoopLanes(), store,
                partition);
}

static void emitSoftmax(Value tensor, nn::SoftmaxOp softmax, Buffer destination,
                        Evaluator &evaluator, WorkPartition *partition) {
  Emitter &emitter = evaluator.getEmitter();
  size_t axis = softmax.getAxis();
  nn::Shape rows(getShape(softmax));
  int64_t length = std::exchange(rows[axis], 1);

  // With room for the exponentials, each is computed once.
  int64_t mostLanes =
      std::min(evaluator.getLoopLanes(), llvm::product_of(rows));
  if (length * mostLanes > maxHeldInLanes)
    mostLanes = 1;
  Buffer weights;
  if (!softmax.getLog() && evaluator.cachesRow(length * mostLanes))
    weights = evaluator.getMemory().allocateScratch(emitter.getF32Type(),
                                                    length * mostLanes);

  auto emitRow = [&](At row) {
    int64_t lanes = countLanes(row);
    if (!weights.pointer || lanes > mostLanes) {
      evaluator.prepareRow(softmax, row);
      return storeRow(tensor, softmax, row, destination, evaluator, partition);
    }
    Lanes normalizer = evaluator.weighRow(
        softmax, row, weights, evaluator.stageRow(softmax, row, weights));
    auto supplyWeight = [&](Value other, At at) -> std::optional<Lanes> {
      if (other != softmax)
        return std::nullopt;
      if (linearize(at, rows).getKey() != linearize(row, rows).getKey())
        return std::nullopt;
      return emitter.load(weights,
                          at[axis] * lanes + emitter.getLaneNumber(lanes)) *
             normalizer;
    };
    Evaluator inRow = evaluator.withOverride(supplyWeight);
    storeRow(tensor, softmax, row, destination, inRow, partition);
  };
  Domain starts = emitter.getDomain(softmax);
  starts[axis] = 1;
  forEachVector(emitter, starts, evaluator.getLoopLanes(), emitRow, partition);
}

void codegen::emitLoopNest(Value tensor, ArrayRef<Operation *> ops,
                           Buffer destination, Evaluator &evaluator) {
  WorkPartition *partition = evaluator.getMemory().getPartition(tensor);
  if (nn::SoftmaxOp softmax = findSoftmax(tensor, ops))
    return emitSoftmax(tensor, softmax, destination, evaluator, partition);
  Emitter &emitter = evaluator.getEmitter();
  Value model = chooseDomain(tensor);
  ArrayRef<int64_t> domain = getShape(model);
  Domain extents = emitter.getDomain(model);
  const std::optional<Patch> &patch = evaluator.getMemory().getPatch();
  const bool isPatched =
      patch && destination.pointer == evaluator.getMemory().getResult().pointer;
  if (isPatched)
    extents[1] = patch->rows;
  auto place = [&](At step) {
    Indices at(step);
    if (isPatched)
      at[1] = at[1] + patch->firstRow;
    return at;
  };
  auto locate = [&](At step) { return linearize(place(step), domain); };
  auto compute = [&](At step) {
    return evaluateIn(domain, place(step), tensor, evaluator);
  };
  storeEach(emitter, evaluator.getMemory(), extents,
            chooseLanes(ops, evaluator), {destination, locate, compute},
            partition);
}
