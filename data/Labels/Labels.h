//===- Labels.h - Labels as numbers, and as people write them -------------===//

#ifndef PQ_DATA_LABELS_LABELS_H
#define PQ_DATA_LABELS_LABELS_H

#include "data/Arrays/Array.h"
#include "data/ReadRequest.h"

#include "llvm/ADT/StringMap.h"

namespace pq::eval {

struct Row;

std::shared_ptr<const Array> makeLabelArray(llvm::ArrayRef<int64_t> labels);

/// Collects labels from cells, which may hold numbers or the names of classes.
class WrittenLabels {
public:
  void add(const Row &row, size_t column);

  /// The result needs `numberLabels`.
  std::shared_ptr<const Array> makeArray() const;

private:
  std::vector<int64_t> labels;
  std::vector<LabelText> texts;
  llvm::StringMap<int64_t> indices;
};

/// Turns written labels into the numbers of classes; others stay as they are.
/// With no classes in a file or the model, names are numbered in sorted order,
/// but only if there is one for each score of an output.
llvm::Expected<std::shared_ptr<const Array>>
numberLabels(std::shared_ptr<const Array> labels, const ReadRequest &request,
             const Signature &signature);

class ClassNames {
public:
  /// Reads one name from each line that is not empty. An empty path gives no
  /// names. An error names the file.
  static llvm::Expected<ClassNames> read(const std::string &path);

  static ClassNames of(llvm::ArrayRef<std::string> names);

  bool empty() const { return numbers.empty(); }

  /// A class goes by its whole line, or by the first word, as in "n01440764
  /// tench". A name that two classes share finds neither.
  std::optional<int64_t> find(llvm::StringRef name) const;

private:
  llvm::StringMap<std::optional<int64_t>> numbers;
};

} // namespace pq::eval

#endif // PQ_DATA_LABELS_LABELS_H
