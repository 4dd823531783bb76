//===- Headings.h - What the names in a header mean -----------------------===//

#ifndef PQ_DATA_TABLE_HEADINGS_H
#define PQ_DATA_TABLE_HEADINGS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>
#include <vector>

namespace pq::eval {

/// Equal for headings that differ only in case, or in how a number is written.
std::string foldHeading(llvm::StringRef name);

/// For each of `wanted`, its place in `names`; absent if it has none, or too
/// many. Case counts only where it tells two names apart.
std::vector<std::optional<size_t>>
matchHeadings(llvm::ArrayRef<std::string> names,
              llvm::ArrayRef<std::string> wanted);

/// Whether a header by this name says that its column holds the labels.
bool isLabelHeading(llvm::StringRef name);

/// How many are 0, 1, 2 and so on, as pandas names columns; none if there are
/// other numbers too.
size_t countPandasNames(llvm::ArrayRef<std::string> names);

/// Finds what an option means: a name in either case, a number from 1, `first`
/// or `last`.
std::optional<size_t> findColumn(llvm::ArrayRef<std::string> names,
                                 llvm::StringRef wanted);

} // namespace pq::eval

#endif // PQ_DATA_TABLE_HEADINGS_H
