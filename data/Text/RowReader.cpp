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

void RowReader::FreeParser::operator()(csv_parser *parser) const {
  csv_free(parser);
  delete parser;
}

RowReader::RowReader(TextFile file, char separator)
    : file(std::move(file)), separator(separator), csv(new csv_parser()) {
  csv_init(csv.get(), 0);
  csv_set_delim(csv.get(), separator);
}

Expected<RowReader> RowReader::open(const std::string &path, char separator) {
  Expected<TextFile> file = TextFile::open(path);
  if (!file)
    return file.takeError();
  return RowReader(std::move(*file), separator);
}

Expected<bool> RowReader::read(Row &result) {
  row = &result;
  row->cells.clear();
  isInRow = isComplete = false;
  while (!isComplete) {
    if (unread.empty())
      if (Error error = file.read().moveInto(unread))
        return error;
    if (unread.empty())
      return finish();
    parseLine();
  }
  return true;
}

/// Parses up to the next line end, so that at most one row is completed.
void RowReader::parseLine() {
  const char *end =
      find_if(unread, [](char c) { return c == '\n' || c == '\r'; });
  const bool hasEnd = end != unread.end();
  const StringRef text = unread.take_front(end - unread.begin() + hasEnd);
  unread = unread.drop_front(text.size());
  if (!isInRow && !text.trim().empty()) {
    isInRow = true;
    row->line = line;
  }
  if (csv_parse(csv.get(), text.data(), text.size(), addCell, endRow, this) !=
      text.size())
    throw std::bad_alloc();
  if (hasEnd && !(followsReturn && text == "\n"))
    ++line;
  followsReturn = text.back() == '\r';
}

Expected<bool> RowReader::finish() {
  csv_set_opts(csv.get(), CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(csv.get(), addCell, endRow, this) != 0)
    return createStringError(
        formatv("line {0}, column {1}: a quote is never closed", row->line,
                row->cells.size() + 1));
  return isComplete;
}

void RowReader::addCell(void *bytes, size_t size, void *context) {
  auto &self = *static_cast<RowReader *>(context);
  const StringRef cell = trimCell({static_cast<const char *>(bytes), size});
  if (!cell.empty() || self.separator != ' ')
    self.row->cells.emplace_back(cell);
}

void RowReader::endRow(int, void *context) {
  auto &self = *static_cast<RowReader *>(context);
  std::vector<std::string> &cells = self.row->cells;
  while (!cells.empty() && cells.back().empty())
    cells.pop_back();
  self.isComplete = !cells.empty();
  self.isInRow = false;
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
