//===- Sequential.cpp - Ops whose elements are computed in order ----------===//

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

/// The candidates of a row are copied to scratch memory, with keys as for a
/// top-k. Each pick is then a pass over them.
static void emit(nn::SuppressOp op, Buffer destination, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  KernelMemory &memory = evaluator.getMemory();
  const int64_t size = getShape(op.getKeys()).back();
  const int64_t lanes = emitter.getIsa().getFloatLanes();
  Type word = emitter.getI32Type();
  Type keyType = emitter.getI64Type();
  Buffer keys = memory.allocateScratch(keyType, size);
  Buffer places = memory.allocateScratch(word, size);
  Buffer edges = memory.allocateScratch(emitter.getF32Type(), 4 * size);
  auto loadBox = [&](const Index &slot) {
    return llvm::map_to_vector(llvm::seq<int64_t>(4), [&](int64_t edge) {
      return emitter.load(edges, slot + (edge * size));
    });
  };
  auto getArea = [](ArrayRef<Lanes> box) {
    Lanes height = box[2] - box[0];
    return height * (box[3] - box[1]);
  };

  emitter.loops(getRowStarts(emitter, op, 2), [&](At row) {
    Buffer count = emitter.createVariable(emitter.constant(word, 0));
    emitter.loop(emitter.getDomain(op.getKeys())[2], [&](const Index &box) {
      Lanes key = evaluator.evaluate(op.getKeys(), moveTo(row, 2, box));
      emitter.ifElse(key > INT32_MIN, [&] {
        Lanes taken = emitter.read(count);
        const Index slot =
            emitter.getVariable(taken.to(emitter.getOffsetType()), size);
        Lanes rank = (taken.like(size) - taken).to(keyType);
        emitter.store((key.to(keyType) << 32) | rank, keys, slot);
        emitter.store(emitter.materialize(box).to(word), places, slot);
        for (const int64_t edge : llvm::seq<int64_t>(4))
          emitter.store(evaluator.evaluate(op.getBoxes(), {row[0], box, edge}),
                        edges, slot + (edge * size));
        emitter.write(count, taken + 1);
      });
    });

    emitter.loop(emitter.getDomain(op)[2], [&](const Index &pick) {
      const Index offset = linearize(moveTo(row, 2, pick), getShape(op));
      const Index length = emitter.getVariable(
          emitter.read(count).to(emitter.getOffsetType()), size + 1);
      Lanes best =
          reduceToScalar(emitter, nn::Combiner::Max, keyType, length, lanes,
                         [&](At at) { return emitter.load(keys, at[0]); });
      auto takeBest = [&] {
        Lanes rank = best.to(word).to(emitter.getOffsetType());
        const Index slot = emitter.getVariable(rank.like(size) - rank, size);
        emitter.store(emitter.load(places, slot), destination, offset);
        emitter.store(best.like(INT64_MIN), keys, slot);
        const SmallVector<Lanes> picked = loadBox(slot);
        Lanes limit = evaluator.evaluate(op.getOverlap(), {});
        forEachVector(emitter, length, lanes, [&](At at) {
          const SmallVector<Lanes> box = loadBox(at[0]);
          auto getSide = [&](size_t axis) {
            Lanes low = box[axis].max(picked[axis]);
            return (box[axis + 2].min(picked[axis + 2]) - low).max(0);
          };
          Lanes height = getSide(0);
          Lanes shared = height * getSide(1);
          Lanes area = getArea(box);
          Lanes overlaps = shared / (area + getArea(picked) - shared) > limit;
          emitter.store(emitter.load(keys, at[0]).unless(overlaps, INT64_MIN),
                        keys, at[0]);
        });
      };
      emitter.ifElse(best > INT64_MIN, takeBest, [&] {
        emitter.store(emitter.constant(word, -1), destination, offset);
        emitter.write(count, emitter.constant(word, 0));
      });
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
      .Case<nn::ScanOp, nn::TopKOp, nn::SuppressOp, nn::ScatterOp, nn::RecurOp>(
          [&](auto typed) { emit(typed, destination, evaluator); });
}
