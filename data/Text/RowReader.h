//===- RowReader.h - Reads delimited text, a row at a time ----------------===//

#ifndef PQ_DATA_TEXT_ROWREADER_H
#define PQ_DATA_TEXT_ROWREADER_H

#include "llvm/Support/Error.h"

#include <memory>
#include <vector>

namespace pq::eval {

struct Row {
  /// Where it starts, from 1.
  int64_t line = 0;
  /// Without quotes or the space around them. The last is never empty.
  std::vector<std::string> cells;

  llvm::StringRef getCell(size_t column) const {
    return column < cells.size() ? llvm::StringRef(cells[column]) : "";
  }
};

/// Reads UTF-8, or UTF-16 with a byte-order mark, with any kind of line ends.
class RowReader {
public:
  static constexpr char wholeLines = '\0';

  /// A space as the `separator` stands for any run of them.
  static llvm::Expected<RowReader> open(const std::string &path,
                                        char separator);
  RowReader(RowReader &&) noexcept;
  RowReader &operator=(RowReader &&) noexcept;
  ~RowReader();

  /// Skips empty rows. False at the end.
  llvm::Expected<bool> read(Row &row);

private:
  class Parser;
  explicit RowReader(std::unique_ptr<Parser> parser);

  std::unique_ptr<Parser> parser;
};

/// The first rows, up to `maxRows` of them and to about `maxCells`.
llvm::Expected<std::vector<Row>> readRows(const std::string &path,
                                          char separator,
                                          size_t maxRows = SIZE_MAX,
                                          size_t maxCells = SIZE_MAX);

bool isStartOfText(llvm::StringRef bytes);

} // namespace pq::eval

#endif // PQ_DATA_TEXT_ROWREADER_H
