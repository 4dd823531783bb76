//===- GraphImporter.cpp - Converts a model's graph, node by node ---------===//

#include "importer/Graph/GraphImporter.h"
#include "dialect/NN/IR/Origin.h"
#include "dialect/NN/IR/Signature.h"
#include "importer/Convert/Scope.h"
#include "importer/Graph/Decoder.h"
#include "importer/Onnx/TensorData.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/Regex.h"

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
    state.makesOldGraph = options.makesOldGraph;
    Schedule schedule = scheduleNodes(graph);
    problems = std::move(schedule.problems);
    if (int64_t opset = file.getOpsets().lookup(""); opset > newestOpset)
      problems.push_back(llvm::formatv(
          "the model uses opset {0}, but the newest that is supported is {1}",
          opset, newestOpset));
    if (options.context == 0)
      importWhole(std::move(schedule), options);
    else
      state.report("--context", importStep(schedule, options));
    if (!options.makesOldGraph)
      tieWeights(body);
    finish();
    return std::move(problems);
  }

private:
  void importWhole(Schedule schedule, const ImportOptions &options) {
    Scope scope(state, std::move(schedule));
    scope.addInitializers();
    for (const PinnedInput &input :
         pinInputs(b.getContext(), file.getInputs(), options, signature.sizes,
                   problems))
      state.report("input " + quote(input.spec.name),
                   scope.define(input.spec.name, addInput(input)));
    scope.addNodes();
    for (const onnx::ValueInfoProto &output : graph.output())
      state.report("output " + quote(output.name()),
                   addOutput(output.name(), scope.lookup(output.name())));
  }

  Error importStep(const Schedule &schedule, const ImportOptions &options) {
    llvm::Expected<DecoderInputs> inputs = DecoderInputs::find(file);
    if (!inputs)
      return inputs.takeError();
    if (!options.ranges.empty())
      return makeError("a decoder's other inputs cannot vary in size");
    DecoderImporter decoder(state, schedule, *inputs, options);
    network->setAttr(nn::decoderAttrName, b.getUnitAttr());
    for (const PinnedInput &input :
         pinInputs(b.getContext(), inputs->others, decoder.getPinsOfOthers(),
                   signature.sizes, problems))
      if (Error error = decoder.define(input.spec.name, addInput(input)))
        return error;
    signature.sizes = decoder.getSizes();
    llvm::Expected<Tensor> logits =
        decoder.run(addInput({decoder.describeTokens(), {}}));
    return logits ? addOutput("logits", *logits) : logits.takeError();
  }

  Tensor addInput(const PinnedInput &input) {
    const TensorSpec &spec = input.spec;
    state.locate(spec.name, "Input");
    if (input.value)
      return b.broadcast(b.constant({input.value, spec.type}),
                         spec.getExtents());
    signature.inputs.push_back(spec);
    Type element = nn::getElementType(b.getContext(), spec.type);
    Value argument = body.addArgument(
        nn::getTensorType(spec.getExtents(), element), b.getLoc());
    return b.enter(argument, spec.type);
  }

  Error addOutput(const std::string &name, Tensor output) {
    if (!output)
      return Error::success();
    state.locate(name, "Output");
    output.value = b.leave(output);
    if (Error error = state.folder.foldNewOps(output))
      return error;
    results.push_back(output.value);
    signature.outputs.push_back(
        {name, output.type, nn::getShape(output.value).vec()});
    return Error::success();
  }

  void finish() {
    func::ReturnOp::create(b, network.getLoc(), results);
    network.setType(b.getFunctionType(
        TypeRange(body.getArguments()).take_front(signature.inputs.size()),
        ValueRange(results).getTypes()));
    if (problems.empty())
      problems = state.folder.rules.finish(signature);
    nn::setSignature(network, signature);
    state.folder.eraseDeadOps();
    if (network->hasAttr(nn::decoderAttrName) && problems.empty())
      state.report("--context", finishDecoder(network));
    nameSizes();

    ScopedDiagnosticHandler handler(b.getContext(), [&](Diagnostic &found) {
      if (found.getSeverity() == DiagnosticSeverity::Error)
        problems.push_back(llvm::formatv(
            "node {0}: internal error: {1}",
            quote(nn::Origin::of(found.getLocation()).node), found.str()));
    });
    if (body.getNumArguments() == network.getNumArguments())
      (void)verify(network->getParentOp());
  }

  /// Turns each "s0[1..64]" in the problems into that size's name.
  void nameSizes() {
    const llvm::Regex size(R"(s([0-9]+)\[[^][]*\])");
    for (std::string &problem : problems) {
      SmallVector<StringRef> found;
      for (size_t number = 0; size.match(problem, &found) &&
                              llvm::to_integer(found[1], number) &&
                              number < signature.sizes.size();) {
        std::string name = signature.sizes[number].name;
        llvm::replace(name, '[', '(');
        problem.replace(found[0].data() - problem.data(), found[0].size(),
                        name);
      }
    }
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
