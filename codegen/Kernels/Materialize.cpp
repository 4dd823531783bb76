//===- Materialize.cpp - Stores any tensor of a kernel --------------------===//

#include "codegen/Kernels/Materialize.h"
#include "codegen/IR/ProgramOps.h"
#include "codegen/Kernels/NormRows.h"
#include "codegen/Loops/VectorLoops.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Ops = llvm::SetVector<Operation *>;

/// Adds the ops between memory and `tensor`, each after its operands.
static void collectOps(Value tensor, const KernelMemory &memory, Ops &ops) {
  Operation *op = tensor.getDefiningOp();
  if (!op || ops.contains(op) || memory.isHeld(tensor))
    return;
  llvm::SetVector<Value> inputs(llvm::from_range, op->getOperands());
  if (isa<nn::RecurOp>(op))
    getUsedValuesDefinedAbove(op->getRegions(), inputs);
  for (Value input : inputs)
    collectOps(input, memory, ops);
  ops.insert(op);
}

/// Nothing if the scores are in memory already.
static std::optional<nn::Attention> findAttention(Operation *op,
                                                  const Ops &ops) {
  std::optional<nn::Attention> attention = nn::Attention::endingIn(op);
  return attention && ops.contains(attention->scores) ? attention
                                                      : std::nullopt;
}

static int64_t count(Operation *op) {
  return nn::getTensorType(op->getResult(0)).getNumElements();
}

/// Whether one of `ops` broadcasts each element of `op` more than so many
/// times.
static bool isRepeated(Operation *op, const Ops &ops, int64_t times) {
  return llvm::any_of(op->getUsers(), [&](Operation *user) {
    return isa<nn::MapOp, nn::SliceOp>(user) && ops.contains(user) &&
           count(user) > times * count(op);
  });
}

/// The ops that need loops of their own, in order. Among them is whatever comes
/// of a reduction and is then broadcast, which would otherwise be reduced anew
/// for every element.
static SmallVector<Operation *> findRoots(const Ops &ops) {
  SmallVector<Operation *> roots;
  DenseSet<Operation *> reduced;
  for (Operation *op : ops) {
    bool reduces = isa<nn::ReduceOp>(op) ||
                   llvm::any_of(op->getOperands(), [&](Value input) {
                     return reduced.contains(input.getDefiningOp());
                   });
    if (nn::isContraction(op) || nn::isSequential(op) ||
        (reduces && isRepeated(op, ops, 1)))
      roots.push_back(op);
    else if (reduces)
      reduced.insert(op);
    if (std::optional<nn::Attention> attention = findAttention(op, ops))
      llvm::erase(roots, attention->scores);
  }
  return roots;
}

/// If the last op is elementwise in `root`, but for at most one transpose,
/// returns that transpose or null. Otherwise nothing.
static std::optional<nn::TransposeOp> followElements(Operation *root,
                                                     const Ops &ops) {
  DenseMap<Operation *, nn::TransposeOp> dependents = {{root, nullptr}};
  for (Operation *op : ops) {
    SmallVector<nn::TransposeOp> moves;
    for (Value input : op->getOperands())
      if (dependents.contains(input.getDefiningOp()))
        moves.push_back(dependents.at(input.getDefiningOp()));
    if (moves.empty())
      continue;
    if (isa<nn::TransposeOp>(op) && !moves.front())
      dependents[op] = cast<nn::TransposeOp>(op);
    else if (isa<nn::MapOp, nn::ReshapeOp, posit::QuantizeOp>(op) &&
             nn::haveSamePositions(op->getResult(0), root->getResult(0)) &&
             llvm::all_equal(moves))
      dependents[op] = moves.front();
    else
      return std::nullopt;
  }
  return dependents.at(ops.back());
}

static void holdInScratch(Operation *op, Evaluator &evaluator) {
  Value tensor = op->getResult(0);
  Buffer scratch = evaluator.getMemory().allocateScratch(
      getStorageType(tensor), nn::getTensorType(tensor).getNumElements());
  materialize(tensor, scratch, evaluator);
  evaluator.getMemory().hold(tensor, scratch);
}

static void holdAll(ArrayRef<Operation *> roots, Evaluator &evaluator) {
  Ops ops;
  for (Operation *root : roots)
    collectOps(root->getResult(0), evaluator.getMemory(), ops);
  // A lone statistic reads its rows just once as it is.
  if (roots.size() > 1)
    if (std::optional<NormRows> norm =
            NormRows::find(roots, ops.getArrayRef(), evaluator))
      return norm->holdStatistics(evaluator);
  for (Operation *root : roots)
    holdInScratch(root, evaluator);
}

/// Decodes once what is small and is broadcast, as a channel's gate is.
static void holdRepeated(Value tensor, Evaluator &evaluator) {
  constexpr int64_t manyTimes = 16;
  Ops ops;
  collectOps(tensor, evaluator.getMemory(), ops);
  for (Operation *op : llvm::reverse(ops)) {
    if (!isa<nn::MapOp, posit::DequantizeOp>(op) || count(op) <= 1 ||
        !evaluator.cachesRow(count(op)) || !isRepeated(op, ops, manyTimes))
      continue;
    Ops sources;
    collectOps(op->getResult(0), evaluator.getMemory(), sources);
    if (llvm::any_of(sources, llvm::IsaPred<posit::DequantizeOp>) &&
        llvm::none_of(sources, llvm::IsaPred<nn::ReduceOp>) &&
        findRoots(sources).empty())
      holdInScratch(op, evaluator);
  }
}

void codegen::materialize(Value tensor, Buffer destination,
                          Evaluator &evaluator) {
  if (nn::getTensorType(tensor).getNumElements() == 0)
    return;
  if (!evaluator.getMemory().getPatch())
    holdRepeated(tensor, evaluator);
  Ops ops;
  collectOps(tensor, evaluator.getMemory(), ops);
  SmallVector<Operation *> roots = findRoots(ops);
  if (roots.empty())
    return emitLoopNest(tensor, ops.getArrayRef(), destination, evaluator);

  std::optional<NormRows> norm =
      NormRows::find(roots, ops.getArrayRef(), evaluator);
  if (norm && norm->covers(tensor))
    return norm->store(tensor, destination, evaluator);

  Operation *last = roots.pop_back_val();
  holdAll(roots, evaluator);
  std::optional<nn::TransposeOp> move = followElements(last, ops);
  std::optional<nn::Attention> attention = findAttention(last, ops);
  if (attention && move)
    return emitAttention(tensor, *attention, *move, destination, evaluator);
  if (nn::isContraction(last) && move && !*move)
    return evaluator.getArithmetic().contract(tensor, last, destination,
                                              evaluator);
  if (last == tensor.getDefiningOp())
    return emitSequential(last, destination, evaluator);
  holdInScratch(last, evaluator);
  materialize(tensor, destination, evaluator);
}

/// Runs `needed` if the kernel's last operands have these truths.
static void emitChoice(nn::KernelOp kernel, ArrayRef<bool> truths,
                       Evaluator &evaluator, function_ref<void()> needed,
                       function_ref<void()> other) {
  Emitter &emitter = evaluator.getEmitter();
  Lanes holds = emitter.constant(emitter.getI1Type(), 0).equals(0);
  for (auto [tensor, truth] : llvm::zip(
           kernel.getBody()->getArguments().take_back(truths.size()), truths)) {
    Lanes isZero = evaluator.evaluateFlat(tensor, 0).equals(0);
    holds = holds & (truth ? isZero.equals(0) : isZero);
  }
  // `other` is emitted first, since `needed` may hold tensors in scratch
  // memory.
  emitter.ifElse(holds.equals(0), other, needed);
}

void codegen::materialize(nn::KernelOp kernel, Evaluator &evaluator) {
  Emitter &emitter = evaluator.getEmitter();
  Value tensor = kernel.getStoredValue();
  const Buffer result = evaluator.getMemory().getResult();
  auto emitAll = [&] { materialize(tensor, result, evaluator); };
  if (evaluator.getMemory().getPatch())
    return emitAll();
  if (auto truths =
          kernel->getAttrOfType<DenseBoolArrayAttr>(program::onlyIfAttrName))
    return emitChoice(kernel, truths, evaluator, emitAll, [&] {
      const Domain runs =
          emitter.getDomain(mergeFixedAxes(nn::getExtents(tensor)));
      forEachVector(
          emitter, runs, evaluator.getLoopLanes(),
          [&](At at) {
            emitter.store(emitter.constant(result.elementType, 0), result,
                          linearize(at, runs.getBounds()));
          },
          evaluator.getMemory().getPartition(tensor));
    });

  auto truths =
      kernel->getAttrOfType<DenseBoolArrayAttr>(program::productOnlyIfAttrName);
  if (!truths)
    return emitAll();
  Ops ops;
  collectOps(tensor, evaluator.getMemory(), ops);
  Operation *product = *llvm::find_if(llvm::reverse(ops), nn::isContraction);
  Ops after;
  after.insert(product);
  collectOps(tensor, evaluator.getMemory(), after);
  after.remove(product);
  if (!findRoots(after).empty())
    return emitAll();
  auto skipProduct = [&](Value value, At) -> std::optional<Lanes> {
    if (value != product->getResult(0))
      return std::nullopt;
    return emitter.constant(getElementTypeOrSelf(value), 0);
  };
  emitChoice(kernel, truths, evaluator, emitAll, [&] {
    Evaluator skipping = evaluator.withOverride(skipProduct);
    emitLoopNest(tensor, after.getArrayRef(), result, skipping);
  });
}
