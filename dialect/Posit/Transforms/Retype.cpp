//===- Retype.cpp - Turns a float program into a posit program ------------===//

#include "dialect/Posit/IR/PositOps.h"
#include "dialect/Posit/Transforms/Moves.h"
#include "dialect/Posit/Transforms/Passes.h"
#include "dialect/Posit/Transforms/RetypeRules.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace pq::posit {
#define GEN_PASS_DEF_RETYPE
#include "dialect/Posit/Transforms/Passes.h.inc"
} // namespace pq::posit

using namespace mlir;
using namespace pq;
using namespace pq::posit;

template <typename Part>
static bool contains(Type type) {
  return type.walk([](Part) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

static SmallVector<Value> getDefinedValues(Operation *op) {
  SmallVector<Value> values(op->getResults());
  for (Region &region : op->getRegions())
    for (Block &block : region)
      llvm::append_range(values, block.getArguments());
  return values;
}

/// The types of an op's values, and those it declares, as a function does.
static SmallVector<Type> getMentionedTypes(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  for (Value value : getDefinedValues(op))
    types.push_back(value.getType());
  for (NamedAttribute attribute : op->getAttrs())
    if (auto type = dyn_cast<TypeAttr>(attribute.getValue()))
      types.push_back(type.getValue());
  return types;
}

static bool mentionsFloats(Operation *op) {
  return llvm::any_of(getMentionedTypes(op), contains<FloatType>);
}

/// Whether `op` means the same for elements of any type.
static bool ignoresElementType(Operation *op) {
  StringRef name = op->getName().getStringRef();
  auto [dialect, mnemonic] = name.split('.');
  if (dialect == "memref")
    return llvm::is_contained({"alloc", "alloca", "cast", "collapse_shape",
                               "copy", "dealloc", "dim", "expand_shape", "load",
                               "reinterpret_cast", "store", "subview"},
                              mnemonic);
  if (llvm::is_contained({"affine", "cf", "func", "scf", "tensor"}, dialect))
    return name != "affine.parallel" && name != "tensor.bitcast";
  return name == "ub.poison" || movesLanes(op) ||
         isa<vector::CompressStoreOp, vector::ExpandLoadOp, vector::GatherOp,
             vector::LoadOp, vector::MaskedLoadOp, vector::MaskedStoreOp,
             vector::ScatterOp, vector::StoreOp, vector::TransferReadOp,
             vector::TransferWriteOp>(op);
}

static LogicalResult checkConstant(arith::ConstantOp op) {
  Type element = getElementTypeOrSelf(op.getType());
  if (!isa<FloatAttr, DenseFPElementsAttr>(op.getValue()) ||
      !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(element))
    return op.emitOpError("can become a posit constant only as a scalar or as "
                          "dense elements of f16, bf16, f32 or f64");
  auto isInfinite = [](const APFloat &value) { return value.isInfinity(); };
  auto dense = dyn_cast<DenseFPElementsAttr>(op.getValue());
  if (dense ? llvm::any_of(dense, isInfinite)
            : isInfinite(cast<FloatAttr>(op.getValue()).getValue()))
    return op.emitOpError("is infinite, and no posit is; a large finite number "
                          "would become maxpos");
  return success();
}

static LogicalResult checkConvertible(Operation *op) {
  if (auto function = dyn_cast<func::FuncOp>(op);
      function && function.isExternal())
    return op->emitOpError(
        "has floats in its signature, and no body to retype");
  if (llvm::any_of(getMentionedTypes(op), contains<ComplexType>))
    return op->emitOpError("has complex numbers, which have no posit form");
  if (ignoresElementType(op))
    return success();
  std::optional<RetypeRule> rule = findRetypeRule(op);
  if (!rule)
    return op->emitOpError("has no posit form");
  auto reduction = dyn_cast<vector::ReductionOp>(op);
  if ((rule->needsStaticShapes && !hasStaticShapes(op)) ||
      (reduction && reduction.getSourceVectorType().isScalable()))
    return op->emitOpError("needs static shapes to become posit ops");
  for (Type type : getMentionedTypes(op))
    if (auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
        integer && integer.getWidth() > 64)
      return op->emitOpError("has no posit form for integers above 64 bits");
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return checkConstant(constant);
  return success();
}

/// Breaks contractions and the like into elementwise ops and plain reductions.
/// One that stays is reported later, as having no posit form.
static void decomposeVectorOps(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) {
    if (isa<vector::ContractionOp, vector::MultiDimReductionOp,
            vector::OuterProductOp>(op) &&
        mentionsFloats(op))
      ops.push_back(op);
  });
  RewritePatternSet patterns(module.getContext());
  vector::populateVectorContractLoweringPatterns(
      patterns, vector::VectorContractLowering::Dot);
  vector::populateVectorMultiReductionLoweringPatterns(
      patterns, vector::VectorMultiReductionLowering::InnerReduction);
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
      .enableFolding(false);
  (void)applyOpPatternsGreedily(ops, std::move(patterns), config);
}

static void replaceFloatTypes(ArrayRef<Operation *> ops, PositType posit) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FloatType) -> Type { return posit; });
  for (Operation *op : ops) {
    for (Value value : getDefinedValues(op))
      value.setType(replacer.replace(value.getType()));
    if (auto function = dyn_cast<func::FuncOp>(op))
      function.setType(
          cast<FunctionType>(replacer.replace(function.getFunctionType())));
  }
}

namespace {
struct RetypePass : posit::impl::RetypeBase<RetypePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    PositFormat format{width, es, rounding};
    if (failed(
            verifyFormat([&] { return emitError(module.getLoc()); }, format)))
      return signalPassFailure();
    decomposeVectorOps(module);

    SmallVector<Operation *> ops;
    bool isConvertible = true;
    module.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (!mentionsFloats(op))
        return;
      ops.push_back(op);
      isConvertible &= succeeded(checkConvertible(op));
    });
    if (!isConvertible)
      return signalPassFailure();

    replaceFloatTypes(ops, PositType::get(&getContext(), format));
    for (Operation *op : ops) {
      if (std::optional<RetypeRule> rule = findRetypeRule(op)) {
        ImplicitLocOpBuilder b(op->getLoc(), op);
        op->getResult(0).replaceAllUsesWith(rule->emit(b, op));
        op->erase();
      }
    }
  }
};
} // namespace
