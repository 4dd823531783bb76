//===- ReadRequest.h - What a reader of data is told ----------------------===//

#ifndef PQ_DATA_READREQUEST_H
#define PQ_DATA_READREQUEST_H

#include "data/DataOptions.h"
#include "data/StateNames.h"
#include "importer/Importer.h"

#include <functional>

namespace pq::eval {

struct ReadRequest {
  /// The inputs to feed, with the sizes that are pinned so far. A form with no
  /// shapes or names of its own, such as a table, takes them from here.
  std::vector<importer::DeclaredInput> inputs = {};
  /// In every sample, these inputs hold the first sample of their array, or
  /// else zeros.
  StateNames states = {};
  DataOptions options = {};
  std::function<void(const llvm::Twine &)> warn = [](const llvm::Twine &) {};
  std::function<void(const llvm::Twine &)> note = [](const llvm::Twine &) {};

  /// Those that every sample feeds: all but the states, unless all are states.
  std::vector<importer::DeclaredInput> getSampledInputs() const;
  bool hasInput(llvm::StringRef name) const;
};

/// The inputs that `pins` does not make constants, with the sizes it gives.
std::vector<importer::DeclaredInput>
getFedInputs(llvm::ArrayRef<importer::DeclaredInput> inputs,
             const importer::ImportOptions &pins);

std::vector<importer::DeclaredInput> getFedInputs(const Signature &signature);

} // namespace pq::eval

#endif // PQ_DATA_READREQUEST_H
