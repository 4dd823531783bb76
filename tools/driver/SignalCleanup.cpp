//===- SignalCleanup.cpp - Removes a folder if the program is stopped -----===//

#include "tools/driver/SignalCleanup.h"

#include "llvm/ADT/STLExtras.h"

#include <atomic>
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

using namespace pq::driver;

static std::atomic<const char *> folderToRemove;
static bool isDisabled = false;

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
