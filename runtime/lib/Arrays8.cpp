//===- Arrays8.cpp - Array and table forms for up to 8 bits ---------------===//

#include "Avx2.h"

using namespace pq;

// How many leading elements vector code has handled.
#ifdef POSIT_HAS_AVX2_CODE
#define VECTOR_PREFIX(function, format, ...)                                   \
  (runtime::avx2::isAvailable()                                                \
       ? runtime::avx2::function(unpackFormat(format), __VA_ARGS__)            \
       : 0)
#else
#define VECTOR_PREFIX(...) 0
#endif

void posit8_add_array(posit_format format, const uint8_t *a, const uint8_t *b,
                      uint8_t *out, size_t count) {
  for (size_t i = VECTOR_PREFIX(add, format, a, b, out, count); i < count; ++i)
    out[i] = static_cast<uint8_t>(posit_add(format, a[i], b[i]));
}

void posit8_mul_array(posit_format format, const uint8_t *a, const uint8_t *b,
                      uint8_t *out, size_t count) {
  for (size_t i = VECTOR_PREFIX(mul, format, a, b, out, count); i < count; ++i)
    out[i] = static_cast<uint8_t>(posit_mul(format, a[i], b[i]));
}

// Floats are copied as bytes: they stay out of float registers, and may be
// stored as integers.

void posit8_from_float_array(posit_format format, const float *values,
                             uint8_t *out, size_t count) {
  for (size_t i = VECTOR_PREFIX(fromFloat, format, values, out, count);
       i < count; ++i) {
    uint32_t bits = 0;
    __builtin_memcpy(&bits, values + i, sizeof bits);
    out[i] = static_cast<uint8_t>(posit_from_f32(format, bits));
  }
}

void posit8_to_float_array(posit_format format, const uint8_t *codes,
                           float *out, size_t count) {
  for (size_t i = VECTOR_PREFIX(toFloat, format, codes, out, count); i < count;
       ++i) {
    const uint32_t bits = posit_to_f32(format, codes[i]);
    __builtin_memcpy(out + i, &bits, sizeof bits);
  }
}

void posit8_fill_table(posit8_table *table, posit_format format,
                       uint32_t (*operation)(posit_format, uint32_t,
                                             uint32_t)) {
  for (uint32_t a = 0; a <= UINT8_MAX; ++a)
    for (uint32_t b = 0; b <= UINT8_MAX; ++b)
      table->results[a][b] = static_cast<uint8_t>(operation(format, a, b));
}

void posit8_lookup_array(const posit8_table *table, const uint8_t *a,
                         const uint8_t *b, uint8_t *out, size_t count) {
  for (size_t i = 0; i < count; ++i)
    out[i] = posit8_lookup(table, a[i], b[i]);
}
