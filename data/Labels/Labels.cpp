//===- Labels.cpp - Labels as numbers, and as people write them -----------===//

#include "data/Labels/Labels.h"

#include "data/Arrays/MemoryArray.h"
#include "data/Messages.h"
#include "data/Text/Numbers.h"
#include "data/Text/RowReader.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <unicode/normalizer2.h>

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// macOS spells an accented letter as two code points, and others as one.
static std::string normalize(StringRef name) {
  std::string composed;
  icu::StringByteSink sink(&composed);
  UErrorCode status = U_ZERO_ERROR;
  if (const auto *nfc = icu::Normalizer2::getNFCInstance(status))
    nfc->normalizeUTF8(0, std::string_view(name), sink, nullptr, status);
  return U_SUCCESS(status) ? composed : name.str();
}

Expected<ClassNames> ClassNames::read(const std::string &path) {
  if (path.empty())
    return ClassNames();
  Expected<std::vector<Row>> rows = readRows(path, RowReader::wholeLines);
  if (!rows)
    return addContext(path, rows.takeError());
  if (rows->empty())
    return createStringError(path + ": it names no classes");
  return of(map_to_vector(
      *rows, [](const Row &row) { return std::string(row.getCell(0)); }));
}

ClassNames ClassNames::of(ArrayRef<std::string> lines) {
  ClassNames names;
  StringMap<std::optional<int64_t>> firstWords;
  auto add = [](auto &numbers, StringRef name, int64_t number) {
    if (auto [entry, isNew] = numbers.try_emplace(name, number); !isNew)
      entry->second.reset();
  };
  for (auto [number, text] : enumerate(lines)) {
    const std::string line = normalize(text);
    add(names.numbers, line, number);
    add(firstWords, line.substr(0, line.find_first_of(" \t,;")), number);
  }
  for (const auto &[word, number] : firstWords)
    names.numbers.try_emplace(word, number);
  return names;
}

std::optional<int64_t> ClassNames::find(StringRef name) const {
  return numbers.lookup(normalize(name));
}

namespace {
class LabelArray final : public MemoryArray {
public:
  LabelArray(ArrayRef<int64_t> labels, std::vector<LabelText> texts)
      : MemoryArray({labelsName.str(), DataType::Int64, {std::ssize(labels)}},
                    {reinterpret_cast<const char *>(labels.begin()),
                     reinterpret_cast<const char *>(labels.end())}),
        texts(std::move(texts)) {}

  ArrayRef<LabelText> getLabelTexts() const override { return texts; }

private:
  std::vector<LabelText> texts;
};
} // namespace

std::shared_ptr<const Array> eval::makeLabelArray(ArrayRef<int64_t> labels) {
  return std::make_shared<LabelArray>(labels, std::vector<LabelText>());
}

void WrittenLabels::add(const Row &row, size_t column) {
  const StringRef text = row.getCell(column);
  auto [entry, isNew] = indices.try_emplace(text, texts.size());
  if (isNew)
    texts.push_back(
        {text.str(), formatv("line {0}, column {1}", row.line, column + 1)});
  labels.push_back(entry->second);
}

std::shared_ptr<const Array> WrittenLabels::makeArray() const {
  return std::make_shared<LabelArray>(labels, texts);
}

static std::optional<int64_t> parseClassNumber(StringRef text) {
  // Either mark is a decimal one here: "3,000" is 3.
  std::optional<double> value =
      parseNumber(text, text.contains(',') ? ',' : '.');
  if (!value || *value != std::trunc(*value) || std::abs(*value) > 0x1p53)
    return std::nullopt;
  return static_cast<int64_t>(*value);
}

static bool isName(const LabelText &label) {
  return !label.text.empty() && !isNumber(label.text) &&
         !isPlaceholder(label.text);
}

static std::vector<int64_t> numberInSortedOrder(ArrayRef<LabelText> texts,
                                                const ReadRequest &request) {
  std::vector<StringRef> sorted;
  for (const LabelText &label : texts)
    sorted.emplace_back(label.text);
  llvm::sort(sorted);
  request.warn(formatv("the classes are numbered in sorted order, from {0} to "
                       "{1}; give --classes FILE if the model's order differs",
                       quoteCell(sorted.front()), quoteCell(sorted.back())));
  std::vector<int64_t> numbers;
  for (const LabelText &label : texts)
    numbers.push_back(lower_bound(sorted, label.text) - sorted.begin());
  return numbers;
}

static Error makeUnknownLabelError(const LabelText &label,
                                   const std::string &classesPath) {
  std::string problem = "the label " + quoteCell(label.text);
  if (label.text.empty())
    problem = "the label is missing";
  else if (!isName(label))
    problem += " is not the number of a class";
  else if (classesPath.empty())
    problem += " is a name; list the model's classes in a file, one to a "
               "line, and give it with --classes";
  else
    problem += " does not name one class of " + classesPath;
  return createStringError(label.place + ": " + problem);
}

static Expected<std::vector<int64_t>> numberTexts(ArrayRef<LabelText> texts,
                                                  const ReadRequest &request,
                                                  const Signature &signature) {
  const std::string &path = request.options.classesPath;
  Expected<ClassNames> classes =
      path.empty() ? ClassNames::of(signature.classes) : ClassNames::read(path);
  if (!classes)
    return classes.takeError();
  auto scoresEach = [&](const TensorSpec &output) {
    return texts.size() > 1 && output.getNumElements() == std::ssize(texts);
  };
  if (classes->empty() && all_of(texts, isName) &&
      any_of(signature.outputs, scoresEach))
    return numberInSortedOrder(texts, request);

  // Labels are all names or all numbers, even where some names are numerals.
  const bool areNames =
      any_of(texts, isName) || all_of(texts, [&](const LabelText &label) {
        return classes->find(label.text).has_value();
      });
  std::vector<int64_t> numbers;
  for (const LabelText &label : texts) {
    std::optional<int64_t> number =
        areNames ? classes->find(label.text) : std::nullopt;
    if (!number)
      number = parseClassNumber(label.text);
    if (!number)
      return makeUnknownLabelError(label, request.options.classesPath);
    numbers.push_back(*number);
  }
  return numbers;
}

Expected<std::shared_ptr<const Array>>
eval::numberLabels(std::shared_ptr<const Array> labels,
                   const ReadRequest &request, const Signature &signature) {
  if (labels->getLabelTexts().empty())
    return labels;
  auto numbers = numberTexts(labels->getLabelTexts(), request, signature);
  if (!numbers)
    return numbers.takeError();
  std::vector<int64_t> values(cantFail(labels->getSpec()).getNumElements());
  ByteStream read = cantFail(labels->open());
  cantFail(read({reinterpret_cast<char *>(values.data()),
                 values.size() * sizeof(int64_t)}));
  for (int64_t &value : values)
    value = (*numbers)[value];
  return makeLabelArray(values);
}
