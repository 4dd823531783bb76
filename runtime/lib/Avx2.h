//===- Avx2.h - The vector part of the 8-bit array functions --------------===//

#ifndef PQ_RUNTIME_LIB_AVX2_H
#define PQ_RUNTIME_LIB_AVX2_H

#include "posit/PackedFormat.h"

#if defined(__AVX2__) || defined(POSIT_DETECT_AVX2)
#define POSIT_HAS_AVX2_CODE

namespace pq::runtime::avx2 {

/// Whether the functions below may be called.
bool isAvailable();

// Each handles the whole vectors at the start of its arrays, and returns how
// many elements that is.

size_t add(PositFormat format, const uint8_t *a, const uint8_t *b, uint8_t *out,
           size_t count);
size_t mul(PositFormat format, const uint8_t *a, const uint8_t *b, uint8_t *out,
           size_t count);
size_t fromFloat(PositFormat format, const float *values, uint8_t *out,
                 size_t count);
size_t toFloat(PositFormat format, const uint8_t *codes, float *out,
               size_t count);

} // namespace pq::runtime::avx2

#endif

#endif // PQ_RUNTIME_LIB_AVX2_H
