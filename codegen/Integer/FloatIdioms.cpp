//===- FloatIdioms.cpp - Readies LLVM IR for posit arithmetic -------------===//

#include "codegen/Integer/IeeeChecks.h"
#include "codegen/Integer/Routines.h"

#include "llvm/IR/IRBuilder.h"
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
  IRBuilder<> b(&shift);
  Type *type = shift.getType();
  unsigned width = type->getScalarSizeInBits();
  Value *power = b.CreateLShr(
      ConstantInt::get(type, APInt::getSignMask(width)),
      b.CreateSub(ConstantInt::get(type, width - 1), shift.getOperand(1)));
  shift.replaceAllUsesWith(b.CreateMul(shift.getOperand(0), power));
  shift.eraseFromParent();
}

void codegen::avoidFloatIdioms(Module &module, const TargetMachine &machine) {
  if (!machine.getTargetTriple().isX86() ||
      machine.getMCSubtargetInfo()->checkFeatures("+avx2"))
    return;
  for (Function &function : module)
    for (Instruction &each : make_early_inc_range(instructions(function)))
      if (each.getOpcode() == Instruction::Shl &&
          each.getType()->isVectorTy() &&
          each.getType()->getScalarSizeInBits() <= 32 &&
          !isa<Constant>(each.getOperand(1)))
        replaceLeftShift(each);
}
