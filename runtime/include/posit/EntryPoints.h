//===- EntryPoints.h - What generated code calls --------------------------===//

#ifndef PQ_RUNTIME_POSIT_ENTRYPOINTS_H
#define PQ_RUNTIME_POSIT_ENTRYPOINTS_H

#include "posit/posit.h"

// Each function `posit_OP` of posit.h has, for S in i8, i16 and i32,
//
//   __posit_OP_S(format, operands...)
//   __posit_OP_array_S(format, operand arrays..., out, count)
//
// where S is the storage width of the format. A caller in LLVM IR must mark
// operands narrower than 32 bits `zeroext`.

// NOLINTBEGIN(bugprone-macro-parentheses)
// NOLINTBEGIN(readability-identifier-naming)

/// Calls UNARY or BINARY with (X, op, S, result type, operand type).
#define POSIT_ELEMENTWISE_OPS(UNARY, BINARY, X, S, Code)                       \
  BINARY(X, add, S, Code, Code)                                                \
  BINARY(X, sub, S, Code, Code)                                                \
  BINARY(X, mul, S, Code, Code)                                                \
  BINARY(X, div, S, Code, Code)                                                \
  BINARY(X, pow, S, Code, Code)                                                \
  BINARY(X, min, S, Code, Code)                                                \
  BINARY(X, max, S, Code, Code)                                                \
  BINARY(X, compare, S, int8_t, Code)                                          \
  UNARY(X, neg, S, Code, Code)                                                 \
  UNARY(X, abs, S, Code, Code)                                                 \
  UNARY(X, sqrt, S, Code, Code)                                                \
  UNARY(X, floor, S, Code, Code)                                               \
  UNARY(X, ceil, S, Code, Code)                                                \
  UNARY(X, round_even, S, Code, Code)                                          \
  UNARY(X, exp, S, Code, Code)                                                 \
  UNARY(X, log, S, Code, Code)                                                 \
  UNARY(X, tanh, S, Code, Code)                                                \
  UNARY(X, erf, S, Code, Code)                                                 \
  UNARY(X, sin, S, Code, Code)                                                 \
  UNARY(X, cos, S, Code, Code)                                                 \
  UNARY(X, from_f16, S, Code, uint16_t)                                        \
  UNARY(X, from_bf16, S, Code, uint16_t)                                       \
  UNARY(X, from_f32, S, Code, uint32_t)                                        \
  UNARY(X, from_f64, S, Code, uint64_t)                                        \
  UNARY(X, from_s32, S, Code, int32_t)                                         \
  UNARY(X, from_s64, S, Code, int64_t)                                         \
  UNARY(X, from_u32, S, Code, uint32_t)                                        \
  UNARY(X, from_u64, S, Code, uint64_t)                                        \
  UNARY(X, to_f16, S, uint16_t, Code)                                          \
  UNARY(X, to_bf16, S, uint16_t, Code)                                         \
  UNARY(X, to_f32, S, uint32_t, Code)                                          \
  UNARY(X, to_f64, S, uint64_t, Code)                                          \
  UNARY(X, to_s32, S, int32_t, Code)                                           \
  UNARY(X, to_s64, S, int64_t, Code)                                           \
  UNARY(X, to_u32, S, uint32_t, Code)                                          \
  UNARY(X, to_u64, S, uint64_t, Code)

#define POSIT_STORAGE_TYPES(EACH, X)                                           \
  EACH(X, i8, uint8_t) EACH(X, i16, uint16_t) EACH(X, i32, uint32_t)

#define POSIT_UNARY_ENTRY_POINTS(X, op, S, Result, Operand)                    \
  X(Result, __posit_##op##_##S, (posit_format format, Operand a))              \
  X(void, __posit_##op##_array_##S,                                            \
    (posit_format format, const Operand *a, Result *out, size_t count))

#define POSIT_BINARY_ENTRY_POINTS(X, op, S, Result, Operand)                   \
  X(Result, __posit_##op##_##S, (posit_format format, Operand a, Operand b))   \
  X(void, __posit_##op##_array_##S,                                            \
    (posit_format format, const Operand *a, const Operand *b, Result *out,     \
     size_t count))

// The array that `convert` reads has the storage width of `source`. The array
// forms of the quire add every element to one quire.
#define POSIT_STORAGE_ENTRY_POINTS(X, S, Code)                                 \
  POSIT_ELEMENTWISE_OPS(POSIT_UNARY_ENTRY_POINTS, POSIT_BINARY_ENTRY_POINTS,   \
                        X, S, Code)                                            \
  X(Code, __posit_fma_##S, (posit_format format, Code a, Code b, Code c))      \
  X(void, __posit_fma_array_##S,                                               \
    (posit_format format, const Code *a, const Code *b, const Code *c,         \
     Code *out, size_t count))                                                 \
  X(Code, __posit_convert_##S,                                                 \
    (posit_format format, posit_format source, uint32_t a))                    \
  X(void, __posit_convert_array_##S,                                           \
    (posit_format format, posit_format source, const void *a, Code *out,       \
     size_t count))                                                            \
  POSIT_PRODUCT_ENTRY_POINTS(X, quire_mul_add, S, Code)                        \
  POSIT_PRODUCT_ENTRY_POINTS(X, quire_mul_sub, S, Code)                        \
  X(void, __posit_quire_add_##S,                                               \
    (posit_format format, uint32_t *quire, Code a))                            \
  X(void, __posit_quire_add_array_##S,                                         \
    (posit_format format, uint32_t *quire, const Code *a, size_t count))       \
  X(Code, __posit_quire_round_##S, (posit_format format, const uint32_t *quire))

#define POSIT_PRODUCT_ENTRY_POINTS(X, op, S, Code)                             \
  X(void, __posit_##op##_##S,                                                  \
    (posit_format format, uint32_t *quire, Code a, Code b))                    \
  X(void, __posit_##op##_array_##S,                                            \
    (posit_format format, uint32_t *quire, const Code *a, const Code *b,       \
     size_t count))

/// Calls X(result type, symbol, parameter list) for every entry point.
#define POSIT_ENTRY_POINTS(X)                                                  \
  POSIT_STORAGE_TYPES(POSIT_STORAGE_ENTRY_POINTS, X)                           \
  X(void, __posit_quire_clear, (posit_format format, uint32_t *quire))         \
  X(void, __posit_quire_neg, (posit_format format, uint32_t *quire))

#ifdef __cplusplus
extern "C" {
#endif

#define POSIT_DECLARE(Result, symbol, parameters) Result symbol parameters;
POSIT_ENTRY_POINTS(POSIT_DECLARE)
#undef POSIT_DECLARE

#ifdef __cplusplus
}
#endif

// NOLINTEND(readability-identifier-naming)
// NOLINTEND(bugprone-macro-parentheses)

#endif // PQ_RUNTIME_POSIT_ENTRYPOINTS_H
