//===- Assignment.h - How one tensor is stored as posits ------------------===//

#ifndef PQ_QUANTIZER_PLAN_ASSIGNMENT_H
#define PQ_QUANTIZER_PLAN_ASSIGNMENT_H

#include "dialect/Posit/IR/Counts.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <vector>

namespace pq::quantizer {

/// How a tensor is stored: a code `p` stands for
/// `(p + offset) * scale * 2^shift`.
struct Assignment {
  PositFormat format;
  /// Row-major in `scaleShape`.
  std::vector<float> scales = {1.0F};
  /// The number of scales along each axis; empty for one scale in all.
  std::vector<int64_t> scaleShape = {};
  float offset = 0;
  bool flush = true;
  /// One for each index of `shiftAxis`, or none. An activation's cost nothing
  /// where the weights that read it have their negatives.
  std::vector<int> shifts = {};
  int64_t shiftAxis = 0;
  /// Absent where the posits take their format's whole range.
  std::optional<posit::Window> window = std::nullopt;

  /// Drops what changes nothing, so that equal meanings compare equal.
  void simplify();

  bool operator==(const Assignment &) const = default;
};

/// No shift is larger in magnitude.
inline constexpr int maxShift = 24;

/// Spells a format as "posit<8,0>", without its rounding.
std::string toString(PositFormat format);

/// The largest magnitude that becomes 0.
double getFlushLimit(PositFormat format, bool flush);

/// Whether real zero stays exact, and cheap to compute with, under `offset`.
bool isValidOffset(PositFormat format, float offset);

/// Checks that `assignment` can store a tensor of `shape`.
llvm::Error verify(const Assignment &assignment, llvm::ArrayRef<int64_t> shape);

// Codes are row-major, and sign-extended to the format's storage width.

/// Calls `visit` with a zero of the integer type that holds a code.
template <typename Visitor>
void withStorageType(PositFormat format, Visitor visit) {
  if (format.storageWidth() == 8)
    visit(int8_t{});
  else if (format.storageWidth() == 16)
    visit(int16_t{});
  else
    visit(int32_t{});
}

/// Computes posit.quantize.
void encode(const Assignment &assignment, llvm::ArrayRef<int64_t> shape,
            llvm::ArrayRef<float> values, void *codes);

/// Computes posit.dequantize.
void decode(const Assignment &assignment, llvm::ArrayRef<int64_t> shape,
            const void *codes, llvm::MutableArrayRef<float> values);

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_PLAN_ASSIGNMENT_H
