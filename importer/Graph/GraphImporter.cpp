//===- GraphImporter.cpp - Converts a model's graph, node by node ---------===//

#include "importer/Graph/GraphImporter.h"
#include "dialect/NN/IR/Origin.h"
#include "dialect/NN/IR/Signature.h"
#include "importer/Convert/Scope.h"
#include "importer/Onnx/TensorData.h"

#include "mlir/IR/Verifier.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using llvm::Error;

namespace {

/// Converts the boundary of the model, and leaves its nodes to a scope.
class GraphImporter {
public:
  GraphImporter(const ModelFile &file, func::FuncOp network)
      : file(file), graph(file.getProto().graph()), network(network),
        body(*network.addEntryBlock()), state(file, network.getLoc(), body) {}

  std::vector<std::string> run(const ImportOptions &options) {
    Schedule schedule = scheduleNodes(graph);
    problems = std::move(schedule.problems);
    if (int64_t opset = file.getOpsets().lookup(""); opset > newestOpset)
      problems.push_back(llvm::formatv(
          "the model uses opset {0}, but the newest that is supported is {1}",
          opset, newestOpset));
    Scope scope(state, std::move(schedule));
    scope.addInitializers();
    for (const PinnedInput &input :
         pinInputs(b.getContext(), file.getInputs(), options, problems))
      state.report("input " + quote(input.spec.name),
                   scope.define(input.spec.name, addInput(input)));
    scope.addNodes();
    for (const onnx::ValueInfoProto &output : graph.output())
      state.report("output " + quote(output.name()),
                   addOutput(output, scope.lookup(output.name())));
    finish();
    return std::move(problems);
  }

private:
  Tensor addInput(const PinnedInput &input) {
    const TensorSpec &spec = input.spec;
    state.locate(spec.name, "Input");
    if (input.value)
      return b.constant({input.value, spec.type});
    signature.inputs.push_back(spec);
    Type element = nn::getElementType(b.getContext(), spec.type);
    Value argument = body.addArgument(
        RankedTensorType::get(spec.shape, element), b.getLoc());
    return b.enter(argument, spec.type);
  }

  Error addOutput(const onnx::ValueInfoProto &info, Tensor output) {
    if (!output)
      return Error::success();
    state.locate(info.name(), "Output");
    output.value = b.leave(output);
    if (Error error = state.folder.foldNewOps(output))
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
    state.folder.eraseDeadOps();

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
  ImportState state;
  TensorBuilder &b = state.b;
  std::vector<std::string> &problems = state.problems;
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
