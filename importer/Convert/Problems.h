//===- Problems.h - What stops an import, and the way on ------------------===//

#ifndef PQ_IMPORTER_CONVERT_PROBLEMS_H
#define PQ_IMPORTER_CONVERT_PROBLEMS_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/Error.h"

#include <map>
#include <set>

namespace pq::importer {

class Problems {
public:
  /// `where` is such as "input 'x'", or empty. Places of one kind that have the
  /// same problem share a line.
  void add(const std::string &where, const std::string &what);
  void add(const std::string &where, llvm::Error error) {
    if (error)
      add(where, toString(std::move(error)));
  }
  void append(llvm::ArrayRef<std::string> lines) {
    for (const std::string &line : lines)
      add("", line);
  }
  /// Names an option that would overcome a problem.
  void suggest(llvm::StringRef option, const llvm::Twine &value);

  bool empty() const { return groups.empty(); }
  std::vector<std::string> getLines() const;
  /// All that was suggested, as it would be typed.
  std::string getOptions() const;

private:
  template <typename T>
  using OrderedSet = llvm::SetVector<T, std::vector<T>, std::set<T>>;
  /// A kind of place, and a problem.
  using Key = std::pair<std::string, std::string>;

  llvm::MapVector<Key, OrderedSet<std::string>, std::map<Key, unsigned>> groups;
  OrderedSet<std::string> options;
};

} // namespace pq::importer

#endif // PQ_IMPORTER_CONVERT_PROBLEMS_H
