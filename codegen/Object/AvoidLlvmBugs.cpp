//===- AvoidLlvmBugs.cpp - Rewrites IR that LLVM's back ends get wrong ----===//

#include "codegen/Object/Backend.h"

#include "llvm/Analysis/SimplifyQuery.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace pq;

/// For AArch64, LLVM 22 narrows eight words to bytes with a lookup in two
/// registers, and then crashes on a shuffle of two such lookups that leaves a
/// lane undefined. Narrowing in two steps takes no lookup.
static void splitNarrowing(Instruction &op) {
  constexpr unsigned twoRegisters = 256;
  if (!isa<TruncInst>(op) || !op.getType()->isVectorTy() ||
      op.getType()->getScalarSizeInBits() != CHAR_BIT ||
      op.getOperand(0)->getType()->getPrimitiveSizeInBits() != twoRegisters ||
      all_of(op.users(), IsaPred<StoreInst>))
    return;
  Type *halves = op.getType()->getWithNewBitWidth(2 * CHAR_BIT);
  op.setOperand(0, IRBuilder<>(&op).CreateTrunc(op.getOperand(0), halves));
}

/// The lanes in which either of the first two operands is NaN, by their bits.
static Value *findUnordered(IRBuilder<> &b, Instruction &op) {
  auto *type = cast<VectorType>(op.getOperand(0)->getType());
  Type *integers = VectorType::getInteger(type);
  auto dropSign = [&](Value *floats) {
    return b.CreateShl(b.CreateBitCast(floats, integers), 1);
  };
  Value *first = op.getOperand(0);
  Value *second = op.getOperand(1);
  if (isa<Constant>(first))
    std::swap(first, second);
  Value *largest = dropSign(first);
  if (!PatternMatch::match(second, PatternMatch::m_NonNaN()))
    largest =
        b.CreateBinaryIntrinsic(Intrinsic::umax, largest, dropSign(second));
  return b.CreateICmpUGT(largest, dropSign(ConstantFP::getInfinity(type)));
}

/// MVE's "less" holds for NaN, and its "greater" does not. LLVM 22 turns one
/// into the other to put a scalar or a zero second, and so a ReLU would make 0
/// of a NaN.
static void testForNanInIntegers(Instruction &op) {
  auto *compare = dyn_cast<FCmpInst>(&op);
  auto *call = dyn_cast<IntrinsicInst>(&op);
  const bool isMaximum = call && call->getIntrinsicID() == Intrinsic::maximum;
  const bool isMinimum = call && call->getIntrinsicID() == Intrinsic::minimum;
  if (!op.getType()->isVectorTy() || !(compare || isMaximum || isMinimum))
    return;
  IRBuilder<> b(&op);
  Value *left = op.getOperand(0);
  Value *right = op.getOperand(1);
  auto hasNoNan = [&](Value *floats) {
    return isKnownNeverNaN(floats, SimplifyQuery(op.getDataLayout()));
  };
  Value *unordered =
      op.hasNoNaNs() || (hasNoNan(left) && hasNoNan(right))
          ? ConstantInt::getFalse(CmpInst::makeCmpResultType(left->getType()))
          : findUnordered(b, op);
  Value *result = nullptr;
  if (!compare)
    result = b.CreateSelect(unordered, ConstantFP::getQNaN(op.getType()),
                            isMaximum ? b.CreateMaxNum(left, right, &op)
                                      : b.CreateMinNum(left, right, &op));
  else if (compare->getPredicate() == CmpInst::FCMP_UNO)
    result = unordered;
  else if (compare->getPredicate() == CmpInst::FCMP_ORD)
    result = b.CreateNot(unordered);
  else if (CmpInst::isUnordered(compare->getPredicate()))
    result = b.CreateOr(b.Insert(op.clone()), unordered);
  else
    result = b.CreateAnd(b.Insert(op.clone()), b.CreateNot(unordered));
  op.replaceAllUsesWith(result);
  op.eraseFromParent();
}

void codegen::avoidLlvmBugs(Function &function, const TargetMachine &machine) {
  const Triple &triple = machine.getTargetTriple();
  if (triple.isAArch64())
    for_each(instructions(function), splitNarrowing);
  else if ((triple.isThumb() || triple.isARM()) &&
           machine.getMCSubtargetInfo()->checkFeatures("+mve.fp"))
    for_each(make_early_inc_range(instructions(function)),
             testForNanInIntegers);
}
