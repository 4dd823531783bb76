//===- Scope.cpp - Converts the nodes of one graph or function ------------===//

#include "importer/Convert/Scope.h"
#include "dialect/NN/IR/Origin.h"
#include "importer/Onnx/Functions.h"
#include "importer/Onnx/TensorData.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using llvm::Error;
using llvm::Expected;

void ImportState::locate(StringRef tensor, StringRef role) {
  b.setLoc(nn::Origin{tensor, tensor, role}.toLocation(b.getContext()));
}

Scope::Scope(ImportState &state, Schedule schedule)
    : state(state), graph(state.file.getProto().graph()),
      schedule(std::move(schedule)) {
  state.nodes = graph.node_size();
}

Scope::Scope(const Scope &parent, const onnx::GraphProto &graph,
             const Twine &label, const Function *callee)
    : state(parent.state), graph(graph), parent(&parent),
      function(callee ? callee : parent.function),
      bindings(callee ? Attributes() : parent.bindings),
      depth(parent.depth + 1), prefix((label + "/").str()) {
  schedule = scheduleNodes(graph, [&](StringRef name) {
    return !callee && parent.findOwner(name) != nullptr;
  });
}

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

const Scope *Scope::findOwner(StringRef name) const {
  if (tensors.contains(name))
    return this;
  bool seesParent = parent && !(function && &function->graph == &graph);
  return seesParent ? parent->findOwner(name) : nullptr;
}

Tensor Scope::lookup(StringRef name) const {
  const Scope *owner = findOwner(name);
  return owner ? owner->tensors.lookup(name) : Tensor();
}

Error Scope::define(StringRef name, Tensor tensor) {
  Error error = state.folder.foldNewOps(tensor);
  tensors[name] = tensor;
  return error;
}

const llvm::StringMap<int64_t> &Scope::getOpsets() const {
  return function ? function->opsets : state.file.getOpsets();
}

/// A reference to an attribute that has no value leaves the attribute out.
Attributes Scope::resolveAttributes(const onnx::NodeProto &node) const {
  Attributes attributes;
  for (const onnx::AttributeProto &attribute : node.attribute()) {
    if (attribute.ref_attr_name().empty())
      attributes.emplace(attribute.name(), &attribute);
    else if (auto bound = bindings.find(attribute.ref_attr_name());
             bound != bindings.end())
      attributes.emplace(attribute.name(), bound->second);
  }
  return attributes;
}

std::optional<SmallVector<Tensor>>
Scope::lookupInputs(const onnx::NodeProto &node) const {
  SmallVector<Tensor> inputs;
  for (const std::string &name : node.input()) {
    const Scope *owner = findOwner(name);
    bool isOmitted = name.empty() || (owner && owner->omitted.contains(name));
    inputs.push_back(isOmitted ? Tensor() : lookup(name));
    if (!isOmitted && !inputs.back())
      return std::nullopt;
  }
  return inputs;
}

template <typename Proto>
void Scope::addInitializer(StringRef name, const Proto &tensor) {
  if (!isUsed(name))
    return;
  Tensor &shared = state.initializers[&tensor];
  tensors[name] = shared;
  if (shared)
    return;
  const std::string path = prefix + name.str();
  Expected<TensorData> data =
      readTensorData(state.b.getContext(), state.file, tensor);
  state.locate(path, "Initializer");
  state.report("initializer " + quote(path),
               data ? define(name, state.b.constant(*data)) : data.takeError());
  shared = lookup(name);
}

void Scope::addInitializers() {
  for (const onnx::TensorProto &tensor : graph.initializer())
    addInitializer(tensor.name(), tensor);
  for (const onnx::SparseTensorProto &tensor : graph.sparse_initializer())
    addInitializer(tensor.values().name(), tensor);
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

static Expected<const Converter &> findConverter(const onnx::NodeProto &node,
                                                 const Opsets &opsets) {
  StringRef domain = normalizeDomain(node.domain());
  auto opset = opsets.find(domain);
  if (opset == opsets.end())
    return makeError("the model imports no opset of domain {0}",
                     quote(domain.empty() ? "ai.onnx" : domain));
  return findConverter(domain, node.op_type(), opset->second);
}

static bool holdsGraph(const Attributes &attributes) {
  return llvm::any_of(llvm::make_second_range(attributes),
                      std::mem_fn(&onnx::AttributeProto::has_g));
}

void Scope::addNodes() {
  for (const onnx::ValueInfoProto &input : graph.input())
    tensors.try_emplace(input.name());
  for (int index : schedule.nodes) {
    if (parent && ++state.nodes > maxNodes)
      return state.report(
          "the model", makeError("its loops and functions expand to more than "
                                 "the limit of {0} nodes",
                                 maxNodes));
    state.report(describeNode(graph, index, prefix), addNode(index));
    const onnx::NodeProto &node = graph.node(index);
    bool lacksOutput = false;
    for (const std::string &name : node.output())
      lacksOutput |= !tensors[name] && isUsed(name);
    if (lacksOutput && lookupInputs(node))
      failedNodes.push_back(index);
  }
}

void Scope::suggestCut() const {
  auto suggest = [&](StringRef option, ArrayRef<StringRef> names) {
    auto escape = [](StringRef name) {
      return llvm::join(llvm::split(name, ','), "\\,");
    };
    state.problems.suggest(option,
                           llvm::join(llvm::map_range(names, escape), ","));
  };
  llvm::SetVector<StringRef> before;
  auto addIfComputed = [&](StringRef name) {
    const Tensor tensor = lookup(name);
    if (tensor && isExternal(tensor.type) &&
        !isa_and_present<nn::ConstantOp, nn::SizesOp>(
            tensor.value.getDefiningOp()) &&
        !isa<BlockArgument>(tensor.value))
      before.insert(name);
  };
  for (const int index : schedule.nodes)
    if (llvm::any_of(graph.node(index).output(), [&](StringRef name) {
          return isUsed(name) && !lookup(name);
        }))
      llvm::for_each(graph.node(index).input(), addIfComputed);
  for (const onnx::ValueInfoProto &output : graph.output())
    addIfComputed(output.name());

  SmallVector<StringRef> after;
  for (const int index : failedNodes)
    llvm::copy_if(graph.node(index).output(), std::back_inserter(after),
                  [&](StringRef name) { return isUsed(name); });
  if (after.empty())
    return;
  // Whichever cut keeps more of the model.
  const auto done = llvm::count_if(schedule.nodes, [&](int index) {
    return llvm::any_of(graph.node(index).output(),
                        [&](StringRef name) { return !!lookup(name); });
  });
  if (!before.empty() &&
      2 * (done + std::ssize(failedNodes)) >= std::ssize(schedule.nodes))
    suggest("--outputs", before.getArrayRef());
  else if (llvm::none_of(graph.output(), [&](const auto &output) {
             return llvm::is_contained(after, output.name());
           }))
    suggest("--inputs", after);
}

Error Scope::addNode(int index) {
  const onnx::NodeProto &node = graph.node(index);
  std::optional<SmallVector<Tensor>> inputs = lookupInputs(node);
  if (!inputs) {
    listUnsupportedOps(index);
    return Error::success();
  }
  if (const Function *callee = state.file.getFunctions().find(node))
    return inlineCall(index, *callee, *inputs);
  Error error = convertNode(index, *inputs);
  if (error)
    listUnsupportedOps(index);
  return error;
}

Error Scope::convertNode(int index, MutableArrayRef<Tensor> inputs) {
  const onnx::NodeProto &node = graph.node(index);
  Expected<const Converter &> converter = ::findConverter(node, getOpsets());
  if (!converter)
    return converter.takeError();
  Attributes attributes = resolveAttributes(node);
  auto values = llvm::map_to_vector(inputs, std::mem_fn(&Tensor::value));
  if (auto folded = state.foldedNodes.find(&node);
      folded != state.foldedNodes.end() && folded->second.inputs == values &&
      folded->second.attributes == attributes)
    return defineOutputs(node, folded->second.outputs);

  bool isNarrowed = state.doubles.computesInFloats(node.op_type(), inputs);
  if (isNarrowed)
    if (Error error = state.doubles.narrow(inputs))
      return error;
  std::string name = prefix + getNodeName(graph, index);
  int64_t opset = getOpsets().lookup(normalizeDomain(node.domain()));
  hasFailedSubgraph = false;
  Expected<SmallVector<Tensor>> outputs =
      Node(state.b, {state.file, *this, node, attributes, name, opset},
           *converter, inputs)
          .convert();
  if (!outputs || hasFailedSubgraph) {
    state.folder.discardNewOps();
    return outputs.takeError();
  }
  if (Error error = state.folder.foldNewOps(*outputs))
    return error;
  if (isNarrowed)
    if (Error error = state.doubles.widen(node.op_type(), *outputs))
      return error;
  if (parent && !holdsGraph(attributes) && !isRandom(node.op_type()) &&
      llvm::all_of(*outputs, std::mem_fn(&Tensor::isConstant)))
    state.foldedNodes[&node] = {values, attributes, *outputs};
  return defineOutputs(node, *outputs);
}

Error Scope::defineOutputs(const onnx::NodeProto &node,
                           ArrayRef<Tensor> outputs) {
  for (auto [index, name, output] : llvm::enumerate(node.output(), outputs)) {
    if (!output && isUsed(name))
      return makeError("output {0}, named {1}, is not supported", index,
                       quote(name));
    tensors[name] = output;
  }
  return Error::success();
}

/// Reports what can be known of a node that is not converted: whether it, and
/// the nodes within it, have converters.
void Scope::listUnsupportedOps(int index) {
  const onnx::NodeProto &node = graph.node(index);
  const Function *callee = state.file.getFunctions().find(node);
  auto search = [&](const onnx::GraphProto &body) {
    if (depth >= maxDepth || !state.searchedGraphs.insert(&body).second)
      return;
    Scope inner(*this, body, prefix + getNodeName(graph, index), callee);
    for (int innerIndex : inner.schedule.nodes)
      inner.listUnsupportedOps(innerIndex);
  };
  if (callee)
    return search(callee->graph);
  state.report(describeNode(graph, index, prefix),
               ::findConverter(node, getOpsets()).takeError());
  for (const onnx::AttributeProto &attribute : node.attribute())
    if (attribute.has_g())
      search(attribute.g());
}

//===----------------------------------------------------------------------===//
// Subgraphs and calls
//===----------------------------------------------------------------------===//

FailureOr<SmallVector<Tensor>> Scope::run(ArrayRef<Tensor> arguments) {
  std::string where = "graph " + quote(StringRef(prefix).drop_back());
  if (depth > maxDepth)
    schedule.problems.push_back(llvm::formatv(
        "graphs and functions nest deeper than the limit of {0}", maxDepth));
  for (const std::string &problem : schedule.problems)
    state.report(where, llvm::createStringError(problem));
  if (!schedule.problems.empty())
    return failure();

  // The graph counts as a node, since it may have none.
  ++state.nodes;
  addInitializers();
  for (auto [index, input] : llvm::enumerate(graph.input())) {
    if (index < arguments.size() && arguments[index])
      tensors[input.name()] = arguments[index];
    else if (!tensors.contains(input.name()))
      omitted.insert(input.name());
  }
  addNodes();

  SmallVector<Tensor> results;
  for (const onnx::ValueInfoProto &output : graph.output()) {
    results.push_back(lookup(output.name()));
    if (results.back())
      continue;
    if (state.problems.empty())
      state.report(where, makeError("its output {0} is an input that was left "
                                    "out",
                                    quote(output.name())));
    return failure();
  }
  return results;
}

FailureOr<SmallVector<Tensor>>
Scope::inlineGraph(const onnx::GraphProto &subgraph, const Twine &label,
                   ArrayRef<Tensor> arguments) {
  FailureOr<SmallVector<Tensor>> results =
      Scope(*this, subgraph, label, nullptr).run(arguments);
  hasFailedSubgraph |= failed(results);
  return results;
}

Error Scope::inlineCall(int index, const Function &callee,
                        ArrayRef<Tensor> inputs) {
  const onnx::NodeProto &node = graph.node(index);
  for (const Scope *caller = this; caller; caller = caller->parent)
    if (caller->function == &callee)
      return makeError("the function calls itself");
  if (node.input_size() > callee.graph.input_size() ||
      node.output_size() > callee.graph.output_size())
    return makeError("it has {0} inputs and {1} outputs, but the function has "
                     "{2} and {3}",
                     node.input_size(), node.output_size(),
                     callee.graph.input_size(), callee.graph.output_size());
  if (int64_t opset = callee.opsets.lookup(""); opset > newestOpset)
    return makeError("the function uses opset {0}, but the newest that is "
                     "supported is {1}",
                     opset, newestOpset);

  Scope body(*this, callee.graph, prefix + getNodeName(graph, index), &callee);
  body.bindings = resolveAttributes(node);
  for (const onnx::AttributeProto &fallback : callee.defaults)
    body.bindings.emplace(fallback.name(), &fallback);
  if (holdsGraph(body.bindings))
    return makeError("a graph cannot be passed to a function");
  FailureOr<SmallVector<Tensor>> results = body.run(inputs);
  if (failed(results))
    return Error::success();
  return defineOutputs(node, ArrayRef(*results).take_front(node.output_size()));
}
