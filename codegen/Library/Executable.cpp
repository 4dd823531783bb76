//===- Executable.cpp - Calls a loaded model's entry points ---------------===//

#include "codegen/Library/Alignment.h"
#include "codegen/Library/LoadedCode.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

namespace {
class LoadedExecutable final : public Executable {
public:
  explicit LoadedExecutable(std::unique_ptr<LoadedCode> code)
      : code(std::move(code)) {}

  Error prepare(StringRef name) {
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
    return Error::success();
  }

  Expected<int> invoke(ArrayRef<const void *> inputs, ArrayRef<void *> outputs,
                       Observer observer) override {
    if (!observer)
      return invokeModel(arena->getBufferStart(), inputs.data(),
                         outputs.data());
    auto forward = [](void *context, int kernel, void *result) {
      (*static_cast<Observer *>(context))(kernel, result);
    };
    return traceModel(arena->getBufferStart(), inputs.data(), outputs.data(),
                      forward, &observer);
  }

private:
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
};
} // namespace

Expected<std::unique_ptr<Executable>>
codegen::makeExecutable(std::unique_ptr<LoadedCode> code, StringRef name) {
  auto executable = std::make_unique<LoadedExecutable>(std::move(code));
  if (Error error = executable->prepare(name))
    return error;
  return executable;
}
