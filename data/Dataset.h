//===- Dataset.h - A user's data, fitted to a model's inputs --------------===//

#ifndef PQ_DATA_DATASET_H
#define PQ_DATA_DATASET_H

#include "data/ReadRequest.h"
#include "data/SampleSource.h"

#include "llvm/ADT/ArrayRef.h"

#include <memory>

namespace pq::eval {

class Array;
struct Feeds;
struct Preprocessing;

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
  /// Opens a file or a folder in any of the forms that `readArrays` knows. If
  /// `arrays` are given, they are the data, and `path` only names them.
  static llvm::Expected<Dataset>
  open(llvm::StringRef path, ReadRequest request = {},
       std::vector<std::shared_ptr<const Array>> arrays = {});

  /// Returns `options` with the shapes that this data gives to the inputs that
  /// `options` leaves open. A size in which the samples differ varies, up to
  /// the largest of them, unless `named` gives its range.
  llvm::Expected<importer::ImportOptions>
  pinShapes(llvm::ArrayRef<importer::DeclaredInput> inputs,
            const importer::ImportOptions &options,
            const importer::ImportOptions &named = {}) const;

  /// Null unless the data is a table.
  const TableForm *getTableForm() const;

  /// The result has at least one sample, and may outlive this object.
  llvm::Expected<std::unique_ptr<SampleSource>>
  bind(const Signature &signature, const BindOptions &options = {}) const;

  /// Null unless the data is pictures.
  const Preprocessing *getPreprocessing() const;

private:
  using Arrays = std::vector<std::shared_ptr<const Array>>;

  Dataset(llvm::StringRef path, Arrays arrays, ReadRequest request)
      : path(path), arrays(std::move(arrays)), request(std::move(request)) {}

  /// Those of a file of labels, or else the data's own, if there are any.
  llvm::Error addLabels(Feeds &feeds, const Signature &signature) const;

  std::string path;
  Arrays arrays;
  ReadRequest request;
};

} // namespace pq::eval

#endif // PQ_DATA_DATASET_H
