//===- Columns.cpp - Which columns of a table feed which input ------------===//

#include "data/Table/Sheet.h"

#include "data/Messages.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using importer::DeclaredInput;

namespace {
/// An input's shape, in which the number of columns may fix one size.
struct InputShape {
  TensorSpec sample;
  std::optional<size_t> openAxis = std::nullopt;
};

class Assigner {
public:
  Assigner(const Sheet &sheet, const ReadRequest &request)
      : sheet(sheet), request(request) {}

  Expected<ColumnRoles> assign();

private:
  Error findShapes();
  Error applyOptions();
  Error selectColumns();
  Error selectKnownColumns(ArrayRef<std::string> names);
  Error findLabels();
  bool isIndex(size_t column) const;
  void dropSpareColumns();
  Error checkGuesses() const;
  Expected<bool> assignByName();
  Error assignInOrder();
  Error feed(const InputShape &shape, ArrayRef<size_t> columns);
  Error makeCountError() const;

  bool isOpen() const {
    return any_of(shapes, [](const InputShape &d) { return d.openAxis; });
  }
  bool hasSurplus() const { return std::ssize(unused) > needed; }
  StringRef getName(size_t column) const { return sheet.columns[column].name; }
  bool isNamed(size_t column, ArrayRef<StringRef> names) const {
    return is_contained(names, getName(column).lower());
  }
  bool isNamedAfterInput(size_t column) const {
    return any_of(request.inputs, [&](const DeclaredInput &input) {
      return getName(column).equals_insensitive(input.name);
    });
  }

  const Sheet &sheet;
  const ReadRequest &request;
  std::vector<InputShape> shapes;
  /// With every open size as 1.
  int64_t needed = 0;
  std::vector<size_t> unused;
  /// Those that were set aside on slight evidence.
  std::vector<size_t> guessed;
  /// Whether an earlier table's names chose the columns.
  bool isSettled = false;
  ColumnRoles roles;
};
} // namespace

static Expected<InputShape> findShape(const DeclaredInput &input) {
  auto makeOpenError = [&] {
    return createStringError("a row does not give the open sizes of input '" +
                             input.name + "'; give them with --shape");
  };
  if (!input.dims)
    return makeOpenError();
  InputShape shape{{input.name, input.type, {}}};
  for (auto [axis, dim] : enumerate(*input.dims)) {
    shape.sample.shape.push_back(dim.size.value_or(1));
    const bool isBatch = axis == 0 && input.dims->size() > 1;
    if (!dim.size && !isBatch && std::exchange(shape.openAxis, axis))
      return makeOpenError();
  }
  return shape;
}

Error Assigner::findShapes() {
  for (const DeclaredInput &input : request.getSampledInputs()) {
    if (Error error = findShape(input).moveInto(shapes.emplace_back()))
      return error;
    needed += shapes.back().sample.getNumElements();
  }
  return Error::success();
}

Error Assigner::applyOptions() {
  std::vector<std::string> names;
  for (auto [index, column] : enumerate(sheet.columns)) {
    names.push_back(column.name);
    if (!column.isEmpty() || !column.name.empty())
      unused.push_back(index);
  }
  while (sheet.columns[unused.back()].isEmpty())
    unused.pop_back();
  std::vector<std::string> wanted = request.options.ignoredColumns;
  if (const std::string &name = request.options.labelColumn;
      !name.empty() && name != noLabelColumn) {
    wanted.push_back(name);
    roles.labels = findColumn(names, name);
  }
  std::optional<std::string> missing;
  for (const std::string &name : wanted) {
    if (std::optional<size_t> column = findColumn(names, name))
      llvm::erase(unused, *column);
    else
      missing = name;
  }
  // The options serve both --calib and --eval, of which one may lack a column.
  if (missing && std::ssize(unused) != needed)
    return createStringError(
        formatv("it has no column {0} among its {1}{2}", quoteCell(*missing),
                names.size(), sheet.hasHeader ? "" : ", which have no header"));
  return Error::success();
}

Error Assigner::findLabels() {
  if (!request.options.labelColumn.empty())
    return Error::success();
  for (size_t column : unused) {
    if (!isLabelHeading(getName(column)) || isNamedAfterInput(column))
      continue;
    if (roles.labels)
      return createStringError(formatv(
          "{0} and {1} may each hold the labels; choose with "
          "--label-column",
          sheet.describeColumn(*roles.labels), sheet.describeColumn(column)));
    roles.labels = column;
  }
  // The user has left out all that is no input.
  if (!request.options.ignoredColumns.empty() && std::ssize(unused) == needed &&
      roles.labels && isNamed(*roles.labels, {"class", "target"}))
    roles.labels.reset();
  if (roles.labels)
    llvm::erase(unused, *roles.labels);
  return Error::success();
}

Error Assigner::selectKnownColumns(ArrayRef<std::string> names) {
  const TableForm &known = request.options.knownTable;
  std::vector<size_t> selected;
  for (auto [name, place] :
       zip_equal(known.columns, matchHeadings(names, known.columns))) {
    if (!place)
      return createStringError(formatv(
          "the model was built with a column {0}, which here is missing, empty "
          "or repeated; correct the table, or give --header no to feed its "
          "columns in order",
          quoteCell(name)));
    selected.push_back(unused[*place]);
  }
  const bool seeksLabels = request.options.labelColumn.empty();
  if (seeksLabels && !known.labelColumn.empty())
    if (const auto place = matchHeadings(names, known.labelColumn).front())
      roles.labels = unused[*place];
  const DenseSet<size_t> fed(selected.begin(), selected.end());
  erase_if(unused, [&](size_t column) { return fed.contains(column); });
  if (!roles.labels)
    if (Error error = findLabels())
      return error;
  if (seeksLabels && !roles.labels && !unused.empty() &&
      isNamed(unused.back(), {"y"}))
    roles.labels = unused.back();
  unused = std::move(selected);
  isSettled = true;
  return Error::success();
}

bool Assigner::isIndex(size_t index) const {
  const Sheet::Column &column = sheet.columns[index];
  if (isNamedAfterInput(index))
    return false;
  const std::string name = StringRef(column.name).lower();
  const bool counts = column.counts && sheet.rows >= 3;
  const bool hasIndexName = is_contained(
      {"index", "idx", "id", "#", "no", "no.", "nr", "row", "sample"}, name);
  if (hasIndexName && counts)
    return true;
  if (index != unused.front())
    return false;
  if ((sheet.hasHeader && name.empty()) || name.starts_with("unnamed: "))
    return true;
  // An open size leaves no count to confirm a guess.
  return hasSurplus() &&
         (hasIndexName || !column.hasNumbers || (counts && !isOpen()));
}

void Assigner::dropSpareColumns() {
  for (size_t column : std::vector(unused)) {
    if (unused.size() == 1 || !isIndex(column))
      continue;
    const bool counts = sheet.columns[column].counts;
    if (!sheet.hasHeader && counts)
      request.warn(sheet.describeColumn(column) +
                   " numbers the rows, and is left out");
    if (!sheet.hasHeader ||
        (!counts && !isNamed(column, {"", "index", "idx", "id", "#"})))
      guessed.push_back(column);
    llvm::erase(unused, column);
  }
  auto hasNumbers = [&](size_t c) { return sheet.columns[c].hasNumbers; };
  if (count_if(unused, hasNumbers) != needed || isOpen())
    return;
  for (size_t column : make_filter_range(unused, std::not_fn(hasNumbers))) {
    if (roles.labels || !sheet.columns[column].hasText)
      continue;
    request.warn(sheet.describeColumn(column) +
                 " has no numbers, and is left out; if it holds the labels, "
                 "name it with --label-column");
    if (column != unused.back())
      guessed.push_back(column);
  }
  erase_if(unused, std::not_fn(hasNumbers));
}

/// A table with a column to spare fits as well if another is left out. So a
/// guess stands only where no other column is as likely to be the spare one.
Error Assigner::checkGuesses() const {
  if (isSettled || unused.empty() ||
      (!isOpen() && std::ssize(unused) != needed))
    return Error::success();
  auto looksLikeLabels = [&](size_t column) {
    return sheet.columns[column].looksLikeLabels();
  };
  auto doubt = [&](size_t column, size_t rival) {
    return createStringError(formatv(
        "the table fits the model without {0}, or without {1}; name the one "
        "that is no input with --label-column or --ignore-columns",
        sheet.describeColumn(column), sheet.describeColumn(rival)));
  };
  const size_t first = unused.front();
  const size_t last = unused.back();
  if (!roles.labels)
    return !guessed.empty() && looksLikeLabels(last) &&
                   request.options.labelColumn.empty()
               ? doubt(guessed.front(), last)
               : Error::success();

  const size_t labels = *roles.labels;
  if (!request.options.labelColumn.empty() || !sheet.columns[labels].hasNumbers)
    return Error::success();
  // Features have these names too: a ticket's class, a controller's target.
  const bool isWithin = first < labels && labels < last;
  if (isWithin && isNamed(labels, {"class", "target"}))
    return doubt(labels, last);
  if (isWithin || isNamed(labels, {"class"}))
    if (const size_t rival = labels < last ? last : first;
        looksLikeLabels(rival))
      return doubt(labels, rival);
  return Error::success();
}

Error Assigner::selectColumns() {
  std::vector<std::string> names;
  names.reserve(unused.size());
  for (size_t column : unused)
    names.push_back(getName(column).str());
  const std::vector<std::string> &known = request.options.knownTable.columns;
  // pandas' names are only positions, which words can follow as well.
  const bool isPositional =
      std::max(countPandasNames(known), countPandasNames(names)) >=
          known.size() &&
      none_of(matchHeadings(names, known),
              [](std::optional<size_t> place) { return place.has_value(); });
  if (sheet.hasHeader && !isPositional)
    return selectKnownColumns(names);
  if (Error error = findLabels())
    return error;
  dropSpareColumns();
  return Error::success();
}

Error Assigner::feed(const InputShape &shape, ArrayRef<size_t> columns) {
  TensorSpec sample = shape.sample;
  if (shape.openAxis && sample.getNumElements() > 0)
    sample.shape[*shape.openAxis] =
        std::max<int64_t>(1, std::ssize(columns) / sample.getNumElements());
  if (sample.getNumElements() != std::ssize(columns))
    return createStringError(formatv(
        "it has {0} columns for input '{1}', which takes {2}{3}",
        columns.size(), sample.name, shape.openAxis ? "a multiple of " : "",
        shape.sample.getNumElements()));
  roles.inputs.push_back({std::move(sample), columns.vec()});
  return Error::success();
}

/// Whether `heading` is `input`, or that with an index, as in x_3 or x[3].
static bool isHeadingOf(StringRef heading, StringRef input) {
  return heading.consume_front_insensitive(input) &&
         heading.find_first_not_of("0123456789_.[], ") == StringRef::npos;
}

Expected<bool> Assigner::assignByName() {
  std::vector<std::vector<size_t>> columns(shapes.size());
  for (size_t column : unused) {
    const StringRef heading = getName(column);
    auto rate = [&](const InputShape &shape) {
      const std::string &input = shape.sample.name;
      return std::tuple(isHeadingOf(heading, input), input.size(),
                        heading.starts_with(input));
    };
    const auto best = std::ranges::max_element(shapes, {}, rate);
    if (isHeadingOf(heading, best->sample.name))
      columns[best - shapes.begin()].push_back(column);
  }
  if (all_of(columns, [](const auto &list) { return list.empty(); }))
    return false;
  for (auto [shape, list] : zip_equal(shapes, columns)) {
    std::ranges::sort(list, [&](size_t a, size_t b) {
      const int order =
          StringRef(getName(a).lower()).compare_numeric(getName(b).lower());
      return order != 0 ? order < 0 : a < b;
    });
    if (Error error = feed(shape, list))
      return error;
  }
  return true;
}

Error Assigner::makeCountError() const {
  std::string message =
      formatv("line {0} has {1} columns of data, but {2} {3}", sheet.firstLine,
              unused.size(),
              shapes.size() > 1 ? "the inputs take"
                                : formatv("input '{0}' of shape {1} takes",
                                          shapes[0].sample.name,
                                          formatShape(shapes[0].sample.shape))
                                      .str(),
              needed);
  if (roles.labels)
    message += "; " + sheet.describeColumn(*roles.labels) + " is the labels";
  if (roles.labels && std::ssize(unused) + 1 == needed)
    message += ", unless you give --label-column none";
  if (!hasSurplus())
    return createStringError(message + (sheet.rows == needed
                                            ? "; each sample must be one row"
                                            : ""));
  auto text = find_if(
      unused, [&](size_t column) { return !sheet.columns[column].hasNumbers; });
  if (text != unused.end())
    message += "; " + sheet.describeColumn(*text) + " has no numbers";
  message += roles.labels ? "; name the others with --ignore-columns"
                          : "; name the others with --label-column or "
                            "--ignore-columns";
  if (sheet.separator == ',' && needed == 1)
    message += ", or give --separator semicolon if the commas are decimal";
  return createStringError(message);
}

Error Assigner::assignInOrder() {
  if (Error error = checkGuesses())
    return error;
  if (isOpen() && shapes.size() == 1)
    return feed(shapes.front(), unused);
  // Only a spare column by this name is the labels: it may be a coordinate.
  if (!roles.labels && std::ssize(unused) == needed + 1 &&
      isNamed(unused.back(), {"y"}) &&
      (needed == 1 || !isNamed(unused[needed - 1], {"x"}))) {
    roles.labels = unused.back();
    unused.pop_back();
  }
  if (std::ssize(unused) != needed)
    return makeCountError();
  ArrayRef<size_t> rest = unused;
  for (const InputShape &shape : shapes) {
    const size_t count = shape.sample.getNumElements();
    roles.inputs.push_back({shape.sample, rest.take_front(count).vec()});
    rest = rest.drop_front(count);
  }
  return Error::success();
}

Expected<ColumnRoles> Assigner::assign() {
  for (auto step : {&Assigner::findShapes, &Assigner::applyOptions,
                    &Assigner::selectColumns})
    if (Error error = (this->*step)())
      return error;
  Expected<bool> isDone = shapes.size() > 1 ? assignByName() : false;
  if (!isDone)
    return isDone.takeError();
  if (!*isDone)
    if (Error error = assignInOrder())
      return error;
  return std::move(roles);
}

Expected<ColumnRoles> eval::assignColumns(const Sheet &sheet,
                                          const ReadRequest &request) {
  return Assigner(sheet, request).assign();
}
