//===- Subset.h - Some of the samples of a stream -------------------------===//

#ifndef PQ_DATA_SUBSET_H
#define PQ_DATA_SUBSET_H

#include "data/SampleSource.h"

#include <set>

namespace pq::eval {

class Subset final : public SampleSource {
public:
  /// The first `count` samples, as a sequence needs.
  static Subset takeFirst(SampleSource &source, int64_t count) {
    return {source, count, count};
  }
  /// Sample `i` is sample floor(i * size / count) of `source`.
  static Subset takeSpread(SampleSource &source, int64_t count) {
    return {source, count, source.size()};
  }

  int64_t size() const override { return count; }
  bool isSynthetic() const override { return source.isSynthetic(); }
  llvm::Error
  forEach(llvm::function_ref<llvm::Error(const Sample &)> visit) override;

private:
  Subset(SampleSource &source, int64_t count, int64_t span)
      : source(source), count(count), span(span) {
    assert(0 < count && count <= source.size());
  }

  SampleSource &source;
  int64_t count;
  int64_t span;
};

/// All but the samples with these indices.
std::unique_ptr<SampleSource> leaveOut(std::unique_ptr<SampleSource> source,
                                       std::set<int64_t> indices);

llvm::Expected<Sample> readFirstSample(SampleSource &source);

} // namespace pq::eval

#endif // PQ_DATA_SUBSET_H
