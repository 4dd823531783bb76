//===- LinkInMemory.cpp - Loads a model without writing files -------------===//

#include "codegen/Library/Library.h"
#include "codegen/Object/Compile.h"
#include "codegen/Object/StandIn.h"
#include "codegen/Object/ThreadPool.h"
#include "codegen/Target/Target.h"
#include "execution/Host/LoadedCode.h"
#include "execution/Host/QuireTrace.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/Allocator.h"
#include "llvm/Support/TargetSelect.h"

#include <dlfcn.h>
#include <mutex>

using namespace llvm;
using namespace pq;
using namespace pq::codegen;
using namespace pq::execution;

namespace {
class JitCode final : public LoadedCode {
public:
  Error load(const CompiledModel &model, bool tracesQuire) {
    static std::once_flag once;
    std::call_once(once, InitializeNativeTarget);
    // As in the library, only the weights and the pool's imports come from
    // outside.
    if (Error error = orc::LLJITBuilder()
                          .setLinkProcessSymbolsByDefault(false)
                          .setPlatformSetUp(orc::setUpInactivePlatform)
                          .create()
                          .moveInto(jit))
      return error;
    jit->getExecutionSession().setErrorReporter(
        [this](Error error) { cause = toString(std::move(error)); });

    weightsOwner = model.weightsOwner;
    orc::ExecutorSymbolDef weights(
        orc::ExecutorAddr::fromPtr(align(model.weights)),
        JITSymbolFlags::Exported);
    if (Error error = jit->getMainJITDylib().define(orc::absoluteSymbols(
            {{jit->mangleAndIntern(getWeightsSymbol(model)), weights}})))
      return error;
    if (model.target.isThreaded())
      if (Error error = addPool(model))
        return error;
    if (Error error = tracesQuire ? addTracedHooks(*model.target.hooks)
                                  : addStandIn(model.target))
      return error;
    return jit->addObjectFile(
        MemoryBuffer::getMemBufferCopy(model.object, model.name));
  }

  Expected<void *> lookup(const std::string &symbol) override {
    Expected<orc::ExecutorAddr> address = jit->lookup(symbol);
    if (address)
      return address->toPtr<void *>();
    // The error refers to the session, which it would otherwise outlive.
    std::string effect = toString(address.takeError());
    return createStringError("cannot link the model: " +
                             (cause.empty() ? effect : cause));
  }

private:
  Error addStandIn(const codegen::Target &target) {
    Expected<StandIn> hooks = StandIn::of(target);
    if (!hooks || hooks->object.empty())
      return hooks.takeError();
    return jit->addObjectFile(
        MemoryBuffer::getMemBufferCopy(hooks->object, hooks->fileName));
  }

  Error addTracedHooks(PositFormat format) {
    orc::SymbolMap hooks;
    for (const Hook hook : allHooks)
      hooks[jit->mangleAndIntern(getHookName(hook, format))] = {
          orc::ExecutorAddr::fromPtr(QuireTrace::getAddress(hook)),
          JITSymbolFlags::Exported};
    return jit->getMainJITDylib().define(
        orc::absoluteSymbols(std::move(hooks)));
  }

  Error addPool(const CompiledModel &model) {
    orc::SymbolMap imports;
    for (const char *name : getPoolImports(model.target))
      imports[jit->mangleAndIntern(name)] = {
          orc::ExecutorAddr::fromPtr(dlsym(RTLD_DEFAULT, name)),
          JITSymbolFlags::Exported};
    if (Error error = jit->getMainJITDylib().define(
            orc::absoluteSymbols(std::move(imports))))
      return error;
    return jit->addObjectFile(
        MemoryBuffer::getMemBufferCopy(model.poolObject, "pool"));
  }

  const char *align(ArrayRef<char> weights) {
    Align alignment(abiAlignment);
    if (isAddrAligned(alignment, weights.data()))
      return weights.data();
    auto *copy =
        static_cast<char *>(allocator.Allocate(weights.size(), alignment));
    llvm::copy(weights, copy);
    return copy;
  }

  std::shared_ptr<const void> weightsOwner;
  BumpPtrAllocator allocator;
  /// Why linking failed; a failed lookup says only that it did.
  std::string cause;
  std::unique_ptr<orc::LLJIT> jit;
};
} // namespace

Expected<std::unique_ptr<Executable>>
Executable::link(const CompiledModel &model, bool tracesQuire) {
  auto code = std::make_unique<JitCode>();
  if (Error error = code->load(model, tracesQuire))
    return error;
  return makeExecutable(std::move(code), model.name, model.target.getThreads(),
                        !model.target.hooks);
}
