//===- Schedule.cpp - Checks, orders and cuts a graph's nodes -------------===//

#include "importer/Onnx/Schedule.h"
#include "importer/Tensor.h"
#include "support/Spelling.h"

#include <onnx/onnx_pb.h>

#include <queue>

using namespace llvm;
using namespace pq;
using namespace pq::importer;

std::string importer::getNodeName(const onnx::GraphProto &graph, int index) {
  const onnx::NodeProto &node = graph.node(index);
  return node.name().empty() ? node.op_type() + "#" + std::to_string(index)
                             : node.name();
}

std::string importer::describeNode(const onnx::GraphProto &graph, int index,
                                   StringRef prefix) {
  std::string op = quote(graph.node(index).op_type());
  return formatv("node {0} ({1})",
                 quote(prefix.str() + getNodeName(graph, index)),
                 StringRef(op).drop_front().drop_back());
}

static StringSet<> getDefinedNames(const onnx::GraphProto &graph) {
  StringSet<> names;
  for (const onnx::TensorProto &tensor : graph.initializer())
    names.insert(tensor.name());
  for (const onnx::ValueInfoProto &input : graph.input())
    names.insert(input.name());
  for (const onnx::NodeProto &node : graph.node())
    names.insert_range(node.output());
  return names;
}

/// Visits every name that the graphs within a node read from around it.
static void forEachNestedRead(const onnx::NodeProto &node,
                              function_ref<void(StringRef)> visit) {
  for (const onnx::AttributeProto &attribute : node.attribute()) {
    StringSet<> own = getDefinedNames(attribute.g());
    auto visitOuter = [&](StringRef name) {
      if (!own.contains(name))
        visit(name);
    };
    for (const onnx::NodeProto &inner : attribute.g().node()) {
      for_each(inner.input(), visitOuter);
      forEachNestedRead(inner, visitOuter);
    }
    for (const onnx::ValueInfoProto &output : attribute.g().output())
      visitOuter(output.name());
  }
}

namespace {

class Scheduler {
public:
  Scheduler(const onnx::GraphProto &graph,
            function_ref<bool(StringRef)> isOuter)
      : graph(graph), isOuter(isOuter), nodes(graph.node_size()) {}

  Schedule run() {
    findDefinitions();
    findLiveNodes();
    sortLiveNodes();
    appendBlockedNodes();
    return std::move(schedule);
  }

private:
  /// Stands for the graph itself, as the producer or the reader of a tensor.
  static constexpr int boundary = -1;

  struct Links {
    bool isLive = false;
    int waitingFor = 0;
    SmallVector<int, 2> producers;
    SmallVector<int, 2> readers;
  };

  void define(StringRef name, int producer) {
    if (!name.empty() && !producers.try_emplace(name, producer).second)
      schedule.problems.push_back(
          formatv("tensor {0} is defined more than once", quote(name)));
  }

  void findDefinitions() {
    StringSet<> weights;
    for (const onnx::TensorProto &tensor : graph.initializer()) {
      define(tensor.name(), boundary);
      weights.insert(tensor.name());
    }
    for (const onnx::SparseTensorProto &tensor : graph.sparse_initializer()) {
      define(tensor.values().name(), boundary);
      weights.insert(tensor.values().name());
    }
    for (const onnx::ValueInfoProto &input : graph.input())
      if (!weights.contains(input.name()))
        define(input.name(), boundary);
    for (int index = 0; index < graph.node_size(); ++index)
      for (const std::string &name : graph.node(index).output())
        define(name, index);
  }

  void read(StringRef name, int reader) {
    bool isFirstRead = schedule.usedTensors.insert(name).second;
    auto found = producers.find(name);
    if (found == producers.end()) {
      if (isFirstRead && !(isOuter && isOuter(name)))
        schedule.problems.push_back(formatv(
            "{0}: nothing defines tensor {1}",
            reader == boundary ? "graph output" : describeNode(graph, reader),
            quote(name)));
      return;
    }
    int producer = found->second;
    if (producer == boundary)
      return;
    if (!std::exchange(nodes[producer].isLive, true))
      unvisited.push_back(producer);
    if (reader == boundary)
      return;
    nodes[producer].readers.push_back(reader);
    nodes[reader].producers.push_back(producer);
    ++nodes[reader].waitingFor;
  }

  void findLiveNodes() {
    if (graph.output().empty())
      schedule.problems.emplace_back("the graph has no outputs");
    for (const onnx::ValueInfoProto &output : graph.output())
      read(output.name(), boundary);
    while (!unvisited.empty()) {
      int index = unvisited.pop_back_val();
      for (const std::string &name : graph.node(index).input())
        if (!name.empty())
          read(name, index);
      forEachNestedRead(graph.node(index), [&](StringRef name) {
        if (producers.contains(name))
          read(name, index);
      });
    }
  }

  void sortLiveNodes() {
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int index = 0; index < graph.node_size(); ++index)
      if (nodes[index].isLive && nodes[index].waitingFor == 0)
        ready.push(index);
    while (!ready.empty()) {
      int index = ready.top();
      ready.pop();
      schedule.nodes.push_back(index);
      for (int reader : nodes[index].readers)
        if (--nodes[reader].waitingFor == 0)
          ready.push(reader);
    }
  }

  void appendBlockedNodes() {
    auto isBlocked = [&](int index) { return nodes[index].waitingFor > 0; };
    size_t sorted = schedule.nodes.size();
    copy_if(seq(graph.node_size()), std::back_inserter(schedule.nodes),
            isBlocked);
    if (schedule.nodes.size() == sorted)
      return;
    // Walking back through blocked nodes must come round to one of a cycle.
    DenseSet<int> seen;
    int index = schedule.nodes.back();
    while (seen.insert(index).second)
      index = *find_if(nodes[index].producers, isBlocked);
    schedule.problems.push_back(
        describeNode(graph, index) +
        ": it depends on its own output, so the graph has a cycle");
  }

  const onnx::GraphProto &graph;
  function_ref<bool(StringRef)> isOuter;
  std::vector<Links> nodes;
  StringMap<int> producers;
  SmallVector<int> unvisited;
  Schedule schedule;
};

} // namespace

Schedule importer::scheduleNodes(const onnx::GraphProto &graph,
                                 function_ref<bool(StringRef)> isOuter) {
  return Scheduler(graph, isOuter).run();
}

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

static Error feedTensor(onnx::GraphProto &graph, const std::string &name) {
  if (Error error = checkTensorExists(graph, name))
    return error;
  auto hasName = [&](const auto &item) { return item.name() == name; };
  keepIf(*graph.mutable_initializer(),
         [&](int, const auto &tensor) { return !hasName(tensor); });
  if (any_of(graph.input(), hasName))
    return Error::success();
  for (onnx::NodeProto &node : *graph.mutable_node())
    llvm::replace(*node.mutable_output(), name, std::string());
  onnx::ValueInfoProto &input = *graph.add_input();
  if (auto found = find_if(graph.value_info(), hasName);
      found != graph.value_info().end())
    input = *found;
  input.set_name(name);
  if (!input.has_type())
    input.mutable_type()->mutable_tensor_type()->set_elem_type(
        onnx::TensorProto::FLOAT);
  return Error::success();
}

Error importer::cutGraph(onnx::GraphProto &graph, ArrayRef<std::string> outputs,
                         ArrayRef<std::string> inputs) {
  for (const std::string &name : inputs)
    if (Error error = feedTensor(graph, name))
      return error;
  google::protobuf::RepeatedPtrField<onnx::ValueInfoProto> declared;
  if (!outputs.empty())
    declared.Swap(graph.mutable_output());
  for (const std::string &name : outputs) {
    if (Error error = checkTensorExists(graph, name))
      return error;
    const auto found = find_if(
        declared, [&](const auto &output) { return output.name() == name; });
    onnx::ValueInfoProto &output = *graph.add_output();
    if (found != declared.end())
      output = *found;
    output.set_name(name);
    // To name an output is to ask for what the graph computes.
    if (output.type().has_tensor_type())
      output.mutable_type()->mutable_tensor_type()->clear_shape();
  }
  removeUnneeded(graph);
  for (const std::string &name : inputs)
    if (none_of(graph.input(),
                [&](const auto &input) { return input.name() == name; }))
      return makeError("no output depends on {0}", quote(name));
  return Error::success();
}
