//===- Dataset.h - A user's data, fitted to a model's inputs --------------===//

#ifndef PQ_EVAL_DATA_DATASET_H
#define PQ_EVAL_DATA_DATASET_H

#include "dialect/NN/IR/TensorSpec.h"
#include "eval/Data/SampleSource.h"
#include "eval/Data/StateNames.h"

#include "llvm/ADT/ArrayRef.h"

#include <memory>

namespace pq::importer {
struct DeclaredInput;
struct ImportOptions;
} // namespace pq::importer

namespace pq::eval {

class Array;

struct BindOptions {
  /// Refuses NaN and +infinity, as calibration must. A mask's -infinity passes.
  bool refuseNonFinite = false;
  /// Off where labels are of no use, so that their form does not matter.
  bool readLabels = true;
};

/// Named arrays. Data may fix a model's open sizes, so it is used in two steps:
/// `pinShapes` before the import, and `bind` after. Every error names the file.
class Dataset {
public:
  /// Opens an .npy or .npz file and checks that it is whole. In every sample,
  /// an input among `states` holds the first sample of its array, or else
  /// zeros.
  static llvm::Expected<Dataset> open(llvm::StringRef path,
                                      const StateNames &states = {});

  /// Returns `options` with the shapes that this data gives to the inputs that
  /// `options` leaves open.
  llvm::Expected<importer::ImportOptions>
  pinShapes(llvm::ArrayRef<importer::DeclaredInput> inputs,
            const importer::ImportOptions &options) const;

  /// The result has at least one sample, and may outlive this object.
  llvm::Expected<std::unique_ptr<SampleSource>>
  bind(const Signature &signature, const BindOptions &options = {}) const;

private:
  using Arrays = std::vector<std::shared_ptr<const Array>>;

  Dataset(llvm::StringRef path, Arrays arrays, StateNames states)
      : path(path), arrays(std::move(arrays)), states(std::move(states)) {}

  std::string path;
  Arrays arrays;
  StateNames states;
};

} // namespace pq::eval

#endif // PQ_EVAL_DATA_DATASET_H
