//===- DataLoader.h - Opens a command's data ------------------------------===//

#ifndef PQ_DRIVER_MODEL_DATALOADER_H
#define PQ_DRIVER_MODEL_DATALOADER_H

//===//

#include "data/Dataset.h"
#include "driver/Options/Listener.h"
#include "driver/Options/Options.h"

namespace pq::driver {

/// Opens a command's data, with one preprocessing for all its pictures: what
/// the options name, and for the rest what a build recorded.
class DataLoader {
public:
  DataLoader(const CommonOptions &command, eval::PreprocessingOptions recorded,
             const Listener &listener);

  /// Adds the preprocessing and the listener to `request`. The first data that
  /// holds pictures settles every step.
  llvm::Expected<eval::Dataset> open(const std::string &path,
                                     eval::ReadRequest request);

  /// For the plan, once all data is open.
  const eval::PreprocessingOptions &getPreprocessing() const { return options; }

  /// Fails if options were named and no data held pictures.
  llvm::Error checkUsed() const;

private:
  void settle(const eval::Preprocessing &steps);

  const CommonOptions &command;
  const eval::PreprocessingOptions &named;
  eval::PreprocessingOptions recorded;
  eval::PreprocessingOptions options;
  const Listener &listener;
  bool isSettled = false;
};

/// The steps in words; empty if there are none.
llvm::Expected<std::string>
describePreprocessing(const eval::PreprocessingOptions &options);

} // namespace pq::driver

#endif // PQ_DRIVER_MODEL_DATALOADER_H
