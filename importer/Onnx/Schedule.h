//===- Schedule.h - Checks a graph's wiring and orders its nodes ----------===//

#ifndef PQ_IMPORTER_ONNX_SCHEDULE_H
#define PQ_IMPORTER_ONNX_SCHEDULE_H

#include "llvm/ADT/StringSet.h"

#include <string>
#include <vector>

namespace onnx {
class GraphProto;
} // namespace onnx

namespace pq::importer {

struct Schedule {
  /// The nodes that the outputs depend on, producers first and otherwise in
  /// the file's order. Those that wait on a cycle come last.
  std::vector<int> nodes;
  /// The tensors that those nodes read, and the graph's outputs.
  llvm::StringSet<> usedTensors;
  /// Names that are defined twice or never, and cycles.
  std::vector<std::string> problems;
};

Schedule scheduleNodes(const onnx::GraphProto &graph);

/// The same for a graph within a node, which may read the names around it.
Schedule scheduleSubgraph(const onnx::GraphProto &graph,
                          llvm::function_ref<bool(llvm::StringRef)> isOuter);

/// A node's name, or one such as "Conv#12" where it has none.
std::string getNodeName(const onnx::GraphProto &graph, int index);

/// How a message refers to a node.
std::string describeNode(const onnx::GraphProto &graph, int index,
                         llvm::StringRef prefix = "");

} // namespace pq::importer

#endif // PQ_IMPORTER_ONNX_SCHEDULE_H
