//===- StagingFolder.h - A hidden folder that outlives no build -----------===//

#ifndef PQ_DRIVER_FOLDER_STAGINGFOLDER_H
#define PQ_DRIVER_FOLDER_STAGINGFOLDER_H

#include "driver/Folder/Files.h"
#include "driver/Folder/Signals.h"

#include "llvm/Support/ErrorOr.h"

namespace pq::driver {

/// It is locked while it is in use, so one that a SIGKILL left can be told from
/// that of a build that still runs.
class StagingFolder {
public:
  /// In a place from which a rename can reach the real path `destination`.
  static llvm::ErrorOr<std::unique_ptr<StagingFolder>>
  create(const Path &destination);

  /// From every place that `create` may have chosen.
  static void removeAbandoned(const Path &destination);

  StagingFolder(const StagingFolder &) = delete;
  StagingFolder &operator=(const StagingFolder &) = delete;
  ~StagingFolder();

  const Path &getPath() const { return path; }

private:
  explicit StagingFolder(Path path)
      : path(std::move(path)),
        outerFolder(setTemporaryFolder(this->path.c_str())) {}

  Path path;
  int lock = -1;
  /// What a signal removed before this folder was made, and will after.
  const char *outerFolder;
};

/// Writes one file through a staging folder, so that any earlier one stays
/// until the new one is whole.
llvm::Error replaceFile(const Path &path, llvm::StringRef contents);

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_STAGINGFOLDER_H
