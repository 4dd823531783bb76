//===- Cut.cpp - Ends a graph at named tensors ----------------------------===//

#include "importer/Onnx/Cut.h"
#include "importer/Onnx/Schedule.h"
#include "importer/Tensor.h"
#include "support/Spelling.h"

#include <onnx/onnx_pb.h>

using namespace llvm;
using namespace pq::importer;

static Error checkTensorExists(const onnx::GraphProto &graph, StringRef name) {
  auto hasName = [&](const auto &item) { return item.name() == name; };
  auto writesIt = [&](const onnx::NodeProto &node) {
    return is_contained(node.output(), name);
  };
  if (any_of(graph.node(), writesIt) || any_of(graph.input(), hasName) ||
      any_of(graph.initializer(), hasName))
    return Error::success();
  // Viewers show the names of nodes more readily than those of tensors.
  const auto node = find_if(graph.node(), hasName);
  if (node != graph.node().end() && !node->output().empty())
    return makeError("{0} is a node, not a tensor; its first output is {1}",
                     quote(name), quote(node->output(0)));
  pq::Spelling spelling(name);
  for (const onnx::NodeProto &each : graph.node())
    spelling.considerAll(each.output());
  return makeError("it has no tensor named {0}{1}", quote(name),
                   spelling.suggest());
}

/// Keeps the order of what stays, and copies nothing.
template <typename Item, typename Predicate>
static void keepIf(google::protobuf::RepeatedPtrField<Item> &items,
                   Predicate isKept) {
  int kept = 0;
  for (int index = 0; index < items.size(); ++index)
    if (isKept(index, items.Get(index)))
      items.SwapElements(kept++, index);
  items.DeleteSubrange(kept, items.size() - kept);
}

static void removeUnneeded(onnx::GraphProto &graph) {
  const Schedule schedule = scheduleNodes(graph);
  std::vector<bool> isLive(graph.node_size());
  for (int index : schedule.nodes) {
    isLive[index] = true;
    // A node with no name goes by its place in the whole graph.
    graph.mutable_node(index)->set_name(getNodeName(graph, index));
  }
  keepIf(*graph.mutable_node(),
         [&](int index, const onnx::NodeProto &) { return isLive[index]; });
  auto isUsed = [&](int, const auto &item) {
    return schedule.usedTensors.contains(item.name());
  };
  keepIf(*graph.mutable_input(), isUsed);
  keepIf(*graph.mutable_initializer(), isUsed);
  keepIf(*graph.mutable_sparse_initializer(),
         [&](int index, const onnx::SparseTensorProto &tensor) {
           return isUsed(index, tensor.values());
         });
}

Error pq::importer::cutGraph(onnx::GraphProto &graph,
                             ArrayRef<std::string> outputs) {
  google::protobuf::RepeatedPtrField<onnx::ValueInfoProto> declared;
  declared.Swap(graph.mutable_output());
  for (const std::string &name : outputs) {
    if (Error error = checkTensorExists(graph, name))
      return error;
    const auto found = find_if(
        declared, [&](const auto &output) { return output.name() == name; });
    if (found == declared.end())
      graph.add_output()->set_name(name);
    else
      *graph.add_output() = *found;
  }
  removeUnneeded(graph);
  return Error::success();
}
