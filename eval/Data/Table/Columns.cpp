//===- Columns.cpp - Which columns of a table feed which input ------------===//

#include "eval/Data/Table/Columns.h"

#include "eval/Data/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

using importer::DeclaredInput;

namespace {
/// An input's shape, in which the number of columns may fix one size.
struct Demand {
  TensorSpec sample;
  std::optional<size_t> openAxis = std::nullopt;
};

class Assigner {
public:
  Assigner(const Sheet &sheet, const ReadRequest &request)
      : sheet(sheet), request(request) {}

  Expected<ColumnRoles> assign();

private:
  Error findDemands();
  Error applyOptions();
  Error findLabels();
  bool selectKnownColumns();
  bool isIndex(size_t column) const;
  void dropSpareColumns();
  Expected<bool> assignByName();
  Error assignInOrder();
  Error feed(const Demand &demand, ArrayRef<size_t> columns);
  Error makeCountError() const;

  bool isOpen() const {
    return any_of(demands, [](const Demand &d) { return d.openAxis; });
  }
  bool hasSurplus() const { return std::ssize(unused) > needed; }
  StringRef getName(size_t column) const { return sheet.columns[column].name; }

  const Sheet &sheet;
  const ReadRequest &request;
  std::vector<Demand> demands;
  /// With every open size as 1.
  int64_t needed = 0;
  std::vector<size_t> unused;
  ColumnRoles roles;
};
} // namespace

static Expected<Demand> findDemand(const DeclaredInput &input) {
  auto makeOpenError = [&] {
    return createStringError("a row does not give the open sizes of input '" +
                             input.name + "'; give them with --shape");
  };
  if (!input.dims)
    return makeOpenError();
  Demand demand{{input.name, input.type, {}}};
  for (auto [axis, dim] : enumerate(*input.dims)) {
    demand.sample.shape.push_back(dim.size.value_or(1));
    const bool isBatch = axis == 0 && input.dims->size() > 1;
    if (!dim.size && !isBatch && std::exchange(demand.openAxis, axis))
      return makeOpenError();
  }
  return demand;
}

Error Assigner::findDemands() {
  for (const DeclaredInput &input : request.getSampledInputs()) {
    if (Error error = findDemand(input).moveInto(demands.emplace_back()))
      return error;
    needed += demands.back().sample.getNumElements();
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
  if (const std::string &name = request.options.labelColumn; !name.empty()) {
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
    if (!isLabelHeading(getName(column)) || request.hasInput(getName(column)))
      continue;
    if (roles.labels)
      return createStringError(formatv(
          "{0} and {1} may each hold the labels; choose with "
          "--label-column",
          sheet.describeColumn(*roles.labels), sheet.describeColumn(column)));
    roles.labels = column;
  }
  if (roles.labels)
    llvm::erase(unused, *roles.labels);
  return Error::success();
}

bool Assigner::selectKnownColumns() {
  const std::vector<std::string> &known = request.options.inputColumns;
  StringMap<size_t> places;
  for (size_t column : unused)
    places.try_emplace(getName(column), column);
  std::vector<size_t> selected;
  const std::string *missing = nullptr;
  for (const std::string &name : known)
    if (auto place = places.find(name); place != places.end())
      selected.push_back(place->second);
    else if (!missing)
      missing = &name;
  if (selected.empty())
    return false;
  if (missing) {
    request.warn("calibration read a column " + quoteCell(*missing) +
                 ", which is not here, so the columns go by position");
    return false;
  }
  if (getName(unused.back()).equals_insensitive("y") && !roles.labels &&
      !is_contained(selected, unused.back()))
    selected.push_back(unused.back());
  unused = std::move(selected);
  return true;
}

bool Assigner::isIndex(size_t index) const {
  const Sheet::Column &column = sheet.columns[index];
  if (request.hasInput(column.name))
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
    if (!sheet.hasHeader && sheet.columns[column].counts)
      request.warn(sheet.describeColumn(column) +
                   " numbers the rows, and is left out");
    llvm::erase(unused, column);
  }
  auto hasNumbers = [&](size_t c) { return sheet.columns[c].hasNumbers; };
  if (count_if(unused, hasNumbers) != needed || isOpen())
    return;
  for (size_t column : make_filter_range(unused, std::not_fn(hasNumbers)))
    if (!roles.labels && sheet.columns[column].hasText)
      request.warn(sheet.describeColumn(column) +
                   " has no numbers, and is left out; if it holds the labels, "
                   "name it with --label-column");
  erase_if(unused, std::not_fn(hasNumbers));
}

Error Assigner::feed(const Demand &demand, ArrayRef<size_t> columns) {
  TensorSpec sample = demand.sample;
  if (demand.openAxis && sample.getNumElements() > 0)
    sample.shape[*demand.openAxis] =
        std::max<int64_t>(1, std::ssize(columns) / sample.getNumElements());
  if (sample.getNumElements() != std::ssize(columns))
    return createStringError(formatv(
        "it has {0} columns for input '{1}', which takes {2}{3}",
        columns.size(), sample.name, demand.openAxis ? "a multiple of " : "",
        demand.sample.getNumElements()));
  roles.inputs.push_back({std::move(sample), columns.vec()});
  return Error::success();
}

/// Whether `heading` is `input`, or that with an index, as in x_3 or x[3].
static bool isHeadingOf(StringRef heading, StringRef input) {
  return heading.consume_front(input) &&
         heading.find_first_not_of("0123456789_.[], ") == StringRef::npos;
}

Expected<bool> Assigner::assignByName() {
  std::vector<std::vector<size_t>> columns(demands.size());
  for (size_t column : unused) {
    std::optional<size_t> longest;
    for (auto [index, demand] : enumerate(demands))
      if (isHeadingOf(getName(column), demand.sample.name) &&
          (!longest || demand.sample.name > demands[*longest].sample.name))
        longest = index;
    if (longest)
      columns[*longest].push_back(column);
  }
  if (all_of(columns, [](const auto &list) { return list.empty(); }))
    return false;
  for (auto [demand, list] : zip_equal(demands, columns))
    if (Error error = feed(demand, list))
      return error;
  return true;
}

Error Assigner::makeCountError() const {
  std::string message =
      formatv("line {0} has {1} columns of data, but {2} {3}", sheet.firstLine,
              unused.size(),
              demands.size() > 1 ? "the inputs take"
                                 : formatv("input '{0}' of shape {1} takes",
                                           demands[0].sample.name,
                                           formatShape(demands[0].sample.shape))
                                       .str(),
              needed);
  if (roles.labels)
    message += "; " + sheet.describeColumn(*roles.labels) + " is the labels";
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
  if (isOpen() && demands.size() == 1)
    return feed(demands.front(), unused);
  // Only a spare column by this name is the labels: it may be a coordinate.
  if (!roles.labels && std::ssize(unused) == needed + 1 &&
      getName(unused.back()).equals_insensitive("y")) {
    roles.labels = unused.back();
    unused.pop_back();
  }
  if (std::ssize(unused) != needed)
    return makeCountError();
  ArrayRef<size_t> rest = unused;
  for (const Demand &demand : demands) {
    const size_t count = demand.sample.getNumElements();
    roles.inputs.push_back({demand.sample, rest.take_front(count).vec()});
    rest = rest.drop_front(count);
  }
  return Error::success();
}

Expected<ColumnRoles> Assigner::assign() {
  for (auto step :
       {&Assigner::findDemands, &Assigner::applyOptions, &Assigner::findLabels})
    if (Error error = (this->*step)())
      return error;
  if (!selectKnownColumns())
    dropSpareColumns();
  Expected<bool> isNamed = demands.size() > 1 ? assignByName() : false;
  if (!isNamed)
    return isNamed.takeError();
  if (!*isNamed)
    if (Error error = assignInOrder())
      return error;
  return std::move(roles);
}

Expected<ColumnRoles> eval::assignColumns(const Sheet &sheet,
                                          const ReadRequest &request) {
  return Assigner(sheet, request).assign();
}
