//===- EmulateMissingOps.cpp - Float ops that an FPU lacks ----------------===//

#include "codegen/Lowering/LowerToIntegers.h"
#include "codegen/Passes.h"
#include "codegen/Reals/SoftDouble.h"
#include "dialect/Posit/Codecs/Codec.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/TargetParser/Triple.h"

namespace pq::codegen {
#define GEN_PASS_DEF_EMULATEMISSINGOPS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

namespace {
/// What an FPU can do besides compute in f32.
class Fpu {
public:
  explicit Fpu(const Target &target)
      : wordBits(target.pointerBits), hasRoots(!target.isSource) {
    llvm::Triple triple(target.triple);
    if (triple.isRISCV()) {
      hasDoubles = hasFeature(target, "d");
      hasHalves = hasFeature(target, "zfhmin");
    } else if (triple.isX86()) {
      hasHalves = hasFeature(target, "f16c");
    } else if (triple.isWasm()) {
      hasHalves = false;
    } else if (target.floatAbi) {
      hasDoubles = hasFeature(target, "fp64");
      hasHalves = hasFeature(target, "fp16");
    }
  }

  bool lacks(Operation *op) const;
  bool lacks(Type type) const;

private:
  unsigned wordBits;
  /// C has them only in libm.
  bool hasRoots;
  bool hasDoubles = true;
  bool hasHalves = true;
};
} // namespace

/// Whether LLVM or the codec would need a library to convert this type.
bool Fpu::lacks(Type type) const {
  if (auto posit = posit::getPositElementType(type))
    return !hasDoubles && posit::isConvertedInDoubles(posit.getFormat());
  Type element = getElementTypeOrSelf(type);
  if (element.isInteger())
    return element.getIntOrFloatBitWidth() > wordBits;
  return (element.isF64() && !hasDoubles) || (element.isF16() && !hasHalves);
}

static bool isVectorOfDoubles(Value value) {
  return isa<VectorType>(value.getType()) &&
         getElementTypeOrSelf(value).isF64();
}

bool Fpu::lacks(Operation *op) const {
  if (isa<math::SqrtOp>(op) && !hasRoots)
    return true;
  // These are expanded in f64.
  if (isa<math::SinOp, math::CosOp, arith::RemFOp>(op))
    return !hasDoubles;
  if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
          arith::MaximumFOp, arith::MinimumFOp, math::SqrtOp>(op))
    return lacks(op->getResult(0).getType());
  // LLVM converts between vectors of f64 and of any integer by way of i64.
  if (isa<arith::SIToFPOp, arith::UIToFPOp, arith::FPToSIOp, arith::FPToUIOp>(
          op) &&
      (isVectorOfDoubles(op->getOperand(0)) ||
       isVectorOfDoubles(op->getResult(0))) &&
      wordBits < 64)
    return true;
  return isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp,
             arith::FPToSIOp, arith::FPToUIOp, arith::CmpFOp, posit::ToFloatOp,
             posit::FromFloatOp>(op) &&
         (lacks(op->getOperand(0).getType()) ||
          lacks(op->getResult(0).getType()));
}

static Type getBitsType(Type type) {
  auto posit = posit::getPositElementType(type);
  unsigned width = posit ? posit.getWidth()
                         : getElementTypeOrSelf(type).getIntOrFloatBitWidth();
  return withElementType(type, IntegerType::get(type.getContext(), width));
}

static Value reinterpret(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (posit::getPositElementType(type) ||
      posit::getPositElementType(value.getType()))
    return posit::BitcastOp::create(b, type, value);
  return arith::BitcastOp::create(b, type, value);
}

/// Replaces `op` with a call that passes bit patterns, and returns the callee.
static func::FuncOp outline(Operation *op, SymbolTable &symbols) {
  ImplicitLocOpBuilder b(op->getLoc(), op->getContext());
  Value result = op->getResult(0);
  auto function = func::FuncOp::create(
      op->getLoc(), ("emulated." + op->getName().stripDialect()).str(),
      b.getFunctionType(llvm::map_to_vector(op->getOperandTypes(), getBitsType),
                        getBitsType(result.getType())));
  function.setPrivate();
  function->setAttr("llvm.linkage",
                    b.getAttr<LLVM::LinkageAttr>(LLVM::Linkage::Internal));
  symbols.insert(function);

  b.setInsertionPoint(op);
  SmallVector<Value> bits;
  for (Value operand : op->getOperands())
    bits.push_back(reinterpret(b, operand, getBitsType(operand.getType())));
  Value returned = func::CallOp::create(b, function, bits).getResult(0);
  result.replaceAllUsesWith(reinterpret(b, returned, result.getType()));

  b.setInsertionPointToStart(function.addEntryBlock());
  for (auto [operand, argument] :
       llvm::zip(op->getOpOperands(), function.getArguments()))
    operand.set(reinterpret(b, argument, operand.get().getType()));
  op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  func::ReturnOp::create(b, reinterpret(b, result, returned.getType()));
  return function;
}

namespace {
struct EmulateMissingOpsPass
    : TargetPass<codegen::impl::EmulateMissingOpsBase<EmulateMissingOpsPass>> {
  using TargetPass::TargetPass;

  LogicalResult run(ModuleOp module, const Target &target) override {
    Fpu fpu(target);
    SmallVector<func::FuncOp> routines = expandDoubleFunctions(module);
    if (fpu.lacks(Float64Type::get(&getContext())))
      lowerToIntegers(module, routines, *target.isa);
    SmallVector<Operation *> missing;
    module.walk([&](Operation *op) {
      if (fpu.lacks(op))
        missing.push_back(op);
    });
    SymbolTable symbols(module);
    SmallVector<func::FuncOp> functions;
    for (Operation *op : missing)
      functions.push_back(outline(op, symbols));
    lowerToIntegers(module, functions, *target.isa);
    return success();
  }
};
} // namespace
