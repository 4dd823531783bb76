//===- StoreLoops.cpp - Stores elements in whatever order they load best --===//

#include "codegen/Elements/StoreLoops.h"
#include "codegen/Loops/Blocks.h"
#include "codegen/Loops/Shuffles.h"
#include "codegen/Loops/VectorLoops.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// The last axis of several elements, if they are neighbours in memory, and
/// another axis has several too.
static std::optional<size_t> findRunAxis(ArrayRef<int64_t> extents,
                                         const ElementStore &store) {
  auto isLong = [](int64_t extent) { return extent > 1; };
  if (llvm::count_if(extents, isLong) < 2)
    return std::nullopt;
  size_t axis =
      extents.rend() - llvm::find_if(llvm::reverse(extents), isLong) - 1;
  Indices at(extents.size());
  Index first = store.locate(at);
  at[axis] = 1;
  Index step = store.locate(at) - first;
  if (!step.isConstant() || step.getConstant() != 1)
    return std::nullopt;
  return axis;
}

/// Stores `count` elements along `axis` from `start` on, for each of its lanes.
/// They pass through `block`, unless that is null.
static void storeRuns(Emitter &emitter, At start, size_t axis, int64_t count,
                      Buffer block, const ElementStore &store) {
  int64_t lanes = countLanes(start);
  auto compute = [&](const Index &step) {
    Indices at(start);
    at[axis] = at[axis] + step;
    return store.compute(at);
  };
  auto locate = [&](const Index &step) {
    return step * lanes + emitter.getLaneNumber(lanes);
  };
  if (block.pointer)
    emitter.loop(count, [&](const Index &step) {
      emitter.store(compute(step), block, locate(step));
    });
  SmallVector<Lanes> columns;
  for (int64_t step : llvm::seq(count))
    columns.push_back(block.pointer ? emitter.load(block, locate(step))
                                    : compute(step));
  storeInterleaved(emitter, columns, store.destination, store.locate(start));
}

/// The lanes run along any axis but `axis`.
static void storeTransposed(Emitter &emitter, const Domain &extents,
                            size_t axis, int64_t maxLanes, Buffer block,
                            const ElementStore &store,
                            WorkPartition *partition) {
  Domain others = extents;
  int64_t length = std::exchange(others[axis], 1).max();
  int64_t side = block.pointer ? emitter.getIsa().getFloatLanes() : length;
  auto storeRows = [&](At row) {
    auto storeFrom = [&](const Index &first, int64_t count) {
      Indices start(row);
      start[axis] = first;
      storeRuns(emitter, start, axis, count, block, store);
    };
    forEachBlockAndTail(emitter, length, side, storeFrom);
  };
  forEachVector(emitter, others, block.pointer ? side : maxLanes, storeRows,
                partition);
}

void codegen::storeEach(Emitter &emitter, KernelMemory &memory,
                        const Domain &extents, int64_t maxLanes,
                        const ElementStore &store, WorkPartition *partition) {
  auto storeDirectly = [&] {
    forEachVector(
        emitter, extents, maxLanes,
        [&](At at) {
          emitter.store(store.compute(at), store.destination, store.locate(at));
        },
        partition);
  };
  std::optional<size_t> axis = findRunAxis(extents.getBounds(), store);
  if (!axis || !extents[*axis].isConstant() ||
      !shufflesFreely(emitter.getIsa()))
    return storeDirectly();

  // Scratch memory is taken only if the code that needs it is kept.
  Buffer block{{}, store.destination.elementType};
  if (extents[*axis].max() > maxUnrolledRun)
    block.pointer = LLVM::PoisonOp::create(
        emitter, emitter.getType<LLVM::LLVMPointerType>());
  emitCheaper(emitter, storeDirectly, [&] {
    storeTransposed(emitter, extents, *axis, maxLanes, block, store, partition);
  });
  if (!block.pointer)
    return;
  Operation *placeholder = block.pointer.getDefiningOp();
  if (!placeholder->use_empty()) {
    OpBuilder::InsertionGuard guard(emitter);
    emitter.setInsertionPoint(placeholder);
    int64_t side = emitter.getIsa().getFloatLanes();
    block.pointer.replaceAllUsesWith(
        memory.allocateScratch(block.elementType, side * side).pointer);
  }
  placeholder->erase();
}
