//===- Readers.h - One reader for each form of data -----------------------===//

#ifndef PQ_EVAL_DATA_READERS_H
#define PQ_EVAL_DATA_READERS_H

#include "eval/Data/Array.h"

namespace pq::eval {

/// Chooses a reader by what `path` holds, whatever its extension.
llvm::Expected<ArrayList> readArrays(const std::string &path);

llvm::Expected<ArrayList> readNpy(const std::string &path);

/// Checks the CRC of every array first, so that damage is reported as damage
/// and before any sample is used.
llvm::Expected<ArrayList> readNpz(const std::string &path);

} // namespace pq::eval

#endif // PQ_EVAL_DATA_READERS_H
