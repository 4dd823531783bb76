//===- ExpandConversions.cpp - Posit conversions as vector code -----------===//

#include "codegen/Passes.h"
#include "codegen/VectorIsa.h"
#include "dialect/Posit/IR/PositOps.h"
#include "dialect/Posit/Transforms/Codec.h"
#include "posit/Convert.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace pq::codegen {
#define GEN_PASS_DEF_EXPANDCONVERSIONS
#include "codegen/Passes.h.inc"
} // namespace pq::codegen

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static constexpr int lookupEntries = 16;

static Lanes lookUpBytes(ImplicitLocOpBuilder &b, const VectorIsa &isa,
                         Lanes indices, function_ref<int(int)> getEntry) {
  SmallVector<int8_t> table;
  for (int lane = 0; lane < isa.registerBytes; ++lane)
    table.push_back(static_cast<int8_t>(getEntry(lane % lookupEntries)));
  auto type = cast<VectorType>(indices.getType());
  Value entries = arith::ConstantOp::create(
      b, DenseElementsAttr::get(type, ArrayRef(table)));
  return {b, LLVM::CallIntrinsicOp::create(b, type,
                                           b.getStringAttr(isa.byteLookup),
                                           ValueRange{entries, Value(indices)})
                 .getResult(0)};
}

/// posit<8,0> as int16, a register of bytes at a time. Below the 16 largest
/// codes the count fits a byte and is a line that bends at 1 and at 2. The rest
/// are looked up.
static Lanes countByLookup(ImplicitLocOpBuilder &b, const VectorIsa &isa,
                           Lanes codes, PositFormat format) {
  constexpr int codeOfOne = 64;
  constexpr int codeOfTwo = 96;
  constexpr int firstLookedUp = 128 - lookupEntries;
  auto countOf = [&](int entry) {
    return static_cast<int>(codeOfOne *
                            positToDouble(format, firstLookedUp + entry));
  };
  auto lineAt = [&](int entry) {
    int code = firstLookedUp + entry;
    return code + (code - codeOfOne) + (6 * (code - codeOfTwo));
  };

  Lanes full = codes.slice(0, isa.registerBytes);
  Lanes magnitude = full.abs() & INT8_MAX;
  auto excessOver = [&](int code) {
    return Lanes(b, LLVM::USubSat::create(b, magnitude, magnitude.like(code)));
  };
  Lanes line = magnitude + excessOver(codeOfOne);
  Lanes twice = excessOver(codeOfTwo) << 1;
  line = line + twice;
  line = line + (twice << 1);
  Lanes entry = magnitude - firstLookedUp;
  Lanes low = line + lookUpBytes(b, isa, entry,
                                 [&](int i) { return countOf(i) - lineAt(i); });
  Lanes high =
      lookUpBytes(b, isa, entry, [&](int i) { return countOf(i) >> 8; });

  Value bytes = vector::InterleaveOp::create(b, low, high);
  Lanes counts(b,
               vector::BitCastOp::create(
                   b, withElementType(full.getType(), b.getI16Type()), bytes));
  Lanes negated = counts.like(0) - counts;
  return counts.unless(full.to(b.getI16Type()) < 0, negated)
      .slice(0, codes.size());
}

static bool suitsLookup(const VectorIsa &isa, posit::ToFixedOp op,
                        PositFormat format) {
  auto type = dyn_cast<VectorType>(op.getType());
  return !isa.byteLookup.empty() && format.width == 8 && format.es == 0 &&
         type && type.getRank() == 1 && !type.isScalable() &&
         type.getElementType().isInteger(16) &&
         type.getNumElements() > isa.getFloatLanes() &&
         type.getNumElements() <= isa.registerBytes;
}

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

static Value expand(ImplicitLocOpBuilder &b, const VectorIsa &isa,
                    Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](posit::ToFloatOp cast) {
        return posit::decodeToFloat(getCodes(b, cast.getInput()),
                                    getFormat(cast.getInput()),
                                    getElementTypeOrSelf(cast.getType()));
      })
      .Case([&](posit::ToFixedOp cast) {
        Lanes codes = getCodes(b, cast.getInput());
        PositFormat format = getFormat(cast.getInput());
        if (suitsLookup(isa, cast, format))
          return countByLookup(b, isa, codes, format);
        return posit::decodeToFixed(codes, format,
                                    getElementTypeOrSelf(cast.getType()));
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
    : codegen::impl::ExpandConversionsBase<ExpandConversionsPass> {
  using Base::Base;

  void runOnOperation() override {
    const VectorIsa *isa = lookupIsa(targetName, getOperation());
    if (!isa)
      return signalPassFailure();
    getOperation().walk([&](Operation *op) {
      ImplicitLocOpBuilder b(op->getLoc(), op->getContext());
      if (!isa_and_present<posit::PositDialect>(op->getDialect()))
        return;
      b.setInsertionPoint(op);
      if (Value replacement = expand(b, *isa, op)) {
        op->getResult(0).replaceAllUsesWith(replacement);
        op->erase();
      }
    });
    getOperation().walk([](posit::BitcastOp cast) {
      if (cast.use_empty())
        cast.erase();
    });
  }
};
} // namespace
