//===- ModelLocation.h - Leads from an output folder to its model ---------===//

#ifndef PQ_DRIVER_FOLDER_MODELLOCATION_H
#define PQ_DRIVER_FOLDER_MODELLOCATION_H

#include "driver/Folder/Files.h"

#include <vector>

namespace pq::quantizer {
struct ModelRecord;
} // namespace pq::quantizer

namespace pq::driver {

/// An output folder may be shared, so it holds no absolute path. That is kept
/// as a link in the user's cache. Either field may be empty.
struct ModelLocation {
  /// From the output folder.
  std::string relativePath;
  std::string linkName;

  /// Makes the link. Without it, `eval` may only have to ask for --model.
  static ModelLocation record(const Path &folder, const Path &model,
                              llvm::StringRef hash);

  /// The files that it points to and that exist.
  std::vector<Path> listCandidates(const Path &folder) const;

  /// Of those and the plan's own path, the likeliest to be the plan's model.
  std::string findModel(const Path &folder,
                        const quantizer::ModelRecord &model) const;
};

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_MODELLOCATION_H
