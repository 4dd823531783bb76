//===- FloatIdioms.cpp - Readies LLVM IR for posit arithmetic -------------===//

#include "codegen/Object/IeeeChecks.h"
#include "codegen/Reals/Routines.h"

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

/// The one number in all the lanes of `value`, if it is such a constant.
static std::optional<APInt> getSplat(Value *value) {
  auto *constant = dyn_cast<Constant>(value);
  if (!constant || !isa<FixedVectorType>(value->getType()))
    return std::nullopt;
  auto *lane = dyn_cast_if_present<ConstantInt>(
      constant->getSplatValue(/*AllowPoison=*/true));
  return lane ? std::optional(lane->getValue()) : std::nullopt;
}

/// A vector of `type` whose lanes hold `number`, which LLVM cannot see.
static Value *hideSplat(Function &function, Type *type, const APInt &number) {
  BasicBlock &entry = function.getEntryBlock();
  IRBuilder<> b(&entry, entry.begin());
  CallInst *hidden = b.CreateCall(
      InlineAsm::get(FunctionType::get(b.getInt64Ty(), b.getInt64Ty(), false),
                     "", "=r,0", /*hasSideEffects=*/false),
      b.getInt64(number.getZExtValue()));
  return b.CreateVectorSplat(cast<FixedVectorType>(type)->getNumElements(),
                             b.CreateTrunc(hidden, type->getScalarType()));
}

/// Before AVX2, x86 makes 2^n for a left shift by converting it from a float.
/// It has another way to shift right. A constant n is safe only if LLVM need
/// not pad the vector.
static void replaceLeftShift(Instruction &shift) {
  auto *type = dyn_cast<FixedVectorType>(shift.getType());
  if (shift.getOpcode() != Instruction::Shl || !type ||
      type->getScalarSizeInBits() > 32)
    return;
  const unsigned width = type->getScalarSizeInBits();
  Value *count = shift.getOperand(1);
  IRBuilder<> b(&shift);
  Value *power = nullptr;
  if (!isa<Constant>(count))
    power = b.CreateLShr(ConstantInt::get(type, APInt::getSignMask(width)),
                         b.CreateSub(ConstantInt::get(type, width - 1), count));
  else if (std::optional<APInt> splat = getSplat(count);
           splat && !isPowerOf2_32(type->getNumElements()))
    power = hideSplat(*shift.getFunction(), type, APInt(width, 1) << *splat);
  else
    return;
  shift.replaceAllUsesWith(b.CreateMul(shift.getOperand(0), power));
  shift.eraseFromParent();
}

/// Whether flipping the sign of `lane`, or of each part that it repeats, may
/// leave what one instruction can make: a few bytes, or a part that repeats.
static bool isSimplerNegated(APInt lane) {
  auto repeats = [](const APInt &bits) {
    return bits.getBitWidth() % 2 == 0 && bits.isSplat(bits.getBitWidth() / 2);
  };
  while (lane.getBitWidth() > 16 && repeats(lane))
    lane = lane.trunc(lane.getBitWidth() / 2);
  return is_contained({0x7FU, 0x80U},
                      lane.getHiBits(CHAR_BIT).getZExtValue()) ||
         repeats(lane ^ APInt::getSignMask(lane.getBitWidth()));
}

/// AArch64 makes some vectors by negating a simpler one as floats, unless it
/// cannot see the number.
static void hideSignedConstants(Instruction &user) {
  for (Use &use : user.operands()) {
    const std::optional<APInt> lane = getSplat(use);
    if (lane && lane->getBitWidth() >= 16 && lane->getBitWidth() <= 64 &&
        isSimplerNegated(*lane))
      use.set(hideSplat(*user.getFunction(), use->getType(), *lane));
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
