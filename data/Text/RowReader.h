//===- RowReader.h - Reads delimited text, a row at a time ----------------===//

#ifndef PQ_DATA_TEXT_ROWREADER_H
#define PQ_DATA_TEXT_ROWREADER_H

#include "data/Text/TextFile.h"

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

/// Lines may end in LF, CRLF or CR.
class RowReader {
public:
  static constexpr char wholeLines = '\0';

  /// A space as the `separator` stands for any run of them.
  static llvm::Expected<RowReader> open(const std::string &path,
                                        char separator);

  /// Skips empty rows. False at the end.
  llvm::Expected<bool> read(Row &row);

private:
  /// Within a cell. After a quote in a quoted cell, the next byte tells whether
  /// that was its end.
  enum class Place : uint8_t { Start, Plain, Quoted, AfterQuote };

  RowReader(TextFile file, char separator)
      : file(std::move(file)), separator(separator) {}

  /// Returns whether the byte has ended a row that is not empty.
  bool take(char byte, Row &row);
  void endCell(Row &row);
  bool endRow(Row &row);

  TextFile file;
  char separator;
  llvm::StringRef unread;
  int64_t line = 1;
  bool followsReturn = false;
  Place place = Place::Start;
  std::string cell;
  /// The blanks since a quote that may have ended the cell.
  std::string blanks;
};

/// The first rows, up to `maxRows` of them and to about `maxCells`.
llvm::Expected<std::vector<Row>> readRows(const std::string &path,
                                          char separator,
                                          size_t maxRows = SIZE_MAX,
                                          size_t maxCells = SIZE_MAX);

} // namespace pq::eval

#endif // PQ_DATA_TEXT_ROWREADER_H
