//===- RowReader.cpp - Reads delimited text, a row at a time --------------===//

#include "data/Text/RowReader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// Also removes the no-break spaces that come with text from a web page.
static StringRef trimCell(StringRef cell) {
  for (size_t size = 0; size != cell.size();) {
    size = cell.size();
    cell = cell.trim();
    cell.consume_front("\u00A0");
    cell.consume_back("\u00A0");
  }
  return cell;
}

Expected<RowReader> RowReader::open(const std::string &path, char separator) {
  Expected<TextFile> file = TextFile::open(path);
  if (!file)
    return file.takeError();
  return RowReader(std::move(*file), separator);
}

Expected<bool> RowReader::read(Row &row) {
  row.cells.clear();
  for (;;) {
    if (unread.empty())
      if (Error error = file.read().moveInto(unread))
        return error;
    if (unread.empty())
      break;
    const char byte = unread.front();
    unread = unread.drop_front();
    if (place == Place::Start && row.cells.empty())
      row.line = line;
    const bool isComplete = take(byte, row);
    if (byte == '\r' || (byte == '\n' && !followsReturn))
      ++line;
    followsReturn = byte == '\r';
    if (isComplete)
      return true;
  }
  if (place == Place::Quoted)
    return createStringError(
        formatv("line {0}, column {1}: a quote is never closed", row.line,
                row.cells.size() + 1));
  return endRow(row);
}

bool RowReader::take(char byte, Row &row) {
  const bool isBlank = byte == ' ' || byte == '\t';
  if (place == Place::Quoted) {
    if (byte == '"')
      place = Place::AfterQuote;
    else
      cell += byte;
  } else if (byte == '\n' || byte == '\r') {
    return endRow(row);
  } else if (byte == separator) {
    endCell(row);
  } else if (place == Place::Plain) {
    cell += byte;
  } else if (place == Place::Start) {
    if (!isBlank)
      place = byte == '"' ? Place::Quoted : Place::Plain;
    if (place == Place::Plain)
      cell += byte;
  } else if (isBlank) {
    blanks += byte;
  } else {
    // The quote was doubled, or else is a stray one, which stays.
    const bool isDoubled = byte == '"' && blanks.empty();
    cell += '"' + std::exchange(blanks, "");
    if (byte != '"')
      cell += byte;
    if (byte != '"' || isDoubled)
      place = Place::Quoted;
  }
  return false;
}

void RowReader::endCell(Row &row) {
  if (const StringRef text = trimCell(cell); !text.empty() || separator != ' ')
    row.cells.emplace_back(text);
  cell.clear();
  blanks.clear();
  place = Place::Start;
}

bool RowReader::endRow(Row &row) {
  endCell(row);
  while (!row.cells.empty() && row.cells.back().empty())
    row.cells.pop_back();
  return !row.cells.empty();
}

Expected<std::vector<Row>> eval::readRows(const std::string &path,
                                          char separator, size_t maxRows,
                                          size_t maxCells) {
  Expected<RowReader> reader = RowReader::open(path, separator);
  if (!reader)
    return reader.takeError();
  std::vector<Row> rows;
  for (size_t cells = 0; rows.size() < maxRows && cells < maxCells;) {
    Row row;
    Expected<bool> hasRow = reader->read(row);
    if (!hasRow)
      return hasRow.takeError();
    if (!*hasRow)
      break;
    cells += row.cells.size();
    rows.push_back(std::move(row));
  }
  return rows;
}
