//===- WorkPartition.cpp - Divides a kernel's work among threads ----------===//

#include "codegen/Loops/WorkPartition.h"
#include "codegen/Loops/CostEstimate.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// A few microseconds. Less would not repay passing the data between cores.
static constexpr double leastCostOfThread = 50'000;

WorkPartition::WorkPartition(Emitter &emitter, Block &entry)
    : emitter(emitter), entry(entry),
      thread(LLVM::PoisonOp::create(emitter, emitter.getOffsetType())),
      threads(LLVM::PoisonOp::create(emitter, emitter.getOffsetType())) {}

double WorkPartition::estimateCostSoFar() const {
  return estimateCost(entry, emitter.getIsa());
}

void WorkPartition::beginResult() { repeatedCost = estimateCostSoFar(); }

TaskRange WorkPartition::divide(const Index &count) {
  OpBuilder::InsertionGuard guard(emitter);
  if (count.isConstant())
    emitter.setInsertionPointAfterValue(threads);
  Lanes total = emitter.materialize(count);
  auto findStart = [&](Lanes number) {
    return emitter.wrap(
        arith::DivUIOp::create(emitter, number * total, threads));
  };
  return {findStart(emitter.wrap(thread)), findStart(emitter.wrap(thread) + 1)};
}

void WorkPartition::loop(const Index &count,
                         function_ref<void(const Index &)> body) {
  TaskRange own = divide(count);
  auto forOp = scf::ForOp::create(emitter, own.begin, own.end,
                                  Value(emitter.materialize(1)));
  forOp->setAttr(sharedCountAttrName, emitter.getI64IntegerAttr(count.max()));
  OpBuilder::InsertionGuard guard(emitter);
  Emitter::Scope scope(emitter);
  llvm::SaveAndRestore within(inParallelLoop, true);
  emitter.setInsertionPointToStart(forOp.getBody());
  body(emitter.getVariable(forOp.getInductionVar(), count.max()));
}

int64_t WorkPartition::finish() {
  double sharedCost = estimateCostSoFar() - repeatedCost;
  // Only now is it known which of the loops were kept.
  entry.walk([&](scf::ForOp loop) {
    if (Attribute count = loop->removeAttr(sharedCountAttrName))
      noteTasks(cast<IntegerAttr>(count).getInt());
  });
  auto most =
      std::min<int64_t>({emitter.getTarget().getThreads(), tasks,
                         static_cast<int64_t>(sharedCost / leastCostOfThread)});
  bool pays = most > 1 && 3 * sharedCost > repeatedCost;

  OpBuilder::InsertionGuard guard(emitter);
  emitter.setInsertionPointToStart(&entry);
  for (auto [placeholder, alone] : {std::pair{thread, 0}, {threads, 1}}) {
    placeholder.replaceAllUsesWith(
        pays ? entry.addArgument(placeholder.getType(), emitter.getLoc())
             : Value(emitter.materialize(alone)));
  }
  for (Value placeholder : {thread, threads})
    placeholder.getDefiningOp()->erase();
  return pays ? most : 1;
}

void codegen::parallelLoop(Emitter &emitter, WorkPartition *partition,
                           const Index &count,
                           function_ref<void(const Index &)> body) {
  if (!partition || partition->isInParallelLoop() || count.max() == 0)
    return emitter.loop(count, body);
  partition->loop(count, body);
}

void codegen::runOnOneThread(Emitter &emitter, WorkPartition *partition,
                             function_ref<void()> body) {
  parallelLoop(emitter, partition, 1, [&](const Index &) { body(); });
}

/// The place in `counts` of the loop to share, or their number for the inner.
static size_t chooseLoop(ArrayRef<int64_t> counts, int64_t innerCount,
                         int64_t threads) {
  // An outer loop gives each thread longer runs of memory.
  constexpr double evenEnough = 0.8;
  auto getEvenness = [&](int64_t count) {
    return count <= 1 ? 0
                      : static_cast<double>(count) /
                            static_cast<double>(llvm::alignTo(count, threads));
  };
  size_t best = counts.size();
  double bestEvenness = getEvenness(innerCount);
  for (auto [place, count] : llvm::enumerate(counts)) {
    if (getEvenness(count) >= evenEnough)
      return place;
    if (getEvenness(count) > bestEvenness) {
      best = place;
      bestEvenness = getEvenness(count);
    }
  }
  return best;
}

void codegen::parallelLoops(Emitter &emitter, WorkPartition *partition,
                            const Domain &domain, function_ref<void(At)> body,
                            int64_t innerCount) {
  At counts = domain;
  size_t shared = chooseLoop(domain.getBounds(), innerCount,
                             emitter.getTarget().getThreads());
  if (!partition || shared == counts.size())
    return emitter.loops(counts, body);
  emitter.loops(counts.take_front(shared), [&](At outer) {
    parallelLoop(emitter, partition, counts[shared], [&](const Index &own) {
      emitter.loops(counts.drop_front(shared + 1), [&](At inner) {
        Indices indices(outer);
        indices.push_back(own);
        llvm::append_range(indices, inner);
        body(indices);
      });
    });
  });
}
