// Preloaded, this kills the program before it moves or removes a file for the
// KILL_AT_STEP'th time, counting from its first move of a hidden folder.

#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void step(const char *path) {
  static long steps;
  if ((steps > 0 || strstr(path, "/.posit-quantize-")) &&
      ++steps == strtol(getenv("KILL_AT_STEP"), NULL, 10))
    raise(SIGKILL);
}

int renameat2(int fromFolder, const char *from, int toFolder, const char *to,
              unsigned flags) {
  step(from);
  return (int)syscall(SYS_renameat2, fromFolder, from, toFolder, to, flags);
}

int rename(const char *from, const char *to) {
  return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int remove(const char *path) {
  step(path);
  return unlink(path) == 0 ? 0 : rmdir(path);
}
