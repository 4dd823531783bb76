//===- Scales.h - How a table of scales is stored -------------------------===//

#ifndef PQ_DIALECT_NN_IR_SCALES_H
#define PQ_DIALECT_NN_IR_SCALES_H

#include <bit>
#include <cstdint>

namespace pq::nn {

/// A short scale is a bf16: the upper bits of a float whose others are zero.
/// Calibration chooses no other kind, though a plan may be edited to hold any.
inline constexpr int shortScaleBits = 16;
inline constexpr int droppedScaleBits = 32 - shortScaleBits;

constexpr bool isShortScale(float scale) {
  return std::countr_zero(std::bit_cast<uint32_t>(scale)) >= droppedScaleBits;
}

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_SCALES_H
