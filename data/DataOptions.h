//===- DataOptions.h - How the user asks for data to be read --------------===//

#ifndef PQ_DATA_DATAOPTIONS_H
#define PQ_DATA_DATAOPTIONS_H

#include "data/PreprocessingOptions.h"
#include "data/TableForm.h"

#include <optional>
#include <string>
#include <vector>

namespace pq::eval {

/// An empty value is an option that was not given.
struct DataOptions {
  /// A file of labels, which take the place of the data's own.
  std::string labelsPath = {};
  /// A file with the name of each class, in the order of the model's scores.
  std::string classesPath = {};
  /// A table's columns: names in its header, numbers from 1, first or last.
  std::string labelColumn = {};
  std::vector<std::string> ignoredColumns = {};
  /// That of the table with which the model was built.
  TableForm knownTable = {};
  /// What a table may leave unclear.
  std::optional<char> separator = std::nullopt;
  std::optional<char> decimalMark = std::nullopt;
  std::optional<bool> hasHeader = std::nullopt;
  PreprocessingOptions preprocessing = {};
};

} // namespace pq::eval

#endif // PQ_DATA_DATAOPTIONS_H
