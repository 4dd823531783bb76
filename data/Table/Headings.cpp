//===- Headings.cpp - What the names in a header mean ---------------------===//

#include "data/Table/Headings.h"

#include "data/Text/Numbers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;
using namespace pq;
using namespace pq::eval;

/// As a plan or a manifest gives it back.
static std::string toUtf8(StringRef name) {
  return json::isUTF8(name) ? name.str() : json::fixUTF8(name);
}

std::string eval::foldHeading(StringRef name) {
  for (const char mark : {'.', ','})
    if (const std::optional<double> number = parseNumber(name, mark))
      return formatv("{0:E16}", *number);
  std::wstring letters;
  ConvertUTF8toWide(toUtf8(name), letters);
  for (wchar_t &letter : letters)
    letter = sys::unicode::foldCharSimple(letter);
  std::string folded;
  convertWideToUTF8(letters, folded);
  return folded;
}

static StringMap<std::vector<size_t>> group(ArrayRef<std::string> names,
                                            std::string (*getKey)(StringRef)) {
  StringMap<std::vector<size_t>> groups;
  for (auto [place, name] : enumerate(names))
    groups[getKey(name)].push_back(place);
  return groups;
}

std::vector<std::optional<size_t>>
eval::matchHeadings(ArrayRef<std::string> names, ArrayRef<std::string> wanted) {
  auto exact = group(names, toUtf8);
  auto folded = group(names, foldHeading);
  auto foldedWanted = group(wanted, foldHeading);
  std::vector<std::optional<size_t>> places(wanted.size());
  // A name that repeats must do so equally often, and keeps its order.
  for (const auto &[name, uses] : group(wanted, toUtf8)) {
    const std::string key = foldHeading(name);
    ArrayRef<size_t> found = exact[name];
    if (found.size() != uses.size() && foldedWanted[key].size() == uses.size())
      found = folded[key];
    if (found.size() == uses.size())
      for (auto [use, place] : zip_equal(uses, found))
        places[use] = place;
  }
  return places;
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

size_t eval::countPandasNames(ArrayRef<std::string> names) {
  size_t count = 0;
  for (const std::string &name : make_filter_range(names, isNumber))
    if (name != utostr(count++))
      return 0;
  return count;
}

std::optional<size_t> eval::findColumn(ArrayRef<std::string> names,
                                       StringRef wanted) {
  // A number is a position even under a header of numbers.
  if (size_t number = 0; !wanted.getAsInteger(10, number))
    return number >= 1 && number <= names.size() ? std::optional(number - 1)
                                                 : std::nullopt;
  const std::string *found = find(names, wanted);
  if (found == names.end())
    found = find_if(names, [folded = foldHeading(wanted)](StringRef name) {
      return foldHeading(name) == folded;
    });
  if (found != names.end())
    return found - names.begin();
  if (wanted == "first" || wanted == "last")
    return wanted == "first" ? 0 : names.size() - 1;
  return std::nullopt;
}
