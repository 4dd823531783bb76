//===- Listener.h - Receives progress, warnings and notes -----------------===//

#ifndef PQ_DRIVER_OPTIONS_LISTENER_H
#define PQ_DRIVER_OPTIONS_LISTENER_H

#include "support/Advance.h"

#include "llvm/ADT/Twine.h"

namespace pq::driver {

struct Listener {
  using Callback = std::function<void(const llvm::Twine &)>;

  Callback progress = [](const llvm::Twine &) {};
  /// Within the step that `progress` named last.
  Advance advance = ignoreAdvance;
  /// Only the first line goes into report.html, so a sample's values and the
  /// name of its file must come after it.
  Callback warning = [](const llvm::Twine &) {};
  /// A choice that was made for the user, and is likely right.
  Callback note = [](const llvm::Twine &) {};
};

} // namespace pq::driver

#endif // PQ_DRIVER_OPTIONS_LISTENER_H
