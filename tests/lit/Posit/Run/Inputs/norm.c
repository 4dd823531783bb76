#include "posit/posit.h"

#include <stdio.h>

uint16_t norm(uint16_t a, uint16_t b, uint16_t c);

int main(void) {
  const posit_format format = POSIT_FORMAT(16, 1, POSIT_NEAREST);
  const uint16_t length =
      norm(posit_from_s32(format, 3), posit_from_s32(format, -4),
           posit_from_s32(format, 12));
  printf("%d\n", posit_to_s32(format, length));
  return 0;
}
