//===- Matching.h - Which array feeds an input, and how it is cut ---------===//

#ifndef PQ_EVAL_DATA_MATCHING_H
#define PQ_EVAL_DATA_MATCHING_H

#include "eval/Data/Array.h"
#include "importer/Importer.h"

namespace pq::eval {

/// An array, cut into samples.
struct Feed {
  std::shared_ptr<const Array> array;
  int64_t samples = 0;
  /// The array's name and type, with the shape of one sample.
  TensorSpec sample;
};

struct Feeds {
  int64_t samples = 0;
  std::vector<Feed> inputs;
  std::optional<Feed> labels;
};

/// Finds an array for each input and cuts it by rank.
/// Arrays that no input needs are left alone.
llvm::Expected<Feeds>
matchArrays(const ArrayList &arrays,
            llvm::ArrayRef<importer::DeclaredInput> inputs, bool wantLabels);

} // namespace pq::eval

#endif // PQ_EVAL_DATA_MATCHING_H
