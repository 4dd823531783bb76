#include <stdint.h>
#include <stdio.h>

int8_t multiply(uint8_t a, uint8_t b);
int8_t lesser(uint8_t a, uint8_t b);
int16_t widen(uint8_t a);

int main(void) {
  const uint8_t minusOne = 0x30;
  const uint8_t two = 0x14 | 0x80;
  printf("-1 * 2 = %d\n", multiply(minusOne, two));
  printf("min(-1, 2) = %d\n", lesser(minusOne, two));
  printf("widened -1 = %d\n", widen(minusOne));
  return 0;
}
