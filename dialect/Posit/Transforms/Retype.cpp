//===- Retype.cpp - Turns a float program into a posit program ------------===//

#include "dialect/Posit/Codecs/Lanes.h"
#include "dialect/Posit/IR/PositOps.h"
#include "dialect/Posit/Transforms/Moves.h"
#include "dialect/Posit/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

namespace pq::posit {
#define GEN_PASS_DEF_RETYPE
#include "dialect/Posit/Transforms/Passes.h.inc"
} // namespace pq::posit

using namespace mlir;
using namespace pq;
using namespace pq::posit;

namespace {
struct RetypeRule {
  /// Emits the posit form of an op whose values already have their posit types.
  mlir::Value (*emit)(mlir::ImplicitLocOpBuilder &, mlir::Operation *);
  /// Whether that holds constants in the shape of the op.
  bool needsStaticShapes = false;
};
} // namespace

static Type getResultType(Operation *op) { return op->getResult(0).getType(); }

static Value roundConstant(ImplicitLocOpBuilder &b, Type type,
                           TypedAttr floats) {
  auto constant = arith::ConstantOp::create(b, floats);
  Value posits = b.createOrFold<FromFloatOp>(type, constant);
  constant.erase();
  return posits;
}

static Value createNumber(ImplicitLocOpBuilder &b, Type type, double number) {
  TypedAttr floats = b.getF64FloatAttr(number);
  if (auto shaped = dyn_cast<ShapedType>(type))
    floats = DenseElementsAttr::get(shaped.clone(b.getF64Type()), floats);
  return roundConstant(b, type, floats);
}

static Value compareWith(ImplicitLocOpBuilder &b, Predicate predicate,
                         Value posits, double number) {
  return CompareOp::create(b, predicate, posits,
                           createNumber(b, posits.getType(), number));
}

static Value isNaR(ImplicitLocOpBuilder &b, Value posits) {
  return compareWith(b, Predicate::eq, posits, std::nan(""));
}

template <typename PositOp>
static Value emitSame(ImplicitLocOpBuilder &b, Operation *op) {
  return PositOp::create(b, op->getResultTypes(), op->getOperands());
}

static Value emitOperand(ImplicitLocOpBuilder &, Operation *op) {
  return op->getOperand(0);
}

static Value emitConstant(ImplicitLocOpBuilder &b, Operation *op) {
  return roundConstant(b, getResultType(op),
                       cast<arith::ConstantOp>(op).getValue());
}

static Value emitIsNaN(ImplicitLocOpBuilder &b, Operation *op) {
  return isNaR(b, op->getOperand(0));
}

static Value emitRsqrt(ImplicitLocOpBuilder &b, Operation *op) {
  Value one = createNumber(b, getResultType(op), 1);
  return DivOp::create(b, one, SqrtOp::create(b, op->getOperand(0)));
}

static Value emitTrunc(ImplicitLocOpBuilder &b, Operation *op) {
  Value x = op->getOperand(0);
  Value isNegative = compareWith(b, Predicate::lt, x, 0);
  Value up = CeilOp::create(b, x);
  return SelectOp::create(b, isNegative, up, FloorOp::create(b, x));
}

/// posit.min passes NaR on and posit.max drops it, so each also serves as the
/// other's opposite when an operand is NaR.
static Value emitExtreme(ImplicitLocOpBuilder &b, Value lhs, Value rhs,
                         bool isMaximum) {
  Value min = MinOp::create(b, lhs, rhs);
  Value max = MaxOp::create(b, lhs, rhs);
  return SelectOp::create(b, isNaR(b, min), isMaximum ? min : max,
                          isMaximum ? max : min);
}

template <bool IsMaximum>
static Value emitExtreme(ImplicitLocOpBuilder &b, Operation *op) {
  return emitExtreme(b, op->getOperand(0), op->getOperand(1), IsMaximum);
}

static Value emitCompare(ImplicitLocOpBuilder &b, Operation *op) {
  using enum arith::CmpFPredicate;
  arith::CmpFPredicate predicate = cast<arith::CmpFOp>(op).getPredicate();
  Value lhs = op->getOperand(0);
  Value rhs = op->getOperand(1);
  if (predicate == AlwaysFalse || predicate == AlwaysTrue)
    return CompareOp::create(
        b, predicate == AlwaysTrue ? Predicate::eq : Predicate::ne, lhs, lhs);

  // The names are "o" for ordered or "u" for unordered, and then a relation.
  StringRef name = arith::stringifyCmpFPredicate(predicate);
  bool isOrdered = name.consume_front("o");
  name.consume_front("u");
  Lanes onNaR(b, compareWith(b, isOrdered ? Predicate::ne : Predicate::eq,
                             MinOp::create(b, lhs, rhs), std::nan("")));
  if (predicate == ORD || predicate == UNO)
    return onNaR;
  Value holds = CompareOp::create(b, *symbolizePredicate(name), lhs, rhs);
  return isOrdered ? onNaR & holds : onNaR | holds;
}

template <typename PositOp, typename ExtendOp>
static Value emitFromInteger(ImplicitLocOpBuilder &b, Operation *op) {
  // The integer with only its top bit set is a number here, and not NaR.
  Value integers = op->getOperand(0);
  Type type = getResultType(op);
  Type wide = withElementType(type, b.getI64Type());
  if (integers.getType() != wide)
    return PositOp::create(b, type, ExtendOp::create(b, wide, integers));
  Value posits = PositOp::create(b, type, integers);
  Value topBit = createNumber(
      b, type, std::is_same_v<PositOp, FromSignedOp> ? -0x1p63 : 0x1p63);
  return SelectOp::create(b, isNaR(b, posits), topBit, posits);
}

template <typename PositOp>
static Value emitToInteger(ImplicitLocOpBuilder &b, Operation *op) {
  Type type = getResultType(op);
  Value wide = PositOp::create(b, withElementType(type, b.getI64Type()),
                               emitTrunc(b, op));
  return Lanes(b, wide).to(getElementTypeOrSelf(type));
}

static Value combine(ImplicitLocOpBuilder &b, vector::CombiningKind kind,
                     Value lhs, Value rhs) {
  using enum vector::CombiningKind;
  switch (kind) {
  case ADD:
    return AddOp::create(b, lhs, rhs);
  case MUL:
    return MulOp::create(b, lhs, rhs);
  case MINIMUMF:
    return MinOp::create(b, lhs, rhs);
  case MAXNUMF:
    return MaxOp::create(b, lhs, rhs);
  default:
    return emitExtreme(b, lhs, rhs, kind == MAXIMUMF);
  }
}

static Value emitReduction(ImplicitLocOpBuilder &b, Operation *op) {
  auto reduction = cast<vector::ReductionOp>(op);
  Value total = reduction.getAcc();
  auto lanes = vector::ToElementsOp::create(b, reduction.getVector());
  for (Value lane : lanes.getElements())
    total = total ? combine(b, reduction.getKind(), total, lane) : lane;
  return total;
}

/// MLIR 22 cannot fold tensor.from_elements on constants of another dialect's
/// type, and crashes when it tries.
static Value emitInserts(ImplicitLocOpBuilder &b, Operation *op) {
  auto type = cast<RankedTensorType>(getResultType(op));
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  Value result = tensor::EmptyOp::create(b, type, ValueRange());
  for (auto [index, element] : llvm::enumerate(op->getOperands())) {
    SmallVector<Value> position;
    for (int64_t coordinate : delinearize(index, strides))
      position.push_back(arith::ConstantIndexOp::create(b, coordinate));
    result = tensor::InsertOp::create(b, element, result, position);
  }
  return result;
}

/// The rule for an op that computes with floats, if it has one.
static std::optional<RetypeRule> findRetypeRule(Operation *op) {
  auto simple = [](decltype(RetypeRule::emit) emit) {
    return RetypeRule{emit};
  };
  auto shaped = [](decltype(RetypeRule::emit) emit) {
    return RetypeRule{emit, /*needsStaticShapes=*/true};
  };
  return llvm::StringSwitch<std::optional<RetypeRule>>(
             op->getName().getStringRef())
      .Case("arith.addf", simple(emitSame<AddOp>))
      .Case("arith.cmpf", shaped(emitCompare))
      .Case("arith.constant", simple(emitConstant))
      .Case("arith.divf", simple(emitSame<DivOp>))
      .Case("arith.extf", simple(emitOperand))
      .Case("arith.fptosi", shaped(emitToInteger<ToSignedOp>))
      .Case("arith.fptoui", shaped(emitToInteger<ToUnsignedOp>))
      .Case("arith.maximumf", shaped(emitExtreme<true>))
      .Case("arith.maxnumf", simple(emitSame<MaxOp>))
      .Case("arith.minimumf", simple(emitSame<MinOp>))
      .Case("arith.minnumf", shaped(emitExtreme<false>))
      .Case("arith.mulf", simple(emitSame<MulOp>))
      .Case("arith.negf", simple(emitSame<NegOp>))
      .Case("arith.select", simple(emitSame<SelectOp>))
      .Case("arith.sitofp",
            shaped(emitFromInteger<FromSignedOp, arith::ExtSIOp>))
      .Case("arith.subf", simple(emitSame<SubOp>))
      .Case("arith.truncf", simple(emitOperand))
      .Case("arith.uitofp",
            shaped(emitFromInteger<FromUnsignedOp, arith::ExtUIOp>))
      .Case("math.absf", simple(emitSame<AbsOp>))
      .Case("math.ceil", simple(emitSame<CeilOp>))
      .Case("math.cos", simple(emitSame<CosOp>))
      .Case("math.erf", simple(emitSame<ErfOp>))
      .Case("math.exp", simple(emitSame<ExpOp>))
      .Case("math.floor", simple(emitSame<FloorOp>))
      .Case("math.fma", simple(emitSame<FmaOp>))
      .Case("math.isnan", shaped(emitIsNaN))
      .Case("math.log", simple(emitSame<LogOp>))
      .Case("math.powf", simple(emitSame<PowOp>))
      .Case("math.roundeven", simple(emitSame<RoundEvenOp>))
      .Case("math.rsqrt", shaped(emitRsqrt))
      .Case("math.sin", simple(emitSame<SinOp>))
      .Case("math.sqrt", simple(emitSame<SqrtOp>))
      .Case("math.tanh", simple(emitSame<TanhOp>))
      .Case("math.trunc", shaped(emitTrunc))
      .Case("tensor.from_elements", simple(emitInserts))
      .Case("vector.fma", simple(emitSame<FmaOp>))
      .Case("vector.reduction", simple(emitReduction))
      .Default(std::nullopt);
}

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
