//===- ThreadPool.cpp - The pool that a threaded library comes with -------===//

#include "codegen/Object/ThreadPool.h"
#include "codegen/Object/Backend.h"
#include "codegen/Object/PortableBitcode.h"
#include "codegen/Target/X86Features.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace pq;

static StringRef getPauseInstruction(const Triple &triple) {
  if (triple.isX86())
    return "pause";
  if (triple.isARM() || triple.isThumb())
    return "yield";
  // Most cores take AArch64's `yield` for no work at all. RISC-V's `pause` is a
  // fence that any core runs, but that only some assemblers name.
  return triple.isAArch64() ? "isb" : ".insn i 0x0f, 0, x0, x0, 0x010";
}

static void definePause(Function &pause, const Triple &triple) {
  pause.setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> b(BasicBlock::Create(pause.getContext(), "", &pause));
  b.CreateCall(InlineAsm::get(pause.getFunctionType(),
                              getPauseInstruction(triple), "",
                              /*hasSideEffects=*/true));
  b.CreateRetVoid();
}

Expected<std::string> codegen::compilePool(StringRef name,
                                           const Target &target) {
  auto specialize = [&](Module &module) {
    for (const char *function : {"pool_bytes", "pool_create", "pool_destroy"})
      exportFunction(module, function, name + "_" + function);
    defineConstant(module, "poolLimit", target.getThreads());
    definePause(*module.getFunction("poolPause"), Triple(target.triple));
    for (Function &function : module) {
      // Under posit arithmetic, not even a copy may go through the FPU.
      function.addFnAttr(Attribute::NoImplicitFloat);
      // A pool is made before any call has checked the processor.
      keepToBaseline(function, target);
    }
  };
  Expected<std::string> object = compilePortableBitcode(
      "ThreadPool" + std::to_string(target.pointerBits) + ".bc", target,
      specialize);
  if (object)
    if (Error error = checkSelfContained(
            *object, SmallVector<std::string>(ArrayRef(poolImports))))
      return error;
  return object;
}
