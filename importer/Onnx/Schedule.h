//===- Schedule.h - Checks, orders and cuts a graph's nodes ---------------===//

#ifndef PQ_IMPORTER_ONNX_SCHEDULE_H
#define PQ_IMPORTER_ONNX_SCHEDULE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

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

/// A graph within a node may read the names around it, which `isOuter` knows.
Schedule scheduleNodes(const onnx::GraphProto &graph,
                       llvm::function_ref<bool(llvm::StringRef)> isOuter = {});

/// A node's name, or one such as "Conv#12" where it has none.
std::string getNodeName(const onnx::GraphProto &graph, int index);

/// How a message refers to a node.
std::string describeNode(const onnx::GraphProto &graph, int index,
                         llvm::StringRef prefix = "");

/// Makes `outputs`, if there are any, the graph's outputs, and `inputs` inputs.
/// It removes the nodes, weights and inputs that are then not needed.
llvm::Error cutGraph(onnx::GraphProto &graph,
                     llvm::ArrayRef<std::string> outputs,
                     llvm::ArrayRef<std::string> inputs);

} // namespace pq::importer

#endif // PQ_IMPORTER_ONNX_SCHEDULE_H
