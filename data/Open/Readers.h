//===- Readers.h - Tells the forms of data apart --------------------------===//

#ifndef PQ_DATA_OPEN_READERS_H
#define PQ_DATA_OPEN_READERS_H

#include "data/Arrays/Series.h"
#include "data/Folder.h"

namespace pq::eval {

/// Chooses a reader by what `path` holds.
llvm::Expected<ArrayList> readArrays(const std::string &path,
                                     const ReadRequest &request);

enum class FileKind : uint8_t { Npy, Npz, Text, Other };

/// Goes by the first bytes, whatever the extension.
llvm::Expected<FileKind> identifyFile(const std::string &path);

llvm::Expected<ArrayList> readTensorProto(const std::string &path,
                                          const ReadRequest &request);

/// Absent unless the folder is one of ONNX's sets of inputs, or holds some.
std::optional<llvm::Expected<ArrayList>>
readTestDataSets(const std::string &folder, llvm::ArrayRef<FolderEntry> entries,
                 const ReadRequest &request);

/// The file in which a folder of samples keeps their labels, or else nothing.
llvm::Expected<std::string> findLabelFile(const std::string &folder);

/// Reads .npy, .npz or text. Rows that name files are matched to `files`, the
/// samples' own; others go by order. The result needs `numberLabels`.
llvm::Expected<std::shared_ptr<const Array>>
readLabelFile(const std::string &path, llvm::ArrayRef<std::string> files,
              int64_t samples, const ReadRequest &request);

} // namespace pq::eval

#endif // PQ_DATA_OPEN_READERS_H
