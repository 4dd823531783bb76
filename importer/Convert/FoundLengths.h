//===- FoundLengths.h - Lengths that depend on the data -------------------===//

#ifndef PQ_IMPORTER_CONVERT_FOUNDLENGTHS_H
#define PQ_IMPORTER_CONVERT_FOUNDLENGTHS_H

#include "importer/Convert/TensorBuilder.h"
#include "importer/Fold/Ranges.h"

#include "llvm/ADT/StringSet.h"

#include <map>

namespace pq::importer {

/// The sizes of a network, to which its nodes add those that a call finds.
class FoundLengths {
public:
  /// What the options and the graph say of the length with this name.
  std::optional<int64_t> getBound(const std::string &name,
                                  std::optional<int64_t> ofGraph);

  /// Adds a size whose value is `count`, one int64 that is not negative. With
  /// no bound, it only notes an open length.
  std::optional<Extent> add(TensorBuilder &b, const std::string &name,
                            Tensor count, std::optional<int64_t> bound);

  /// The given ones come first.
  std::vector<VaryingSize> sizes;
  std::map<std::string, int64_t> bounds;
  /// The names that a bound was asked for.
  llvm::StringSet<> names;
  /// Each keeps its count alive.
  std::vector<std::pair<std::string, nn::FindOp>> open;
  /// Whether the open lengths are what the import is for.
  bool measures = false;

  /// Nodes that find a length in the same way share it, and so their shapes
  /// agree.
  struct Memory {
    llvm::DenseMap<Element, Extent> lengths;
    /// For some flags, the positions of those that are set.
    llvm::DenseMap<mlir::Value, Tensor> selections;
  } memory;
};

} // namespace pq::importer

#endif // PQ_IMPORTER_CONVERT_FOUNDLENGTHS_H
