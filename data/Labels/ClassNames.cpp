//===- ClassNames.cpp - The names of a model's classes --------------------===//

#include "data/Labels/ClassNames.h"

#include "data/Messages.h"
#include "data/Text/RowReader.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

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
    const StringRef line = row.getCell(0);
    add(names.numbers, line, number);
    add(firstWords, line.substr(0, line.find_first_of(" \t,;")), number);
  }
  for (const auto &[word, number] : firstWords)
    names.numbers.try_emplace(word, number);
  return names;
}

std::optional<int64_t> ClassNames::find(StringRef name) const {
  return numbers.lookup(name);
}
