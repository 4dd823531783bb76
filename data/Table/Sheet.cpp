//===- Sheet.cpp - Finds the header and the body of a table ---------------===//

#include "data/Table/Sheet.h"

#include "data/Messages.h"
#include "data/Text/Numbers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

bool eval::isComment(const Row &row) {
  return row.cells.front() == "#" || row.cells.front().starts_with("# ");
}

/// What is wrong with a file is reported when it is read in earnest.
static std::vector<Row> tryReading(const std::string &path, char separator,
                                   size_t count) {
  std::vector<Row> rows;
  Expected<RowReader> reader = RowReader::open(path, separator);
  if (!reader) {
    consumeError(reader.takeError());
    return rows;
  }
  size_t cells = 0;
  for (Row row; rows.size() < count && cells < Sheet::maxTopCells &&
                expectedToOptional(reader->read(row)) == true;
       cells += row.cells.size())
    if (!isComment(row))
      rows.push_back(row);
  return rows;
}

char eval::detectSeparator(const std::string &path) {
  // Excel's own way to say it.
  for (const Row &first : tryReading(path, RowReader::wholeLines, 1))
    if (StringRef text = first.getCell(0);
        text.consume_front_insensitive("sep=") && text.size() == 1)
      return text.front();

  // A tie goes to the earlier: "1,5;2,5" has two numbers either way.
  char best = ',';
  std::pair<int64_t, int64_t> bestScore;
  bool splitsLastRow = false;
  for (char separator : {'\t', ';', ',', '|'}) {
    const std::vector<Row> rows = tryReading(path, separator, 64);
    std::pair<int64_t, int64_t> score;
    for (const Row &row : rows) {
      score.first += count_if(row.cells, isNumber);
      score.second += row.cells.size() > 1;
    }
    if (score > bestScore) {
      best = separator;
      bestScore = score;
      splitsLastRow = rows.back().cells.size() > 1;
    }
  }
  if (splitsLastRow)
    return best;
  // Spaces come last, since they also part the words of titles.
  const std::vector<Row> rows = tryReading(path, ' ', 64);
  return !rows.empty() && count_if(rows.back().cells, isNumber) > 1 ? ' '
                                                                    : best;
}

namespace {
/// Gathers what the cells say about the decimal mark.
class DecimalMarkFinder {
public:
  /// Returns whether the cell is a number.
  bool add(const Row &row, size_t column) {
    const StringRef cell = row.cells[column];
    const std::optional<double> withPoint = parseNumber(cell, '.');
    if (withPoint && (!cell.contains('.') || point) && !cell.contains(','))
      return true;
    const std::optional<double> withComma = parseNumber(cell, ',');
    if (!withPoint && !withComma)
      return false;
    std::optional<Place> &first = !withComma   ? point
                                  : !withPoint ? comma
                                               : either;
    if (!first)
      first = {row.line, column, cell.str()};
    return true;
  }

  Expected<char> decide(const Sheet &sheet) const {
    if (point && comma) {
      auto [first, second] = std::minmax(*point, *comma);
      return sheet.makeError(
          {second.line, {}}, second.column,
          formatv("{0} has another decimal mark than {1} on line {2}",
                  quoteCell(second.text), quoteCell(first.text), first.line));
    }
    if (point || comma || !either)
      return comma ? ',' : '.';
    // Semicolons are what spreadsheets write where the mark is a comma. They
    // write tabs with either mark.
    const char usual = sheet.separator == ';' ? ',' : '.';
    if (sheet.separator != '\t' && StringRef(either->text).contains(usual))
      return usual;
    return sheet.makeError({either->line, {}}, either->column,
                           quoteCell(either->text) +
                               " may have decimals or grouped thousands; give "
                               "--decimal point or --decimal comma");
  }

private:
  struct Place {
    int64_t line;
    size_t column;
    std::string text;

    auto operator<=>(const Place &) const = default;
  };

  /// The first number that reads only with each mark, or with both.
  std::optional<Place> point, comma, either;
};
} // namespace

/// A spreadsheet's row of sums would pass for a sample.
static bool isSummary(const Row &row) {
  const StringRef first = StringRef(row.cells.front()).rtrim(':');
  return !first.empty() && isAlpha(first.front()) &&
         is_contained({"total", "totals", "grand total", "sum", "subtotal",
                       "mean", "average"},
                      first.lower());
}

static void addClass(Sheet::Column &column, StringRef cell) {
  if (!column.classes)
    return;
  // Some count their classes from -1.
  const double bit = parseNumber(cell, '.').value_or(-2) + 1;
  if (bit >= 0 && bit < Sheet::Column::Classes().size() &&
      bit == std::floor(bit))
    column.classes->set(static_cast<size_t>(bit));
  else
    column.classes.reset();
}

static Error readBody(Sheet &sheet, const ReadRequest &request) {
  DecimalMarkFinder marks;
  std::vector<int64_t> firstNumbers(sheet.columns.size());
  auto addRow = [&](const Row &row) -> Error {
    if (row.cells.size() > sheet.columns.size())
      return createStringError(
          formatv("line {0} has {1} columns, but the table has {2}", row.line,
                  row.cells.size(), sheet.columns.size()));
    if (isSummary(row))
      return sheet.makeError(row, 0,
                             quoteCell(row.cells.front()) +
                                 " starts a summary and not a sample; remove "
                                 "the row");
    for (auto [index, column, first] : enumerate(sheet.columns, firstNumbers)) {
      const StringRef cell = row.getCell(index);
      if (!cell.empty())
        (marks.add(row, index) ? column.hasNumbers : column.hasText) = true;
      if (sheet.rows == 0)
        first = cell == "1";
      column.counts = column.counts && cell == itostr(first + sheet.rows);
      addClass(column, cell);
    }
    ++sheet.rows;
    return Error::success();
  };
  if (Error error = sheet.forEachRow(addRow))
    return error;
  if (sheet.rows == 0)
    return createStringError(Sheet::noRows);
  if (!request.options.decimalMark)
    return marks.decide(sheet).moveInto(sheet.decimalMark);
  sheet.decimalMark = *request.options.decimalMark;
  return Error::success();
}

Expected<Sheet> Sheet::scan(const std::string &path,
                            const ReadRequest &request) {
  Sheet sheet{path};
  const std::optional<char> &separator = request.options.separator;
  sheet.separator = separator ? *separator : detectSeparator(path);
  if (Error error = readHead(sheet, request))
    return error;
  if (Error error = readBody(sheet, request))
    return error;
  return sheet;
}

Expected<bool> Sheet::readRow(RowReader &reader, Row &row) const {
  while (true) {
    Expected<bool> hasRow = reader.read(row);
    if (!hasRow || !*hasRow || (row.line >= firstLine && !isComment(row)))
      return hasRow;
  }
}

Error Sheet::forEachRow(function_ref<Error(const Row &)> visit) const {
  Expected<RowReader> reader = RowReader::open(path, separator);
  if (!reader)
    return reader.takeError();
  for (Row row;;) {
    Expected<bool> hasRow = readRow(*reader, row);
    if (!hasRow || !*hasRow)
      return hasRow.takeError();
    if (Error error = visit(row))
      return error;
  }
}

std::string Sheet::describeColumn(size_t column) const {
  const std::string &name = columns[column].name;
  return "column " + utostr(column + 1) +
         (name.empty() ? "" : " (" + quoteCell(name) + ")");
}

Error Sheet::makeError(const Row &row, size_t column,
                       const Twine &problem) const {
  return createStringError("line " + Twine(row.line) + ", " +
                           describeColumn(column) + ": " + problem);
}
