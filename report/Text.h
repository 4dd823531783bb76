//===- Text.h - Numbers, names and tables for a terminal ------------------===//

#ifndef PQ_REPORT_TEXT_H
#define PQ_REPORT_TEXT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

#include <string>
#include <vector>

namespace pq::report {

/// Escapes the bytes of a user's text that a terminal would obey or garble.
std::string makePrintable(llvm::StringRef text);

/// As in "1,234".
std::string formatCount(int64_t count);

/// As in "1 sample" and "1,234 samples".
std::string formatCount(int64_t count, llvm::StringRef noun);

/// As in "1 x 3 x 8" and "scalar".
std::string formatSizes(llvm::ArrayRef<std::string> sizes);
std::string formatSizes(llvm::ArrayRef<int64_t> sizes);

std::string formatMilliseconds(double milliseconds);

/// `pattern` is printf's, for one double.
std::string formatNumber(const char *pattern, double number);

double getPercent(int64_t part, int64_t whole);
std::string formatPercent(int64_t part, int64_t whole);

/// Keeps the end of a long name, which is where exporters' names differ.
std::string shorten(llvm::StringRef name);

/// Joins words so that a POSIX shell reads each back as it is.
std::string quoteForShell(llvm::ArrayRef<std::string> words);

/// Rows of cells in aligned columns.
class Table {
public:
  /// `alignments` has an 'l' or an 'r' for each column.
  explicit Table(llvm::StringRef alignments) : alignments(alignments) {}

  /// A row may leave out its last cells.
  void addRow(llvm::ArrayRef<std::string> cells);
  void print(llvm::raw_ostream &os) const;

private:
  std::string alignments;
  std::vector<std::vector<std::string>> rows;
};

} // namespace pq::report

#endif // PQ_REPORT_TEXT_H
