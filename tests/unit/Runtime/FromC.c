//===- FromC.c - The headers are C99, and the library links as C ----------===//

#include "posit/EntryPoints.h"

int main(void) {
  const posit_format format = POSIT_FORMAT(16, 1, POSIT_NEAREST);
  const uint32_t three = posit_from_s32(format, 3);
  uint32_t quire[POSIT_QUIRE_WORDS(16, 1)];
  posit_quire_clear(format, quire);
  posit_quire_mul_add(format, quire, three, three);
  posit_quire_add(format, quire, posit_exp(format, 0));
  return __posit_to_s32_i16(format, __posit_quire_round_i16(format, quire)) !=
         10;
}
