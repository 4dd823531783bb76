//===- OutputFolder.h - Writes a folder whole or not at all ---------------===//

#ifndef PQ_TOOLS_DRIVER_OUTPUTFOLDER_H
#define PQ_TOOLS_DRIVER_OUTPUTFOLDER_H

#include "tools/driver/Manifest.h"
#include "tools/driver/SignalCleanup.h"

namespace pq::driver {

/// Files gather in a hidden folder, which vanishes unless it is committed.
class OutputFolder {
public:
  static llvm::Expected<std::unique_ptr<OutputFolder>> create(const Path &path);

  OutputFolder(const OutputFolder &) = delete;
  OutputFolder &operator=(const OutputFolder &) = delete;
  ~OutputFolder();

  const Path &getStagingPath() const { return staging; }

  /// Lets a file be replaced although no earlier build wrote it.
  void allowReplacing(const Path &file) { replaceable.push_back(file); }

  /// Commits to `other` instead, and leaves this folder as it was.
  llvm::Error commitTo(const Path &other, Manifest manifest);

  /// Lists the staged files in `manifest`, and puts them all in place of an
  /// earlier build's. Any other file stays, and is an error if it is in the
  /// way.
  llvm::Error commit(Manifest manifest);

private:
  OutputFolder(Path path, Path staging)
      : path(std::move(path)), staging(std::move(staging)),
        cleanup(this->staging) {}

  llvm::Error replaceEarlierBuild(const FileList &staged);

  Path path;
  Path staging;
  std::vector<Path> replaceable;
  SignalCleanup cleanup;
};

} // namespace pq::driver

#endif // PQ_TOOLS_DRIVER_OUTPUTFOLDER_H
