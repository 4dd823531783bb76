//===- Cases.h - Chooses the operands to check ----------------------------===//

#ifndef PQ_TOOLS_CHECK_POSIT_CASES_H
#define PQ_TOOLS_CHECK_POSIT_CASES_H

#include "tools/check-posit/Operation.h"

namespace pq::check {

struct Coverage {
  /// Up to this width, every pair of codes is a case.
  unsigned pairWidth = 8;
  /// Up to this width, so is every code and every rounding boundary.
  unsigned codeWidth = 16;
  /// The random cases of an operation that is not covered in full.
  size_t samples = 2000;
  uint64_t seed = 1;
};

/// The operands of each case, one case after another. They depend on nothing
/// but the arguments.
std::vector<uint64_t> chooseOperands(const Operation &operation,
                                     const Coverage &coverage);

} // namespace pq::check

#endif // PQ_TOOLS_CHECK_POSIT_CASES_H
