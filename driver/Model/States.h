//===- States.h - Ties a streaming model's outputs to its inputs ----------===//

#ifndef PQ_DRIVER_MODEL_STATES_H
#define PQ_DRIVER_MODEL_STATES_H

#include "codegen/Program/StateLink.h"
#include "data/StateNames.h"
#include "importer/Importer.h"

namespace pq::driver {

/// Needs no sizes, so a misspelt name can be refused before data is read.
llvm::Error checkStateInputs(llvm::ArrayRef<importer::DeclaredInput> inputs,
                             const eval::StateNames &states);

/// Refuses unknown names, and pairs that differ in type or shape.
llvm::Expected<std::vector<codegen::StateLink>>
linkStates(const Signature &signature, const eval::StateNames &states);

} // namespace pq::driver

#endif // PQ_DRIVER_MODEL_STATES_H
