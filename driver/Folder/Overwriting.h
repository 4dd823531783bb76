//===- Overwriting.h - Keeps a command from writing over its inputs -------===//

#ifndef PQ_DRIVER_FOLDER_OVERWRITING_H
#define PQ_DRIVER_FOLDER_OVERWRITING_H

#include "driver/Folder/Files.h"
#include "importer/Importer.h"

namespace pq::driver {

/// The file at `path`, and the external data of its `model`.
std::vector<Path> listModelFiles(const Path &path,
                                 const importer::OnnxModel &model);

llvm::Error makeOverwriteError(const Path &input);

/// Fails if `output` is, by any name, one of `inputs`, a file within one of
/// them, or a file of a build.
llvm::Error checkMayOverwrite(const Path &output, llvm::ArrayRef<Path> inputs);

} // namespace pq::driver

#endif // PQ_DRIVER_FOLDER_OVERWRITING_H
