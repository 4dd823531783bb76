//===- LowerToIntegers.cpp - Gives float ops an integer form --------------===//
//
// An f32 in a kernel stands for a real number. It becomes a Real wherever it is
// computed with, and stays a bit pattern where it is only moved. Memory holds
// IEEE bit patterns, but a variable holds a whole Real: whether a value passes
// through one differs between targets, and must not change it. An f64 has
// more digits than a Real, and is always a bit pattern.
//
//===----------------------------------------------------------------------===//

#include "codegen/Lowering/LowerToIntegers.h"
#include "codegen/Passes.h"
#include "codegen/Reals/RealConversions.h"
#include "codegen/Reals/RealFunctions.h"
#include "codegen/Reals/SoftDouble.h"
#include "codegen/Reals/UsualReals.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pq::codegen {
#define GEN_PASS_DEF_LOWERTOINTEGERS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using Values = Routines::Values;

static bool isFloat(Type type) { return getElementTypeOrSelf(type).isFloat(); }

static bool isDouble(Value value) {
  return getElementTypeOrSelf(value).isF64();
}

static Type getBitsType(Type type) {
  unsigned width = getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  return withElementType(type, IntegerType::get(type.getContext(), width));
}

static std::pair<IeeeFormat, StringRef> describeIeee(Type type) {
  Type element = getElementTypeOrSelf(type);
  if (element.isF16())
    return {ieeeF16, "f16"};
  if (element.isBF16())
    return {ieeeBF16, "bf16"};
  return element.isF64() ? std::pair(ieeeF64, StringRef("f64"))
                         : std::pair(ieeeF32, StringRef("f32"));
}

static std::string describe(PositFormat format) {
  return ("p" + Twine(format.width) + "e" + Twine(format.es)).str();
}

namespace {
class Lowering {
public:
  Lowering(ModuleOp module, const VectorIsa &isa)
      : b(module.getLoc(), module.getContext()),
        routines(b, module, isa.getFloatLanes()), functions(routines),
        doubles(b, module) {}

  /// Leaves any op that it does not know, for posit-verify-no-ieee to name.
  void run(func::FuncOp function);

private:
  bool lower(Operation *op);
  bool lowerMemory(Operation *op);
  bool lowerMove(Operation *op);
  bool lowerConversion(Operation *op);
  bool lowerConstant(arith::ConstantOp op);
  void lowerFromInteger(Operation *op, bool isSigned);
  void lowerFromFloat(posit::FromFloatOp op);
  std::optional<Real> compute(Operation *op);
  Real takeExtreme(Real left, Real right, bool isMaximum, bool skipsNaN);

  Real getReal(Value value);
  Real getNarrowed(Value value);
  Lanes getBits(Value value);
  Real unpack(Lanes bits, Type type);
  Lanes pack(Real real, Type type);
  void define(Value value, Real real) { reals.try_emplace(value, real); }
  void replace(Operation *op, Value integer) {
    op->getResult(0).replaceAllUsesWith(integer);
  }

  IrBuilder b;
  Routines routines;
  RealFunctions functions;
  SoftDouble doubles;
  DenseMap<Value, Real> reals;
  /// Only of values that came as bit patterns.
  DenseMap<Value, Value> patterns;
  /// The second half of each variable.
  DenseMap<Value, Value> exponentSlots;
};
} // namespace

Real Lowering::getReal(Value value) {
  if (auto known = reals.find(value); known != reals.end())
    return known->second;
  // Unpacking at the definition serves every use.
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointAfterValue(value);
  if (auto broadcast = value.getDefiningOp<vector::BroadcastOp>()) {
    Real source = getReal(broadcast.getSource());
    Type type = withElementType(value.getType(), b.getI32Type());
    define(value, {{b, vector::BroadcastOp::create(b, type, source.word)},
                   {b, vector::BroadcastOp::create(b, type, source.exponent)}});
    return reals.at(value);
  }
  define(value, unpack(getBits(value), value.getType()));
  return reals.at(value);
}

/// For a step to a whole number or a double, where the bits beyond the value's
/// type would show: 0.7f * 10 is 7 as an f32, but its Real is just under.
Real Lowering::getNarrowed(Value value) {
  return patterns.contains(value) ? getReal(value)
                                  : unpack(getBits(value), value.getType());
}

Real Lowering::unpack(Lanes bits, Type type) {
  std::pair<IeeeFormat, StringRef> ieee = describeIeee(type);
  Values parts =
      routines.call("from_" + ieee.second, bits, [&](ArrayRef<Lanes> in) {
        Real real = usual::unpackIeee(b, in[0], ieee.first);
        return Values{real.word, real.exponent};
      });
  return {parts[0], parts[1]};
}

Lanes Lowering::pack(Real real, Type type) {
  std::pair<IeeeFormat, StringRef> ieee = describeIeee(type);
  Values parts = {real.word, real.exponent};
  return routines.call("to_" + ieee.second, parts, [&](ArrayRef<Lanes> in) {
    return Values{usual::packIeee(b, {in[0], in[1]}, ieee.first)};
  })[0];
}

Lanes Lowering::getBits(Value value) {
  if (Value known = patterns.lookup(value))
    return {b, known};
  if (reals.contains(value))
    return pack(reals.at(value), value.getType());
  return {b, arith::BitcastOp::create(b, getBitsType(value.getType()), value)};
}

bool Lowering::lowerConstant(arith::ConstantOp op) {
  auto dense = dyn_cast<DenseElementsAttr>(op.getValue());
  Type type = getBitsType(op.getType());
  if (dense && !dense.isSplat()) {
    patterns[op] =
        arith::ConstantOp::create(b, dense.bitcast(getElementTypeOrSelf(type)));
    return true;
  }
  APFloat number = dense ? dense.getSplatValue<APFloat>()
                         : cast<FloatAttr>(op.getValue()).getValue();
  Lanes zero(b, arith::ConstantOp::create(b, b.getZeroAttr(type)));
  patterns[op] = zero.like(number.bitcastToAPInt().getSExtValue());
  if (!number.isNaN())
    define(op,
           Real::constant(zero.to(b.getI32Type()), number.convertToDouble()));
  return true;
}

bool Lowering::lowerMemory(Operation *op) {
  if (auto load = dyn_cast<LLVM::LoadOp>(op)) {
    auto loadAs = [&](Type type, Value address) {
      return Lanes(b, LLVM::LoadOp::create(b, type, address,
                                           load.getAlignment().value_or(0)));
    };
    Type type = getBitsType(load.getType());
    if (Value slot = exponentSlots.lookup(load.getAddr()))
      define(load, {loadAs(type, load.getAddr()), loadAs(type, slot)});
    else
      patterns[load] = loadAs(type, load.getAddr());
    return true;
  }
  auto store = cast<LLVM::StoreOp>(op);
  auto storeAt = [&](Value value, Value address) {
    LLVM::StoreOp::create(b, value, address, store.getAlignment().value_or(0));
  };
  if (Value slot = exponentSlots.lookup(store.getAddr())) {
    Real real = getReal(store.getValue());
    storeAt(real.word, store.getAddr());
    storeAt(real.exponent, slot);
  } else {
    storeAt(getBits(store.getValue()), store.getAddr());
  }
  return true;
}

/// For ops that only choose or rearrange lanes.
bool Lowering::lowerMove(Operation *op) {
  auto copy = [&](function_ref<Value(Value)> convert, Type type) {
    SmallVector<Value> operands;
    for (Value operand : op->getOperands())
      operands.push_back(isFloat(operand.getType()) ? convert(operand)
                                                    : operand);
    Operation *clone = b.clone(*op);
    clone->setOperands(operands);
    clone->getResult(0).setType(type);
    return Lanes(b, clone->getResult(0));
  };
  Value result = op->getResult(0);
  Type type = getBitsType(result.getType());
  if (llvm::all_of(op->getOperands(), [&](Value operand) {
        return !isFloat(operand.getType()) || patterns.contains(operand);
      })) {
    Value bits = copy([&](Value x) { return patterns.at(x); }, type);
    patterns[result] = bits;
    return true;
  }
  Lanes word = copy([&](Value x) { return getReal(x).word; }, type);
  define(result,
         {word, copy([&](Value x) { return getReal(x).exponent; }, type)});
  return true;
}

void Lowering::lowerFromInteger(Operation *op, bool isSigned) {
  Lanes integer(b, op->getOperand(0));
  Value result = op->getResult(0);
  unsigned width = integer.getElementType().getIntOrFloatBitWidth();
  bool fitsWord = !isDouble(result) && width + (isSigned ? 0 : 1) <= 32;
  Type type = b.getIntegerType(fitsWord ? 32 : 64);
  integer = isSigned ? integer.to(type) : extendUnsigned(b, integer, type);
  if (isDouble(result)) {
    patterns[result] = doubles.fromInteger(integer, isSigned);
    return;
  }
  Lanes zero = getLowWord(b, integer).like(0);
  Real real = isSigned || width < 64 ? routines.fromFixed(integer, zero)
                                     : roundToReal(b, zero, integer, zero);
  if (getElementTypeOrSelf(result).isF32())
    define(result, real);
  else
    patterns[result] = pack(real, result.getType());
}

void Lowering::lowerFromFloat(posit::FromFloatOp op) {
  PositFormat format = op.getTargetFormat();
  Real real = getReal(op.getInput());
  Values parts = {real.word, real.exponent};
  std::string name =
      "to_" + describe(format) +
      (format.rounding == Rounding::Truncate ? "_truncate" : "") +
      (op.getFlush() ? "_flush" : "");
  Lanes codes = routines.call(name, parts, [&](ArrayRef<Lanes> in) {
    return Values{encodePosit(b, {in[0], in[1]}, format, op.getFlush())};
  })[0];
  replace(op, posit::BitcastOp::create(
                  b, op.getType(), codes.to(b.getIntegerType(format.width))));
}

static Lanes getCodes(IrBuilder &b, Value posits, PositFormat format) {
  Type type = withElementType(posits.getType(), b.getIntegerType(format.width));
  return Lanes(b, posit::BitcastOp::create(b, type, posits)).to(b.getI32Type());
}

bool Lowering::lowerConversion(Operation *op) {
  Value input = op->getOperand(0);
  Value result = op->getResult(0);
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op)) {
    lowerFromInteger(op, isa<arith::SIToFPOp>(op));
  } else if (isa<arith::FPToSIOp, arith::FPToUIOp>(op)) {
    Type type = getElementTypeOrSelf(result);
    Type wide = b.getIntegerType(std::max(32U, type.getIntOrFloatBitWidth()));
    replace(op, toFixed(getNarrowed(input), 0, wide).to(type));
  } else if (isa<arith::ExtFOp>(op) && getElementTypeOrSelf(result).isF32()) {
    define(result, getReal(input));
  } else if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
    Value bits = pack(isDouble(result) ? getNarrowed(input) : getReal(input),
                      result.getType());
    patterns[result] = bits;
  } else if (isa<arith::BitcastOp>(op)) {
    if (isFloat(input.getType()))
      input = getBits(input);
    if (isFloat(result.getType()))
      patterns[result] = input;
    else
      replace(op, input);
  } else if (auto rounding = dyn_cast<posit::FromFloatOp>(op)) {
    lowerFromFloat(rounding);
  } else {
    PositFormat format =
        posit::getPositElementType(input.getType()).getFormat();
    Values parts =
        routines.call("from_" + describe(format), getCodes(b, input, format),
                      [&](ArrayRef<Lanes> in) {
                        Real real = decodePosit(b, in[0], format);
                        return Values{real.word, real.exponent};
                      });
    if (getElementTypeOrSelf(result).isF32())
      define(result, {parts[0], parts[1]});
    else
      patterns[result] = pack({parts[0], parts[1]}, result.getType());
  }
  return true;
}

Real Lowering::takeExtreme(Real left, Real right, bool isMaximum,
                           bool skipsNaN) {
  if (skipsNaN) {
    left = left.unless(left.isNaN(), right);
    right = right.unless(right.isNaN(), left);
  }
  return routines.call(
      isMaximum ? "max" : "min", left, right,
      [&](Real x, Real y) { return usual::takeExtreme(b, x, y, isMaximum); });
}

std::optional<Real> Lowering::compute(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumOperands() == 0 ||
      !getElementTypeOrSelf(op->getResult(0)).isF32() ||
      !llvm::all_of(op->getOperandTypes(), isFloat))
    return std::nullopt;
  SmallVector<Real, 3> in;
  for (Value operand : op->getOperands())
    in.push_back(getReal(operand));
  Real x = in.front();
  Real y = in.back();
  auto whole = [&](Toward way) {
    return routines.roundToWhole(getNarrowed(op->getOperand(0)), way);
  };
  auto extreme = [&](bool isMaximum) {
    return takeExtreme(x, y, isMaximum,
                       isa<arith::MaxNumFOp, arith::MinNumFOp>(op));
  };
  return TypeSwitch<Operation *, std::optional<Real>>(op)
      .Case([&](arith::AddFOp) { return routines.add(x, y); })
      .Case([&](arith::SubFOp) { return routines.subtract(x, y); })
      .Case([&](arith::MulFOp) { return routines.multiply(x, y); })
      .Case([&](arith::DivFOp) { return routines.divide(x, y); })
      .Case([&](arith::RemFOp) {
        return routines.call("remainder", x, y, [&](Real left, Real right) {
          return takeRemainder(b, left, right);
        });
      })
      .Case([&](math::FmaOp) {
        return routines.add(routines.multiply(x, in[1]), y);
      })
      .Case([&](arith::NegFOp) { return x.negate(); })
      .Case([&](math::AbsFOp) { return x.abs(); })
      .Case([&](math::CopySignOp) { return x.withSignOf(y); })
      .Case<arith::MaximumFOp, arith::MaxNumFOp>(
          [&](auto) { return extreme(true); })
      .Case<arith::MinimumFOp, arith::MinNumFOp>(
          [&](auto) { return extreme(false); })
      .Case([&](math::FloorOp) { return whole(Toward::Below); })
      .Case([&](math::CeilOp) { return whole(Toward::Above); })
      .Case([&](math::TruncOp) { return whole(Toward::Zero); })
      .Case([&](math::RoundEvenOp) { return whole(Toward::NearestEven); })
      .Case([&](math::SqrtOp) { return routines.squareRoot(x); })
      .Case([&](math::ExpOp) { return functions.exp(x); })
      .Case([&](math::ExpM1Op) { return functions.expm1(x); })
      .Case([&](math::LogOp) { return functions.log(x); })
      .Case([&](math::Log1pOp) { return functions.log1p(x); })
      .Case([&](math::PowFOp) { return functions.pow(x, y); })
      .Case([&](math::TanhOp) { return functions.tanh(x); })
      .Case([&](math::ErfOp) { return functions.erf(x); })
      .Case([&](math::SinOp) { return functions.sin(x); })
      .Case([&](math::CosOp) { return functions.cos(x); })
      .Case([&](math::AtanOp) { return functions.atan(x); })
      .Case([&](math::AsinOp) { return functions.asin(x); })
      .Case([&](math::AcosOp) { return functions.acos(x); })
      .Default([](Operation *) { return std::nullopt; });
}

/// Returns whether `op` has been replaced.
bool Lowering::lower(Operation *op) {
  if (Value bits = doubles.compute(op, [&](Value x) { return getBits(x); })) {
    if (isDouble(op->getResult(0)))
      patterns[op->getResult(0)] = bits;
    else
      replace(op, bits);
    return true;
  }
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return lowerConstant(constant);
  if (isa<LLVM::LoadOp, LLVM::StoreOp>(op))
    return lowerMemory(op);
  if (isa<arith::SelectOp, vector::BroadcastOp, vector::ShuffleOp,
          vector::ExtractOp, vector::InsertOp, vector::FromElementsOp>(op))
    return lowerMove(op);
  if (isa<arith::SIToFPOp, arith::UIToFPOp, arith::FPToSIOp, arith::FPToUIOp,
          arith::ExtFOp, arith::TruncFOp, arith::BitcastOp, posit::ToFloatOp,
          posit::FromFloatOp>(op))
    return lowerConversion(op);
  if (auto compare = dyn_cast<arith::CmpFOp>(op)) {
    Real left = getReal(compare.getLhs());
    replace(op, routines.compare(left, getReal(compare.getRhs()),
                                 getRelations(compare.getPredicate())));
    return true;
  }
  if (isa<UnrealizedConversionCastOp>(op)) {
    if (op->getNumOperands() == 2) {
      define(op->getResult(0),
             {{b, op->getOperand(0)}, {b, op->getOperand(1)}});
    } else {
      Real real = getReal(op->getOperand(0));
      op->replaceAllUsesWith(ValueRange{real.word, real.exponent});
    }
    return true;
  }
  std::optional<Real> result = compute(op);
  if (result)
    define(op->getResult(0), *result);
  return result.has_value();
}

void Lowering::run(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  SmallVector<Operation *> replaced;
  for (Operation *op : llvm::drop_begin(ops)) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    if (auto address = dyn_cast<LLVM::GEPOp>(op)) {
      if (isFloat(address.getElemType()))
        address.setElemType(getBitsType(address.getElemType()));
    } else if (auto variable = dyn_cast<LLVM::AllocaOp>(op)) {
      Type type = variable.getElemType();
      if (isFloat(type))
        variable.setElemType(getBitsType(type));
      if (getElementTypeOrSelf(type).isF32())
        exponentSlots[variable] = b.clone(*op)->getResult(0);
    } else if ((llvm::any_of(op->getOperandTypes(), isFloat) ||
                llvm::any_of(op->getResultTypes(), isFloat)) &&
               lower(op)) {
      replaced.push_back(op);
    }
  }
  for (Operation *op : llvm::reverse(replaced))
    if (op->use_empty())
      op->erase();
  reals.clear();
  patterns.clear();
  exponentSlots.clear();
}

void codegen::lowerToIntegers(ModuleOp module, ArrayRef<func::FuncOp> functions,
                              const VectorIsa &isa) {
  Lowering lowering(module, isa);
  for (func::FuncOp function : functions)
    lowering.run(function);
}

namespace {
struct LowerToIntegersPass
    : TargetPass<codegen::impl::LowerToIntegersBase<LowerToIntegersPass>> {
  using TargetPass::TargetPass;

  LogicalResult run(ModuleOp module, const Target &target) override {
    expandDoubleFunctions(module);
    lowerToIntegers(module, llvm::to_vector(module.getOps<func::FuncOp>()),
                    *target.isa);
    return success();
  }
};
} // namespace
