//===- Outputs.h - Holds a model's outputs to their declarations ----------===//

#ifndef PQ_IMPORTER_GRAPH_OUTPUTS_H
#define PQ_IMPORTER_GRAPH_OUTPUTS_H

#include "importer/Graph/GraphImporter.h"

namespace pq::importer {

/// Adds a problem for each output of `graph` whose type or shape is not the one
/// that `file` declares. `options` are those that it was imported with.
void checkOutputs(ImportedGraph &graph, const ModelFile &file,
                  const ImportOptions &options);

} // namespace pq::importer

#endif // PQ_IMPORTER_GRAPH_OUTPUTS_H
