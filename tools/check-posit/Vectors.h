//===- Vectors.h - Files of cases for a hardware test bench ---------------===//

#ifndef PQ_TOOLS_CHECK_POSIT_VECTORS_H
#define PQ_TOOLS_CHECK_POSIT_VECTORS_H

#include "tools/check-posit/Check.h"

namespace pq::check {

/// Compares the results in `text`, and the library's, with the oracle. An error
/// lists the first malformed lines, or says that there is no case.
llvm::Expected<Tally> checkVectors(llvm::StringRef text, Rounding rounding);

/// Writes each case with its exact result. Fails if there is none.
llvm::Error writeVectors(const Selection &selection, llvm::raw_ostream &os);

} // namespace pq::check

#endif // PQ_TOOLS_CHECK_POSIT_VECTORS_H
