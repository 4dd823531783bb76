//===- QuireTrace.h - Shows what a model asks of its quire ------*- C++ -*-===//

#ifndef PQ_EXECUTION_HOST_QUIRETRACE_H
#define PQ_EXECUTION_HOST_QUIRETRACE_H

#include "codegen/Target/Hooks.h"

#include <functional>

namespace pq::execution {

/// While it lives, it serves this thread's calls of the hooks of any executable
/// that was linked for tracing.
class QuireTrace {
public:
  /// Gets the two codes of a product, or a rounding's result and 0.
  using Listener = std::function<void(codegen::Hook, uint32_t, uint32_t)>;

  QuireTrace(PositFormat format, Listener listener);
  QuireTrace(const QuireTrace &) = delete;
  QuireTrace &operator=(const QuireTrace &) = delete;
  ~QuireTrace();

  static void *getAddress(codegen::Hook hook);

private:
  static void clear(uint32_t *quire);
  static void multiplyAdd(uint32_t *quire, uint32_t left, uint32_t right);
  static uint32_t round(const uint32_t *quire);

  PositFormat format;
  Listener listener;
};

} // namespace pq::execution

#endif // PQ_EXECUTION_HOST_QUIRETRACE_H
