//===- LabelFile.cpp - Reads labels from a file of their own --------------===//

#include "data/Arrays/Matching.h"
#include "data/Labels/Labels.h"
#include "data/Messages.h"
#include "data/Numpy/ReadNumpy.h"
#include "data/Open/Readers.h"
#include "data/Table/Sheet.h"
#include "data/Text/Numbers.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

Expected<std::string> eval::findLabelFile(const std::string &folder) {
  if (!sys::fs::is_directory(folder))
    return "";
  Expected<std::vector<FolderEntry>> entries = listFolder(folder);
  if (!entries)
    return entries.takeError();
  // A labels.txt is as often a list of classes, so it needs --labels.
  std::string found;
  for (const FolderEntry &entry : *entries) {
    if (!is_contained({"labels.csv", "labels.tsv", "labels.npy"},
                      StringRef(entry.name).lower()))
      continue;
    if (!found.empty())
      return createStringError("it holds both " + found + " and " + entry.name +
                               "; choose with --labels");
    found = entry.name;
  }
  return found.empty() ? found
                       : (StringRef(folder).rtrim('/') + "/" + found).str();
}

static bool isFileName(StringRef cell) {
  return sys::path::has_extension(cell) && !isNumber(cell);
}

namespace {
/// Finds a sample by the ways in which people name its file.
class FileIndex {
public:
  explicit FileIndex(ArrayRef<std::string> files) {
    for (auto [sample, file] : enumerate(files)) {
      paths[file] = sample;
      const StringRef name = sys::path::filename(file);
      for (StringRef key :
           {name, sys::path::stem(name), StringRef(file).rsplit('.').first})
        if (auto [entry, isNew] = shortNames.try_emplace(key, sample);
            entry->second != sample)
          entry->second.reset();
    }
  }

  std::optional<size_t> find(StringRef cell) const {
    const std::string path =
        sys::path::convert_to_slash(cell, sys::path::Style::windows);
    for (StringRef rest = path; !rest.empty(); rest = rest.split('/').second)
      if (auto found = paths.find(rest); found != paths.end())
        return found->second;
    return shortNames.lookup(path);
  }

private:
  StringMap<size_t> paths;
  /// Absent where two files share the name.
  StringMap<std::optional<size_t>> shortNames;
};

class LabelTable {
public:
  LabelTable(std::vector<Row> rows, ArrayRef<std::string> files,
             int64_t samples, const ReadRequest &request)
      : rows(std::move(rows)), files(files), index(files), samples(samples),
        request(request) {}

  Expected<std::shared_ptr<const Array>> read();

private:
  void findHeader();
  void findFileColumn();
  Error findLabelColumn();
  Error matchByFile();
  Error matchByOrder();

  std::vector<Row> rows;
  ArrayRef<std::string> files;
  FileIndex index;
  int64_t samples;
  const ReadRequest &request;
  /// Those that most rows fill.
  std::vector<size_t> columns;
  std::optional<size_t> fileColumn;
  std::optional<size_t> labelColumn;
  bool hadHeader = false;
  WrittenLabels labels;
};
} // namespace

/// Drops a header that names the labels, with all above it.
void LabelTable::findHeader() {
  const StringRef wanted = request.options.labelColumn;
  auto namesLabels = [&](StringRef cell) {
    return wanted.empty() || isNumber(wanted) ? isLabelHeading(cell)
                                              : cell.equals_insensitive(wanted);
  };
  constexpr size_t topRows = 16;
  for (size_t i = 0; i + 1 < rows.size() && i < topRows; ++i) {
    const std::vector<std::string> &cells = rows[i].cells;
    auto found = find_if(cells, namesLabels);
    const size_t column = found - cells.begin();
    // A class may have such a name, but then it recurs or follows a sample.
    if (found == cells.end() || cells.size() < rows.back().cells.size() ||
        any_of(cells, [&](StringRef cell) { return index.find(cell); }) ||
        (cells.size() == 1 && std::ssize(rows) == samples &&
         !isNumber(rows.back().cells[0])))
      continue;
    if (count_if(cells, namesLabels) == 1)
      labelColumn = column;
    rows.erase(rows.begin(), rows.begin() + i + 1);
    hadHeader = true;
    return;
  }
}

void LabelTable::findFileColumn() {
  size_t most = 0;
  for (size_t column : columns) {
    if (column == labelColumn || (columns.size() == 1 && !labelColumn))
      continue;
    DenseSet<size_t> named;
    for (const Row &row : rows)
      if (std::optional<size_t> sample = index.find(row.getCell(column)))
        named.insert(*sample);
    if (named.size() > most) {
      most = named.size();
      fileColumn = column;
    }
  }
}

Error LabelTable::findLabelColumn() {
  if (labelColumn)
    return Error::success();
  std::vector<size_t> candidates = columns;
  if (fileColumn)
    llvm::erase(candidates, *fileColumn);
  else if (candidates.size() == 2)
    candidates.erase(candidates.begin());
  if (candidates.size() != 1)
    return createStringError(
        formatv("line {0} has {1} columns; choose the labels with "
                "--label-column",
                rows.back().line, columns.size()));
  labelColumn = candidates.front();
  return Error::success();
}

Error LabelTable::matchByFile() {
  std::vector<const Row *> found(files.size());
  for (const Row &row : rows) {
    std::optional<size_t> sample = index.find(row.getCell(*fileColumn));
    if (!sample)
      continue;
    const Row *earlier = std::exchange(found[*sample], &row);
    if (earlier && earlier->getCell(*labelColumn) != row.getCell(*labelColumn))
      return createStringError(
          formatv("lines {0} and {1} give different labels to {2}",
                  earlier->line, row.line, files[*sample]));
  }
  for (auto [file, row] : zip_equal(files, found)) {
    if (!row)
      return createStringError("no line gives the label of " + file);
    labels.add(*row, *labelColumn);
  }
  return Error::success();
}

Error LabelTable::matchByOrder() {
  // Words above numbers are a title or a header. Above names, only the count of
  // rows could tell, and a wrong count would shift every label.
  ArrayRef<Row> body = rows;
  auto hasNumber = [&](const Row &row) {
    return isNumber(row.getCell(*labelColumn));
  };
  auto hasLabel = [&](const Row &row) {
    return hasNumber(rows.back()) ? hasNumber(row)
                                  : !row.getCell(*labelColumn).empty();
  };
  // Under a header, a damaged first label stays to be reported.
  if (!hadHeader || std::ssize(body) != samples)
    body = body.drop_until(hasLabel);
  if (body.empty())
    return createStringError(formatv("column {0} is empty", *labelColumn + 1));
  // pandas calls a column with no name 0.
  const bool isPandasHeader = body.front().cells.size() == 2 &&
                              body.front().cells[0].empty() &&
                              !body.back().cells[0].empty();
  if (isPandasHeader ||
      (request.options.hasHeader == true && std::ssize(body) == samples + 1))
    body = body.drop_front();

  if (const size_t key = columns.front(); key < labelColumn) {
    const Row &last = body.back();
    if (!files.empty() && isFileName(last.getCell(key)))
      return createStringError(
          formatv("line {0} names {1}, but the samples are files such as {2}",
                  last.line, quoteCell(last.getCell(key)), files.front()));
    if (!is_sorted(body, [&](const Row &a, const Row &b) {
          return a.getCell(key).compare_numeric(b.getCell(key)) < 0;
        }))
      request.warn(formatv("the labels go to the samples in the order of their "
                           "lines, which is not that of column {0}",
                           key + 1));
  }
  if (std::ssize(body) != samples)
    return createStringError(formatv(
        "it has {0} labels, from line {1} on, but the data has {2} samples{3}",
        body.size(), body.front().line, samples,
        std::ssize(body) == samples + 1
            ? "; if that line is a header, give --header yes"
            : ""));
  for (const Row &row : body)
    labels.add(row, *labelColumn);
  return Error::success();
}

Expected<std::shared_ptr<const Array>> LabelTable::read() {
  findHeader();
  if (rows.size() == 1 && samples > 1 &&
      std::ssize(rows.front().cells) == samples) {
    for (int64_t column = 0; column < samples; ++column)
      labels.add(rows.front(), column);
    return labels.makeArray();
  }
  std::vector<size_t> filled;
  for (const Row &row : rows) {
    filled.resize(std::max(filled.size(), row.cells.size()));
    for (auto [count, cell] : zip(filled, row.cells))
      count += !cell.empty();
  }
  const size_t most = *max_element(filled);
  for (auto [column, count] : enumerate(filled))
    if (2 * count > most)
      columns.push_back(column);
  if (!labelColumn && !request.options.labelColumn.empty())
    labelColumn = findColumn(std::vector<std::string>(columns.back() + 1),
                             request.options.labelColumn);
  findFileColumn();
  if (Error error = findLabelColumn())
    return error;
  if (Error error = fileColumn ? matchByFile() : matchByOrder())
    return error;
  return labels.makeArray();
}

/// Parts "my cat.jpg 281" at its last space, or "1 2 3" at every one.
static void splitAtSpaces(Row &row) {
  const std::string line = row.cells.front();
  SmallVector<StringRef> words;
  SplitString(line, words);
  if (all_of(words, isNumber))
    row.cells.assign(words.begin(), words.end());
  else if (words.size() > 1)
    row.cells = {StringRef(line).drop_back(words.back().size()).rtrim().str(),
                 words.back().str()};
}

static Expected<std::vector<Row>> readLabelRows(const std::string &path,
                                                ArrayRef<std::string> files) {
  const char separator = detectSeparator(path);
  Expected<std::vector<Row>> rows =
      readRows(path, separator == ' ' ? RowReader::wholeLines : separator);
  if (!rows)
    return rows;
  if (rows->empty())
    return createStringError("it holds no labels");
  if (rows->back().cells.size() > 1)
    return rows;
  // A line may also be the name of a class, in several words.
  Row last = rows->back();
  splitAtSpaces(last);
  if (isNumber(last.cells.back()) ||
      (!files.empty() && isFileName(last.cells.front())))
    for_each(*rows, splitAtSpaces);
  return rows;
}

Expected<std::shared_ptr<const Array>>
eval::readLabelFile(const std::string &path, ArrayRef<std::string> files,
                    int64_t samples, const ReadRequest &request) {
  Expected<FileKind> kind = identifyFile(path);
  if (!kind)
    return kind.takeError();
  if (*kind == FileKind::Other)
    return createStringError("not an .npy or .npz file, nor text in UTF-8");
  if (*kind == FileKind::Text) {
    Expected<std::vector<Row>> rows = readLabelRows(path, files);
    if (!rows)
      return rows.takeError();
    return LabelTable(std::move(*rows), files, samples, request).read();
  }
  Expected<ArrayList> arrays =
      *kind == FileKind::Npy ? readNpy(path) : readNpz(path);
  if (!arrays)
    return arrays.takeError();
  if (arrays->size() == 1)
    return arrays->front();
  if (std::shared_ptr<const Array> labels = findArray(*arrays, labelsName))
    return labels;
  return createStringError("it holds several arrays, and none named 'labels'");
}
