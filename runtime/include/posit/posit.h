//===- posit.h - The C interface of the posit library ---------------------===//

#ifndef PQ_RUNTIME_POSIT_POSIT_C_H
#define PQ_RUNTIME_POSIT_POSIT_C_H

// This header is C99.
// NOLINTBEGIN(modernize-*, readability-identifier-naming)

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// The width in bits 0 to 7, es in bits 8 to 15 and the rounding in bit 16.
/// Every function but `posit_make_format` requires a valid one.
typedef uint32_t posit_format;

typedef enum { POSIT_NEAREST, POSIT_TRUNCATE } posit_rounding;

/// A format that is known to be valid, as a constant expression.
#define POSIT_FORMAT(width, es, rounding)                                      \
  ((posit_format)(width) | (posit_format)(es) << 8 |                           \
   (posit_format)(rounding) << 16)

/// Sets `*format` and returns null, or returns the rule that is broken.
const char *posit_make_format(unsigned width, unsigned es,
                              posit_rounding rounding, posit_format *format);

// A code is in the low bits. Higher bits are ignored in an operand, and zero
// in a result.

uint32_t posit_add(posit_format format, uint32_t a, uint32_t b);
uint32_t posit_sub(posit_format format, uint32_t a, uint32_t b);
uint32_t posit_mul(posit_format format, uint32_t a, uint32_t b);
uint32_t posit_div(posit_format format, uint32_t a, uint32_t b);
uint32_t posit_pow(posit_format format, uint32_t a, uint32_t b);
uint32_t posit_min(posit_format format, uint32_t a, uint32_t b);
uint32_t posit_max(posit_format format, uint32_t a, uint32_t b);
/// `a * b + c`, rounded once.
uint32_t posit_fma(posit_format format, uint32_t a, uint32_t b, uint32_t c);
/// -1, 0 or 1. NaR equals itself and is below every real.
int posit_compare(posit_format format, uint32_t a, uint32_t b);

uint32_t posit_neg(posit_format format, uint32_t a);
uint32_t posit_abs(posit_format format, uint32_t a);
uint32_t posit_sqrt(posit_format format, uint32_t a);
uint32_t posit_floor(posit_format format, uint32_t a);
uint32_t posit_ceil(posit_format format, uint32_t a);
uint32_t posit_round_even(posit_format format, uint32_t a);
uint32_t posit_exp(posit_format format, uint32_t a);
uint32_t posit_log(posit_format format, uint32_t a);
uint32_t posit_tanh(posit_format format, uint32_t a);
uint32_t posit_erf(posit_format format, uint32_t a);
uint32_t posit_sin(posit_format format, uint32_t a);
uint32_t posit_cos(posit_format format, uint32_t a);

/// Converts a code of `source` to `format`.
uint32_t posit_convert(posit_format format, posit_format source, uint32_t a);

// Floats cross as bit patterns, so that no float ABI is involved.

uint32_t posit_from_f16(posit_format format, uint16_t bits);
uint32_t posit_from_bf16(posit_format format, uint16_t bits);
uint32_t posit_from_f32(posit_format format, uint32_t bits);
uint32_t posit_from_f64(posit_format format, uint64_t bits);
uint16_t posit_to_f16(posit_format format, uint32_t a);
uint16_t posit_to_bf16(posit_format format, uint32_t a);
uint32_t posit_to_f32(posit_format format, uint32_t a);
uint64_t posit_to_f64(posit_format format, uint32_t a);

// The integer with only its top bit set stands for NaR and for out of range.

uint32_t posit_from_s32(posit_format format, int32_t value);
uint32_t posit_from_s64(posit_format format, int64_t value);
uint32_t posit_from_u32(posit_format format, uint32_t value);
uint32_t posit_from_u64(posit_format format, uint64_t value);
int32_t posit_to_s32(posit_format format, uint32_t a);
int64_t posit_to_s64(posit_format format, uint32_t a);
uint32_t posit_to_u32(posit_format format, uint32_t a);
uint64_t posit_to_u64(posit_format format, uint32_t a);

/// The length of the array that holds a quire.
#define POSIT_QUIRE_WORDS(width, es) ((((((width) - 2) << (es)) + 7) / 8) + 1)

void posit_quire_clear(posit_format format, uint32_t *quire);
void posit_quire_mul_add(posit_format format, uint32_t *quire, uint32_t a,
                         uint32_t b);
void posit_quire_mul_sub(posit_format format, uint32_t *quire, uint32_t a,
                         uint32_t b);
void posit_quire_add(posit_format format, uint32_t *quire, uint32_t a);
void posit_quire_neg(posit_format format, uint32_t *quire);
uint32_t posit_quire_round(posit_format format, const uint32_t *quire);

// The rest is for formats of at most 8 bits. An array of codes may be both an
// operand and the result; no other overlap is allowed.

void posit8_add_array(posit_format format, const uint8_t *a, const uint8_t *b,
                      uint8_t *out, size_t count);
void posit8_mul_array(posit_format format, const uint8_t *a, const uint8_t *b,
                      uint8_t *out, size_t count);
void posit8_from_float_array(posit_format format, const float *values,
                             uint8_t *out, size_t count);
void posit8_to_float_array(posit_format format, const uint8_t *codes,
                           float *out, size_t count);

/// Every result of one operation in one format: 64 KiB, owned by the caller.
typedef struct {
  uint8_t results[256][256];
} posit8_table;

/// `operation` is `posit_add`, `posit_mul`, or another of their type.
void posit8_fill_table(posit8_table *table, posit_format format,
                       uint32_t (*operation)(posit_format, uint32_t, uint32_t));

static inline uint8_t posit8_lookup(const posit8_table *table, uint8_t a,
                                    uint8_t b) {
  return table->results[a][b];
}

void posit8_lookup_array(const posit8_table *table, const uint8_t *a,
                         const uint8_t *b, uint8_t *out, size_t count);

#ifdef __cplusplus
}
#endif

// NOLINTEND(modernize-*, readability-identifier-naming)

#endif // PQ_RUNTIME_POSIT_POSIT_C_H
