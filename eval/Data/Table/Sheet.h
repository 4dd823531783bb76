//===- Sheet.h - Finds the header and the body of a table -----------------===//

#ifndef PQ_EVAL_DATA_TABLE_SHEET_H
#define PQ_EVAL_DATA_TABLE_SHEET_H

#include "eval/Data/ReadRequest.h"
#include "eval/Data/Table/RowReader.h"

namespace pq::eval {

/// Delimited text, after one pass over all of it.
struct Sheet {
  struct Column {
    /// Empty where the header gives none.
    std::string name;
    bool hasNumbers = false;
    bool hasText = false;
    /// Whether it numbers the rows, from 0 or from 1.
    bool counts = true;

    bool isEmpty() const { return !hasNumbers && !hasText; }
  };

  static llvm::Expected<Sheet> scan(const std::string &path,
                                    const ReadRequest &request);

  /// Reads the next row of the body; false at the end.
  llvm::Expected<bool> readRow(RowReader &reader, Row &row) const;
  llvm::Error
  forEachRow(llvm::function_ref<llvm::Error(const Row &)> visit) const;

  /// "column 3", with its name if it has one.
  std::string describeColumn(size_t column) const;
  /// Puts the line and the column before `problem`.
  llvm::Error makeError(const Row &row, size_t column,
                        const llvm::Twine &problem) const;

  std::string path;
  char separator = ',';
  char decimalMark = '.';
  bool hasHeader = false;
  int64_t firstLine = 0;
  int64_t rows = 0;
  std::vector<Column> columns = {};
};

/// The separator that yields the most numbers at the top of a file.
char detectSeparator(const std::string &path);

/// Whether a header by this name says that its column holds the labels.
bool isLabelHeading(llvm::StringRef name);

/// Finds what an option means: a name in either case, a number from 1, `first`
/// or `last`.
std::optional<size_t> findColumn(llvm::ArrayRef<std::string> names,
                                 llvm::StringRef wanted);

} // namespace pq::eval

#endif // PQ_EVAL_DATA_TABLE_SHEET_H
