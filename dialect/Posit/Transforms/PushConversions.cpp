//===- PushConversions.cpp - Moves conversions to loads and stores --------===//
//
// A web is a set of posit values that are copies of each other's elements. A
// conversion commutes with every copy, so a whole web can hold floats: either
// those that its readers decode, or those that its writers have yet to round.
//
//===----------------------------------------------------------------------===//

#include "dialect/Posit/Codecs/Lanes.h"
#include "dialect/Posit/IR/Folding.h"
#include "dialect/Posit/IR/PositOps.h"
#include "dialect/Posit/Transforms/Moves.h"
#include "dialect/Posit/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "llvm/ADT/IntEqClasses.h"

namespace pq::posit {
#define GEN_PASS_DEF_PUSHCONVERSIONS
#include "dialect/Posit/Transforms/Passes.h.inc"
} // namespace pq::posit

using namespace mlir;
using namespace pq;
using namespace pq::posit;

namespace {
/// The elements of `values` are copies of those that `inputs` read.
struct Web {
  /// The inputs that come from outside.
  SmallVector<OpOperand *> getEntries() const;
  /// The uses of its values that are not copies.
  SmallVector<OpOperand *> getExits() const;
  PositFormat getFormat() const {
    return getPositElementType(values.front().getType()).getFormat();
  }

  SmallVector<OpOperand *> inputs;
  SmallVector<Value> values;
};
} // namespace

SmallVector<OpOperand *> Web::getEntries() const {
  DenseSet<Value> inside(llvm::from_range, values);
  return llvm::filter_to_vector(
      inputs, [&](OpOperand *input) { return !inside.contains(input->get()); });
}

SmallVector<OpOperand *> Web::getExits() const {
  DenseSet<OpOperand *> inside(llvm::from_range, inputs);
  SmallVector<OpOperand *> exits;
  for (Value value : values)
    for (OpOperand &use : value.getUses())
      if (!inside.contains(&use))
        exits.push_back(&use);
  return exits;
}

/// Adds a web for each copy of posits that `op` makes.
static void collectCopies(Operation *op, SmallVectorImpl<Web> &copies) {
  auto add = [&](Web copy) {
    Type type = copy.values.front().getType();
    if (getPositElementType(type) && isa<PositType, VectorType>(type))
      copies.push_back(std::move(copy));
  };
  if (movesLanes(op) || isa<SelectOp, arith::SelectOp>(op)) {
    Web copy{{}, op->getResults()};
    for (OpOperand &operand : op->getOpOperands())
      if (getPositElementType(operand.get().getType()))
        copy.inputs.push_back(&operand);
    add(std::move(copy));
  } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
    for (BlockArgument carried : loop.getRegionIterArgs())
      add({{loop.getTiedLoopInit(carried),
            loop.getTiedLoopYieldedValue(carried)},
           {carried, loop.getTiedLoopResult(carried)}});
  } else if (auto branch = dyn_cast<scf::IfOp>(op)) {
    for (auto [index, result] : llvm::enumerate(op->getResults()))
      add({{&branch.thenYield()->getOpOperand(index),
            &branch.elseYield()->getOpOperand(index)},
           {result}});
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    for (auto [index, carried] : llvm::enumerate(loop.getBeforeArguments()))
      add({{&op->getOpOperand(index), &loop.getYieldOp()->getOpOperand(index)},
           {carried}});
    for (auto [index, carried] : llvm::enumerate(loop.getAfterArguments()))
      add({{&loop.getConditionOp().getArgsMutable()[index]},
           {carried, op->getResult(index)}});
  }
}

static SmallVector<Web> findWebs(Operation *root) {
  SmallVector<Web> copies;
  root->walk([&](Operation *op) { collectCopies(op, copies); });
  DenseMap<Value, unsigned> makers;
  for (auto [index, copy] : llvm::enumerate(copies))
    for (Value value : copy.values)
      makers[value] = index;
  llvm::IntEqClasses classes(copies.size());
  for (auto [index, copy] : llvm::enumerate(copies))
    for (OpOperand *input : copy.inputs)
      if (auto maker = makers.find(input->get()); maker != makers.end())
        classes.join(index, maker->second);
  classes.compress();
  SmallVector<Web> webs(classes.getNumClasses());
  for (auto [index, copy] : llvm::enumerate(copies)) {
    llvm::append_range(webs[classes[index]].inputs, copy.inputs);
    llvm::append_range(webs[classes[index]].values, copy.values);
  }
  return webs;
}

static ImplicitLocOpBuilder buildAfter(Value value) {
  ImplicitLocOpBuilder b(value.getLoc(), value.getContext());
  b.setInsertionPointAfterValue(value);
  return b;
}

static void decodeEntry(OpOperand *entry, Type floatType) {
  Value posits = entry->get();
  // Not beside the definition, which may be outside a branch that seldom runs.
  ImplicitLocOpBuilder b(posits.getLoc(), entry->getOwner());
  entry->set(ToFloatOp::create(b, withElementType(posits.getType(), floatType),
                               posits));
}

/// Gives the web's values a float type, and rounds them for `exits`.
static void holdFloats(const Web &web, Type floatType,
                       ArrayRef<OpOperand *> exits, bool flush = false,
                       RoundingModeAttr rounding = {}) {
  for (OpOperand *exit : exits) {
    Value value = exit->get();
    ImplicitLocOpBuilder b = buildAfter(value);
    exit->set(FromFloatOp::create(b, value.getType(), value, flush, rounding));
  }
  for (Value value : web.values)
    value.setType(withElementType(value.getType(), floatType));
}

/// Decodes a web's entries in place of its exits. Only the result of a loop may
/// also be read as posits, since encoding it again costs one conversion in all.
static LogicalResult decodeEarly(const Web &web) {
  SmallVector<ToFloatOp> decoders;
  SmallVector<OpOperand *> others;
  for (OpOperand *exit : web.getExits()) {
    if (auto decoder = dyn_cast<ToFloatOp>(exit->getOwner()))
      decoders.push_back(decoder);
    else if (exit->get().getDefiningOp<LoopLikeOpInterface>())
      others.push_back(exit);
    else
      return failure();
  }
  auto getFloatType = [](ToFloatOp op) {
    return getElementTypeOrSelf(op.getType());
  };
  if (decoders.empty() ||
      !llvm::all_equal(llvm::map_range(decoders, getFloatType)))
    return failure();
  Type floatType = getFloatType(decoders.front());
  if (!others.empty() && !holdsExactly(floatType, web.getFormat()))
    return failure();

  for (OpOperand *entry : web.getEntries())
    decodeEntry(entry, floatType);
  holdFloats(web, floatType, others);
  for (ToFloatOp decoder : decoders) {
    decoder.replaceAllUsesWith(decoder->getOperand(0));
    decoder.erase();
  }
  return success();
}

static bool roundAlike(FromFloatOp a, FromFloatOp b) {
  return getElementTypeOrSelf(a.getInput()) ==
             getElementTypeOrSelf(b.getInput()) &&
         a.getFlush() == b.getFlush() &&
         a.getTargetFormat() == b.getTargetFormat();
}

/// Rounds at a web's exits in place of its entries, which must all round alike
/// or be constants, unless that would take the rounding into a loop.
static void encodeLate(const Web &web) {
  SmallVector<FromFloatOp> encoders;
  SmallVector<OpOperand *> entries = web.getEntries();
  for (OpOperand *entry : entries) {
    if (auto encoder = entry->get().getDefiningOp<FromFloatOp>())
      encoders.push_back(encoder);
    else if (!entry->get().getDefiningOp<ConstantOp>())
      return;
  }
  if (encoders.empty())
    return;
  FromFloatOp first = encoders.front();
  Type floatType = getElementTypeOrSelf(first.getInput());
  auto entersLoop = [&](OpOperand *exit) {
    auto loop =
        exit->get().getParentRegion()->getParentOfType<LoopLikeOpInterface>();
    return loop && llvm::none_of(encoders, [&](FromFloatOp encoder) {
             return loop->isAncestor(encoder);
           });
  };
  SmallVector<OpOperand *> exits = web.getExits();
  if (!llvm::all_of(encoders, std::bind_front(roundAlike, first)) ||
      llvm::any_of(exits, entersLoop) ||
      (encoders.size() != entries.size() &&
       !holdsExactly(floatType, web.getFormat())))
    return;

  for (OpOperand *entry : entries) {
    if (auto encoder = entry->get().getDefiningOp<FromFloatOp>())
      entry->set(encoder.getInput());
    else
      decodeEntry(entry, floatType);
  }
  holdFloats(web, floatType, exits, first.getFlush(), first.getRoundingAttr());
}

/// Replaces each posit.select whose values have become floats.
static void replaceFloatSelects(Operation *root) {
  IRRewriter rewriter(root->getContext());
  root->walk([&](SelectOp op) {
    if (getPositElementType(op->getResultTypes().front()))
      return;
    rewriter.setInsertionPoint(op);
    rewriter.replaceOpWithNewOp<arith::SelectOp>(
        op, op->getOperand(0), op->getOperand(1), op->getOperand(2));
  });
}

static void hoistConversions(LoopLikeOpInterface loop) {
  moveLoopInvariantCode(
      loop.getLoopRegions(),
      [&](Value value, Region *) { return loop.isDefinedOutsideOfLoop(value); },
      [](Operation *op, Region *) {
        return isa<ToFloatOp, FromFloatOp, ConvertOp, BitcastOp, ToFixedOp,
                   ToSignedOp, ToUnsignedOp, FromSignedOp, FromUnsignedOp>(
                   op) ||
               movesLanes(op);
      },
      [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
}

namespace {
struct PushConversionsPass
    : posit::impl::PushConversionsBase<PushConversionsPass> {
  void runOnOperation() override {
    Operation *root = getOperation();
    fold();
    for (const Web &web : findWebs(root))
      if (failed(decodeEarly(web)))
        encodeLate(web);
    replaceFloatSelects(root);
    fold();
    root->walk(hoistConversions);
    IRRewriter rewriter(&getContext());
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, root);
  }

  /// Stopping short of a fixed point leaves valid IR, so it is no failure.
  void fold() {
    (void)applyPatternsGreedily(getOperation(), FrozenRewritePatternSet());
  }
};
} // namespace
