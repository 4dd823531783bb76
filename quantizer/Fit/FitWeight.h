//===- FitWeight.h - Fits an encoding to a constant -----------------------===//

#ifndef PQ_QUANTIZER_FIT_FITWEIGHT_H
#define PQ_QUANTIZER_FIT_FITWEIGHT_H

#include "quantizer/Fit/Search.h"
#include "quantizer/Numerics/WeightMatrix.h"

#include <map>

namespace pq::quantizer {

/// A finite weight, and what its errors cost.
struct WeightProblem {
  const WeightMatrix &matrix;
  /// The mean square of the input that each column multiplies, for each equal
  /// run of rows in turn. Empty if all columns count alike.
  llvm::ArrayRef<float> importance = {};
  /// The equal runs of columns that groups are made of.
  int64_t inputChannels = 1;
};

/// Keeps a table of errors for each grid, from one weight to the next.
class WeightFitter {
public:
  /// Chooses a grid, and a scale for each row or for each group of a row.
  Fit fit(const WeightProblem &problem, const SearchSpace &space);

  /// About the error that `fit` would give, from a few rows.
  Energy estimate(const WeightProblem &problem, const SearchSpace &space);

private:
  /// Fits every `spacing`th row.
  Fit fitRows(const WeightProblem &problem, const Grid &grid, ScaleKind scales,
              int64_t groups, int64_t spacing);
  Fit fitSampledRows(const WeightProblem &problem, const SearchSpace &space);
  llvm::ArrayRef<float> getErrorTable(const Grid &grid);

  std::map<std::string, std::vector<float>> errorTables;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_FIT_FITWEIGHT_H
