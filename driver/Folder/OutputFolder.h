//===- OutputFolder.h - Writes a folder whole or not at all ---------------===//

#ifndef PQ_DRIVER_FOLDER_OUTPUTFOLDER_H
#define PQ_DRIVER_FOLDER_OUTPUTFOLDER_H

#include "driver/Folder/EarlierBuild.h"
#include "driver/Folder/Files.h"
#include "driver/Folder/StagingFolder.h"
#include "driver/Options/Listener.h"
#include "quantizer/Plan/Plan.h"

namespace pq::driver {

/// Files gather in a hidden folder, which vanishes unless it is committed.
class OutputFolder {
public:
  static llvm::Expected<std::unique_ptr<OutputFolder>>
  create(const Path &path, BuildInputs inputs, const Listener &listener);

  /// Completes a commit to `path` that was cut short, and removes what killed
  /// builds have left.
  static llvm::Error recover(const Path &path, const Listener &listener);

  const Path &getStagingPath() const { return staging->getPath(); }

  /// Commits to `other` instead, and leaves this folder as it was.
  llvm::Error commitTo(const Path &other, Manifest manifest);

  /// Lists the staged files in `manifest`, and puts them all in place of an
  /// earlier build's. No edit to those is lost. Any other file stays, and is an
  /// error if it is in the way.
  llvm::Error commit(Manifest manifest);

private:
  OutputFolder(Path path, std::unique_ptr<StagingFolder> staging,
               BuildInputs inputs, const Listener &listener)
      : path(std::move(path)), staging(std::move(staging)),
        inputs(std::move(inputs)), listener(listener) {}

  llvm::Error replaceEarlierBuild(Manifest &manifest);

  Path path;
  std::unique_ptr<StagingFolder> staging;
  BuildInputs inputs;
  const Listener &listener;
};

/// Reads the plan that --plan names, with its rounded weights.
llvm::Expected<quantizer::Plan> readPlanFiles(const Path &path,
                                              const Listener &listener);

/// Writes plan.json, and the file of rounded weights if the plan has any.
llvm::Error writePlanFiles(const quantizer::Plan &plan, const Path &folder);

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_OUTPUTFOLDER_H
