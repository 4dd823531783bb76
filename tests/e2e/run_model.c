/* Runs the model "fashion" on each sample of standard input, and writes the raw
   outputs. It is valid as C99 and as C++. */

#define _DEFAULT_SOURCE

#include "fashion.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Memory that ends at a forbidden page, give or take its alignment. */
static void *allocateGuarded(size_t bytes, size_t alignment) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t usable = (bytes + page - 1) / page * page;
  char *start = (char *)mmap(NULL, usable + 2 * page, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(start + page, usable, PROT_READ | PROT_WRITE);
  return start + page + (usable - bytes) / alignment * alignment;
}

int main(void) {
  void *arena = allocateGuarded(fashion_ARENA_BYTES, 64);
  float *image = (float *)allocateGuarded(fashion_INPUT0_BYTES, 4);
  float *typed = (float *)allocateGuarded(fashion_OUTPUT0_BYTES, 4);
  float untyped[fashion_OUTPUT0_ELEMENTS];
  const void *inputs[] = {image};
  void *outputs[] = {untyped};

  if (fashion_arena_bytes() != fashion_ARENA_BYTES)
    return 1;
  while (fread(image, fashion_INPUT0_BYTES, 1, stdin) == 1) {
    /* These bytes are NaN as floats, and the next ones NaR as 8-bit posits. */
    memset(arena, 0xff, fashion_ARENA_BYTES);
    if (fashion_run(arena, image, typed) != 0)
      return 2;
    memset(arena, 0x80, fashion_ARENA_BYTES);
    if (fashion_invoke(arena, inputs, outputs) != 0)
      return 3;
    if (memcmp(typed, untyped, sizeof untyped) != 0)
      return 4;
    fwrite(typed, fashion_OUTPUT0_BYTES, 1, stdout);
  }
  return 0;
}
