//===- Signals.h - Removes a folder if the program is stopped -------------===//

#ifndef PQ_DRIVER_FOLDER_SIGNALS_H
#define PQ_DRIVER_FOLDER_SIGNALS_H

#include <array>
#include <csignal>
#include <string>

namespace pq::driver {

/// While it lives, a signal that ends the program first removes a folder of
/// files. LLVM's RemoveFileOnSignal removes no folders. A second one stands in
/// for the first, and must end before it.
class SignalCleanup {
public:
  explicit SignalCleanup(std::string folder);
  SignalCleanup(const SignalCleanup &) = delete;
  SignalCleanup &operator=(const SignalCleanup &) = delete;
  ~SignalCleanup();

  /// For a host whose signals are not ours, and which may build on several
  /// threads. It must come before the first object.
  static void disable();

  /// For a program that is about to end with no destructor run.
  static void removeNow();

  /// From now on a crash removes the folder too, prints `message` and the
  /// signal's description, and exits with `status`.
  static void reportCrashes(const char *message, int status);

private:
  static constexpr std::array signals = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

  std::string folder;
  const char *outerFolder;
  std::array<struct sigaction, signals.size()> previous{};
};

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_SIGNALS_H
