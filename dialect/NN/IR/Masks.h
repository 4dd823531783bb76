//===- Masks.h - What counts as a mask ------------------------------------===//

#ifndef PQ_DIALECT_NN_IR_MASKS_H
#define PQ_DIALECT_NN_IR_MASKS_H

namespace pq::nn {

/// Exporters mask a softmax's input with -1e4 or less, which bf16 rounds to
/// -9984. Such a value must reach its softmax unrounded.
inline constexpr float minMaskMagnitude = 9984;

} // namespace pq::nn

#endif // PQ_DIALECT_NN_IR_MASKS_H
