//===- ShapeForWasm.cpp - Avoids WebAssembly's slow vector code -----------===//

#include "codegen/Object/Backend.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace pq;

static constexpr unsigned laneBits = 32;

/// LLVM converts narrower integers to floats one lane at a time.
static void widenBeforeConversion(Instruction &op) {
  if (!isa<SIToFPInst, UIToFPInst>(op))
    return;
  Value *integers = op.getOperand(0);
  if (integers->getType()->getScalarSizeInBits() >= laneBits)
    return;
  IRBuilder<> b(&op);
  Value *words = b.CreateIntCast(
      integers, integers->getType()->getWithNewBitWidth(laneBits),
      isa<SIToFPInst>(op));
  op.replaceAllUsesWith(b.CreateSIToFP(b.CreateFreeze(words), op.getType()));
  op.eraseFromParent();
}

/// On x86 an engine takes eight instructions for f32x4.min, and one for pmin,
/// which gives its first operand if either is NaN or both are zeros.
static bool selectBound(Instruction &op) {
  const bool isMaximum = match(&op, m_Intrinsic<Intrinsic::maximum>());
  if (!isMaximum && !match(&op, m_Intrinsic<Intrinsic::minimum>()))
    return false;
  Value *value = op.getOperand(0);
  Value *bound = op.getOperand(1);
  if (!op.hasNoSignedZeros() || !(op.hasNoNaNs() || match(bound, m_NonNaN())))
    return false;
  IRBuilder<> b(&op);
  Value *isBeyond =
      isMaximum ? b.CreateFCmpOLT(value, bound) : b.CreateFCmpOGT(value, bound);
  op.replaceAllUsesWith(b.CreateSelect(isBeyond, bound, value));
  op.eraseFromParent();
  return true;
}

void codegen::shapeForWasm(Function &function) {
  for (Instruction &op : make_early_inc_range(instructions(function)))
    if (op.getType()->isVectorTy() && !selectBound(op))
      widenBeforeConversion(op);
}
