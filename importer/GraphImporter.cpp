//===- GraphImporter.cpp - Converts a model's graph, node by node ---------===//

#include "importer/GraphImporter.h"
#include "dialect/NN/IR/Origin.h"
#include "dialect/NN/IR/Signature.h"
#include "importer/Convert/Node.h"
#include "importer/Fold/Folder.h"
#include "importer/Inputs.h"
#include "importer/Onnx/Schedule.h"
#include "importer/Onnx/TensorData.h"

#include "mlir/IR/Verifier.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using llvm::Error;
using llvm::Expected;

namespace {

/// A tensor that could not be made stays null, and its cause is reported once.
/// Whatever reads it is passed over in silence, so that errors do not cascade.
class GraphImporter {
public:
  GraphImporter(const ModelFile &file, func::FuncOp network)
      : file(file), graph(file.getProto().graph()), network(network),
        body(*network.addEntryBlock()), b(network.getLoc(), &body, body.end()),
        folder(body), schedule(scheduleNodes(graph)),
        problems(std::move(schedule.problems)) {}

  std::vector<std::string> run(const ImportOptions &options) {
    if (int64_t opset = file.getOpset("").value_or(0); opset > newestOpset)
      problems.push_back(llvm::formatv(
          "the model uses opset {0}, but the newest that is supported is {1}",
          opset, newestOpset));
    for (const onnx::TensorProto &tensor : graph.initializer())
      if (schedule.usedTensors.contains(tensor.name()))
        report("initializer " + quote(tensor.name()), addInitializer(tensor));
    for (const PinnedInput &input :
         pinInputs(b.getContext(), file.getInputs(), options, problems))
      report("input " + quote(input.spec.name), addInput(input));
    for (int index : schedule.nodes)
      report(describeNode(graph, index), addNode(index));
    for (const onnx::ValueInfoProto &output : graph.output())
      report("output " + quote(output.name()), addOutput(output));
    finish();
    return std::move(problems);
  }

private:
  void report(const std::string &where, Error error) {
    if (error)
      problems.push_back(where + ": " + toString(std::move(error)));
  }

  /// Locates ops that belong to no node.
  void locate(StringRef tensor, StringRef role) {
    b.setLoc(nn::Origin{tensor, tensor, role}.toLocation(b.getContext()));
  }

  Error define(StringRef name, Tensor tensor) {
    Error error = folder.foldNewOps(tensor);
    tensors[name] = tensor;
    return error;
  }

  Error addInitializer(const onnx::TensorProto &tensor) {
    Expected<TensorData> data = readTensorData(b.getContext(), file, tensor);
    if (!data)
      return data.takeError();
    locate(tensor.name(), "Initializer");
    return define(tensor.name(), b.constant(*data));
  }

  Error addInput(const PinnedInput &input) {
    const TensorSpec &spec = input.spec;
    locate(spec.name, "Input");
    if (input.value)
      return define(spec.name, b.constant({input.value, spec.type}));
    signature.inputs.push_back(spec);
    Type element = nn::getElementType(b.getContext(), spec.type);
    Value argument = body.addArgument(
        RankedTensorType::get(spec.shape, element), b.getLoc());
    return define(spec.name, b.enter(argument, spec.type));
  }

  Error addNode(int index) {
    const onnx::NodeProto &proto = graph.node(index);
    StringRef domain = normalizeDomain(proto.domain());
    std::optional<int64_t> opset = file.getOpset(domain);
    if (!opset)
      return makeError("the model imports no opset of domain {0}",
                       quote(domain.empty() ? "ai.onnx" : domain));
    Expected<const Converter &> converter =
        findConverter(domain, proto.op_type(), *opset);
    if (!converter)
      return converter.takeError();

    SmallVector<Tensor> inputs;
    for (const std::string &name : proto.input()) {
      inputs.push_back(name.empty() ? Tensor() : tensors.lookup(name));
      if (!name.empty() && !inputs.back())
        return Error::success();
    }

    std::string name = getNodeName(graph, index);
    Expected<SmallVector<Tensor>> outputs =
        Node(b, {file, proto, name, *opset}, *converter, inputs).convert();
    if (!outputs) {
      folder.discardNewOps();
      return outputs.takeError();
    }
    if (Error error = folder.foldNewOps(*outputs))
      return error;
    return defineOutputs(proto, *outputs);
  }

  Error defineOutputs(const onnx::NodeProto &proto, ArrayRef<Tensor> outputs) {
    for (auto [index, name, output] :
         llvm::enumerate(proto.output(), outputs)) {
      if (!output && schedule.usedTensors.contains(name))
        return makeError("output {0}, named {1}, is not supported", index,
                         quote(name));
      tensors[name] = output;
    }
    return Error::success();
  }

  Error addOutput(const onnx::ValueInfoProto &info) {
    Tensor output = tensors.lookup(info.name());
    if (!output)
      return Error::success();
    if (int code = info.type().tensor_type().elem_type()) {
      Expected<DataType> declared = readDataType(code);
      if (!declared)
        return declared.takeError();
      if (*declared != output.type &&
          !(isFloat(*declared) && isFloat(output.type)))
        return makeError("it is declared as {0}, but the graph computes {1}",
                         getInfo(*declared).name, getInfo(output.type).name);
      output.type = *declared;
    }
    locate(info.name(), "Output");
    output.value = b.leave(output);
    if (Error error = folder.foldNewOps(output))
      return error;
    results.push_back(output.value);
    signature.outputs.push_back(
        {info.name(), output.type, output.getShape().vec()});
    return Error::success();
  }

  void finish() {
    func::ReturnOp::create(b, network.getLoc(), results);
    network.setType(b.getFunctionType(body.getArgumentTypes(),
                                      ValueRange(results).getTypes()));
    nn::setSignature(network, signature);
    folder.eraseDeadOps();

    ScopedDiagnosticHandler handler(b.getContext(), [&](Diagnostic &found) {
      if (found.getSeverity() == DiagnosticSeverity::Error)
        problems.push_back(llvm::formatv(
            "node {0}: internal error: {1}",
            quote(nn::Origin::of(found.getLocation()).node), found.str()));
    });
    (void)verify(network->getParentOp());
  }

  const ModelFile &file;
  const onnx::GraphProto &graph;
  func::FuncOp network;
  Block &body;
  TensorBuilder b;
  Folder folder;
  Schedule schedule;
  std::vector<std::string> problems;
  llvm::StringMap<Tensor> tensors;
  Signature signature;
  SmallVector<Value> results;
};

} // namespace

ImportedGraph importer::importGraph(MLIRContext &context, const ModelFile &file,
                                    const ImportOptions &options) {
  context.loadDialect<func::FuncDialect, nn::NNDialect>();
  ImplicitLocOpBuilder b(UnknownLoc::get(&context), &context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(b.getLoc());
  b.setInsertionPointToStart(module->getBody());
  auto network = func::FuncOp::create(b, "main", b.getFunctionType({}, {}));
  std::vector<std::string> problems = GraphImporter(file, network).run(options);
  return {std::move(module), std::move(problems)};
}
