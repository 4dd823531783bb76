//===- ProgressLine.h - Shows the current step on a terminal --------------===//

#ifndef PQ_DRIVER_COMMANDS_PROGRESSLINE_H
#define PQ_DRIVER_COMMANDS_PROGRESSLINE_H

#include "llvm/Support/raw_ostream.h"

#include <chrono>

namespace pq::driver {

/// One line of standard error, which is written over. It shows nothing unless
/// that is a terminal.
class ProgressLine {
public:
  ProgressLine();
  ProgressLine(const ProgressLine &) = delete;
  ProgressLine &operator=(const ProgressLine &) = delete;
  ~ProgressLine() { clear(); }

  void beginStep(const std::string &name);
  void advance(int64_t done, int64_t total);

  /// Makes way for other text, until the next step or advance.
  void clear();

private:
  using Clock = std::chrono::steady_clock;

  void draw(llvm::StringRef status);

  bool isTerminal;
  bool isDrawn = false;
  std::string step;
  /// The first advance of this step, from which its rate is measured.
  std::optional<std::pair<Clock::time_point, int64_t>> origin;
  Clock::time_point lastDrawn;
};

} // namespace pq::driver

#endif // PQ_DRIVER_COMMANDS_PROGRESSLINE_H
