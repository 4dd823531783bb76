//===- DataOptions.h - How the user asks for data to be read --------------===//

#ifndef PQ_DATA_DATAOPTIONS_H
#define PQ_DATA_DATAOPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace pq::eval {

struct TableForm {
  /// The headings of the columns that fed the inputs, in that order.
  std::vector<std::string> columns = {};
  std::string labelColumn = {};
  /// What --header said.
  std::optional<bool> hasHeader = std::nullopt;
};

/// Values by name, as on the command line: {"crop", "224"} is `--crop 224`. A
/// plan records its preprocessing in the same form.
using PreprocessingOptions = std::map<std::string, std::string>;

struct PreprocessingOption {
  llvm::StringLiteral name;
  llvm::StringLiteral valueName;
  llvm::StringLiteral description;
};

std::vector<PreprocessingOption> listPreprocessingOptions();

/// Refuses a value that suits no model.
llvm::Error checkPreprocessingOption(llvm::StringRef name,
                                     llvm::StringRef value);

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
