//===- GraphImporter.h - Converts a model's graph, node by node -----------===//

#ifndef PQ_IMPORTER_GRAPH_GRAPHIMPORTER_H
#define PQ_IMPORTER_GRAPH_GRAPHIMPORTER_H

#include "importer/Convert/Problems.h"
#include "importer/Importer.h"

#include "mlir/IR/BuiltinAttributeInterfaces.h"

namespace pq::importer {

class ModelFile;

struct ImportedGraph {
  /// With problems, it holds whatever could be converted.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<std::string> problems;
  /// Options that would overcome them.
  std::string advice;
  bool hasOpenLengths = false;
  /// For each output of the graph, its place among the network's, unless it is
  /// a sequence.
  std::vector<std::optional<size_t>> places;
};

/// If it `measuresLengths`, the outputs are the lengths that have no bound.
ImportedGraph importGraph(mlir::MLIRContext &context, const ModelFile &file,
                          const ImportOptions &options,
                          bool measuresLengths = false);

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
                                   Problems &problems);

/// Has each product whose weights equal a table that is looked up, or its
/// transpose, read that table.
void tieWeights(mlir::Block &network);

/// Adds a problem for each output of `graph` whose type or shape is not the one
/// that `file` declares. `options` are those that it was imported with.
void checkOutputs(ImportedGraph &graph, const ModelFile &file,
                  const ImportOptions &options);

} // namespace pq::importer

#endif // PQ_IMPORTER_GRAPH_GRAPHIMPORTER_H
