//===- Operation.h - What can be checked, and its exact result ------------===//

#ifndef PQ_TOOLS_CHECK_POSIT_OPERATION_H
#define PQ_TOOLS_CHECK_POSIT_OPERATION_H

#include "tools/check-posit/Number.h"

#include "llvm/ADT/ArrayRef.h"

#include <functional>
#include <vector>

namespace pq::check {

/// One operation in one format.
struct Operation {
  enum class Kind : uint8_t {
    Arithmetic,
    Predicate,
    /// From or to a posit, a float or an integer.
    Conversion,
    /// From a float, with a magnitude of half of minpos or less becoming 0.
    Flush,
    /// To a count of minpos.
    Fixed,
    /// From quarters of minpos, as at the end of a layer in fixed point.
    Quarters,
    /// Pairs `a1 b1 a2 b2 ...`, summed in a quire.
    Dot,
  };

  /// As in a file of vectors.
  std::string name;
  Kind kind;
  PositFormat format;
  NumberType operand;
  NumberType result;
  /// The operands of a case. A dot product in a file may have any even number.
  size_t arity;
  std::function<uint64_t(llvm::ArrayRef<uint64_t>)> computeExactly;

  /// As in "posit<8,0> add 0x40 (1), 0x20 (0.5)".
  std::string describe(llvm::ArrayRef<uint64_t> operands) const;
};

/// The operations of a valid format. `to_fixed` needs a count that fits 64
/// bits, and `from_quarters` es = 0 in 8 bits; all others exist in every
/// format.
std::vector<Operation> getOperations(PositFormat format);

} // namespace pq::check

#endif // PQ_TOOLS_CHECK_POSIT_OPERATION_H
