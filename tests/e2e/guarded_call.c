/* guarded_call LIBRARY SYMBOL ARENA_BYTES INPUT_COUNT BYTES... [at SIZE...]

   Calls a model's NAME_invoke on the inputs in standard input, and prints its
   status. BYTES are those of the inputs and then of the outputs. With sizes,
   SYMBOL is NAME_invoke_sized. Every
   buffer ends at a forbidden page in one call, and starts at one in another.
   The inputs are read-only, and the two calls must agree. */

#define _DEFAULT_SOURCE

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef int Invoke(void *arena, void *const inputs[], void *const outputs[]);
typedef int InvokeSized(void *arena, const int64_t sizes[],
                        void *const inputs[], void *const outputs[],
                        int64_t elements[]);

typedef struct {
  char *pages;
  size_t room;
  char *start;
} Buffer;

static Buffer allocate(size_t bytes, int atEnd) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  const size_t room = (bytes + page - 1) / page * page;
  const size_t guard = 256 * page;
  char *pages = (char *)mmap(NULL, room + 2 * guard, PROT_NONE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) +
                guard;
  mprotect(pages, room, PROT_READ | PROT_WRITE);
  /* NaN as floats, or else NaR as 8-bit posits. */
  memset(pages, atEnd ? 0xff : 0x80, room);
  return (Buffer){pages, room, atEnd ? pages + room - bytes : pages};
}

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  void *invoke = library ? dlsym(library, argv[2]) : NULL;
  if (!invoke)
    return 1;
  const int inputs = atoi(argv[4]);
  int count = 0;
  while (5 + count < argc && strcmp(argv[5 + count], "at") != 0)
    ++count;
  int64_t sizes[argc];
  for (int i = 6 + count; i < argc; ++i)
    sizes[i - 6 - count] = atoll(argv[i]);
  void *tensors[2][count + 1];
  int statuses[2];
  for (int atEnd = 0; atEnd < 2; ++atEnd) {
    for (int i = 0; i < count; ++i) {
      const size_t bytes = strtoull(argv[5 + i], NULL, 10);
      const Buffer buffer = allocate(bytes, atEnd);
      tensors[atEnd][i] = buffer.start;
      if (i >= inputs)
        continue;
      if (atEnd)
        memcpy(buffer.start, tensors[0][i], bytes);
      else if (fread(buffer.start, 1, bytes, stdin) != bytes)
        return 2;
      mprotect(buffer.pages, buffer.room, PROT_READ);
    }
    void *arena = allocate(strtoull(argv[3], NULL, 10), atEnd).start;
    void **given = tensors[atEnd];
    statuses[atEnd] = 5 + count == argc
                          ? ((Invoke *)invoke)(arena, given, given + inputs)
                          : ((InvokeSized *)invoke)(arena, sizes, given,
                                                    given + inputs, NULL);
  }
  for (int i = inputs; i < count && statuses[0] == 0; ++i)
    if (memcmp(tensors[0][i], tensors[1][i], strtoull(argv[5 + i], NULL, 10)))
      return 3;
  printf("%d\n", statuses[0]);
  return statuses[0] == statuses[1] ? 0 : 4;
}
