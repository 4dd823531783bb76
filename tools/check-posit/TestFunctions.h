//===- TestFunctions.h - Writes an operation as a function of IR ----------===//

#ifndef PQ_TOOLS_CHECK_POSIT_TESTFUNCTIONS_H
#define PQ_TOOLS_CHECK_POSIT_TESTFUNCTIONS_H

#include "tools/check-posit/Operation.h"

namespace pq::check {

/// The function reads `lanes` cases, or one as scalars, from the columns that
/// its first argument lists, and stores the results through its second.
using TestFunction = void (*)(void *const *operands, void *results);

/// No op rounds quarters, so a `posit.from_signed` with this attribute stands
/// for that. It says whether to flush.
inline constexpr llvm::StringLiteral quartersAttrName = "check.quarters";

std::string getFunctionName(const Operation &operation, unsigned lanes);

/// A quire holds one sum, so a dot product takes one lane.
std::string writeFunction(const Operation &operation, unsigned lanes);

} // namespace pq::check

#endif // PQ_TOOLS_CHECK_POSIT_TESTFUNCTIONS_H
