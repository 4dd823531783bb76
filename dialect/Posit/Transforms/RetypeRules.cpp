//===- RetypeRules.cpp - The posit form of each float op ------------------===//

#include "dialect/Posit/Transforms/RetypeRules.h"
#include "dialect/Posit/Codecs/Lanes.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::posit;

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

std::optional<RetypeRule> posit::findRetypeRule(Operation *op) {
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
