//===- Executable.h - A compiled model, ready to be called ----------------===//

#ifndef PQ_EXECUTION_HOST_EXECUTABLE_H
#define PQ_EXECUTION_HOST_EXECUTABLE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace pq::codegen {
struct CompiledModel;
} // namespace pq::codegen

namespace pq::execution {

/// Owns the code, an arena and any pool. The caller checks that this machine
/// has the features of the model's target.
class Executable {
public:
  /// Sees, and may change, each kernel's stored result.
  using Observer = llvm::function_ref<void(int kernel, void *result)>;

  /// Links in memory, and shares the weights in place. If it `tracesQuire`, it
  /// may run only under a QuireTrace.
  static llvm::Expected<std::unique_ptr<Executable>>
  link(const codegen::CompiledModel &model, bool tracesQuire = false);

  /// Opens `libNAME.so` in `folder`. Several `threads` need a threaded build. A
  /// library is reentrant unless it has hooks, which share one quire.
  static llvm::Expected<std::unique_ptr<Executable>>
  open(llvm::StringRef folder, llvm::StringRef name, int threads = 1,
       bool isReentrant = false);

  virtual ~Executable() = default;

  /// Another with the same code, which may run at the same time; or null.
  virtual std::unique_ptr<Executable> fork() { return nullptr; }
  /// The memory that each such copy takes.
  virtual int64_t getOwnBytes() const { return 0; }

  /// Returns the model's status: 0 or an nn::Fault. Only an emulated one can
  /// fail to give it. `sizes` are those that vary. A decoder starts afresh,
  /// scores all of its last input's tokens, and calls no observer.
  virtual llvm::Expected<int> invoke(llvm::ArrayRef<const void *> inputs,
                                     llvm::ArrayRef<void *> outputs,
                                     Observer observer = nullptr,
                                     llvm::ArrayRef<int64_t> sizes = {}) = 0;

  /// Gives the sizes of the call that is running or ran last, with those that
  /// it has found.
  virtual llvm::Error readSizes(llvm::MutableArrayRef<int64_t> /*sizes*/) {
    return llvm::Error::success();
  }

  // Only for a decoder on this machine. Each returns the model's status.

  /// Forgets all tokens, and takes the inputs that are not tokens.
  virtual llvm::Expected<int> restart(llvm::ArrayRef<const void *> inputs);
  /// Writes the logits that follow the last token, unless `logits` is null.
  virtual llvm::Expected<int> step(llvm::ArrayRef<int64_t> tokens,
                                   float *logits);
};

} // namespace pq::execution

#endif // PQ_EXECUTION_HOST_EXECUTABLE_H
