//===- Sequential.cpp - Scans, top-k, scatters and recurrences ------------===//

#include "codegen/Kernels/Materialize.h"
#include "codegen/Loops/Combiners.h"
#include "codegen/Loops/VectorLoops.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::getShape;

static Domain getRowStarts(Emitter &emitter, Value tensor, size_t axis) {
  Domain starts = emitter.getDomain(tensor);
  starts[axis] = 1;
  return starts;
}

static Indices moveTo(At at, size_t axis, const Index &position) {
  Indices moved(at);
  moved[axis] = position;
  return moved;
}

static void emit(nn::ScanOp op, Buffer destination, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  size_t axis = op.getAxis();
  auto scanRows = [&](At row) {
    Buffer total = emitter.createVariable(
        getIdentity(emitter, op.getCombiner(), destination.elementType)
            .broadcast(countLanes(row)));
    emitter.loop(emitter.getDomain(op)[axis], [&](const Index &position) {
      Indices at = moveTo(row, axis, position);
      accumulate(emitter, op.getCombiner(), total,
                 evaluator.evaluate(op.getInput(), at));
      emitter.store(emitter.read(total), destination,
                    linearize(at, getShape(op)));
    });
  };
  forEachVector(emitter, getRowStarts(emitter, op, axis),
                evaluator.getLoopLanes(), scanRows);
}

/// A key is an element above its position counted backward, so the largest key
/// says where it is and breaks ties.
static void emit(nn::TopKOp op, Buffer destination, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  size_t axis = op.getAxis();
  int64_t size = getShape(op.getInput())[axis];
  const Index length = emitter.getDomain(op.getInput())[axis];
  int halfBits = getStorageType(op.getInput()).isInteger(64) ? 64 : 32;
  Type keyType = emitter.getIntegerType(2 * halfBits);
  Buffer keys = evaluator.getMemory().allocateScratch(keyType, size);
  int64_t lanes = emitter.getIsa().getFloatLanes();

  emitter.loops(getRowStarts(emitter, op, axis), [&](At row) {
    forEachVector(emitter, length, lanes, [&](At at) {
      Lanes element =
          evaluator.evaluate(op.getInput(), moveTo(row, axis, at[0]));
      Lanes rank = emitter.materialize(Index(size) - at[0]).to(keyType);
      emitter.store((element.to(keyType) << halfBits) | rank, keys, at[0]);
    });
    emitter.loop(emitter.getDomain(op)[axis], [&](const Index &place) {
      Lanes best =
          reduceToScalar(emitter, nn::Combiner::Max, keyType, length, lanes,
                         [&](At at) { return emitter.load(keys, at[0]); });
      Lanes rank =
          best.to(emitter.getIntegerType(halfBits)).to(destination.elementType);
      Lanes position = rank.like(size) - rank;
      emitter.store(position, destination,
                    linearize(moveTo(row, axis, place), getShape(op)));
      emitter.store(getIdentity(emitter, nn::Combiner::Max, keyType), keys,
                    emitter.getVariable(position, size));
    });
  });
}

static void emit(nn::ScatterOp op, Buffer destination, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  size_t axis = op.getAxis();
  materialize(op.getInput(), destination, evaluator);
  auto update = [&](At at) {
    // Only lanes along the other axes are sure to write to different places.
    if (at[axis].getLanes() > 1)
      return emitter.reportDivergence(at[axis]);
    Index position = evaluator.evaluatePosition(op.getIndices(), at,
                                                emitter.getDomain(op)[axis]);
    Index offset = linearize(moveTo(at, axis, position), getShape(op));
    Lanes value = evaluator.evaluate(op.getUpdates(), at);
    if (std::optional<nn::Combiner> combiner = op.getCombiner())
      value = combine(*combiner, emitter.load(destination, offset), value);
    emitter.store(value, destination, offset);
  };
  forEachVector(emitter, emitter.getDomain(op.getUpdates()),
                evaluator.getLoopLanes(), update);
}

static void emit(nn::RecurOp op, Buffer destination, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  Block *body = op.getBody();
  int64_t size = op.getInitial().getType().getNumElements();
  Buffer state =
      evaluator.getMemory().allocateScratch(destination.elementType, size);
  materialize(op.getInitial(), state, evaluator);
  evaluator.getMemory().hold(body->getArgument(1), state);

  const Domain runs =
      emitter.getDomain(mergeFixedAxes(nn::getExtents(op.getInitial())));
  emitter.loop(emitter.getDomain(op).front(), [&](const Index &step) {
    auto supplyStep = [&](Value tensor, At at) -> std::optional<Lanes> {
      if (tensor != body->getArgument(0))
        return std::nullopt;
      Indices inSequence = {step};
      llvm::append_range(inSequence, at);
      return evaluator.evaluate(op.getSequence(), inSequence);
    };
    Evaluator inBody = evaluator.withOverride(supplyStep);
    Buffer next = emitter.advance(destination, step * size);
    if (destination.extents)
      next.extents = nn::findExtents(op.getInitial().getType());
    materialize(body->getTerminator()->getOperand(0), next, inBody);
    forEachVector(emitter, runs, evaluator.getLoopLanes(), [&](At at) {
      const Index offset = linearize(at, runs.getBounds());
      emitter.store(emitter.load(next, offset), state, offset);
    });
  });
}

void codegen::emitSequential(Operation *op, Buffer destination,
                             Evaluator &evaluator) {
  TypeSwitch<Operation *>(op)
      .Case<nn::ScanOp, nn::TopKOp, nn::ScatterOp, nn::RecurOp>(
          [&](auto typed) { emit(typed, destination, evaluator); });
}
