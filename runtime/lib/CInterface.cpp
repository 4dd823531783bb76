//===- CInterface.cpp - The scalar and quire functions of posit.h ---------===//

#include "posit/Arithmetic.h"
#include "posit/Convert.h"
#include "posit/Elementary.h"
#include "posit/PackedFormat.h"
#include "posit/Quire.h"

using namespace pq;

const char *posit_make_format(unsigned width, unsigned es,
                              posit_rounding rounding, posit_format *format) {
  const PositFormat wanted{width, es, static_cast<Rounding>(rounding)};
  if (const char *reason = wanted.whyInvalid())
    return reason;
  *format = packFormat(wanted);
  return nullptr;
}

#define DEFINE_BINARY(name, function)                                          \
  uint32_t posit_##name(posit_format format, uint32_t a, uint32_t b) {         \
    return function(unpackFormat(format), a, b);                               \
  }
DEFINE_BINARY(add, positAdd)
DEFINE_BINARY(sub, positSub)
DEFINE_BINARY(mul, positMul)
DEFINE_BINARY(div, positDiv)
DEFINE_BINARY(pow, positPow)
DEFINE_BINARY(min, positMin)
DEFINE_BINARY(max, positMax)

int posit_compare(posit_format format, uint32_t a, uint32_t b) {
  return positCompare(unpackFormat(format), a, b);
}

#define DEFINE_UNARY(name, function)                                           \
  uint32_t posit_##name(posit_format format, uint32_t a) {                     \
    return function(unpackFormat(format), a);                                  \
  }
DEFINE_UNARY(neg, positNeg)
DEFINE_UNARY(abs, positAbs)
DEFINE_UNARY(sqrt, positSqrt)
DEFINE_UNARY(floor, positFloor)
DEFINE_UNARY(ceil, positCeil)
DEFINE_UNARY(round_even, positRoundEven)
DEFINE_UNARY(exp, positExp)
DEFINE_UNARY(log, positLog)
DEFINE_UNARY(tanh, positTanh)
DEFINE_UNARY(erf, positErf)
DEFINE_UNARY(sin, positSin)
DEFINE_UNARY(cos, positCos)

uint32_t posit_convert(posit_format format, posit_format source, uint32_t a) {
  return positFromPosit(unpackFormat(format), unpackFormat(source), a);
}

#define DEFINE_CONVERSIONS(name, Type, Kind, layout, parameter)                \
  uint32_t posit_from_##name(posit_format format, Type parameter) {            \
    return positFrom##Kind(unpackFormat(format), layout, parameter);           \
  }                                                                            \
  Type posit_to_##name(posit_format format, uint32_t a) {                      \
    return static_cast<Type>(positTo##Kind(unpackFormat(format), layout, a));  \
  }
DEFINE_CONVERSIONS(f16, uint16_t, Ieee, ieeeF16, bits)
DEFINE_CONVERSIONS(bf16, uint16_t, Ieee, ieeeBF16, bits)
DEFINE_CONVERSIONS(f32, uint32_t, Ieee, ieeeF32, bits)
DEFINE_CONVERSIONS(f64, uint64_t, Ieee, ieeeF64, bits)
DEFINE_CONVERSIONS(s32, int32_t, Integer, signed32, value)
DEFINE_CONVERSIONS(s64, int64_t, Integer, signed64, value)
DEFINE_CONVERSIONS(u32, uint32_t, Integer, unsigned32, value)
DEFINE_CONVERSIONS(u64, uint64_t, Integer, unsigned64, value)

void posit_quire_clear(posit_format format, uint32_t *quire) {
  quireClear(unpackFormat(format), quire);
}

void posit_quire_mul_add(posit_format format, uint32_t *quire, uint32_t a,
                         uint32_t b) {
  quireMulAdd(unpackFormat(format), quire, a, b);
}

void posit_quire_mul_sub(posit_format format, uint32_t *quire, uint32_t a,
                         uint32_t b) {
  quireMulSub(unpackFormat(format), quire, a, b);
}

void posit_quire_add(posit_format format, uint32_t *quire, uint32_t a) {
  quireAdd(unpackFormat(format), quire, a);
}

void posit_quire_neg(posit_format format, uint32_t *quire) {
  quireNeg(unpackFormat(format), quire);
}

uint32_t posit_quire_round(posit_format format, const uint32_t *quire) {
  return quireRound(unpackFormat(format), quire);
}

uint32_t posit_fma(posit_format format, uint32_t a, uint32_t b, uint32_t c) {
  return positFma(unpackFormat(format), a, b, c);
}
