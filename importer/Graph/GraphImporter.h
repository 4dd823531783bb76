//===- GraphImporter.h - Converts a model's graph, node by node -----------===//

#ifndef PQ_IMPORTER_GRAPH_GRAPHIMPORTER_H
#define PQ_IMPORTER_GRAPH_GRAPHIMPORTER_H

#include "importer/Importer.h"

namespace pq::importer {

class ModelFile;

struct ImportedGraph {
  /// With problems, it holds whatever could be converted.
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<std::string> problems;
};

ImportedGraph importGraph(mlir::MLIRContext &context, const ModelFile &file,
                          const ImportOptions &options);

} // namespace pq::importer

#endif // PQ_IMPORTER_GRAPH_GRAPHIMPORTER_H
