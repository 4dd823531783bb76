//===- Check.h - Compares the engines with the oracle ---------------------===//

#ifndef PQ_TOOLS_CHECK_POSIT_CHECK_H
#define PQ_TOOLS_CHECK_POSIT_CHECK_H

#include "tools/check-posit/Cases.h"
#include "tools/check-posit/Tally.h"

namespace pq::check {

constexpr llvm::StringLiteral libraryEngineName = "library";

struct Selection {
  std::vector<PositFormat> formats;
  /// Empty for all.
  std::vector<std::string> operations;
  std::vector<std::string> engines;
  Coverage coverage;

  std::vector<Operation> getOperations(PositFormat format) const;
};

/// Computes each exact result once, for all the engines that have `operation`.
void checkOperation(const Operation &operation, llvm::ArrayRef<Engine> engines,
                    const Coverage &coverage, Tally &tally);

/// Fails if a lowering does not compile, or if there is nothing to check.
llvm::Expected<Tally> checkEngines(const Selection &selection,
                                   unsigned threads);

} // namespace pq::check

#endif // PQ_TOOLS_CHECK_POSIT_CHECK_H
