//===- ReferenceHooks.cpp - The posit hooks, in software ------------------===//

#include "posit/PackedFormat.h"
#include "posit/Quire.h"

using namespace pq;

// The compiler defines the format, and puts it in the functions' names.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

extern const uint32_t posit_hooks_format;

void posit_hooks_quire_clear(uint32_t *quire) {
  quireClear(unpackFormat(posit_hooks_format), quire);
}

void posit_hooks_quire_mul_add(uint32_t *quire, uint32_t a, uint32_t b) {
  quireMulAdd(unpackFormat(posit_hooks_format), quire, a, b);
}

uint32_t posit_hooks_quire_round(uint32_t *quire) {
  return quireRound(unpackFormat(posit_hooks_format), quire);
}
}
// NOLINTEND(readability-identifier-naming)
