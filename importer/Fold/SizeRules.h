//===- SizeRules.h - What a graph needs of the sizes that vary ------------===//

#ifndef PQ_IMPORTER_FOLD_SIZERULES_H
#define PQ_IMPORTER_FOLD_SIZERULES_H

#include "dialect/NN/IR/TensorSpec.h"

#include "mlir/IR/Location.h"

namespace pq::importer {

/// Where two lengths agree only at some sizes, as those of a U-Net's branches
/// do, the import goes on, and a call checks the sizes.
class SizeRules {
public:
  void requireAtLeast(mlir::Location where, const Extent &length,
                      const Extent &least);
  void requireEqual(mlir::Location where, const Extent &x, const Extent &y);

  /// Gives `signature` the rules, and returns the problems with its sizes.
  std::vector<std::string> finish(Signature &signature);

  /// The number of the first size that a call finds.
  int64_t firstFound = INT64_MAX;

private:
  std::vector<SizeRule> rules;
  std::vector<std::string> problems;
};

} // namespace pq::importer

#endif // PQ_IMPORTER_FOLD_SIZERULES_H
