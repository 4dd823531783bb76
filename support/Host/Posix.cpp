//===- Posix.cpp - The host layer with POSIX alone ------------------------===//

#include "support/Host/Host.h"

#include "llvm/Support/FileSystem.h"

#include <chrono>
#include <dirent.h>
#include <fcntl.h>
#include <sys/socket.h>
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

void host::removeFolderOfFiles(const char *path) {
  DIR *folder = opendir(path);
  if (!folder)
    return;
  while (const dirent *entry = readdir(folder))
    unlinkat(dirfd(folder), entry->d_name, 0);
  closedir(folder);
  rmdir(path);
}

// The child still ends when it next finds its socket closed.
void host::endWithParent() {}

double host::getProcessorSeconds(pid_t) {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}
