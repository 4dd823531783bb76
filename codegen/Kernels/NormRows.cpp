//===- NormRows.cpp - Computes a norm one row at a time -------------------===//

#include "codegen/Kernels/NormRows.h"
#include "codegen/Loops/VectorLoops.h"
#include "codegen/Loops/WorkPartition.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::getShape;

/// Whether `summary` is `whole` with its last axes shrunk to 1, so that it has
/// one element for each of `rows`.
static bool summarizesRows(Value summary, Value whole, int64_t rows) {
  ArrayRef<int64_t> outer = getShape(summary);
  while (!outer.empty() && outer.back() == 1)
    outer = outer.drop_back();
  return nn::countElements(summary) == rows &&
         outer == getShape(whole).take_front(outer.size());
}

std::optional<NormRows> NormRows::find(ArrayRef<Operation *> statistics,
                                       ArrayRef<Operation *> ops,
                                       const Evaluator &evaluator) {
  const auto *first = llvm::find_if(ops, llvm::IsaPred<nn::ReduceOp>);
  if (statistics.empty() || first == ops.end())
    return std::nullopt;
  NormRows norm;
  norm.rows = nn::countElements((*first)->getResult(0));
  int64_t size = nn::countElements((*first)->getOperand(0));
  norm.length = size / std::max<int64_t>(norm.rows, 1);
  norm.summary = (*first)->getResult(0);
  norm.whole = (*first)->getOperand(0);
  if (multiplyAll(nn::getExtents(norm.whole)) !=
      multiplyAll(nn::getExtents(norm.summary)) * norm.length)
    return std::nullopt;
  // Short rows are better off with a lane each.
  if (!evaluator.cachesRow(norm.length) ||
      norm.length < 2 * evaluator.getLoopLanes())
    return std::nullopt;

  DenseSet<Operation *> dependents;
  auto follows = [&](Value input) {
    return dependents.contains(input.getDefiningOp());
  };
  auto keepsRows = [&](Operation *op) {
    Value result = op->getResult(0);
    if (isa<nn::ReduceOp>(op))
      return nn::haveSamePositions(op->getOperand(0), norm.whole) &&
             summarizesRows(result, op->getOperand(0), norm.rows);
    return isa<nn::MapOp, nn::ReshapeOp, posit::QuantizeOp>(op) &&
           llvm::all_of(op->getOperands(), [&](Value input) {
             return !follows(input) || nn::haveSamePositions(input, result) ||
                    summarizesRows(input, result, norm.rows);
           });
  };
  for (Operation *op : ops) {
    Value result = op->getResult(0);
    if (isa<nn::ReduceOp, nn::SoftmaxOp>(op) || nn::isContraction(op) ||
        nn::isSequential(op) || llvm::any_of(op->getOperands(), follows)) {
      if (!keepsRows(op))
        return std::nullopt;
      dependents.insert(op);
    } else if (nn::haveSamePositions(result, norm.whole) &&
               llvm::count_if(ops, [&](Operation *user) {
                 return llvm::is_contained(user->getOperands(), result);
               }) > 1) {
      norm.source = result;
    }
  }
  for (Operation *statistic : statistics) {
    norm.statistics.push_back(statistic->getResult(0));
    if (!nn::haveSamePositions(norm.statistics.back(), norm.summary))
      return std::nullopt;
  }
  return norm;
}

void NormRows::forEachRow(Evaluator &evaluator, WorkPartition *partition,
                          function_ref<void(Evaluator &, const Index &)> body) {
  Emitter &emitter = evaluator.getEmitter();
  Buffer decoded = source ? evaluator.getMemory().allocateScratch(
                                getStorageType(source), length)
                          : Buffer();
  auto emitRow = [&](const Index &row) {
    Emitter::Scope scope(emitter);
    if (source)
      forEachVector(emitter, length, evaluator.getLoopLanes(), [&](At at) {
        emitter.store(evaluator.evaluateFlat(source, row * length + at[0]),
                      decoded, at[0]);
      });
    auto supplyRow = [&](Value tensor, At at) -> std::optional<Lanes> {
      if (tensor != source)
        return std::nullopt;
      Index place = linearize(at, getShape(source)) - row * length;
      if (place.min() < 0 || place.max() >= length)
        return std::nullopt;
      return emitter.load(decoded, place);
    };
    Evaluator inRow = evaluator.withOverride(supplyRow);
    // The emitter remembers these for the loops that follow.
    for (Value statistic : statistics)
      inRow.evaluateFlat(statistic, row);
    body(inRow, row);
  };
  const Domain runs =
      emitter.getDomain(mergeFixedAxes(nn::getExtents(summary)));
  parallelLoops(emitter, partition, runs,
                [&](At at) { emitRow(linearize(at, runs.getBounds())); });
}

void NormRows::store(Value tensor, Buffer destination, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  forEachRow(evaluator, evaluator.getMemory().getPartition(tensor),
             [&](Evaluator &inRow, const Index &row) {
               forEachVector(emitter, length, inRow.getLoopLanes(), [&](At at) {
                 Index offset = row * length + at[0];
                 emitter.store(inRow.evaluateFlat(tensor, offset), destination,
                               offset);
               });
             });
}

void NormRows::holdStatistics(Evaluator &evaluator) {
  KernelMemory &memory = evaluator.getMemory();
  SmallVector<Buffer> buffers;
  for (Value statistic : statistics)
    buffers.push_back(memory.allocateScratch(getStorageType(statistic), rows));
  forEachRow(evaluator, nullptr, [&](Evaluator &inRow, const Index &row) {
    for (auto [statistic, buffer] : llvm::zip(statistics, buffers))
      inRow.getEmitter().store(inRow.evaluateFlat(statistic, row), buffer, row);
  });
  for (auto [statistic, buffer] : llvm::zip(statistics, buffers))
    memory.hold(statistic, buffer);
}
