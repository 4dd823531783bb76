//===- PicturePreprocessing.h - Keeps a command's pictures to one preprocessing
//===//

#ifndef PQ_DRIVER_MODEL_PICTUREPREPROCESSING_H
#define PQ_DRIVER_MODEL_PICTUREPREPROCESSING_H

#include "data/Images/PreprocessingOptions.h"

namespace pq::eval {
class Dataset;
} // namespace pq::eval

namespace pq::driver {

struct Listener;

/// Joins the preprocessing that options name with that which a build recorded,
/// and tells the user what came of it.
class PicturePreprocessing {
public:
  PicturePreprocessing(eval::PreprocessingOptions named,
               eval::PreprocessingOptions recorded, const Listener &listener);

  /// For the next data to be opened with, and at the end for the plan.
  const eval::PreprocessingOptions &getOptions() const { return options; }

  /// The first data that holds pictures settles every step.
  void adopt(const eval::Dataset &data);

  /// Fails if options were named and no data held pictures.
  llvm::Error checkUsed() const;

private:
  eval::PreprocessingOptions named;
  eval::PreprocessingOptions recorded;
  eval::PreprocessingOptions options;
  const Listener &listener;
  bool isSettled = false;
};

/// The steps in words; empty if there are none.
llvm::Expected<std::string>
describePreprocessing(const eval::PreprocessingOptions &options);

} // namespace pq::driver

#endif // PQ_DRIVER_MODEL_PICTUREPREPROCESSING_H
