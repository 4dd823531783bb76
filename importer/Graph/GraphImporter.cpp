//===- GraphImporter.cpp - Converts a model's graph, node by node ---------===//

#include "importer/Graph/GraphImporter.h"
#include "dialect/NN/IR/Origin.h"
#include "dialect/NN/IR/Signature.h"
#include "importer/Convert/Scope.h"
#include "importer/Graph/Decoder.h"
#include "importer/Onnx/TensorData.h"
#include "support/Spelling.h"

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

  ImportedGraph run(const ImportOptions &options, bool measuresLengths) {
    state.lengths.bounds = options.bounds;
    state.lengths.measures = measuresLengths;
    state.makesOldGraph = options.makesOldGraph;
    Schedule schedule = scheduleNodes(graph);
    problems.append(schedule.problems);
    if (int64_t opset = file.getOpsets().lookup(""); opset > newestOpset)
      problems.add("", makeError("the model uses opset {0}, but the newest "
                                 "that is supported is {1}",
                                 opset, newestOpset));
    if (options.context == 0)
      importWhole(std::move(schedule), options);
    else
      state.report("--context", importStep(schedule, options));
    if (!options.makesOldGraph)
      tieWeights(body);
    checkBounds(options);
    const bool hasOpenLengths = !state.lengths.open.empty();
    if (measuresLengths)
      returnOpenLengths();
    finish();
    return {nullptr, nameSizes(problems.getLines()), problems.getOptions(),
            hasOpenLengths && options.context == 0, places};
  }

private:
  void importWhole(Schedule schedule, const ImportOptions &options) {
    Scope scope(state, std::move(schedule));
    scope.addInitializers();
    for (const PinnedInput &input :
         pinInputs(b.getContext(), file.getInputs(), options, sizes, problems))
      state.report("input " + quote(input.spec.name),
                   scope.define(input.spec.name, addInput(input)));
    if (!file.getInputs().empty() && file.getInputs().back().name == seedName)
      state.seed = scope.lookup(seedName);
    scope.addNodes();
    if (problems.getOptions().empty())
      scope.suggestCut();
    for (const onnx::ValueInfoProto &output : graph.output()) {
      const Tensor tensor = scope.lookup(output.name());
      places.emplace_back(results.size());
      if (tensor.type == DataType::Sequence)
        places.back().reset();
      state.report("output " + quote(output.name()),
                   addOutput(output.name(), tensor));
    }
  }

  void checkBounds(const ImportOptions &options) {
    const llvm::StringSet<> &names = state.lengths.names;
    for (const std::string &name : llvm::make_first_range(options.bounds))
      if (problems.empty() && name != anyLengthName && !names.contains(name))
        problems.add(
            "--bound",
            makeError("no length named {0} depends on the data{1}", quote(name),
                      Spelling(name).considerAll(names.keys()).suggest()));
  }

  void returnOpenLengths() {
    results.clear();
    signature.outputs.clear();
    for (auto [name, find] : state.lengths.open) {
      results.push_back(find.getInput());
      signature.outputs.push_back({name, DataType::Int64, {}});
      find.erase();
    }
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
                   sizes, problems))
      if (Error error = decoder.define(input.spec.name, addInput(input)))
        return error;
    sizes = decoder.getSizes();
    llvm::Expected<Tensor> logits =
        decoder.run(addInput({decoder.describeTokens(), {}}));
    if (logits && sizes.back().isFound)
      return makeError("no length in a decoder can depend on the data");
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
    if (output.type == DataType::Sequence) {
      for (auto [number, element] : llvm::enumerate(b.unpack(output)))
        if (Error error = addOutput(name + "." + llvm::utostr(number), element))
          return error;
      return Error::success();
    }
    if (output.type == DataType::String) {
      output.type = DataType::Int64;
      const auto strings = llvm::make_first_range(state.strings);
      signature.classes.assign(strings.begin(), strings.end());
    }
    if (!isExternal(output.type))
      return makeError("it is {0}, which a library cannot give",
                       getInfo(output.type).name);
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
    signature.sizes = sizes;
    func::ReturnOp::create(b, network.getLoc(), results);
    network.setType(b.getFunctionType(
        TypeRange(body.getArguments()).take_front(signature.inputs.size()),
        ValueRange(results).getTypes()));
    const std::vector<std::string> broken =
        state.folder.rules.finish(signature);
    if (problems.empty())
      problems.append(broken);
    nn::setSignature(network, signature);
    state.folder.eraseDeadOps();
    if (network->hasAttr(nn::decoderAttrName) && problems.empty())
      state.report("--context", finishDecoder(network));

    ScopedDiagnosticHandler handler(b.getContext(), [&](Diagnostic &found) {
      if (found.getSeverity() == DiagnosticSeverity::Error)
        problems.add("node " + quote(nn::Origin::of(found.getLocation()).node),
                     "internal error: " + found.str());
    });
    if (body.getNumArguments() == network.getNumArguments())
      (void)verify(network->getParentOp());
  }

  /// Turns each "s0[1..64]" in the problems into that size's name.
  std::vector<std::string> nameSizes(std::vector<std::string> lines) const {
    const llvm::Regex size(R"(s([0-9]+)\[[^][]*\])");
    for (std::string &problem : lines) {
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
    return lines;
  }

  const ModelFile &file;
  const onnx::GraphProto &graph;
  func::FuncOp network;
  Block &body;
  ImportState state;
  TensorBuilder &b = state.b;
  Problems &problems = state.problems;
  std::vector<VaryingSize> &sizes = state.lengths.sizes;
  Signature signature;
  std::vector<std::optional<size_t>> places;
  SmallVector<Value> results;
};

} // namespace

ImportedGraph importer::importGraph(MLIRContext &context, const ModelFile &file,
                                    const ImportOptions &options,
                                    bool measuresLengths) {
  context.loadDialect<func::FuncDialect, nn::NNDialect>();
  ImplicitLocOpBuilder b(UnknownLoc::get(&context), &context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(b.getLoc());
  b.setInsertionPointToStart(module->getBody());
  auto network = func::FuncOp::create(b, "main", b.getFunctionType({}, {}));
  ImportedGraph graph =
      GraphImporter(file, network).run(options, measuresLengths);
  graph.module = std::move(module);
  return graph;
}
