//===- Avx2.cpp - The vector part of the 8-bit array functions ------------===//

// Let `half` be the code of 1, and d the distance of a positive code from the
// nearer of 0 and NaR. The f32 bits of its value are then
//
//   bits(1.0) +- ((bits(float(half)) - bits(float(d))) << es),
//
// with plus from `half` up. Every float instruction here is exact, so the
// floating-point environment neither matters nor changes.

#include "Avx2.h"

#ifdef POSIT_HAS_AVX2_CODE

#include "posit/Convert.h"

#include <cpuid.h>
#include <immintrin.h>

#define AVX2 [[gnu::target("avx2")]]
#define AVX2_INLINE [[gnu::target("avx2"), gnu::always_inline]] inline

namespace pq::runtime::avx2 {
namespace {

using Lanes [[gnu::vector_size(32)]] = int32_t;
using Shorts [[gnu::vector_size(32)]] = int16_t;
using FloatLanes [[gnu::vector_size(32)]] = float;

constexpr size_t laneCount = 8;
constexpr size_t shortCount = 16;
constexpr int fractionBits = ieeeF32.fractionBits;
constexpr int32_t oneBits = ieeeF32.bias() << fractionBits;
constexpr int32_t magnitudeMask = INT32_MAX;
constexpr int32_t signMask = INT32_MIN;

AVX2_INLINE Lanes splat(int32_t value) { return Lanes{} + value; }

template <typename Vector>
AVX2_INLINE Vector min(Vector a, Vector b) {
  return a < b ? a : b;
}

template <typename Vector>
AVX2_INLINE Vector max(Vector a, Vector b) {
  return a > b ? a : b;
}

/// The value times -1, 0 or 1, as the sign of `selector` says.
AVX2_INLINE Lanes timesSign(Lanes value, Lanes selector) {
  return Lanes(_mm256_sign_epi32(__m256i(value), __m256i(selector)));
}

// One micro-operation each, where a shift by a shared count can be two.
AVX2_INLINE Lanes shiftLeft(Lanes value, Lanes count) {
  return Lanes(_mm256_sllv_epi32(__m256i(value), __m256i(count)));
}

AVX2_INLINE Lanes shiftRight(Lanes value, Lanes count) {
  return Lanes(_mm256_srav_epi32(__m256i(value), __m256i(count)));
}

AVX2_INLINE Shorts timesSign(Shorts value, Shorts selector) {
  return Shorts(_mm256_sign_epi16(__m256i(value), __m256i(selector)));
}

AVX2_INLINE Shorts multiplyLow(Shorts a, Shorts b) {
  return Shorts(_mm256_mullo_epi16(__m256i(a), __m256i(b)));
}

AVX2_INLINE Shorts multiplyHigh(Shorts a, Shorts b) {
  return Shorts(_mm256_mulhi_epi16(__m256i(a), __m256i(b)));
}

/// 0 or 1.
AVX2_INLINE Shorts isNonZero(Shorts value) {
  return Shorts(_mm256_min_epu16(__m256i(value), _mm256_set1_epi16(1)));
}

/// Converts the codes of one format to f32 bits.
class Decoder {
public:
  explicit Decoder(PositFormat format)
      : es(static_cast<int32_t>(format.es)),
        unusedBits(static_cast<int32_t>(32 - format.width)),
        half(static_cast<int32_t>(oneCode(format))),
        halfBits(oneBits + ((30 - unusedBits) << fractionBits)) {}

  AVX2_INLINE Lanes load(const uint8_t *codes) const {
    const auto bytes = Lanes(_mm256_cvtepu8_epi32(_mm_loadu_si64(codes)));
    const Lanes code =
        shiftRight(shiftLeft(bytes, splat(unusedBits)), splat(unusedBits));
    const Lanes magnitude = max(code, -code);
    const Lanes d = min(magnitude, (2 * half) - magnitude);
    const auto dBits = Lanes(__builtin_convertvector(d, FloatLanes));
    const Lanes distance = shiftLeft(halfBits - dBits, splat(es));
    const Lanes bits = oneBits + timesSign(distance, magnitude - half);
    const Lanes nan =
        (magnitude == 2 * half) & static_cast<int32_t>(ieeeF32.quietNaN());
    // Zero and NaR are the codes whose d is 0.
    return timesSign(bits | (code & signMask), d) | nan;
  }

private:
  int32_t es;
  int32_t unusedBits;
  int32_t half;
  int32_t halfBits;
};

/// The top halves of sixteen f32 values, with the rest stuck to the lowest bit:
/// enough for the 5 bits of fraction that 8 bits can hold. The order is 0-3,
/// 8-11, 4-7, 12-15.
AVX2_INLINE Shorts narrow(Lanes first, Lanes second) {
  const __m256i split = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
  const __m256i a = _mm256_shuffle_epi8(__m256i(first), split);
  const __m256i b = _mm256_shuffle_epi8(__m256i(second), split);
  return Shorts(_mm256_unpackhi_epi64(a, b)) |
         isNonZero(Shorts(_mm256_unpacklo_epi64(a, b)));
}

/// Rounds f32 bits to the codes of one format, in 16-bit lanes. It multiplies
/// where it would shift, as such lanes have no shift by a count of their own.
class Encoder {
public:
  explicit Encoder(PositFormat format)
      : maxLogarithm(
            static_cast<int16_t>(format.maxExponent() << shortFractionBits)),
        exponentScale(static_cast<int16_t>(128 >> format.es)),
        codeScale(static_cast<int16_t>(2 << format.width)),
        nar(static_cast<int16_t>(narCode(format))),
        mask(static_cast<int16_t>(codeMask(format))),
        lastBit(static_cast<int16_t>(
            format.rounding == Rounding::Nearest ? 0x8000 >> format.width : 0)),
        belowTie(static_cast<int16_t>(lastBit == 0 ? 0 : (lastBit / 2) - 1)) {}

  AVX2_INLINE void store(Lanes first, Lanes second, uint8_t *codes) const {
    const Shorts bits = narrow(first, second);
    const Shorts magnitude = bits & INT16_MAX;
    const Shorts limit = Shorts{} + maxLogarithm;
    const Shorts logarithm = max(min(magnitude - shortOne, limit), -limit);
    const Shorts string = getBitString(logarithm);
    const Shorts rounded = multiplyHigh(
        string + belowTie + isNonZero(string & lastBit), Shorts{} + codeScale);
    const Shorts code = max(rounded, (magnitude >= shortInfinity) & nar);
    const auto result =
        __m256i(timesSign(timesSign(code, magnitude), bits) & mask);
    const __m256i bytes =
        _mm256_permutevar8x32_epi32(_mm256_packus_epi16(result, result),
                                    _mm256_setr_epi32(0, 4, 1, 5, 0, 0, 0, 0));
    _mm_storeu_si128(reinterpret_cast<__m128i *>(codes),
                     _mm256_castsi256_si128(bytes));
  }

private:
  static constexpr int shortFractionBits = fractionBits - 16;
  static constexpr int16_t shortOne = oneBits >> 16;
  static constexpr auto shortInfinity =
      static_cast<int16_t>(ieeeF32.infinity() >> 16);

  /// The regime, exponent and fraction in 14 bits, of which the last is sticky.
  AVX2_INLINE Shorts getBitString(Shorts logarithm) const {
    constexpr int16_t low14Bits = 0x3fff;
    const Shorts isBelowOne = logarithm >> 15;
    const Shorts longerBy =
        multiplyHigh(logarithm ^ isBelowOne, (Shorts{} + exponentScale) << 2);
    // The shortest regime is 10 or 01, and a signed shift repeats its first
    // bit.
    const Shorts shortest =
        (multiplyLow(logarithm, Shorts{} + exponentScale) & low14Bits) |
        ((isBelowOne << 14) ^ INT16_MIN);
    const __m256i powers = _mm256_set1_epi64x(0x0001020408102040);
    const Shorts factor = Shorts(_mm256_shuffle_epi8(powers, __m256i(longerBy)))
                          << 8;
    return (multiplyHigh(shortest, factor) & low14Bits) |
           isNonZero(multiplyLow(shortest, factor));
  }

  int16_t maxLogarithm;
  int16_t exponentScale;
  int16_t codeScale;
  int16_t nar;
  int16_t mask;
  /// Both are 0 under truncation.
  int16_t lastBit;
  int16_t belowTie;
};

/// Raises a non-zero magnitude to at least `floor`.
AVX2_INLINE FloatLanes raiseTo(Lanes bits, Lanes floor) {
  const Lanes magnitude = bits & magnitudeMask;
  return FloatLanes(timesSign(max(magnitude, floor), magnitude) |
                    (bits & signMask));
}

/// An exact sum that rounds as a + b does: 12 octaves below the other operand,
/// only an operand's sign matters.
AVX2_INLINE Lanes sumForRounding(Lanes a, Lanes b) {
  const Lanes floor =
      max(a & magnitudeMask, b & magnitudeMask) - (12 << fractionBits);
  return Lanes(raiseTo(a, floor) + raiseTo(b, floor));
}

AVX2_INLINE Lanes product(Lanes a, Lanes b) {
  return Lanes(FloatLanes(a) * FloatLanes(b));
}

template <Lanes (*Combine)(Lanes, Lanes)>
AVX2_INLINE size_t combine(PositFormat format, const uint8_t *a,
                           const uint8_t *b, uint8_t *out, size_t count) {
  const Decoder decoder(format);
  const Encoder encoder(format);
  size_t i = 0;
  for (; i + shortCount <= count; i += shortCount) {
    const size_t next = i + laneCount;
    encoder.store(Combine(decoder.load(a + i), decoder.load(b + i)),
                  Combine(decoder.load(a + next), decoder.load(b + next)),
                  out + i);
  }
  return i;
}

} // namespace

AVX2 size_t add(PositFormat format, const uint8_t *a, const uint8_t *b,
                uint8_t *out, size_t count) {
  return combine<sumForRounding>(format, a, b, out, count);
}

AVX2 size_t mul(PositFormat format, const uint8_t *a, const uint8_t *b,
                uint8_t *out, size_t count) {
  return combine<product>(format, a, b, out, count);
}

AVX2 size_t fromFloat(PositFormat format, const float *values, uint8_t *out,
                      size_t count) {
  const Encoder encoder(format);
  size_t i = 0;
  for (; i + shortCount <= count; i += shortCount)
    encoder.store(Lanes(_mm256_loadu_ps(values + i)),
                  Lanes(_mm256_loadu_ps(values + i + laneCount)), out + i);
  return i;
}

AVX2 size_t toFloat(PositFormat format, const uint8_t *codes, float *out,
                    size_t count) {
  const Decoder decoder(format);
  size_t i = 0;
  for (; i + laneCount <= count; i += laneCount)
    _mm256_storeu_ps(out + i, FloatLanes(decoder.load(codes + i)));
  return i;
}

#ifdef __AVX2__

bool isAvailable() { return true; }

#else

static bool yes() { return true; }
static bool no() { return false; }

// CPUID is too slow to ask on each call and the library keeps no state, so the
// loader asks once. That is before a sanitizer's runtime has started.
extern "C" __attribute__((no_sanitize("address", "thread",
                                      "undefined"))) decltype(&yes)
positDetectAvx2() {
  unsigned a = 0;
  unsigned b = 0;
  unsigned c = 0;
  unsigned d = 0;
  __cpuid(1, a, b, c, d);
  if ((c & bit_OSXSAVE) == 0 || (c & bit_AVX) == 0)
    return no;
  constexpr unsigned vectorState = 0b110;
  __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
  if ((a & vectorState) != vectorState)
    return no;
  __cpuid_count(7, 0, a, b, c, d);
  return (b & bit_AVX2) != 0 ? yes : no;
}

[[gnu::ifunc("positDetectAvx2")]] bool isAvailable();

#endif

} // namespace pq::runtime::avx2

#endif // POSIT_HAS_AVX2_CODE
