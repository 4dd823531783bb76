//===- RowReader.cpp - Reads delimited text, a row at a time --------------===//

#include "data/Text/RowReader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

#include <csv.h>
#include <fstream>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

static constexpr size_t blockBytes = 1 << 16;

static bool isUtf16(StringRef start) {
  return hasUTF16ByteOrderMark({start.data(), start.size()});
}

bool eval::isStartOfText(StringRef bytes) {
  return isUtf16(bytes) || none_of(bytes, [](unsigned char byte) {
           return byte < ' ' && !isSpace(static_cast<char>(byte));
         });
}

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

class RowReader::Parser {
public:
  Parser(std::ifstream file, char separator)
      : file(std::move(file)), separator(separator) {
    csv_init(&csv, 0);
    csv_set_delim(&csv, separator);
  }
  Parser(const Parser &) = delete;
  ~Parser() { csv_free(&csv); }

  Expected<bool> read(Row &result) {
    row = &result;
    row->cells.clear();
    isInRow = isComplete = false;
    while (!isComplete) {
      if (unread.empty())
        if (Error error = readBlock())
          return error;
      if (unread.empty())
        return finish();
      parseLine();
    }
    return true;
  }

private:
  /// Leaves `unread` empty at the end of the file.
  Error readBlock() {
    const bool isFirst = block.empty();
    block.assign(utf16Mark).resize(blockBytes);
    file.read(&block[utf16Mark.size()], blockBytes - utf16Mark.size());
    if (file.bad())
      return errorCodeToError(errnoAsErrorCode());
    block.resize(utf16Mark.size() + file.gcount());
    if (isFirst && isUtf16(block))
      utf16Mark = block.substr(0, 2);
    unread = block;
    if (!utf16Mark.empty())
      return convertBlock();
    if (isFirst)
      unread.consume_front("\uFEFF");
    return Error::success();
  }

  Error convertBlock() {
    // A surrogate pair must stay in one block.
    const char high = block[block.size() - (utf16Mark[0] == '\xFF' ? 1 : 2)];
    if ((high & 0xFC) == 0xD8)
      for (int i = 0; i < 2 && file.peek() != EOF; ++i)
        block += static_cast<char>(file.get());
    converted.clear();
    if (!convertUTF16ToUTF8String(ArrayRef(block.data(), block.size()),
                                  converted))
      return createStringError("its UTF-16 text is damaged");
    unread = converted;
    return Error::success();
  }

  /// Parses up to the next line end, so that at most one row is completed.
  void parseLine() {
    const char *end =
        find_if(unread, [](char c) { return c == '\n' || c == '\r'; });
    const bool hasEnd = end != unread.end();
    const StringRef text = unread.take_front(end - unread.begin() + hasEnd);
    unread = unread.drop_front(text.size());
    if (!isInRow && !text.trim().empty()) {
      isInRow = true;
      row->line = line;
    }
    if (csv_parse(&csv, text.data(), text.size(), addCell, endRow, this) !=
        text.size())
      throw std::bad_alloc();
    if (hasEnd && !(followsReturn && text == "\n"))
      ++line;
    followsReturn = text.back() == '\r';
  }

  Expected<bool> finish() {
    csv_set_opts(&csv, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&csv, addCell, endRow, this) != 0)
      return createStringError(
          formatv("line {0}, column {1}: a quote is never closed", row->line,
                  row->cells.size() + 1));
    return isComplete;
  }

  static void addCell(void *bytes, size_t size, void *context) {
    Parser &self = *static_cast<Parser *>(context);
    const StringRef cell = trimCell({static_cast<const char *>(bytes), size});
    if (!cell.empty() || self.separator != ' ')
      self.row->cells.emplace_back(cell);
  }

  static void endRow(int, void *context) {
    Parser &self = *static_cast<Parser *>(context);
    std::vector<std::string> &cells = self.row->cells;
    while (!cells.empty() && cells.back().empty())
      cells.pop_back();
    self.isComplete = !cells.empty();
    self.isInRow = false;
  }

  std::ifstream file;
  char separator;
  csv_parser csv{};
  /// If there is one, it starts every block, to give the byte order.
  std::string utf16Mark;
  std::string block;
  std::string converted;
  StringRef unread;
  int64_t line = 1;
  bool followsReturn = false;
  Row *row = nullptr;
  bool isInRow = false;
  bool isComplete = false;
};

RowReader::RowReader(std::unique_ptr<Parser> parser)
    : parser(std::move(parser)) {}
RowReader::RowReader(RowReader &&) noexcept = default;
RowReader &RowReader::operator=(RowReader &&) noexcept = default;
RowReader::~RowReader() = default;

Expected<RowReader> RowReader::open(const std::string &path, char separator) {
  std::ifstream file(path, std::ios::binary);
  if (!file)
    return errorCodeToError(errnoAsErrorCode());
  return RowReader(std::make_unique<Parser>(std::move(file), separator));
}

Expected<bool> RowReader::read(Row &row) { return parser->read(row); }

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
