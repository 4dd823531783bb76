//===- LowerToLibrary.cpp - Posits as integers, and ops as calls ----------===//

#include "dialect/Posit/Codecs/Codec.h"
#include "dialect/Posit/Codecs/Lanes.h"
#include "dialect/Posit/IR/Counts.h"
#include "dialect/Posit/IR/PositOps.h"
#include "dialect/Posit/Transforms/LowerToLibraryCalls.h"
#include "dialect/Posit/Transforms/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace pq::posit {
#define GEN_PASS_DEF_LOWERTOLIBRARY
#include "dialect/Posit/Transforms/Passes.h.inc"
} // namespace pq::posit

using namespace mlir;
using namespace pq;
using namespace pq::posit;

static PositFormat getFormat(Value posits) {
  return getPositElementType(posits.getType()).getFormat();
}

/// Vector code converts f32 and f64. Narrower floats would need helpers from
/// the compiler's runtime on most machines.
static bool suitsCodec(Type floats) {
  auto vector = dyn_cast<VectorType>(floats);
  return vector && vector.getElementTypeBitWidth() >= 32;
}

/// As the entry points spell an integer or a float: "s32", "bf16".
static std::string getSuffix(Type type, StringRef integerPrefix = "") {
  const Type element = getElementTypeOrSelf(type);
  StringRef prefix = integerPrefix;
  if (element.isFloat())
    prefix = element.isBF16() ? "bf" : "f";
  return (prefix + Twine(element.getIntOrFloatBitWidth())).str();
}

namespace {
/// Computes one op on integers. Until the pass has changed every type, casts
/// stand between those integers and the posits around them.
class OpLowering {
public:
  OpLowering(Operation *op, AttrTypeReplacer &types,
             SymbolTableCollection &symbols)
      : op(op), b(op->getLoc(), op), types(types), calls(b, op, symbols) {}

  LogicalResult run(SmallVectorImpl<UnrealizedConversionCastOp> &casts);

private:
  Type getResultType() { return types.replace(op->getResult(0).getType()); }
  Lanes getStored(unsigned index) { return {b, operands[index]}; }
  /// The operand without the bits above its width.
  Lanes getCodes(unsigned index) {
    return getStored(index).to(
        b.getIntegerType(getFormat(op->getOperand(index)).width));
  }
  /// Sign-extends the low bits of `codes` to the result's type.
  Value toStored(Value codes);
  Value call(StringRef name, ArrayRef<PositFormat> formats,
             ValueRange arguments);

  Value lower();
  Value lowerToFloat(ToFloatOp cast);
  Value lowerFromFloat(FromFloatOp cast);
  Value lowerConvert(ConvertOp cast);

  Operation *op;
  ImplicitLocOpBuilder b;
  AttrTypeReplacer &types;
  LibraryCalls calls;
  SmallVector<Value> operands;
};
} // namespace

Value OpLowering::toStored(Value codes) {
  const PositType type = getPositElementType(op->getResult(0).getType());
  if (!codes || !type)
    return codes;
  return Lanes(b, codes)
      .to(b.getIntegerType(type.getWidth()))
      .to(type.getStorageType());
}

Value OpLowering::call(StringRef name, ArrayRef<PositFormat> formats,
                       ValueRange arguments) {
  return calls.map(name, formats, arguments, getResultType());
}

Value OpLowering::lowerToFloat(ToFloatOp cast) {
  const PositFormat format = getFormat(cast.getInput());
  const Type element = getElementTypeOrSelf(cast.getType());
  if (suitsCodec(cast.getType()))
    return decodeToFloat(getCodes(0), format, element);
  const Value bits = calls.map(
      "to_" + getSuffix(element), format, operands,
      withElementType(cast.getType(),
                      b.getIntegerType(element.getIntOrFloatBitWidth())));
  return bits ? Lanes(b, bits).bitcast(element) : bits;
}

Value OpLowering::lowerFromFloat(FromFloatOp cast) {
  const PositFormat format = cast.getTargetFormat();
  const Lanes values = getStored(0);
  if (suitsCodec(values.getType()))
    return encodeFromFloat(values, format, cast.getFlush());

  auto element = llvm::cast<FloatType>(values.getElementType());
  Lanes bits = values.bitcast(b.getIntegerType(element.getWidth()));
  if (cast.getFlush()) {
    APFloat largestZero(getFlushLimit(format));
    bool inexact = false;
    largestZero.convert(element.getFloatSemantics(), APFloat::rmTowardZero,
                        &inexact);
    const Lanes magnitude = bits & llvm::maxIntN(element.getWidth());
    bits = bits.unless(
        magnitude < largestZero.bitcastToAPInt().getSExtValue() + 1, 0);
  }
  return call("from_" + getSuffix(element), format, Value(bits));
}

Value OpLowering::lowerConvert(ConvertOp cast) {
  Lanes codes = getStored(0);
  if (!isa<VectorType>(codes.getType()))
    codes = codes.to(b.getI32Type());
  return call("convert", {cast.getTargetFormat(), getFormat(cast.getInput())},
              Value(codes));
}

Value OpLowering::lower() {
  auto fromInteger = [&](auto cast, StringRef prefix) {
    return call("from_" + getSuffix(cast.getInput().getType(), prefix),
                cast.getTargetFormat(), operands);
  };
  auto toInteger = [&](auto cast, StringRef prefix) {
    return call("to_" + getSuffix(cast.getType(), prefix),
                getFormat(cast.getInput()), operands);
  };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](ConstantOp constant) {
        return arith::ConstantOp::create(b, constant.getValue());
      })
      .Case([&](BitcastOp cast) {
        return getPositElementType(cast.getType()) ? getStored(0) : getCodes(0);
      })
      .Case([&](SelectOp) {
        return arith::SelectOp::create(b, operands[0], operands[1],
                                       operands[2]);
      })
      .Case([&](CompareOp compare) {
        const Lanes lhs = getCodes(0);
        return arith::CmpIOp::create(b, compare.getCodePredicate(), lhs,
                                     getCodes(1));
      })
      .Case<MinOp, MaxOp>([&](auto) {
        const Lanes lhs = getCodes(0);
        return isa<MinOp>(op) ? lhs.min(getCodes(1)) : lhs.max(getCodes(1));
      })
      .Case([&](NegOp) { return getStored(0).like(0) - getStored(0); })
      .Case([&](AbsOp) { return getCodes(0).abs(); })
      .Case([&](ToFixedOp cast) {
        return decodeToFixed(getCodes(0), getFormat(cast.getInput()),
                             getElementTypeOrSelf(cast.getType()));
      })
      .Case([&](ToFloatOp cast) { return lowerToFloat(cast); })
      .Case([&](FromFloatOp cast) { return lowerFromFloat(cast); })
      .Case([&](ConvertOp cast) { return lowerConvert(cast); })
      .Case([&](FromSignedOp cast) { return fromInteger(cast, "s"); })
      .Case([&](FromUnsignedOp cast) { return fromInteger(cast, "u"); })
      .Case([&](ToSignedOp cast) { return toInteger(cast, "s"); })
      .Case([&](ToUnsignedOp cast) { return toInteger(cast, "u"); })
      .Case([&](QuireClearOp) {
        return arith::ConstantOp::create(b, b.getZeroAttr(getResultType()));
      })
      .Case([&](QuireMulAddOp sum) {
        return calls.addProducts(getFormat(sum.getLhs()), operands[0],
                                 operands[1], operands[2]);
      })
      .Case([&](QuireRoundOp round) {
        return calls.roundQuire(round.getTargetFormat(), operands[0]);
      })
      .Case<AddOp, SubOp, MulOp, DivOp, PowOp, FmaOp, SqrtOp, FloorOp, CeilOp,
            RoundEvenOp, ExpOp, LogOp, TanhOp, ErfOp, SinOp, CosOp>(
          [&](auto math) {
            return call(op->getName().stripDialect(), getFormat(math),
                        operands);
          })
      .Default([&](Operation *) {
        op->emitOpError("has no library lowering");
        return Value();
      });
}

static LogicalResult checkOperandTypes(Operation *op) {
  for (const Type type : op->getOperandTypes()) {
    if (isa<UnrankedTensorType>(type))
      return op->emitOpError("cannot be lowered on an unranked tensor");
    if (isa<TensorType>(type))
      return op->emitOpError("works on tensors; use --posit-bufferize, or run "
                             "--convert-elementwise-to-linalg first");
    if (auto vector = dyn_cast<VectorType>(type); vector && vector.isScalable())
      return op->emitOpError("cannot be lowered on a scalable vector");
  }
  return success();
}

LogicalResult
OpLowering::run(SmallVectorImpl<UnrealizedConversionCastOp> &casts) {
  if (failed(checkOperandTypes(op)))
    return failure();
  auto castTo = [&](Type type, Value value) {
    return casts
        .emplace_back(UnrealizedConversionCastOp::create(b, type, value))
        .getResult(0);
  };
  for (const Value operand : op->getOperands())
    operands.push_back(castTo(types.replace(operand.getType()), operand));
  Value result = lower();
  if (!result)
    return failure();
  if (!isa<ConstantOp, SelectOp>(op))
    result = toStored(result);
  op->getResult(0).replaceAllUsesWith(
      castTo(op->getResult(0).getType(), result));
  op->erase();
  return success();
}

using ElementBuilder =
    function_ref<Value(ImplicitLocOpBuilder &, Value element, Lanes scale)>;

template <typename Op>
static Value mapWithScale(ImplicitLocOpBuilder &outer, Op op,
                          ElementBuilder build) {
  auto body = [&](OpBuilder &builder, Location loc, ValueRange indices) {
    ImplicitLocOpBuilder b(loc, builder);
    SmallVector<Value> groups;
    for (auto [index, size, count] :
         llvm::zip(indices, op.getType().getShape(),
                   op.getScale().getType().getShape())) {
      const Value groupSize = arith::ConstantIndexOp::create(b, size / count);
      groups.push_back(arith::DivUIOp::create(b, index, groupSize));
    }
    const Value element = tensor::ExtractOp::create(b, op.getInput(), indices);
    const Lanes scale(b, tensor::ExtractOp::create(b, op.getScale(), groups));
    tensor::YieldOp::create(b, build(b, element, scale));
  };
  return tensor::GenerateOp::create(outer, op.getType(), ValueRange(), body);
}

static Value expand(ImplicitLocOpBuilder &outer, DequantizeOp op) {
  return mapWithScale(
      outer, op,
      [&](ImplicitLocOpBuilder &b, Value code, Lanes scale) -> Value {
        const Lanes value(b, ToFloatOp::create(b, b.getF32Type(), code));
        return (value + op.getOffset().convertToDouble()) * scale;
      });
}

static Value expand(ImplicitLocOpBuilder &outer, QuantizeOp op) {
  return mapWithScale(
      outer, op,
      [&](ImplicitLocOpBuilder &b, Value value, Lanes scale) -> Value {
        Lanes scaled = Lanes(b, value).fma(scale.like(1.0) / scale,
                                           -op.getOffset().convertToDouble());
        // The product with 0 keeps what is not finite so.
        if (const std::optional<Window> window = getWindow(op))
          scaled = scaled.fma(
              0.0, scaled.max(double{window->low}).min(double{window->high}));
        return FromFloatOp::create(b, op.getType().getElementType(), scaled,
                                   op.getFlush(), op.getRoundingAttr());
      });
}

static Value expand(ImplicitLocOpBuilder &b, QuireMulAddOp op) {
  auto type = dyn_cast<RankedTensorType>(op.getLhs().getType());
  if (!type)
    return {};
  const SmallVector<Value> zeros(type.getRank(),
                                 arith::ConstantIndexOp::create(b, 0));
  const SmallVector<Value> ones(type.getRank(),
                                arith::ConstantIndexOp::create(b, 1));
  SmallVector<Value> sizes;
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    sizes.push_back(b.createOrFold<tensor::DimOp>(op.getLhs(), axis));
  auto body = [&](OpBuilder &inner, Location loc, ValueRange indices,
                  ValueRange quire) -> scf::ValueVector {
    const Value lhs =
        tensor::ExtractOp::create(inner, loc, op.getLhs(), indices);
    const Value rhs =
        tensor::ExtractOp::create(inner, loc, op.getRhs(), indices);
    return {
        QuireMulAddOp::create(inner, loc, op.getType(), quire[0], lhs, rhs)};
  };
  return scf::buildLoopNest(b, op.getLoc(), zeros, sizes, ones,
                            ValueRange(op.getQuire()), body)
      .results[0];
}

/// Rewrites the tensor ops that upstream cannot, as they are not elementwise,
/// into ops on scalars: `quantize`, `dequantize` and `quire_mul_add`.
static void expandTensorOps(Operation *root) {
  root->walk([](Operation *op) {
    TypeSwitch<Operation *>(op).Case<DequantizeOp, QuantizeOp, QuireMulAddOp>(
        [](auto whole) {
          ImplicitLocOpBuilder b(whole.getLoc(), whole);
          if (const Value replacement = expand(b, whole)) {
            whole.replaceAllUsesWith(replacement);
            whole.erase();
          }
        });
  });
}

namespace {
struct LowerToLibraryPass
    : posit::impl::LowerToLibraryBase<LowerToLibraryPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    expandTensorOps(module);

    AttrTypeReplacer types;
    types.addReplacement(
        [](PositType type) -> Type { return type.getStorageType(); });
    types.addReplacement([](QuireType type) -> Type {
      return LibraryCalls::getQuireType(type.getContext(), type.getFormat());
    });
    SymbolTableCollection symbols;
    SmallVector<UnrealizedConversionCastOp> casts;
    const WalkResult walk = module.walk([&](Operation *op) -> WalkResult {
      if (!isa_and_present<PositDialect>(op->getDialect()))
        return success();
      return OpLowering(op, types, symbols).run(casts);
    });
    if (walk.wasInterrupted())
      return signalPassFailure();

    // An op of another dialect can only move posits, so it keeps its form.
    types.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                       /*replaceLocs=*/false,
                                       /*replaceTypes=*/true);
    for (UnrealizedConversionCastOp cast : casts) {
      cast.replaceAllUsesWith(cast.getInputs());
      cast.erase();
    }
  }
};
} // namespace
