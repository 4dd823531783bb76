//===- LoweredNetwork.cpp - A quantized network, as an ONNX graph ---------===//

#include "exporter/LoweredNetwork.h"

#include "dialect/NN/IR/Origin.h"
#include "dialect/NN/IR/Signature.h"
#include "exporter/Ops.h"
#include "exporter/Rounding.h"
#include "quantizer/Apply/KernelEditor.h"
#include "quantizer/Apply/MatchPlan.h"

using namespace mlir;
using namespace pq;
using namespace pq::exporter;

/// The first that allows the opset.
static constexpr int64_t irVersion = 9;

static void declare(onnx::ValueInfoProto &value, const TensorSpec &tensor,
                    const Signature &signature) {
  value.set_name(tensor.name);
  onnx::TypeProto::Tensor &type = *value.mutable_type()->mutable_tensor_type();
  type.set_elem_type(toOnnx(tensor.type));
  onnx::TensorShapeProto &shape = *type.mutable_shape();
  for (const Extent &extent : tensor.getExtents()) {
    if (extent.isFixed())
      shape.add_dim()->set_dim_value(extent.max());
    else
      shape.add_dim()->set_dim_param(extent.str(signature.getSizeNames()));
  }
}

namespace {
class NetworkLowering {
public:
  NetworkLowering(const QuantizedNetwork &network, func::FuncOp function,
                  LoweredNetwork &lowered)
      : network(network), function(function),
        signature(nn::getSignature(function)), lowered(lowered),
        graph(*lowered.model.mutable_graph()), b(graph),
        ops(b, [this](Operation *op, const Name &input) {
          return roundInput(op, input);
        }) {}

  llvm::Error run(ArrayRef<quantizer::Match> matches);

private:
  void addInputs();
  void addWeight(const quantizer::Match &match,
                 quantizer::KernelEditor &editor);
  Name load(Value tensor);
  Name roundInput(Operation *contraction, const Name &input);
  void addKernel(nn::KernelOp kernel);
  void addOutputs();

  const QuantizedNetwork &network;
  func::FuncOp function;
  Signature signature;
  LoweredNetwork &lowered;
  onnx::GraphProto &graph;
  GraphBuilder b;
  OpLowering ops;
  DenseMap<Value, Name> names;
  DenseMap<Value, quantizer::Assignment> assignments;
};
} // namespace

void NetworkLowering::addInputs() {
  for (auto [argument, tensor] :
       llvm::zip_equal(function.getArguments(), signature.inputs)) {
    declare(*graph.add_input(), tensor, signature);
    const Name name = names[argument] = b.claim(tensor.name);
    const Extents extents = tensor.getExtents();
    for (auto [place, extent] : llvm::enumerate(extents))
      if (const std::optional<int64_t> number = extent.getSizeNumber())
        b.defineSize(*number, [this, name, axis = static_cast<int64_t>(place)] {
          return b.add("Shape", name, {{"start", axis}, {"end", axis + 1}});
        });
  }
  for (const TensorSpec &tensor : signature.outputs)
    b.claim(tensor.name);
}

void NetworkLowering::addWeight(const quantizer::Match &match,
                                quantizer::KernelEditor &editor) {
  const auto &[tensor, entry] = match;
  quantizer::RoundedWeight rounded = getCodes(tensor, *entry);
  if (!rounded.biasCorrection.empty())
    editor.addToBias(tensor.contraction, rounded.biasCorrection);
  b.setScope(tensor.name);
  const Name values = exporter::addWeight(b, tensor.name, *entry->assignment,
                                          entry->shape, rounded.codes);
  const Name name = names[tensor.value] =
      b.rename(values, b.claim(tensor.name));
  lowered.weights.push_back({nn::getTensorSpec(name, tensor.value.getType()),
                             *entry->assignment, std::move(rounded.codes)});
}

/// Any nodes that it takes belong to the layer at hand.
Name NetworkLowering::load(Value tensor) {
  if (auto input = dyn_cast<BlockArgument>(tensor)) {
    const DataType type = signature.inputs[input.getArgNumber()].type;
    const DataType held = getHeldType(tensor.getType());
    if (type == held)
      return names.at(tensor);
    const Name value = b.cast(names.at(tensor), held);
    return getInfo(type).kind == DataTypeInfo::Kind::Unsigned
               ? narrow(b, value, getElementTypeOrSelf(tensor))
               : value;
  }
  if (const auto found = names.find(tensor); found != names.end())
    return found->second;
  const int nodes = b.countNodes();
  const Name constant = ops.lower(tensor.getDefiningOp<nn::ConstantOp>());
  if (b.countNodes() == nodes)
    names[tensor] = constant;
  return constant;
}

Name NetworkLowering::roundInput(Operation *contraction, const Name &input) {
  const Value weight = quantizer::getOuterValue(contraction->getOperand(1));
  auto constant = weight ? weight.getDefiningOp<nn::ConstantOp>() : nullptr;
  const int64_t bits =
      constant ? network.inputBits.lookup(constant.getName()) : 0;
  return bits == 0 ? input
                   : exporter::roundInput(b, input, contraction, bits,
                                          assignments.lookup(weight).shifts);
}

void NetworkLowering::addKernel(nn::KernelOp kernel) {
  b.setScope(kernel.getName());
  const int firstNode = b.countNodes();
  SmallVector<Name> inputs;
  for (auto [input, argument] :
       llvm::zip(kernel.getInputs(), kernel.getBody()->getArguments()))
    inputs.push_back(argument.use_empty() ? Name() : load(input));
  Name unrounded = ops.lowerBlock(*kernel.getBody(), inputs);

  const bool isOutput =
      llvm::any_of(llvm::zip(function.front().getTerminator()->getOperands(),
                             signature.outputs),
                   [&](const auto &pair) {
                     const auto &[value, tensor] = pair;
                     return value == kernel &&
                            tensor.name == kernel.getName() &&
                            tensor.type == getHeldType(value.getType());
                   });
  const Name name = names[kernel] =
      isOutput ? kernel.getName().str() : b.claim(kernel.getName());
  std::optional<quantizer::Assignment> assignment;
  if (const auto found = assignments.find(kernel); found != assignments.end())
    assignment = found->second;
  else
    unrounded = b.rename(unrounded, name);
  const auto origins = kernel.getNodes().getAsValueRange<StringAttr>();
  lowered.layers.push_back({nn::getTensorSpec(name, kernel.getType()),
                            assignment,
                            {origins.begin(), origins.end()},
                            firstNode,
                            b.countNodes(),
                            unrounded});
  if (assignment) {
    b.setScope(name + "/" + quantizer::toString(assignment->format));
    b.rename(roundActivation(b, unrounded, *assignment), name);
  }
  if (const std::optional<int64_t> size = nn::getFoundSize(kernel))
    b.defineSize(*size, [this, name] { return b.reshape(name, Extent(1)); });
}

void NetworkLowering::addOutputs() {
  llvm::StringSet<> written;
  for (auto [value, tensor] :
       llvm::zip_equal(function.front().getTerminator()->getOperands(),
                       signature.outputs)) {
    declare(*graph.add_output(), tensor, signature);
    b.setScope(tensor.name);
    const Name held = load(value);
    lowered.results.push_back(names.contains(value) ? names.at(value) : held);
    // A model may list an output twice, or an input as an output.
    const bool isInput =
        llvm::any_of(signature.inputs, [&](const TensorSpec &input) {
          return input.name == tensor.name;
        });
    if (held != tensor.name && !isInput && written.insert(tensor.name).second)
      b.rename(b.cast(held, tensor.type), tensor.name);
  }
}

llvm::Error NetworkLowering::run(ArrayRef<quantizer::Match> matches) {
  addInputs();
  quantizer::KernelEditor editor(function);
  for (const quantizer::Match &match : matches) {
    const bool isWeight = match.tensor.kind == quantizer::TensorKind::Weight;
    if (!match.entry->assignment) {
      if (isWeight)
        lowered.floatWeights.insert(load(match.tensor.value));
      continue;
    }
    assignments[match.tensor.value] = *match.entry->assignment;
    if (isWeight)
      addWeight(match, editor);
  }
  for (auto kernel : function.getOps<nn::KernelOp>())
    addKernel(kernel);
  addOutputs();
  Operation *refused = ops.getRefused();
  if (!refused)
    return llvm::Error::success();
  const nn::Origin origin = nn::Origin::of(refused->getLoc());
  return llvm::createStringError(llvm::formatv(
      "{0} node '{1}' needs {2}, which no ONNX operator computes",
      origin.opType, origin.node, refused->getName().getStringRef()));
}

/// Runtimes warn of each.
static void removeUnusedInitializers(onnx::GraphProto &main) {
  llvm::StringSet<> used;
  std::vector<const onnx::GraphProto *> pending = {&main};
  for (size_t next = 0; next < pending.size(); ++next)
    for (const onnx::NodeProto &node : pending[next]->node()) {
      used.insert_range(node.input());
      for (const onnx::AttributeProto &attribute : node.attribute())
        if (attribute.has_g())
          pending.push_back(&attribute.g());
    }
  auto &all = *main.mutable_initializer();
  all.erase(std::remove_if(all.begin(), all.end(),
                           [&](const onnx::TensorProto &each) {
                             return !used.contains(each.name());
                           }),
            all.end());
}

llvm::Expected<LoweredNetwork>
LoweredNetwork::of(const QuantizedNetwork &network) {
  // The biases are corrected in a copy.
  const OwningOpRef<ModuleOp> module = ModuleOp(network.module).clone();
  func::FuncOp function = nn::getNetwork(*module);
  auto matches = quantizer::matchPlan(function, network.plan);
  if (!matches)
    return matches.takeError();
  LoweredNetwork lowered;
  lowered.model.set_ir_version(irVersion);
  lowered.model.set_producer_name("posit-quantize");
  lowered.model.add_opset_import()->set_version(GraphBuilder::opset);
  lowered.model.mutable_graph()->set_name(network.plan.name);
  if (llvm::Error error =
          NetworkLowering(network, function, lowered).run(*matches))
    return error;
  removeUnusedInitializers(*lowered.model.mutable_graph());
  return lowered;
}

llvm::Expected<std::string>
exporter::writeOnnx(const QuantizedNetwork &network) {
  llvm::Expected<LoweredNetwork> lowered = LoweredNetwork::of(network);
  if (!lowered)
    return lowered.takeError();
  if (lowered->model.ByteSizeLong() > INT32_MAX)
    return llvm::createStringError(
        "the network is too large for an ONNX file, which holds 2 GB");
  return lowered->model.SerializeAsString();
}
