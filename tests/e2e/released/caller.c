/* Calls every entry point of a model on each sample of standard input, and
   writes the scores. */

#include "net.h"

#include <stdio.h>
#include <string.h>

static _Alignas(net_ARENA_ALIGNMENT) char arena[NET_ARENA_BYTES];
static unsigned char poolMemory[net_POOL_BYTES];

static void countKernel(void *count, int kernel, void *result) {
  *(int *)count = result ? kernel + 1 : 0;
}

int main(void) {
  const int shape[net_INPUT0_RANK] = net_INPUT0_SHAPE;
  if (net_arena_bytes() != sizeof arena || net_INPUT_COUNT != 1 ||
      net_OUTPUT_COUNT != 1 || shape[1] != 2 ||
      strcmp(net_OUTPUT0_NAME, "y") != 0 || net_OK != 0 ||
      net_ERROR_INDEX_OUT_OF_RANGE != 1 || net_ERROR_DIVISION_BY_ZERO != 2 ||
      net_ERROR_NOT_FINITE != 254 || net_ERROR_SELFTEST != 255 ||
      net_selftest(arena) != net_OK)
    return 1;

  net_INPUT0_TYPE x[net_INPUT0_ELEMENTS];
  net_OUTPUT0_TYPE y[net_OUTPUT0_ELEMENTS], again[net_OUTPUT0_ELEMENTS];
  const void *inputs[] = {x};
  void *outputs[] = {again};
  net_pool *pool = net_pool_create(poolMemory, net_THREADS);
  while (fread(x, net_INPUT0_BYTES, 1, stdin) == 1) {
    int kernels = 0;
    if (net_run(arena, x, y) || net_invoke(arena, inputs, outputs) ||
        memcmp(y, again, sizeof y) ||
        net_invoke_threaded(pool, arena, inputs, outputs) ||
        memcmp(y, again, sizeof y) ||
        net_trace(arena, inputs, outputs, countKernel, &kernels) || !kernels)
      return 2;
    fwrite(y, net_OUTPUT0_BYTES, 1, stdout);
  }
  net_pool_destroy(pool);

  const uint8_t bytes[net_INPUT0_ELEMENTS] = {0};
  const net_INPUT0_RAW_TYPE codes[net_INPUT0_ELEMENTS] = {0};
  net_OUTPUT0_RAW_TYPE results[net_OUTPUT0_ELEMENTS];
  inputs[0] = bytes;
  if (net_invoke_uint8(arena, inputs, outputs) != net_OK)
    return 3;
  inputs[0] = codes;
  outputs[0] = results;
  return net_invoke_raw(arena, inputs, outputs) == net_OK ? 0 : 4;
}
