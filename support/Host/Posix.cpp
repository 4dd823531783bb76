//===- Posix.cpp - The host layer with POSIX alone ------------------------===//

#include "support/Host/Host.h"

#include "llvm/Support/FileSystem.h"

#include <array>
#include <chrono>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace pq;

int host::openAnonymousFile(std::string &path) {
  int number = -1;
  SmallString<128> name;
  if (sys::fs::createTemporaryFile("posit-quantize", "", number, name))
    return -1;
  path = name.str();
  // QEMU starts only a program that may be executed.
  if (!sys::fs::setPermissions(number, sys::fs::owner_all))
    return number;
  close(number);
  unlink(path.c_str());
  return -1;
}

bool host::openSocketPair(int (&ends)[2]) {
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
    return false;
  for (const int end : ends)
    fcntl(end, F_SETFD, FD_CLOEXEC);
  return true;
}

bool host::exchangeFolders(const Path &, const Path &) { return false; }

// Listing a folder takes the heap, which the signal may have interrupted.
void host::removeFolderOfFiles(const char *path) {
  const std::array<const char *, 5> words = {"/bin/rm", "-rf", "--", path};
  std::array<char *, 1> environment = {};
  pid_t child = 0;
  if (posix_spawn(&child, words[0], nullptr, nullptr,
                  const_cast<char *const *>(words.data()),
                  environment.data()) == 0)
    waitpid(child, nullptr, 0);
}

// The child still ends when it next finds its socket closed.
void host::endWithParent() {}

double host::getProcessorSeconds(pid_t) {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}
