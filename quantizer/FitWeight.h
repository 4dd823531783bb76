//===- FitWeight.h - Fits an assignment to a constant ---------------------===//

#ifndef PQ_QUANTIZER_FITWEIGHT_H
#define PQ_QUANTIZER_FITWEIGHT_H

#include "quantizer/Search.h"

#include <map>
#include <tuple>

namespace pq::quantizer {

/// Keeps a table of errors for each format, from one weight to the next.
class WeightFitter {
public:
  /// Chooses es, and a scale for each index of `channelAxis` or one in all. The
  /// values are finite.
  Fit fit(llvm::ArrayRef<float> values, llvm::ArrayRef<int64_t> shape,
          std::optional<int64_t> channelAxis, const SearchSpace &space);

private:
  llvm::ArrayRef<float> getErrorTable(PositFormat format, bool flush);

  std::map<std::tuple<unsigned, unsigned, Rounding, bool>, std::vector<float>>
      errorTables;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_FITWEIGHT_H
