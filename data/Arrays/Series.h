//===- Series.h - Joins batches of samples into one array -----------------===//

#ifndef PQ_DATA_ARRAYS_SERIES_H
#define PQ_DATA_ARRAYS_SERIES_H

#include "data/Arrays/Array.h"
#include "data/ReadRequest.h"

namespace pq::eval {

/// One sample or a batch, for every input.
struct SampleBatch {
  /// Its path within the folder.
  std::string name;
  /// Called again on every pass, so that no file stays open.
  std::function<llvm::Expected<ArrayList>()> load;
};

/// Checks every batch, and makes one array for each input, and for any labels.
/// The batches may differ in their types and their numbers of samples.
llvm::Expected<ArrayList> joinBatches(std::vector<SampleBatch> batches,
                                      const ReadRequest &request);

} // namespace pq::eval

#endif // PQ_DATA_ARRAYS_SERIES_H
