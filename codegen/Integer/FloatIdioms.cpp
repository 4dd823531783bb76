//===- FloatIdioms.cpp - Readies LLVM IR for posit arithmetic -------------===//

#include "codegen/Integer/IeeeChecks.h"
#include "codegen/Integer/Routines.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace pq;

void codegen::describeRoutines(Module &module) {
  for (Function &function : module) {
    if (!function.getName().starts_with(routinePrefix))
      continue;
    function.setDoesNotAccessMemory();
    function.setWillReturn();
    function.setSpeculatable();
  }
}

/// Before AVX2, x86 makes 2^n for a left shift by converting it from a float.
/// It has another way to shift right.
static void replaceLeftShift(Instruction &shift) {
  Type *type = shift.getType();
  unsigned width = type->getScalarSizeInBits();
  if (shift.getOpcode() != Instruction::Shl || !type->isVectorTy() ||
      width > 32 || isa<Constant>(shift.getOperand(1)))
    return;
  IRBuilder<> b(&shift);
  Value *power = b.CreateLShr(
      ConstantInt::get(type, APInt::getSignMask(width)),
      b.CreateSub(ConstantInt::get(type, width - 1), shift.getOperand(1)));
  shift.replaceAllUsesWith(b.CreateMul(shift.getOperand(0), power));
  shift.eraseFromParent();
}

/// AArch64 makes a vector whose lanes start with the byte 0x7F or 0x80 by
/// negating a simpler one as floats, unless it cannot see the number.
static void hideSignedConstants(Instruction &user) {
  for (Use &use : user.operands()) {
    auto *constant = dyn_cast<Constant>(use.get());
    auto *type = dyn_cast<FixedVectorType>(use->getType());
    if (!constant || !type || type->getScalarSizeInBits() < 16 ||
        type->getScalarSizeInBits() > 64)
      continue;
    auto *lane = dyn_cast_if_present<ConstantInt>(
        constant->getSplatValue(/*AllowPoison=*/true));
    if (!lane ||
        !is_contained({0x7FU, 0x80U},
                      lane->getValue().getHiBits(CHAR_BIT).getZExtValue()))
      continue;
    BasicBlock &entry = user.getFunction()->getEntryBlock();
    IRBuilder<> b(&entry, entry.begin());
    CallInst *hidden = b.CreateCall(
        InlineAsm::get(FunctionType::get(b.getInt64Ty(), b.getInt64Ty(), false),
                       "", "=r,0", /*hasSideEffects=*/false),
        b.getInt64(lane->getZExtValue()));
    use.set(b.CreateVectorSplat(type->getNumElements(),
                                b.CreateTrunc(hidden, lane->getType())));
  }
}

void codegen::avoidFloatIdioms(Module &module, const TargetMachine &machine) {
  const Triple &triple = machine.getTargetTriple();
  bool lacksShifts =
      triple.isX86() && !machine.getMCSubtargetInfo()->checkFeatures("+avx2");
  for (Function &function : module)
    for (Instruction &each : make_early_inc_range(instructions(function))) {
      if (lacksShifts)
        replaceLeftShift(each);
      else if (triple.isAArch64())
        hideSignedConstants(each);
    }
}
