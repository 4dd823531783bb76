//===- Inputs.h - Pins the sizes and values of a model's inputs -----------===//

#ifndef PQ_IMPORTER_GRAPH_INPUTS_H
#define PQ_IMPORTER_GRAPH_INPUTS_H

#include "importer/Importer.h"

#include "mlir/IR/BuiltinAttributeInterfaces.h"

namespace pq::importer {

struct PinnedInput {
  TensorSpec spec;
  /// Set where the options make the input a constant.
  mlir::ElementsAttr value;
};

/// Leaves out each input that cannot be pinned, and says why in `problems`.
std::vector<PinnedInput> pinInputs(mlir::MLIRContext *context,
                                   llvm::ArrayRef<DeclaredInput> inputs,
                                   const ImportOptions &options,
                                   std::vector<std::string> &problems);

} // namespace pq::importer

#endif // PQ_IMPORTER_GRAPH_INPUTS_H
