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
  explicit LoadedExecutable(std::unique_ptr<LoadedCode> code)
      : code(std::move(code)) {}

  ~LoadedExecutable() override {
    if (pool)
      destroyPool(pool);
  }

  Error prepare(StringRef name, int threads) {
    size_t (*getArenaBytes)() = nullptr;
    if (Error error = find(name + "_arena_bytes", getArenaBytes))
      return error;
    if (Error error = find(name + "_invoke", invokeModel))
      return error;
    if (Error error = find(name + "_trace", traceModel))
      return error;
    arena = WritableMemoryBuffer::getNewUninitMemBuffer(
        getArenaBytes(), "arena", Align(abiAlignment));
    if (!arena)
      return createStringError("not enough memory for an arena of " +
                               Twine(getArenaBytes()) + " bytes");
    return threads > 1 ? startPool(name, threads) : Error::success();
  }

  Expected<int> invoke(ArrayRef<const void *> inputs, ArrayRef<void *> outputs,
                       Observer observer) override {
    void *memory = arena->getBufferStart();
    if (!observer)
      return pool ? invokeThreaded(pool, memory, inputs.data(), outputs.data())
                  : invokeModel(memory, inputs.data(), outputs.data());
    auto forward = [](void *context, int kernel, void *result) {
      (*static_cast<Observer *>(context))(kernel, result);
    };
    if (pool)
      return traceThreaded(pool, memory, inputs.data(), outputs.data(), forward,
                           &observer);
    return traceModel(memory, inputs.data(), outputs.data(), forward,
                      &observer);
  }

private:
  Error startPool(StringRef name, int threads) {
    size_t (*getPoolBytes)() = nullptr;
    void *(*createPool)(void *, int) = nullptr;
    if (Error error = find(name + "_pool_bytes", getPoolBytes))
      return error;
    if (Error error = find(name + "_pool_create", createPool))
      return error;
    if (Error error = find(name + "_pool_destroy", destroyPool))
      return error;
    if (Error error = find(name + "_invoke_threaded", invokeThreaded))
      return error;
    if (Error error = find(name + "_trace_threaded", traceThreaded))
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

  std::unique_ptr<LoadedCode> code;
  std::unique_ptr<WritableMemoryBuffer> arena;
  int (*invokeModel)(void *, const void *const *, void *const *) = nullptr;
  int (*traceModel)(void *, const void *const *, void *const *,
                    void (*)(void *, int, void *), void *) = nullptr;

  std::vector<char> poolMemory;
  void *pool = nullptr;
  void (*destroyPool)(void *) = nullptr;
  int (*invokeThreaded)(void *, void *, const void *const *,
                        void *const *) = nullptr;
  int (*traceThreaded)(void *, void *, const void *const *, void *const *,
                       void (*)(void *, int, void *), void *) = nullptr;
};
} // namespace

Expected<std::unique_ptr<Executable>>
execution::makeExecutable(std::unique_ptr<LoadedCode> code, StringRef name,
                          int threads) {
  auto executable = std::make_unique<LoadedExecutable>(std::move(code));
  if (Error error = executable->prepare(name, threads))
    return error;
  return executable;
}
