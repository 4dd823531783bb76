//===- ClassNames.h - The names of a model's classes ----------------------===//

#ifndef PQ_DATA_LABELS_CLASSNAMES_H
#define PQ_DATA_LABELS_CLASSNAMES_H

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace pq::eval {

class ClassNames {
public:
  /// Reads one name from each line that is not empty. An empty path gives no
  /// names. An error names the file.
  static llvm::Expected<ClassNames> read(const std::string &path);

  bool empty() const { return numbers.empty(); }

  /// A class goes by its whole line, or by the first word, as in "n01440764
  /// tench". A name that two classes share finds neither.
  std::optional<int64_t> find(llvm::StringRef name) const;

private:
  llvm::StringMap<std::optional<int64_t>> numbers;
};

} // namespace pq::eval

#endif // PQ_DATA_LABELS_CLASSNAMES_H
