//===- ClassNames.cpp - The names of a model's classes --------------------===//

#include "data/Labels/ClassNames.h"

#include "data/Messages.h"
#include "data/Text/RowReader.h"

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
  ClassNames names;
  if (path.empty())
    return names;
  Expected<std::vector<Row>> rows = readRows(path, RowReader::wholeLines);
  if (!rows)
    return addContext(path, rows.takeError());
  if (rows->empty())
    return createStringError(path + ": it names no classes");

  StringMap<std::optional<int64_t>> firstWords;
  auto add = [](auto &numbers, StringRef name, int64_t number) {
    if (auto [entry, isNew] = numbers.try_emplace(name, number); !isNew)
      entry->second.reset();
  };
  for (auto [number, row] : enumerate(*rows)) {
    const std::string line = normalize(row.getCell(0));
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
