//===- ExpandConversions.cpp - Posit conversions as vector code -----------===//

#include "codegen/Elements/LookupDecoders.h"
#include "codegen/Passes.h"
#include "codegen/Reals/RealConversions.h"
#include "dialect/Posit/Codecs/Codec.h"
#include "dialect/Posit/IR/PositOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pq::codegen {
#define GEN_PASS_DEF_EXPANDCONVERSIONS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static PositFormat getFormat(Value posits) {
  return posit::getPositElementType(posits.getType()).getFormat();
}

static Lanes getCodes(ImplicitLocOpBuilder &b, Value posits) {
  if (auto bitcast = posits.getDefiningOp<posit::BitcastOp>())
    return {b, bitcast.getInput()};
  Type codeType = b.getIntegerType(getFormat(posits).width);
  return {b, posit::BitcastOp::create(
                 b, withElementType(posits.getType(), codeType), posits)};
}

static Value expand(ImplicitLocOpBuilder &b, const Target &target,
                    Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<posit::ToFloatOp, posit::ToFixedOp>([&](auto cast) {
        Lanes codes = getCodes(b, cast.getInput());
        PositFormat format = getFormat(cast.getInput());
        Type type = getElementTypeOrSelf(cast.getType());
        if (std::optional<Lanes> found =
                decodeByLookup(b, *target.isa, codes, format, type))
          return *found;
        if (target.usesPositArithmetic() && !type.isFloat())
          return countMinpos(b, codes.to(b.getI32Type()), format, type);
        return type.isFloat() ? posit::decodeToFloat(codes, format, type)
                              : posit::decodeToFixed(codes, format, type);
      })
      .Case([&](posit::FromFloatOp cast) {
        Lanes codes = posit::encodeFromFloat(
            {b, cast.getInput()}, cast.getTargetFormat(), cast.getFlush());
        return posit::BitcastOp::create(b, cast.getType(), codes).getResult();
      })
      .Case([&](posit::BitcastOp cast) {
        auto inner = cast.getInput().getDefiningOp<posit::BitcastOp>();
        bool cancels = inner && inner.getInput().getType() == cast.getType();
        return cancels ? inner.getInput() : Value();
      })
      .Default([](Operation *) { return Value(); });
}

namespace {
struct ExpandConversionsPass
    : TargetPass<codegen::impl::ExpandConversionsBase<ExpandConversionsPass>> {
  using TargetPass::TargetPass;

  LogicalResult run(ModuleOp module, const Target &target) override {
    module.walk([&](Operation *op) {
      ImplicitLocOpBuilder b(op->getLoc(), op->getContext());
      if (!isa_and_present<posit::PositDialect>(op->getDialect()))
        return;
      b.setInsertionPoint(op);
      if (Value replacement = expand(b, target, op)) {
        op->getResult(0).replaceAllUsesWith(replacement);
        op->erase();
      }
    });
    module.walk([](posit::BitcastOp cast) {
      if (cast.use_empty())
        cast.erase();
    });
    return success();
  }
};
} // namespace
