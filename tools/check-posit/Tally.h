//===- Tally.h - Counts cases, and keeps the first mismatches -------------===//

#ifndef PQ_TOOLS_CHECK_POSIT_TALLY_H
#define PQ_TOOLS_CHECK_POSIT_TALLY_H

#include "tools/check-posit/Engine.h"

#include "llvm/Support/raw_ostream.h"

namespace pq::check {

class Tally {
public:
  /// Compares an engine's results with the exact ones. A mismatch is described
  /// after `place`. Does nothing if the engine lacks the operation.
  void check(const Engine &engine, Batch &batch,
             llvm::ArrayRef<uint64_t> expected, const llvm::Twine &place = "");

  /// Counts cases whose exact results some engine was compared with.
  void addCases(size_t count) { cases += count; }
  void merge(const Tally &other);

  int64_t getCases() const { return cases; }
  int64_t getResults() const;
  int64_t getMismatches() const;

  void printText(llvm::raw_ostream &os) const;
  void printJson(llvm::raw_ostream &os) const;

private:
  struct Row {
    std::string engine;
    int64_t results = 0;
    int64_t mismatches = 0;
  };

  Row &getRow(const std::string &engine);

  int64_t cases = 0;
  std::vector<Row> rows;
  std::vector<std::string> firstMismatches;
};

} // namespace pq::check

#endif // PQ_TOOLS_CHECK_POSIT_TALLY_H
