//===- Signals.cpp - Cleans up when a signal ends the program -------------===//

#include "driver/Folder/Signals.h"

#include "llvm/Support/Signals.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <tuple>
#include <unistd.h>

using namespace pq;

static std::atomic<const char *> temporaryFolder;
static const char *crashMessage;
static int crashStatus;

/// System calls alone, since readdir and the heap are unsafe in a handler.
static void removeFolder(const char *path) {
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (folder < 0)
    return;
  alignas(dirent64) std::array<char, 4096> entries{};
  ssize_t bytes = 0;
  while ((bytes = getdents64(folder, entries.data(), entries.size())) > 0) {
    for (ssize_t offset = 0; offset < bytes;) {
      const auto *entry = reinterpret_cast<const dirent64 *>(&entries[offset]);
      unlinkat(folder, entry->d_name, 0);
      offset += entry->d_reclen;
    }
  }
  close(folder);
  rmdir(path);
}

const char *driver::setTemporaryFolder(const char *path) {
  return temporaryFolder.exchange(path);
}

void driver::removeTemporaryFiles() {
  if (const char *folder = temporaryFolder)
    removeFolder(folder);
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
  for (const char *text : {crashMessage, sigdescr_np(number), "\n"})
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
