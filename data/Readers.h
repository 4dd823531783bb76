//===- Readers.h - One reader for each form of data -----------------------===//

#ifndef PQ_DATA_READERS_H
#define PQ_DATA_READERS_H

#include "data/Folder.h"
#include "data/Series.h"

namespace pq::eval {

/// Chooses a reader by what `path` holds.
llvm::Expected<ArrayList> readArrays(const std::string &path,
                                     const ReadRequest &request);

enum class FileKind : uint8_t { Npy, Npz, Text, Other };

/// Goes by the first bytes, whatever the extension.
llvm::Expected<FileKind> identifyFile(const std::string &path);

llvm::Expected<ArrayList> readNpy(const std::string &path,
                                  const std::string &name = "");

/// Checks the CRC of every array first, so that damage is reported as damage
/// and before any sample is used.
llvm::Expected<ArrayList> readNpz(const std::string &path);

/// CSV and its kin, with one sample in each row.
llvm::Expected<ArrayList> readTable(const std::string &path,
                                    const ReadRequest &request);

llvm::Expected<ArrayList> readTensorProto(const std::string &path,
                                          const ReadRequest &request);

/// Absent unless the folder is one of ONNX's sets of inputs, or holds some.
std::optional<llvm::Expected<ArrayList>>
readTestDataSets(const std::string &folder, llvm::ArrayRef<FolderEntry> entries,
                 const ReadRequest &request);

/// The .npy files of a folder, or else its .npz files.
llvm::Expected<std::vector<Part>>
findNumpyParts(const std::string &folder, llvm::ArrayRef<FolderEntry> entries,
               const ReadRequest &request);

} // namespace pq::eval

#endif // PQ_DATA_READERS_H
