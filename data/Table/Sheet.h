//===- Sheet.h - A table's header, body and columns -----------------------===//

#ifndef PQ_DATA_TABLE_SHEET_H
#define PQ_DATA_TABLE_SHEET_H

#include "data/ReadRequest.h"
#include "data/Table/Headings.h"
#include "data/Text/RowReader.h"

#include <bitset>

namespace pq::eval {

/// Delimited text, after one pass over all of it.
struct Sheet {
  /// The top of a file is held in memory to work out its form.
  static constexpr size_t maxTopCells = 1 << 20;
  static constexpr const char *noRows = "it has no rows of numbers";

  struct Column {
    using Classes = std::bitset<16>;

    /// Empty where the header gives none.
    std::string name;
    bool hasNumbers = false;
    bool hasText = false;
    /// Whether it numbers the rows, from 0 or from 1.
    bool counts = true;
    /// The small whole numbers that it holds; absent if it holds anything else.
    std::optional<Classes> classes = Classes();

    bool looksLikeLabels() const { return classes && classes->count() > 1; }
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

bool isComment(const Row &row);

/// Finds the columns, their names and the first line of the body.
llvm::Error readHead(Sheet &sheet, const ReadRequest &request);

/// What --label-column says of a table that has no labels.
inline constexpr const char *noLabelColumn = "none";

struct ColumnRoles {
  struct Input {
    TensorSpec sample;
    /// One for each element.
    std::vector<size_t> columns;
  };

  std::vector<Input> inputs;
  std::optional<size_t> labels;
};

/// Sets aside the labels and an index. The other columns go to the inputs by
/// name, or else in order, and must fill them exactly.
llvm::Expected<ColumnRoles> assignColumns(const Sheet &sheet,
                                          const ReadRequest &request);

} // namespace pq::eval

#endif // PQ_DATA_TABLE_SHEET_H
