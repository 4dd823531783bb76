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
using FloatLanes [[gnu::vector_size(32)]] = float;

constexpr size_t laneCount = 8;
constexpr int fractionBits = ieeeF32.fractionBits;
constexpr int32_t oneBits = ieeeF32.bias() << fractionBits;
constexpr int32_t magnitudeMask = INT32_MAX;
constexpr int32_t signMask = INT32_MIN;

AVX2_INLINE Lanes splat(int32_t value) { return Lanes{} + value; }
AVX2_INLINE Lanes min(Lanes a, Lanes b) { return a < b ? a : b; }
AVX2_INLINE Lanes max(Lanes a, Lanes b) { return a > b ? a : b; }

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

/// Converts between the codes of one format and f32 bits.
class Codec {
public:
  explicit Codec(PositFormat format)
      : es(static_cast<int32_t>(format.es)),
        unusedBits(static_cast<int32_t>(32 - format.width)),
        half(static_cast<int32_t>(oneCode(format))),
        halfBits(oneBits + ((30 - unusedBits) << fractionBits)),
        maxDistance(format.maxExponent() << fractionBits),
        nearest(format.rounding == Rounding::Nearest ? 1 : 0) {}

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

  AVX2_INLINE void store(Lanes bits, uint8_t *codes) const {
    const Lanes magnitude = bits & magnitudeMask;
    const Lanes side = magnitude - oneBits;
    const Lanes distance = min(max(side, -side), splat(maxDistance));
    const int32_t lost = (1 << es) - 1;
    const Lanes withSticky = distance | ((distance & lost) + lost);
    // From here d and the code are fixed point, with 23 bits of fraction.
    const Lanes dBits = halfBits + (fractionBits << fractionBits) -
                        shiftRight(withSticky, splat(es));
    const Lanes d = __builtin_convertvector(FloatLanes(dBits), Lanes);
    const int32_t fixedHalf = half << fractionBits;
    const Lanes exact = fixedHalf + timesSign(fixedHalf - d, side);
    const int32_t belowTie = (nearest << (fractionBits - 1)) - nearest;
    const Lanes rounded =
        (exact + belowTie + (exact >> fractionBits & nearest)) >> fractionBits;
    const Lanes nar =
        (magnitude >= static_cast<int32_t>(ieeeF32.infinity())) & (2 * half);
    const Lanes code =
        timesSign(timesSign(max(rounded, nar), magnitude), bits) &
        ((4 * half) - 1);
    const __m256i lowBytes =
        _mm256_shuffle_epi8(__m256i(code), _mm256_set1_epi32(0x0c080400));
    _mm_storeu_si64(codes,
                    _mm_unpacklo_epi32(_mm256_castsi256_si128(lowBytes),
                                       _mm256_extracti128_si256(lowBytes, 1)));
  }

private:
  int32_t es;
  int32_t unusedBits;
  int32_t half;
  int32_t halfBits;
  int32_t maxDistance;
  int32_t nearest;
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

size_t wholeVectors(size_t count) { return count - (count % laneCount); }

} // namespace

AVX2 size_t add(PositFormat format, const uint8_t *a, const uint8_t *b,
                uint8_t *out, size_t count) {
  const Codec codec(format);
  for (size_t i = 0; i < wholeVectors(count); i += laneCount)
    codec.store(sumForRounding(codec.load(a + i), codec.load(b + i)), out + i);
  return wholeVectors(count);
}

AVX2 size_t mul(PositFormat format, const uint8_t *a, const uint8_t *b,
                uint8_t *out, size_t count) {
  const Codec codec(format);
  for (size_t i = 0; i < wholeVectors(count); i += laneCount)
    codec.store(
        Lanes(FloatLanes(codec.load(a + i)) * FloatLanes(codec.load(b + i))),
        out + i);
  return wholeVectors(count);
}

AVX2 size_t fromFloat(PositFormat format, const float *values, uint8_t *out,
                      size_t count) {
  const Codec codec(format);
  for (size_t i = 0; i < wholeVectors(count); i += laneCount)
    codec.store(Lanes(_mm256_loadu_ps(values + i)), out + i);
  return wholeVectors(count);
}

AVX2 size_t toFloat(PositFormat format, const uint8_t *codes, float *out,
                    size_t count) {
  const Codec codec(format);
  for (size_t i = 0; i < wholeVectors(count); i += laneCount)
    _mm256_storeu_ps(out + i, FloatLanes(codec.load(codes + i)));
  return wholeVectors(count);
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
