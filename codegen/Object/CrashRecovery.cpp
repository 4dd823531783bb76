//===- CrashRecovery.cpp - Turns a crash in LLVM into an error ------------===//

#include "codegen/Object/CrashRecovery.h"

#include "llvm/Support/CrashRecoveryContext.h"

#include <mutex>

using namespace llvm;
using namespace pq;

static bool isEnabled = false;
static thread_local std::string fatalReason;

static void abandonWork(void *, const char *reason, bool) {
  fatalReason = reason;
  if (CrashRecoveryContext *context = CrashRecoveryContext::GetCurrent())
    context->HandleExit(1);
}

namespace {
/// The handlers are the whole process's, and threads may compile at once.
class Handlers {
public:
  Handlers() {
    const std::scoped_lock lock(mutex);
    if (users++ > 0)
      return;
    CrashRecoveryContext::Enable();
    install_fatal_error_handler(abandonWork);
  }
  Handlers(const Handlers &) = delete;
  Handlers &operator=(const Handlers &) = delete;
  ~Handlers() {
    const std::scoped_lock lock(mutex);
    if (--users > 0)
      return;
    remove_fatal_error_handler();
    CrashRecoveryContext::Disable();
  }

private:
  static inline std::mutex mutex;
  static inline int users = 0;
};
} // namespace

void codegen::enableCrashRecovery() { isEnabled = true; }

Error codegen::runRecoverably(function_ref<Error()> work) {
  if (!isEnabled)
    return work();
  const Handlers handlers;
  std::optional<Error> result;
  fatalReason.clear();
  CrashRecoveryContext().RunSafely([&] { result.emplace(work()); });
  if (result)
    return std::move(*result);
  return createStringError("LLVM crashed, which is a bug in posit-quantize" +
                           (fatalReason.empty() ? "" : ": " + fatalReason));
}
