//===- GraphImporter.h - Converts a model's graph, node by node -----------===//

#ifndef PQ_IMPORTER_GRAPH_GRAPHIMPORTER_H
#define PQ_IMPORTER_GRAPH_GRAPHIMPORTER_H

#include "importer/Importer.h"

#include "mlir/IR/BuiltinAttributeInterfaces.h"

namespace pq::importer {

class ModelFile;

struct ImportedGraph {
  /// With problems, it holds whatever could be converted.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<std::string> problems;
};

ImportedGraph importGraph(mlir::MLIRContext &context, const ModelFile &file,
                          const ImportOptions &options);

struct PinnedInput {
  TensorSpec spec;
  /// Set where the options make the input a constant.
  mlir::ElementsAttr value;
};

/// Leaves out each input that cannot be pinned, and says why in `problems`.
/// It adds the sizes that vary to `sizes`.
std::vector<PinnedInput> pinInputs(mlir::MLIRContext *context,
                                   llvm::ArrayRef<DeclaredInput> inputs,
                                   const ImportOptions &options,
                                   std::vector<VaryingSize> &sizes,
                                   std::vector<std::string> &problems);

/// Has each product whose weights equal a table that is looked up, or its
/// transpose, read that table.
void tieWeights(mlir::Block &network);

/// Adds a problem for each output of `graph` whose type or shape is not the one
/// that `file` declares. `options` are those that it was imported with.
void checkOutputs(ImportedGraph &graph, const ModelFile &file,
                  const ImportOptions &options);

} // namespace pq::importer

#endif // PQ_IMPORTER_GRAPH_GRAPHIMPORTER_H
