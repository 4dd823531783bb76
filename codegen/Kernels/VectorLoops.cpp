//===- VectorLoops.cpp - Covers an index space with vectors ---------------===//

#include "codegen/Kernels/VectorLoops.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Body = function_ref<void(ArrayRef<Index>)>;

/// Roughly the instructions that `op` takes for one register of lanes.
static double estimateUnitCost(Operation &op) {
  constexpr double expansion = 14;
  if (op.hasTrait<OpTrait::ConstantLike>() || isa<posit::BitcastOp>(op))
    return 0;
  if (isa<posit::PositDialect>(op.getDialect()) ||
      isa<vector::ReductionOp, arith::DivUIOp>(op) ||
      (isa<math::MathDialect>(op.getDialect()) &&
       !isa<math::FmaOp, math::AbsFOp>(op)))
    return isa<arith::DivUIOp>(op) ? expansion / 4 : expansion;
  return 1;
}

static double estimateCost(Block &block, int64_t registerLanes) {
  double cost = 0;
  for (Operation &op : block) {
    double inner = 0;
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        inner = std::max(inner, estimateCost(nested, registerLanes));
    if (auto loop = dyn_cast<scf::ForOp>(op))
      inner *= static_cast<double>(
          getConstantIntValue(loop.getUpperBound()).value_or(1));

    int64_t registers = 1;
    if (op.getNumResults() == 1)
      if (auto vector = dyn_cast<VectorType>(op.getResult(0).getType()))
        registers = isa<vector::FromElementsOp>(op)
                        ? vector.getNumElements()
                        : llvm::divideCeilSigned(vector.getNumElements(),
                                                 registerLanes);
    cost += inner + (estimateUnitCost(op) * static_cast<double>(registers));
  }
  return cost;
}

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

/// Covers [begin, end) with vectors, and cuts the range wherever the body needs
/// the lanes to agree. Fails if no cut would make them.
static bool emitRange(Emitter &emitter, int64_t begin, int64_t end,
                      int64_t lanes, function_ref<void(const Index &)> body) {
  bool diverges = false;
  std::optional<int64_t> cut;
  auto emitAt = [&](const Index &position) {
    size_t known = emitter.getDivergences().size();
    body(position);
    for (const Index &index :
         llvm::drop_begin(emitter.getDivergences(), known)) {
      diverges = true;
      Index zeroAt = position - index;
      if (zeroAt.isConstant() && zeroAt.min() > begin && zeroAt.min() < end)
        cut = zeroAt.min();
    }
    emitter.getDivergences().truncate(known);
  };
  std::unique_ptr<Block> block = emitAside(emitter, [&] {
    int64_t tail = (end - begin) % lanes;
    emitter.loop((end - begin) / lanes, [&](const Index &step) {
      emitAt(step * lanes + begin + emitter.getLaneNumber(lanes));
    });
    if (tail != 0)
      emitAt(emitter.getLaneNumber(tail) + (end - tail));
  });
  if (!diverges) {
    keep(emitter, *block);
    return true;
  }
  return cut && emitRange(emitter, begin, *cut, lanes, body) &&
         emitRange(emitter, *cut, end, lanes, body);
}

/// Runs the lanes along the axes [first, last] as if they were one.
static bool emitNest(Emitter &emitter, ArrayRef<int64_t> extents, size_t first,
                     size_t last, int64_t lanes, Body body) {
  ArrayRef<int64_t> merged = extents.slice(first, last - first + 1);
  SmallVector<int64_t> others(extents);
  std::fill_n(others.begin() + first, merged.size(), 1);
  bool succeeded = true;
  emitter.loops(others, [&](ArrayRef<Index> outer) {
    succeeded = emitRange(emitter, 0, ShapedType::getNumElements(merged), lanes,
                          [&](const Index &position) {
                            Indices indices(outer);
                            llvm::copy(emitter.delinearize(position, merged),
                                       indices.begin() + first);
                            body(indices);
                          });
  });
  return succeeded;
}

void codegen::forEachVector(Emitter &emitter, ArrayRef<int64_t> extents,
                            int64_t maxLanes, Body body) {
  if (llvm::is_contained(extents, 0))
    return;
  SmallVector<size_t> axes;
  for (auto [axis, extent] : llvm::enumerate(extents))
    if (extent > 1)
      axes.push_back(axis);
  if (maxLanes == 1 || axes.empty())
    return emitter.loops(extents, body);

  // The innermost axes merged, and then each other axis alone.
  SmallVector<std::pair<size_t, size_t>> choices;
  for (size_t axis : llvm::reverse(axes))
    choices.emplace_back(axis, axes.back());
  for (size_t axis : llvm::reverse(ArrayRef(axes).drop_back()))
    choices.emplace_back(axis, axis);

  // A later choice is less local in memory, so it has to win clearly.
  constexpr double margin = 0.85;
  std::unique_ptr<Block> best;
  double bestCost = 0;
  auto consider = [&](std::unique_ptr<Block> block) {
    double cost = estimateCost(*block, emitter.getIsa().getFloatLanes());
    if (!best || cost < margin * bestCost) {
      best = std::move(block);
      bestCost = cost;
    }
  };
  for (auto [first, last] : choices) {
    bool succeeded = false;
    std::unique_ptr<Block> block = emitAside(emitter, [&] {
      succeeded = emitNest(emitter, extents, first, last, maxLanes, body);
    });
    if (succeeded)
      consider(std::move(block));
  }
  consider(emitAside(emitter, [&] { emitter.loops(extents, body); }));
  keep(emitter, *best);
}
