//===- Executable.cpp - Calls a loaded model's entry points ---------------===//

#include "codegen/Target/Target.h"
#include "execution/Host/LoadedCode.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;
using namespace pq::execution;

namespace {
class LoadedExecutable final : public Executable {
public:
  LoadedExecutable(std::shared_ptr<LoadedCode> code, StringRef name,
                   bool isReentrant)
      : code(std::move(code)), name(name), isReentrant(isReentrant) {}

  ~LoadedExecutable() override {
    if (pool)
      destroyPool(pool);
  }

  Error prepare(int threads) {
    if (Error error = allocate(name + "_arena_bytes", arena))
      return error;
    if (threads > 1)
      if (Error error = startPool(threads))
        return error;
    const StringRef threaded = pool ? "_threaded" : "";
    if (!errorToBool(find(name + "_state_reset", resetState))) {
      consumeError(find(name + "_start", start));
      if (Error error = allocate(name + "_state_bytes", state))
        return error;
      resetState(state->getBufferStart());
      if (Error error = find(name + "_step" + threaded, stepLast))
        return error;
      return find(name + "_step_all" + threaded, stepAll);
    }
    const StringRef sized =
        errorToBool(find(name + "_invoke_sized", invokeModel)) ? "" : "_sized";
    if (Error error = find(name + "_invoke" + threaded + sized, invokeModel))
      return error;
    isSized = !sized.empty();
    return find(name + "_trace" + threaded + sized, traceModel);
  }

  std::unique_ptr<Executable> fork() override {
    if (pool || !isReentrant)
      return nullptr;
    return expectedToOptional(makeExecutable(code, name, 1, isReentrant))
        .value_or(nullptr);
  }

  int64_t getOwnBytes() const override {
    return static_cast<int64_t>(arena->getBufferSize() +
                                (state ? state->getBufferSize() : 0));
  }

  Expected<int> invoke(ArrayRef<const void *> inputs, ArrayRef<void *> outputs,
                       Observer observer, ArrayRef<int64_t> sizes) override {
    if (state) {
      const int status = cantFail(restart(inputs.drop_back()));
      return status != 0 ? status
                         : call(stepAll, state->getBufferStart(), inputs.back(),
                                sizes.front(), outputs.front());
    }
    int64_t *const noCounts = nullptr;
    if (!observer)
      return isSized ? call(invokeModel, sizes.data(), inputs.data(),
                            outputs.data(), noCounts)
                     : call(invokeModel, inputs.data(), outputs.data());
    auto *forward = +[](void *context, int kernel, void *result) {
      (*static_cast<Observer *>(context))(kernel, result);
    };
    return isSized ? call(traceModel, sizes.data(), inputs.data(),
                          outputs.data(), noCounts, forward, &observer)
                   : call(traceModel, inputs.data(), outputs.data(), forward,
                          &observer);
  }

  Error readSizes(MutableArrayRef<int64_t> sizes) override {
    std::copy_n(reinterpret_cast<const int64_t *>(arena->getBufferStart()),
                sizes.size(), sizes.begin());
    return Error::success();
  }

  Expected<int> restart(ArrayRef<const void *> inputs) override {
    if (!state)
      return Executable::restart(inputs);
    resetState(state->getBufferStart());
    return start ? start(arena->getBufferStart(), state->getBufferStart(),
                         inputs.data())
                 : 0;
  }

  Expected<int> step(ArrayRef<int64_t> tokens, float *logits) override {
    if (!state)
      return Executable::step(tokens, logits);
    return call(stepLast, state->getBufferStart(), tokens.data(),
                std::ssize(tokens), logits);
  }

private:
  /// Puts the arena, and any pool, before the arguments.
  template <typename... Arguments>
  int call(void *function, Arguments... arguments) {
    void *memory = arena->getBufferStart();
    if (pool)
      return reinterpret_cast<int (*)(void *, void *, Arguments...)>(function)(
          pool, memory, arguments...);
    return reinterpret_cast<int (*)(void *, Arguments...)>(function)(
        memory, arguments...);
  }

  Error allocate(const Twine &counter,
                 std::unique_ptr<WritableMemoryBuffer> &memory) {
    size_t (*countBytes)() = nullptr;
    if (Error error = find(counter, countBytes))
      return error;
    memory = WritableMemoryBuffer::getNewUninitMemBuffer(countBytes(), "",
                                                         Align(abiAlignment));
    if (!memory)
      return createStringError("not enough memory for an arena of " +
                               Twine(countBytes()) + " bytes");
    return Error::success();
  }

  Error startPool(int threads) {
    size_t (*getPoolBytes)() = nullptr;
    void *(*createPool)(void *, int) = nullptr;
    if (Error error = find(name + "_pool_bytes", getPoolBytes))
      return error;
    if (Error error = find(name + "_pool_create", createPool))
      return error;
    if (Error error = find(name + "_pool_destroy", destroyPool))
      return error;
    poolMemory.resize(getPoolBytes());
    pool = createPool(poolMemory.data(), threads);
    if (!pool)
      return createStringError("cannot start " + Twine(threads) + " threads");
    return Error::success();
  }

  template <typename Function>
  Error find(const Twine &symbol, Function *&function) {
    Expected<void *> address = code->lookup(symbol.str());
    if (!address)
      return address.takeError();
    function = reinterpret_cast<Function *>(*address);
    return Error::success();
  }

  std::shared_ptr<LoadedCode> code;
  std::string name;
  bool isReentrant;
  std::unique_ptr<WritableMemoryBuffer> arena;
  void *invokeModel = nullptr;
  void *traceModel = nullptr;
  bool isSized = false;

  std::unique_ptr<WritableMemoryBuffer> state;
  void (*resetState)(void *) = nullptr;
  int (*start)(void *, void *, const void *const *) = nullptr;
  void *stepLast = nullptr;
  void *stepAll = nullptr;

  std::vector<char> poolMemory;
  void *pool = nullptr;
  void (*destroyPool)(void *) = nullptr;
};

} // namespace

static Error refuseSteps() {
  return createStringError("only a library that was built with --context, for "
                           "this machine, takes tokens step by step");
}

Expected<int> Executable::restart(ArrayRef<const void *>) {
  return refuseSteps();
}

Expected<int> Executable::step(ArrayRef<int64_t>, float *) {
  return refuseSteps();
}

Expected<std::unique_ptr<Executable>>
execution::makeExecutable(std::shared_ptr<LoadedCode> code, StringRef name,
                          int threads, bool isReentrant) {
  auto executable =
      std::make_unique<LoadedExecutable>(std::move(code), name, isReentrant);
  if (Error error = executable->prepare(threads))
    return error;
  return executable;
}
