//===- ReadTable.cpp - Reads samples from the rows of a table -------------===//

#include "data/Table/ReadTable.h"
#include "data/Arrays/MemoryArray.h"
#include "data/Elements.h"
#include "data/Labels/Labels.h"
#include "data/Messages.h"
#include "data/Table/Sheet.h"
#include "data/Text/Numbers.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

namespace {
/// Gives an input's sample from a row at each call.
struct ColumnReader {
  Error operator()(std::vector<char> &bytes) {
    Expected<bool> hasRow = sheet->readRow(reader, row);
    if (!hasRow)
      return hasRow.takeError();
    if (!*hasRow)
      return createStringError("it changed while it was being read");
    bytes.clear();
    for (size_t column : input.columns) {
      if (Error error = readCell(row.getCell(column)))
        return sheet->makeError(row, column, toString(std::move(error)));
      append_range(bytes, element);
    }
    return Error::success();
  }

  Error readCell(StringRef cell) {
    if (cell.empty())
      return createStringError("the cell is empty");
    // A double would round the largest integers.
    if (int64_t whole = 0;
        input.sample.type == DataType::Int64 && !cell.getAsInteger(10, whole))
      return convert(DataType::Int64, whole, cell);
    if (uint64_t whole = 0;
        input.sample.type == DataType::UInt64 && !cell.getAsInteger(10, whole))
      return convert(DataType::UInt64, whole, cell);
    if (std::optional<double> value = parseNumber(cell, sheet->decimalMark))
      return convert(DataType::Float64, *value, cell);
    const bool mayBeHeader = row.line == sheet->firstLine && !sheet->hasHeader;
    return createStringError(
        quoteCell(cell) + " is not a number" +
        (mayBeHeader ? "; if this line is the header, give --header yes" : ""));
  }

  template <typename T>
  Error convert(DataType type, T value, StringRef cell) {
    const ArrayRef bytes(reinterpret_cast<const char *>(&value), sizeof(T));
    if (errorToBool(convertElements(type, bytes, input.sample.type, element)))
      return createStringError(getInfo(input.sample.type).name +
                               " cannot hold " + quoteCell(cell));
    return Error::success();
  }

  std::shared_ptr<const Sheet> sheet;
  ColumnRoles::Input input;
  RowReader reader;
  Row row = {};
  std::vector<char> element = {};
};

class ColumnArray final : public Array {
public:
  ColumnArray(std::shared_ptr<const Sheet> sheet,
              std::shared_ptr<const TableForm> form, ColumnRoles::Input input)
      : Array(input.sample.name), sheet(std::move(sheet)),
        form(std::move(form)), input(std::move(input)) {}

  Expected<TensorSpec> getSpec() const override {
    TensorSpec spec = input.sample;
    spec.shape.insert(spec.shape.begin(), sheet->rows);
    return spec;
  }

  StreamOrError open() const override {
    Expected<RowReader> reader = RowReader::open(sheet->path, sheet->separator);
    if (!reader)
      return reader.takeError();
    return joinPieces(ColumnReader{sheet, input, std::move(*reader)});
  }

  const TableForm *getTableForm() const override { return form.get(); }

  std::string locateSample(int64_t sample) const override {
    std::string place;
    consumeError(sheet->forEachRow([&](const Row &row) {
      if (sample-- == 0)
        place = "line " + std::to_string(row.line);
      return Error::success();
    }));
    return place;
  }

private:
  std::shared_ptr<const Sheet> sheet;
  std::shared_ptr<const TableForm> form;
  ColumnRoles::Input input;
};
} // namespace

static Expected<std::shared_ptr<const Array>> readLabels(const Sheet &sheet,
                                                         size_t column) {
  WrittenLabels labels;
  if (Error error = sheet.forEachRow([&](const Row &row) {
        labels.add(row, column);
        return Error::success();
      }))
    return error;
  return labels.makeArray();
}

static TableForm describeTable(const Sheet &sheet, const ColumnRoles &roles,
                               const ReadRequest &request) {
  TableForm form{.hasHeader = request.options.hasHeader};
  if (!sheet.hasHeader)
    return form;
  for (const ColumnRoles::Input &input : roles.inputs)
    for (size_t column : input.columns)
      form.columns.push_back(sheet.columns[column].name);
  if (roles.labels)
    form.labelColumn = sheet.columns[*roles.labels].name;
  return form;
}

Expected<ArrayList> eval::readTable(const std::string &path,
                                    const ReadRequest &request) {
  auto sheet = std::make_shared<Sheet>();
  if (Error error = Sheet::scan(path, request).moveInto(*sheet))
    return error;
  Expected<ColumnRoles> roles = assignColumns(*sheet, request);
  if (!roles)
    return roles.takeError();

  const auto form =
      std::make_shared<TableForm>(describeTable(*sheet, *roles, request));
  ArrayList arrays;
  for (ColumnRoles::Input &input : roles->inputs)
    arrays.push_back(
        std::make_shared<ColumnArray>(sheet, form, std::move(input)));
  if (roles->labels) {
    if (!sheet->columns[*roles->labels].isEmpty())
      if (Error error = readLabels(*sheet, *roles->labels)
                            .moveInto(arrays.emplace_back()))
        return error;
  } else if (!request.options.labelColumn.empty() &&
             request.options.labelColumn != noLabelColumn) {
    arrays.push_back(makeFaultyArray(
        labelsName, createStringError("it has no column " +
                                      quoteCell(request.options.labelColumn))));
  }
  return arrays;
}
