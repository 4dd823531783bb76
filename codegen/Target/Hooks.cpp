//===- Hooks.cpp - The C functions that stand for a core's quire ----------===//

#include "codegen/Target/Hooks.h"
#include "posit/Quire.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::codegen;

static constexpr const char *header =
    R"(/* The functions that you supply for a core with a posit<{0},{1}> quire.

   A code is in the low {0} bits of a word. The library passes the other bits as
   0, and ignores them in a result. Only one sum is open at a time.

   A core with a quire of its own ignores `quire`. For a sum kept in software it
   is {3}_QUIRE_WORDS words of the caller's stack, the same from each clear on. */

#ifndef {3}_HOOKS_H
#define {3}_HOOKS_H

#include <stdint.h>

#define {3}_QUIRE_WORDS {4}

#ifdef __cplusplus
extern "C" {{
#endif

/* Sets the sum to 0. */
void {2}_quire_clear(uint32_t *quire);

/* Adds a * b, exactly. If either is NaR, the sum is NaR until it is cleared. */
void {2}_quire_mul_add(uint32_t *quire, uint32_t a, uint32_t b);

/* Returns the sum, rounded {5}, and keeps it as it is.
   Only a sum of 0 gives 0: a smaller one than minpos gives minpos, and a larger
   one than maxpos gives maxpos, each with the sum's sign. */
uint32_t {2}_quire_round(uint32_t *quire);

#ifdef __cplusplus
}
#endif

#endif
)";

static std::string getPrefix(PositFormat format) {
  return formatv("posit{0}e{1}", format.width, format.es);
}

StringRef codegen::getHookSuffix(Hook hook) {
  constexpr std::array suffixes = {"_quire_clear", "_quire_mul_add",
                                   "_quire_round"};
  return suffixes[static_cast<size_t>(hook)];
}

std::string codegen::getHookName(Hook hook, PositFormat format) {
  return getPrefix(format) + getHookSuffix(hook).str();
}

std::string codegen::emitHooksHeader(PositFormat format) {
  const std::string prefix = getPrefix(format);
  return formatv(header, format.width, format.es, prefix,
                 StringRef(prefix).upper(), quireWords(format),
                 format.rounding == Rounding::Nearest ? "to nearest"
                                                      : "toward zero");
}
