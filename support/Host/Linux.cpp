//===- Linux.cpp - The host layer on Linux --------------------------------===//

#include "support/Host/Host.h"

#include <array>
#include <csignal>
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace pq;

int host::openAnonymousFile(std::string &) {
  return memfd_create("posit-quantize", MFD_CLOEXEC);
}

bool host::openSocketPair(int (&ends)[2]) {
  return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

bool host::exchangeFolders(const Path &first, const Path &second) {
  return renameat2(AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(),
                   RENAME_EXCHANGE) == 0;
}

void host::removeFolderOfFiles(const char *path) {
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (folder < 0)
    return;
  alignas(dirent64) std::array<char, 4096> entries{};
  long bytes = 0;
  // glibc wraps this call only from 2.30.
  while ((bytes = syscall(SYS_getdents64, folder, entries.data(),
                          entries.size())) > 0) {
    for (long offset = 0; offset < bytes;) {
      const auto *entry = reinterpret_cast<const dirent64 *>(&entries[offset]);
      unlinkat(folder, entry->d_name, 0);
      offset += entry->d_reclen;
    }
  }
  close(folder);
  rmdir(path);
}

void host::endWithParent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

double host::getProcessorSeconds(pid_t child) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(child, &clock) == 0)
    clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) +
         (1e-9 * static_cast<double>(time.tv_nsec));
}
