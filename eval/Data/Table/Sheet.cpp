//===- Sheet.cpp - Finds the header and the body of a table ---------------===//

#include "eval/Data/Table/Sheet.h"

#include "eval/Data/Messages.h"
#include "eval/Data/Table/Numbers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// The top of a file is held in memory to work out its form.
static constexpr size_t maxTopCells = 1 << 20;

static constexpr const char *noRows = "it has no rows of numbers";

static bool isComment(const Row &row) {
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
  for (Row row; rows.size() < count && cells < maxTopCells &&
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

bool eval::isLabelHeading(StringRef name) {
  std::string letters;
  for (char c : make_filter_range(name, isAlnum))
    letters += toLower(c);
  return is_contained({"label", "labels", "labelid", "class", "classid",
                       "classindex", "classlabel", "target", "targets",
                       "groundtruth", "ytrue"},
                      letters);
}

std::optional<size_t> eval::findColumn(ArrayRef<std::string> names,
                                       StringRef wanted) {
  // A number is a position even under a header of numbers.
  if (size_t number = 0; !wanted.getAsInteger(10, number))
    return number >= 1 && number <= names.size() ? std::optional(number - 1)
                                                 : std::nullopt;
  const std::string *found = find(names, wanted);
  if (found == names.end())
    found = find_if(
        names, [&](StringRef name) { return name.equals_insensitive(wanted); });
  if (found != names.end())
    return found - names.begin();
  if (wanted == "first" || wanted == "last")
    return wanted == "first" ? 0 : names.size() - 1;
  return std::nullopt;
}

/// The last row that has the most usual count of numbers, or null if none has
/// any.
static const Row *findTypicalRow(ArrayRef<Row> rows) {
  std::map<int64_t, int64_t> weights;
  const Row *typical = nullptr;
  int64_t most = 1;
  for (const Row &row : rows) {
    const int64_t numbers = isComment(row) ? 0 : count_if(row.cells, isNumber);
    weights[numbers] += numbers;
    if (weights[numbers] >= most) {
      most = weights[numbers];
      typical = &row;
    }
  }
  return typical;
}

/// How many cells are 0, 1, 2 and so on, as pandas names columns; none if the
/// row has other numbers too.
static size_t countPandasNames(const Row &row) {
  size_t count = 0;
  for (const std::string &cell : make_filter_range(row.cells, isNumber))
    if (cell != utostr(count++))
      return 0;
  return count;
}

namespace {
/// Tells titles and a header from the body. A damaged first sample must stay in
/// the body, to be reported.
class TopOfTable {
public:
  TopOfTable(ArrayRef<Row> rows, const Row &typical, const ReadRequest &request)
      : rows(rows), typical(typical), request(request) {}

  size_t findBody() const {
    size_t first =
        find_if(rows, [&](const Row &row) { return isSample(row); }) -
        rows.begin();
    while (first > 0 && isDamagedSample(rows[first - 1]))
      --first;
    if (!request.options.hasHeader)
      return first + isHeaderOfNumbers(first);
    return first + (*request.options.hasHeader && !findHeader(first));
  }

  /// Of two, such as names and units, one that names the labels wins.
  const Row *findHeader(size_t body) const {
    const Row *header = nullptr;
    for (const Row &row : reverse(rows.take_front(body))) {
      if (getNames(row).size() < typical.cells.size())
        break;
      if (!header || any_of(row.cells, isLabelHeading))
        header = &row;
    }
    return header;
  }

  std::vector<std::string> getNames(const Row &header) const {
    std::vector<std::string> names = header.cells;
    // numpy.savetxt makes its header a comment.
    if (names.size() > typical.cells.size() && names.front() == "#")
      names.erase(names.begin());
    if (names.front().starts_with("# "))
      names.front().erase(0, 2);
    // R gives the column of row numbers no cell in the header.
    if (names.size() > 1 && names.size() + 1 == typical.cells.size() &&
        &header < &rows.back() && (&header)[1].cells.front() == "1" &&
        rows.back().cells.front() == itostr(&rows.back() - &header))
      names.insert(names.begin(), "");
    return names;
  }

private:
  bool isSample(const Row &row) const {
    return !isComment(row) && all_of(enumerate(typical.cells), [&](auto cell) {
      return !isNumber(cell.value()) || isNumber(row.getCell(cell.index()));
    });
  }

  bool isDamagedSample(const Row &row) const {
    if (isComment(row) || any_of(row.cells, isLabelHeading))
      return false;
    // A title may hold a number, but it starts with a word and is short.
    if (row.cells.size() < typical.cells.size() && !isNumber(row.cells[0]) &&
        !row.cells[0].empty() && !isPlaceholder(row.cells[0]) &&
        2 * count_if(row.cells, isNumber) <= count_if(typical.cells, isNumber))
      return false;
    return any_of(row.cells, isNumber) || all_of(row.cells, [](StringRef cell) {
             return cell.empty() || isPlaceholder(cell);
           });
  }

  bool isHeaderOfNumbers(size_t first) const {
    const Row &row = rows[first];
    if (findHeader(first) || first + 1 == rows.size())
      return false;
    if (any_of(row.cells, isLabelHeading) &&
        none_of(rows[first + 1].cells, isLabelHeading))
      return true;
    const size_t count = countPandasNames(row);
    if (count > 0 && row.cells.front().empty() && !typical.cells[0].empty())
      return true;
    if (count < 2)
      return false;
    auto hasFraction = [](StringRef cell) {
      return isNumber(cell) && cell.find_first_of(".,") != StringRef::npos;
    };
    if (count >= 4 && any_of(typical.cells, hasFraction))
      return true;
    request.warn(formatv("line {0} is read as a sample, but 0, 1, ... is also "
                         "how pandas names columns; give --header yes or no",
                         row.line));
    return false;
  }

  ArrayRef<Row> rows;
  const Row &typical;
  const ReadRequest &request;
};

/// Gathers what the cells say about the decimal mark.
class MarkEvidence {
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

  Expected<char> decide(const Sheet &sheet, const ReadRequest &request) const {
    if (point && comma) {
      auto [first, second] = std::minmax(*point, *comma);
      return sheet.makeError(
          {second.line, {}}, second.column,
          formatv("{0} has another decimal mark than {1} on line {2}",
                  quoteCell(second.text), quoteCell(first.text), first.line));
    }
    if (point || comma || !either)
      return comma ? ',' : '.';
    const Row row{either->line, {}};
    const std::string doubt = quoteCell(either->text) +
                              " may have decimals or grouped thousands; give "
                              "--decimal point or --decimal comma";
    // Semicolons are what spreadsheets write where the mark is a comma.
    const char usual = sheet.separator == ';' ? ',' : '.';
    if (!StringRef(either->text).contains(usual))
      return sheet.makeError(row, either->column, doubt);
    // They write tabs with either mark.
    if (sheet.separator == '\t')
      request.warn(toString(sheet.makeError(row, either->column, doubt)) +
                   ". It is read with decimals");
    return usual;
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

static Error readHead(Sheet &sheet, const ReadRequest &request) {
  Expected<std::vector<Row>> rows =
      readRows(sheet.path, sheet.separator, /*maxRows=*/256, maxTopCells);
  if (!rows)
    return rows.takeError();
  const Row *typical = findTypicalRow(*rows);
  if (!typical)
    return createStringError(noRows);
  const TopOfTable top(*rows, *typical, request);
  const size_t body = top.findBody();
  if (body == rows->size())
    return createStringError("it has a header, but no samples");
  sheet.firstLine = (*rows)[body].line;
  sheet.columns.resize(typical->cells.size());

  const Row *header = top.findHeader(body);
  if (!header || request.options.hasHeader == false)
    return Error::success();
  sheet.hasHeader = true;
  const std::vector<std::string> names = top.getNames(*header);
  sheet.columns.resize(names.size());
  for (auto [column, name] : zip_equal(sheet.columns, names))
    column.name = name;
  return Error::success();
}

/// A spreadsheet's row of sums would pass for a sample.
static bool isSummary(const Row &row) {
  const StringRef first = StringRef(row.cells.front()).rtrim(':');
  return !first.empty() && isAlpha(first.front()) &&
         is_contained({"total", "totals", "grand total", "sum", "subtotal",
                       "mean", "average"},
                      first.lower());
}

static Error readBody(Sheet &sheet, const ReadRequest &request) {
  MarkEvidence evidence;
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
        (evidence.add(row, index) ? column.hasNumbers : column.hasText) = true;
      if (sheet.rows == 0)
        first = cell == "1";
      column.counts = column.counts && cell == itostr(first + sheet.rows);
    }
    ++sheet.rows;
    return Error::success();
  };
  if (Error error = sheet.forEachRow(addRow))
    return error;
  if (sheet.rows == 0)
    return createStringError(noRows);
  if (!request.options.decimalMark)
    return evidence.decide(sheet, request).moveInto(sheet.decimalMark);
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
