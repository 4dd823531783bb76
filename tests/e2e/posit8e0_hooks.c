/* A truncating posit<8,0> quire that owes nothing to the posit library. */

#include "small_hooks.h"

enum { NAR = 0x80 };

/* In units of minpos squared, 2^-12. */
static int64_t sum;
static int sumIsNaR;

/* In units of minpos, for a code from 0 to 127. */
static int64_t magnitude(uint32_t code) {
  int ones = 1;
  if (code <= 64)
    return code;
  if (code == 127)
    return 4096;
  while (code & 64 >> ones)
    ++ones;
  const uint32_t hidden = 64 >> ones;
  return (hidden + code % hidden) << (2 * ones - 1);
}

static int64_t decode(uint32_t code) {
  return code < NAR ? magnitude(code) : -magnitude(256 - code);
}

void posit8e0_quire_clear(uint32_t *quire) {
  (void)quire;
  sum = sumIsNaR = 0;
}

void posit8e0_quire_mul_add(uint32_t *quire, uint32_t a, uint32_t b) {
  (void)quire;
  if (a == NAR || b == NAR)
    sumIsNaR = 1;
  else
    sum += decode(a) * decode(b);
}

uint32_t posit8e0_quire_round(uint32_t *quire) {
  uint32_t code = sum != 0;
  (void)quire;
  while (code < 127 && 64 * magnitude(code + 1) <= (sum < 0 ? -sum : sum))
    ++code;
  return sumIsNaR ? NAR : sum < 0 ? 256 - code : code;
}
