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

std::vector<const char *> codegen::getPoolImports(const Target &target) {
  const Triple triple(target.triple);
  if (triple.isOSWindows())
    return {"CloseHandle", "CreateSemaphoreW", "CreateThread",
            "ReleaseSemaphore", "WaitForSingleObject"};
  if (triple.isMacOSX())
    return {"dispatch_release",
            "dispatch_semaphore_create",
            "dispatch_semaphore_signal",
            "dispatch_semaphore_wait",
            "pthread_create",
            "pthread_join"};
  return {"pthread_create", "pthread_join", "sem_destroy",
          "sem_init",       "sem_post",     "sem_wait"};
}

static std::string getBitcodeName(const codegen::Target &target) {
  const Triple triple(target.triple);
  if (triple.isOSBinFormatELF())
    return "ThreadPool" + std::to_string(target.pointerBits) + ".bc";
  return triple.isMacOSX() ? "ThreadPoolMacOS.bc" : "ThreadPoolWindows.bc";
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
  Expected<std::string> object =
      compilePortableBitcode(getBitcodeName(target), target, specialize);
  if (object)
    if (Error error = checkSelfContained(
            *object, to_vector_of<std::string>(getPoolImports(target))))
      return error;
  return object;
}
