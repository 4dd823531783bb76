//===- Signals.cpp - Removes a folder if the program is stopped -----------===//

#include "driver/Folder/Signals.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Signals.h"

#include <atomic>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

using namespace pq::driver;

static std::atomic<const char *> folderToRemove;
static bool isDisabled = false;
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

/// Dies of the same signal, so that a shell knows to stop its script.
static void cleanUpAndDie(int number) {
  removeFolder(folderToRemove);
  signal(number, SIG_DFL);
  raise(number);
}

void SignalCleanup::removeNow() {
  if (const char *folder = folderToRemove)
    removeFolder(folder);
  llvm::sys::RunInterruptHandlers();
}

static void reportCrash(int number) {
  SignalCleanup::removeNow();
  for (const char *text : {crashMessage, sigdescr_np(number), "\n"})
    std::ignore = write(STDERR_FILENO, text, std::strlen(text));
  _exit(crashStatus);
}

void SignalCleanup::reportCrashes(const char *message, int status) {
  crashMessage = message;
  crashStatus = status;
  // The stack that overflowed has no room for a handler.
  static std::array<char, 1 << 17> spare;
  const stack_t stack{spare.data(), 0, spare.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = reportCrash;
  action.sa_flags = SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const int number : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP}) {
    struct sigaction earlier{};
    sigaction(number, nullptr, &earlier);
    // A sanitizer's handler has more to say.
    if (earlier.sa_handler == SIG_DFL)
      sigaction(number, &action, nullptr);
  }
}

void SignalCleanup::disable() { isDisabled = true; }

SignalCleanup::SignalCleanup(std::string folder)
    : folder(std::move(folder)),
      outerFolder(folderToRemove.exchange(this->folder.c_str())) {
  if (isDisabled)
    return;
  struct sigaction action{};
  action.sa_handler = cleanUpAndDie;
  sigfillset(&action.sa_mask);
  for (auto [number, earlier] : llvm::zip_equal(signals, previous)) {
    sigaction(number, nullptr, &earlier);
    // One that is ignored, as under nohup, or handled does not end the program.
    if (earlier.sa_handler == SIG_DFL)
      sigaction(number, &action, nullptr);
  }
}

SignalCleanup::~SignalCleanup() {
  if (isDisabled)
    return;
  for (auto [number, earlier] : llvm::zip_equal(signals, previous))
    sigaction(number, &earlier, nullptr);
  folderToRemove = outerFolder;
}
