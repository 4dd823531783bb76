//===- VectorLoops.cpp - Covers an index space with vectors ---------------===//

#include "codegen/Loops/VectorLoops.h"
#include "codegen/Loops/CostEstimate.h"
#include "codegen/Loops/WorkPartition.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Body = function_ref<void(At)>;

/// A later choice is less local in memory, so it has to win clearly.
static constexpr double margin = 0.85;

/// Emits into a block of its own, for the caller to keep or to drop.
static std::unique_ptr<Block> emitAside(Emitter &emitter,
                                        function_ref<void()> emit) {
  auto block = std::make_unique<Block>();
  OpBuilder::InsertionGuard guard(emitter);
  Emitter::Scope scope(emitter);
  emitter.setInsertionPointToEnd(block.get());
  emit();
  return block;
}

static void keep(Emitter &emitter, Block &block) {
  emitter.getInsertionBlock()->getOperations().splice(
      emitter.getInsertionPoint(), block.getOperations());
}

void codegen::emitCheaper(Emitter &emitter, function_ref<void()> usual,
                          function_ref<void()> other) {
  std::unique_ptr<Block> first = emitAside(emitter, usual);
  std::unique_ptr<Block> second = emitAside(emitter, other);
  const VectorIsa &isa = emitter.getIsa();
  bool wins = estimateCost(*second, isa) < margin * estimateCost(*first, isa);
  keep(emitter, wins ? *second : *first);
}

/// The first `position` at which `index` has another sign than before it, if
/// the one follows from the other alone.
static std::optional<int64_t> findChangeOfSign(const Index &index,
                                               const Index &position) {
  int64_t stride = index.getLaneStride().value_or(0);
  Index atZero = index - position * stride;
  if (stride == 0 || !atZero.isConstant())
    return std::nullopt;
  return stride > 0
             ? llvm::divideCeilSigned(-atZero.getConstant(), stride)
             : llvm::divideFloorSigned(atZero.getConstant(), -stride) + 1;
}

/// Covers [begin, end) with vectors, and cuts the range wherever the body needs
/// the lanes to agree. Fails if no cut would make them.
static bool emitRange(Emitter &emitter, int64_t begin, int64_t end,
                      int64_t lanes, WorkPartition *partition,
                      function_ref<void(const Index &)> body) {
  bool diverges = false;
  std::optional<int64_t> cut;
  auto emitAt = [&](const Index &position) {
    size_t known = emitter.getDivergences().size();
    body(position);
    for (const Index &index :
         llvm::drop_begin(emitter.getDivergences(), known)) {
      diverges = true;
      if (std::optional<int64_t> turn = findChangeOfSign(index, position);
          turn && *turn > begin && *turn < end)
        cut = turn;
    }
    emitter.getDivergences().truncate(known);
  };
  int64_t steps = (end - begin) / lanes;
  int64_t tail = (end - begin) % lanes;
  auto emitAll = [&] {
    parallelLoop(emitter, partition, steps, [&](const Index &step) {
      emitAt(step * lanes + begin + emitter.getLaneNumber(lanes));
    });
    if (tail != 0)
      runOnOneThread(emitter, partition, [&] {
        emitAt(emitter.getLaneNumber(tail) + (end - tail));
      });
  };
  // A tail may reuse what a lone step has computed, so they stay together.
  std::unique_ptr<Block> block = emitAside(emitter, [&] {
    runOnOneThread(emitter, steps > 1 ? nullptr : partition, emitAll);
  });
  if (!diverges) {
    keep(emitter, *block);
    return true;
  }
  return cut && emitRange(emitter, begin, *cut, lanes, partition, body) &&
         emitRange(emitter, *cut, end, lanes, partition, body);
}

/// Covers a range whose end varies, with vectors of a few widths in turn. Fails
/// if the body needs the lanes to agree.
static bool emitVaryingRange(Emitter &emitter, const Index &end,
                             int64_t maxLanes, WorkPartition *partition,
                             function_ref<void(const Index &)> body) {
  const size_t known = emitter.getDivergences().size();
  auto lanes = static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::min(maxLanes, end.max())));
  auto emitStep = [&](const Index &step) {
    body(step * lanes + emitter.getLaneNumber(lanes));
  };
  Index done = emitter.floorDiv(end, lanes);
  parallelLoop(emitter, partition, done, emitStep);
  while (lanes > 1 && (done * lanes).getKey() != end.getKey()) {
    // A microcontroller has flash for just one tail.
    const int64_t ratio =
        std::min<int64_t>(emitter.getTarget().hasOs ? 4 : lanes, lanes);
    lanes /= ratio;
    const Index steps = emitter.floorDiv(end, lanes);
    runOnOneThread(emitter, partition, [&] {
      emitter.loop(done * ratio, steps, ratio / 2, emitStep);
    });
    done = steps;
  }
  const bool diverges = emitter.getDivergences().size() != known;
  emitter.getDivergences().truncate(known);
  return !diverges;
}

/// Runs the lanes along the axes [first, last] as if they were one.
static bool emitNest(Emitter &emitter, const Domain &extents, size_t first,
                     size_t last, int64_t lanes, WorkPartition *partition,
                     Body body) {
  const SmallVector<int64_t> bounds = extents.getBounds();
  ArrayRef<int64_t> merged = ArrayRef(bounds).slice(first, last - first + 1);
  if (!Domain(At(extents).slice(first + 1, last - first)).isFixed())
    return false;
  Domain others = extents;
  std::fill_n(others.begin() + first, merged.size(), 1);
  bool succeeded = true;
  const Index size = extents[first] * llvm::product_of(merged.drop_front());
  auto emitRow = [&](At outer) {
    auto emitAt = [&](const Index &position) {
      Indices indices(outer);
      llvm::copy(emitter.delinearize(position, merged),
                 indices.begin() + first);
      body(indices);
    };
    succeeded =
        size.isConstant()
            ? emitRange(emitter, 0, size.max(), lanes, partition, emitAt)
            : emitVaryingRange(emitter, size, lanes, partition, emitAt);
  };
  parallelLoops(emitter, partition, others, emitRow, size.max() / lanes);
  return succeeded;
}

void codegen::forEachVector(Emitter &emitter, const Domain &extents,
                            int64_t maxLanes, Body body,
                            WorkPartition *partition) {
  if (llvm::is_contained(extents.getBounds(), 0))
    return;
  SmallVector<size_t> axes;
  for (auto [axis, extent] : llvm::enumerate(extents))
    if (extent.max() > 1)
      axes.push_back(axis);
  if (maxLanes == 1 || axes.empty())
    return parallelLoops(emitter, partition, extents, body);

  // The innermost axes merged, and then each other axis alone.
  SmallVector<std::pair<size_t, size_t>> choices;
  for (size_t axis : llvm::reverse(axes))
    choices.emplace_back(axis, axes.back());
  for (size_t axis : llvm::reverse(ArrayRef(axes).drop_back()))
    choices.emplace_back(axis, axis);

  std::unique_ptr<Block> best;
  double bestCost = 0;
  auto consider = [&](std::unique_ptr<Block> block) {
    double cost = estimateCost(*block, emitter.getIsa());
    if (!best || cost < margin * bestCost) {
      best = std::move(block);
      bestCost = cost;
    }
  };
  for (auto [first, last] : choices) {
    bool succeeded = false;
    std::unique_ptr<Block> block = emitAside(emitter, [&] {
      succeeded =
          emitNest(emitter, extents, first, last, maxLanes, partition, body);
    });
    if (succeeded)
      consider(std::move(block));
  }
  consider(emitAside(
      emitter, [&] { parallelLoops(emitter, partition, extents, body); }));
  keep(emitter, *best);
}

void codegen::fill(Emitter &emitter, Buffer buffer, const Index &first,
                   const Index &count, int64_t maxLanes, int64_t value) {
  forEachVector(emitter, count, maxLanes, [&](At at) {
    emitter.store(emitter.constant(buffer.elementType, value), buffer,
                  first + at[0]);
  });
}
