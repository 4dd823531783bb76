//===- Problems.cpp - What stops an import, and the way on ----------------===//

#include "importer/Convert/Problems.h"
#include "importer/Tensor.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace pq::importer;

void Problems::add(const std::string &where, const std::string &what) {
  // What lies around the name, as in "node 'a' (Conv)", gives the kind.
  const StringRef place = where;
  const std::string kind =
      (place.split('\'').first + place.rsplit('\'').second).str();
  groups[{kind, what}].insert(where);
}

void Problems::suggest(StringRef option, const Twine &value) {
  options.insert((option + " " + quoteForShell(value.str())).str());
}

std::vector<std::string> Problems::getLines() const {
  std::vector<std::string> lines;
  for (const auto &[key, places] : groups) {
    std::string where = places.front();
    if (places.size() > 1)
      where += formatv(", and {0} more", places.size() - 1);
    lines.push_back(where + (where.empty() ? "" : ": ") + key.second);
  }
  return lines;
}

std::string Problems::getOptions() const { return join(options, " "); }
