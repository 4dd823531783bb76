//===- ReadHead.cpp - Tells a table's titles and header from its body -----===//

#include "data/Table/Sheet.h"
#include "data/Text/Numbers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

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

static std::optional<double> readNumber(StringRef cell) {
  const std::optional<double> number = parseNumber(cell, '.');
  return number ? number : parseNumber(cell, ',');
}

/// From each number in the row to the next.
static std::vector<double> getSteps(const Row &row) {
  std::vector<double> steps;
  std::optional<double> last;
  for (StringRef cell : make_filter_range(row.cells, isNumber)) {
    const double number = readNumber(cell).value_or(0);
    if (last)
      steps.push_back(number - *last);
    last = number;
  }
  return steps;
}

static bool isEvenlySpaced(const Row &row) {
  const std::vector<double> steps = getSteps(row);
  return steps.size() >= 3 && all_of(steps, [&](double step) {
           return std::abs(step - steps[0]) < std::abs(steps[0]) / 100;
         });
}

static bool isFarFromColumn(double number, ArrayRef<Row> rows, size_t column) {
  double lowest = INFINITY;
  double highest = -INFINITY;
  for (const Row &row : rows)
    if (const std::optional<double> value = readNumber(row.getCell(column))) {
      lowest = std::min(lowest, *value);
      highest = std::max(highest, *value);
    }
  return std::max(lowest - number, number - highest) > highest - lowest;
}

/// Whether `row` runs as wavelengths or years do, unlike the rows `below` it.
static bool looksLikeAxis(const Row &row, ArrayRef<Row> below) {
  const std::vector<double> steps = getSteps(row);
  if (below.size() < 3 || steps.size() < 2 ||
      !all_of(steps, [&](double step) { return step * steps[0] > 0; }))
    return false;
  if (isEvenlySpaced(row) && none_of(below, isEvenlySpaced))
    return true;
  return all_of(enumerate(row.cells), [&](auto cell) {
    const std::optional<double> number = readNumber(cell.value());
    return !number || isFarFromColumn(*number, below, cell.index());
  });
}

namespace {
/// A damaged first sample must stay in the body, to be reported.
class TopOfTable {
public:
  TopOfTable(ArrayRef<Row> rows, const Row &typical, const ReadRequest &request)
      : rows(rows), typical(typical), request(request) {}

  Expected<size_t> findBody() const {
    size_t first =
        find_if(rows, [&](const Row &row) { return isSample(row); }) -
        rows.begin();
    while (first > 0 && isDamagedSample(rows[first - 1]))
      --first;
    if (request.options.hasHeader == false)
      return first;
    if (hasKnownNames(rows[first]))
      return first + 1;
    if (findHeader(first))
      return first;
    if (request.options.hasHeader)
      return first + 1;
    Expected<bool> isHeader = isHeaderOfNumbers(first);
    if (!isHeader)
      return isHeader.takeError();
    return first + *isHeader;
  }

  /// Of several, such as names and units, the likeliest to be the names.
  const Row *findHeader(size_t body) const {
    const Row *header = nullptr;
    for (const Row &row : reverse(rows.take_front(body))) {
      if (getNames(row).size() < typical.cells.size())
        break;
      if (!header || rate(row) > rate(*header))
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
  /// Units repeat, and lie below the names. A title may fill two cells.
  std::tuple<bool, bool, size_t, int64_t> rate(const Row &header) const {
    StringSet<> names;
    names.insert_range(getNames(header));
    names.erase("");
    const bool isNoTitle = !isComment(header) && names.size() > 2 &&
                           names.size() <= typical.cells.size();
    return {hasKnownNames(header), any_of(header.cells, isLabelHeading),
            isNoTitle ? names.size() : 0,
            isNoTitle ? -header.line : header.line};
  }

  bool hasKnownNames(const Row &row) const {
    const std::vector<std::string> &known = request.options.knownTable.columns;
    const auto places = matchHeadings(getNames(row), known);
    // A few numbers in another order may well be a sample.
    return !known.empty() && !is_contained(places, std::nullopt) &&
           (known.size() >= 4 || is_sorted(places) || none_of(known, isNumber));
  }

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

  Expected<bool> isHeaderOfNumbers(size_t first) const {
    const Row &row = rows[first];
    const ArrayRef<Row> below = rows.drop_front(first + 1);
    if (below.empty())
      return false;
    if (any_of(row.cells, isLabelHeading) &&
        none_of(below.front().cells, isLabelHeading))
      return true;
    const size_t count = countPandasNames(row.cells);
    if (count > 0 && row.cells.front().empty() && !typical.cells[0].empty())
      return true;
    auto hasFraction = [](StringRef cell) {
      return isNumber(cell) && cell.find_first_of(".,") != StringRef::npos;
    };
    const TableForm &known = request.options.knownTable;
    if (known.hasHeader == false)
      return false;
    if (count >= 4 && any_of(typical.cells, hasFraction))
      return true;

    auto doubt = [&](const char *reason) {
      return createStringError(
          formatv("line {0} may be a sample or a header, since {1}; give "
                  "--header yes or --header no",
                  row.line, reason));
    };
    if (count >= 2)
      return doubt("0, 1, ... is how pandas names columns");
    if (known.hasHeader && any_of(known.columns, isNumber))
      return doubt("the model was built with a header of other numbers");
    if (looksLikeAxis(row, below))
      return doubt("its numbers run in order, unlike those below");
    return false;
  }

  ArrayRef<Row> rows;
  const Row &typical;
  const ReadRequest &request;
};

} // namespace

Error eval::readHead(Sheet &sheet, const ReadRequest &request) {
  Expected<std::vector<Row>> rows = readRows(
      sheet.path, sheet.separator, /*maxRows=*/256, Sheet::maxTopCells);
  if (!rows)
    return rows.takeError();
  const Row *typical = findTypicalRow(*rows);
  if (!typical)
    return createStringError(Sheet::noRows);
  const TopOfTable top(*rows, *typical, request);
  size_t body = 0;
  if (Error error = top.findBody().moveInto(body))
    return error;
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
