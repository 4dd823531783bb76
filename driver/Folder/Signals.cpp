//===- Signals.cpp - Cleans up when a signal ends the program -------------===//

#include "driver/Folder/Signals.h"

#include "support/Host/Host.h"

#include "llvm/Support/Signals.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <string>
#include <tuple>
#include <unistd.h>

using namespace pq;

static std::atomic<const char *> temporaryFolder;
static const char *crashMessage;
static int crashStatus;
/// Filled in beforehand, since strsignal is unsafe in a handler.
static std::array<std::string, NSIG> descriptions;

const char *driver::setTemporaryFolder(const char *path) {
  return temporaryFolder.exchange(path);
}

void driver::removeTemporaryFiles() {
  if (const char *folder = temporaryFolder)
    host::removeFolderOfFiles(folder);
  llvm::sys::RunInterruptHandlers();
}

/// Dies of the same signal, so that a shell knows to stop its script.
static void handleInterrupt(int number) {
  driver::removeTemporaryFiles();
  signal(number, SIG_DFL);
  raise(number);
}

static void handleCrash(int number) {
  driver::removeTemporaryFiles();
  for (const char *text : {crashMessage, descriptions[number].c_str(), "\n"})
    std::ignore = write(STDERR_FILENO, text, std::strlen(text));
  _exit(crashStatus);
}

static void install(void (*handler)(int), std::initializer_list<int> signals) {
  for (const int number : signals) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    // It stays ignored under nohup, and a sanitizer's handler has more to say.
    if (action.sa_handler != SIG_DFL)
      continue;
    descriptions[number] = strsignal(number);
    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, nullptr);
  }
}

void driver::installSignalHandlers(const char *message, int status) {
  crashMessage = message;
  crashStatus = status;
  // The stack that overflowed has no room for a handler.
  static std::array<char, 1 << 17> spare;
  const stack_t stack{spare.data(), 0, spare.size()};
  sigaltstack(&stack, nullptr);
  install(handleInterrupt, {SIGHUP, SIGINT, SIGPIPE, SIGTERM});
  install(handleCrash, {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP});
}
