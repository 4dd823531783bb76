//===- ReadNumpy.h - Reads NumPy's files, and folders of them -------------===//

#ifndef PQ_DATA_NUMPY_READNUMPY_H
#define PQ_DATA_NUMPY_READNUMPY_H

#include "data/Arrays/Series.h"
#include "data/Folder.h"

namespace pq::eval {

llvm::Expected<ArrayList> readNpy(const std::string &path,
                                  const std::string &name = "");

/// Checks the CRC of every array first, so that damage is reported as damage
/// and before any sample is used.
llvm::Expected<ArrayList> readNpz(const std::string &path);

/// The .npy files of a folder, or else its .npz files.
llvm::Expected<std::vector<SampleBatch>>
findNumpyBatches(const std::string &folder, llvm::ArrayRef<FolderEntry> entries,
                 const ReadRequest &request);

} // namespace pq::eval

#endif // PQ_DATA_NUMPY_READNUMPY_H
