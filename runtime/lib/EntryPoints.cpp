//===- EntryPoints.cpp - What generated code calls ------------------------===//

#include "posit/EntryPoints.h"

#include "posit/PackedFormat.h"

namespace {

template <auto Op, typename Result, typename... Operands>
void mapArrays(posit_format format, Result *out, size_t count,
               const Operands *...operands) {
  for (size_t i = 0; i < count; ++i)
    out[i] = static_cast<Result>(Op(format, operands[i]...));
}

template <>
void mapArrays<posit_add>(posit_format format, uint8_t *out, size_t count,
                          const uint8_t *a, const uint8_t *b) {
  posit8_add_array(format, a, b, out, count);
}

template <>
void mapArrays<posit_mul>(posit_format format, uint8_t *out, size_t count,
                          const uint8_t *a, const uint8_t *b) {
  posit8_mul_array(format, a, b, out, count);
}

template <>
void mapArrays<posit_from_f32>(posit_format format, uint8_t *out, size_t count,
                               const uint32_t *a) {
  posit8_from_float_array(format, reinterpret_cast<const float *>(a), out,
                          count);
}

template <>
void mapArrays<posit_to_f32>(posit_format format, uint32_t *out, size_t count,
                             const uint8_t *a) {
  posit8_to_float_array(format, a, reinterpret_cast<float *>(out), count);
}

uint32_t loadCode(posit_format format, const void *codes, size_t index) {
  switch (pq::unpackFormat(format).storageWidth()) {
  case 8:
    return static_cast<const uint8_t *>(codes)[index];
  case 16:
    return static_cast<const uint16_t *>(codes)[index];
  default:
    return static_cast<const uint32_t *>(codes)[index];
  }
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)

#define DEFINE_UNARY(X, op, S, Result, Operand)                                \
  Result __posit_##op##_##S(posit_format format, Operand a) {                  \
    return static_cast<Result>(posit_##op(format, a));                         \
  }                                                                            \
  void __posit_##op##_array_##S(posit_format format, const Operand *a,         \
                                Result *out, size_t count) {                   \
    mapArrays<posit_##op>(format, out, count, a);                              \
  }

#define DEFINE_BINARY(X, op, S, Result, Operand)                               \
  Result __posit_##op##_##S(posit_format format, Operand a, Operand b) {       \
    return static_cast<Result>(posit_##op(format, a, b));                      \
  }                                                                            \
  void __posit_##op##_array_##S(posit_format format, const Operand *a,         \
                                const Operand *b, Result *out, size_t count) { \
    mapArrays<posit_##op>(format, out, count, a, b);                           \
  }

#define DEFINE_PRODUCT(op, S, Code)                                            \
  void __posit_##op##_##S(posit_format format, uint32_t *quire, Code a,        \
                          Code b) {                                            \
    posit_##op(format, quire, a, b);                                           \
  }                                                                            \
  void __posit_##op##_array_##S(posit_format format, uint32_t *quire,          \
                                const Code *a, const Code *b, size_t count) {  \
    for (size_t i = 0; i < count; ++i)                                         \
      posit_##op(format, quire, a[i], b[i]);                                   \
  }

#define DEFINE_STORAGE(X, S, Code)                                             \
  POSIT_ELEMENTWISE_OPS(DEFINE_UNARY, DEFINE_BINARY, X, S, Code)               \
  DEFINE_PRODUCT(quire_mul_add, S, Code)                                       \
  DEFINE_PRODUCT(quire_mul_sub, S, Code)                                       \
  Code __posit_fma_##S(posit_format format, Code a, Code b, Code c) {          \
    return static_cast<Code>(posit_fma(format, a, b, c));                      \
  }                                                                            \
  void __posit_fma_array_##S(posit_format format, const Code *a,               \
                             const Code *b, const Code *c, Code *out,          \
                             size_t count) {                                   \
    mapArrays<posit_fma>(format, out, count, a, b, c);                         \
  }                                                                            \
  Code __posit_convert_##S(posit_format format, posit_format source,           \
                           uint32_t a) {                                       \
    return static_cast<Code>(posit_convert(format, source, a));                \
  }                                                                            \
  void __posit_convert_array_##S(posit_format format, posit_format source,     \
                                 const void *a, Code *out, size_t count) {     \
    for (size_t i = 0; i < count; ++i)                                         \
      out[i] = __posit_convert_##S(format, source, loadCode(source, a, i));    \
  }                                                                            \
  void __posit_quire_add_##S(posit_format format, uint32_t *quire, Code a) {   \
    posit_quire_add(format, quire, a);                                         \
  }                                                                            \
  void __posit_quire_add_array_##S(posit_format format, uint32_t *quire,       \
                                   const Code *a, size_t count) {              \
    for (size_t i = 0; i < count; ++i)                                         \
      posit_quire_add(format, quire, a[i]);                                    \
  }                                                                            \
  Code __posit_quire_round_##S(posit_format format, const uint32_t *quire) {   \
    return static_cast<Code>(posit_quire_round(format, quire));                \
  }

// NOLINTEND(bugprone-macro-parentheses)

POSIT_STORAGE_TYPES(DEFINE_STORAGE, )

void __posit_quire_clear(posit_format format, uint32_t *quire) {
  posit_quire_clear(format, quire);
}

void __posit_quire_neg(posit_format format, uint32_t *quire) {
  posit_quire_neg(format, quire);
}
