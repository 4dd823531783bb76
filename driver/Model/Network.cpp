//===- Network.cpp - A model on its way through MLIR ----------------------===//

#include "driver/Model/Network.h"

#include "codegen/Contraction/ContractionPlan.h"
#include "codegen/Target/Target.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/InputRounding.h"
#include "dialect/NN/IR/Origin.h"
#include "dialect/NN/IR/Signature.h"
#include "dialect/NN/Transforms/Passes.h"
#include "dialect/NN/Transforms/Selection.h"
#include "dialect/Posit/IR/PositOps.h"
#include "driver/Folder/StageFiles.h"
#include "driver/Model/States.h"
#include "eval/FoundSizes.h"
#include "quantizer/Apply/Quantizer.h"
#include "quantizer/Plan/Request.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace pq;
using namespace pq::driver;

using llvm::Error;
using llvm::Expected;

static std::string describe(const Diagnostic &diagnostic) {
  const nn::Origin origin = nn::Origin::of(diagnostic.getLocation());
  if (origin.opType.empty())
    return diagnostic.str();
  return llvm::formatv("{0} node '{1}': {2}", origin.opType,
                       origin.node.empty() ? origin.tensor : origin.node,
                       diagnostic.str());
}

Network::Network(codegen::Target target)
    : target(std::move(target)), context(MLIRContext::Threading::DISABLED) {
  context.loadDialect<func::FuncDialect, nn::NNDialect, posit::PositDialect>();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error &&
        firstDiagnostic.empty())
      firstDiagnostic = describe(diagnostic);
  });
}

Error Network::takeDiagnostic(StringRef step) {
  const std::string cause = std::exchange(firstDiagnostic, "");
  return llvm::createStringError(step + " failed" +
                                 (cause.empty() ? "" : ": " + cause));
}

/// Returns a copy of a decoder's step, and leaves in `module` a network that
/// takes all its tokens at once.
static OwningOpRef<ModuleOp> splitOffStep(ModuleOp module) {
  OwningOpRef<ModuleOp> step = module.clone();
  func::FuncOp network = nn::getNetwork(module);
  const VaryingSize tokens = nn::getSignature(network).sizes[nn::AddedTokens];
  nn::substituteSizes(
      network, Extents(nn::DecoderSizes, Extent::ofSize(0, 1, tokens.max)),
      tokens);
  network->removeAttr(nn::decoderAttrName);
  return step;
}

/// A long prompt goes through in pieces, so that the arena stays small.
static void limitStep(func::FuncOp step, const codegen::Target &target) {
  std::vector<VaryingSize> sizes = nn::getSignature(step).sizes;
  const int64_t context = sizes[nn::TotalTokens].max;
  const int64_t piece = std::min<int64_t>(context, target.hasOs ? 128 : 4);
  sizes[nn::AddedTokens].max = sizes[nn::ScoredTokens].max = piece;
  const Extent added = Extent::ofSize(nn::AddedTokens, 1, piece);
  nn::substituteSizes(step,
                      {added, Extent::ofSize(nn::TotalTokens, added, context),
                       Extent::ofSize(nn::ScoredTokens, 0, piece)},
                      sizes);
}

Expected<std::unique_ptr<Network>>
Network::import(const importer::OnnxModel &model,
                const quantizer::ModelRecord &record,
                const codegen::Target &target, StageFiles *stages) {
  std::unique_ptr<Network> network(new Network(target));
  if (Error error = model.import(network->context, getPins(record))
                        .moveInto(network->module))
    return error;
  if (Error error = linkStates(network->getSignature(), record.states)
                        .moveInto(network->states))
    return error;
  if (stages)
    stages->print(Stage::Imported, *network->module);

  if (Error error = network->fuse())
    return error;
  if (stages)
    stages->print(Stage::Fused, *network->module);
  if (record.context != 0)
    network->step = splitOffStep(*network->module);
  if (record.states.empty() &&
      !nn::findCandidates(nn::getNetwork(*network->module)).empty()) {
    network->cut = network->module->clone();
    nn::cutSelection(nn::getNetwork(*network->cut));
  }
  return network;
}

Expected<std::unique_ptr<Network>>
Network::importOpenLengths(const importer::OnnxModel &model,
                           const quantizer::ModelRecord &record,
                           const codegen::Target &target) {
  std::unique_ptr<Network> network(new Network(target));
  network->module = model.importOpenLengths(network->context, getPins(record));
  if (Error error = network->fuse())
    return error;
  return network;
}

Error Network::fuse() {
  PassManager fusion(&context);
  nn::buildFusionPipeline(fusion);
  return failed(fusion.run(*module)) ? takeDiagnostic("fusion into kernels")
                                     : Error::success();
}

const quantizer::Inventory &Network::getInventory() {
  return inventory ? *inventory
                   : inventory.emplace(nn::getNetwork(getJudgedModule()));
}

Signature Network::getSignature() const {
  return nn::getSignature(nn::getNetwork(*module));
}

Signature Network::getJudgedSignature() const {
  return nn::getSignature(nn::getNetwork(getJudgedModule()));
}

bool Network::expectsMissingValues() const {
  return module.get()
      .walk([](nn::MapOp map) {
        const StringRef type = nn::Origin::of(map.getLoc()).opType;
        return type == "Imputer" || type.starts_with("TreeEnsemble")
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

void Network::judge(eval::Runner &runner) const {
  if (!getSignature().findsSizes())
    return;
  func::FuncOp network = nn::getNetwork(*module);
  const auto kernels =
      llvm::to_vector_of<Value>(network.getOps<nn::KernelOp>());
  std::vector<int> numbers;
  for (Value result :
       cut ? nn::findCandidates(network)
           : SmallVector<Value>(network.front().getTerminator()->getOperands()))
    numbers.push_back(
        static_cast<int>(llvm::find(kernels, result) - kernels.begin()));
  runner.judgeBy(getJudgedSignature().outputs, std::move(numbers));
}

std::unique_ptr<eval::SampleSource>
Network::completeSizes(std::unique_ptr<eval::SampleSource> samples) {
  const Signature judged = getJudgedSignature();
  const bool varies = llvm::any_of(judged.outputs, [&](const TensorSpec &each) {
    const SmallVector<int64_t> used = multiplyAll(each.extents).listSizes();
    return !used.empty() && judged.sizes[used.back()].isFound;
  });
  // An extra run would advance a stream.
  if (!varies || !states.empty())
    return samples;
  return eval::withFoundSizes(std::move(samples),
                              [this] { return getReference(); });
}

void Network::completePlan(quantizer::Plan &plan) const {
  if (cut)
    quantizer::completePlan(*module, plan,
                            "it is selected from, or follows a selection");
}

std::vector<eval::Layer> Network::getLayers(const quantizer::Plan &plan) const {
  llvm::StringMap<std::optional<quantizer::Assignment>> assignments;
  for (const quantizer::TensorPlan &tensor : plan.tensors)
    if (tensor.kind == quantizer::TensorKind::Activation)
      assignments[tensor.name] = tensor.assignment;

  std::vector<eval::Layer> layers;
  for (auto kernel : nn::getNetwork(*module).getOps<nn::KernelOp>()) {
    const auto nodes = kernel.getNodes().getAsValueRange<StringAttr>();
    layers.push_back({nn::getTensorSpec(kernel.getName(), kernel.getType()),
                      std::vector<std::string>(nodes.begin(), nodes.end()),
                      assignments.lookup(kernel.getName())});
  }
  return layers;
}

/// Puts a convolution's or a product's node first, since it names the layer.
static std::vector<std::string> rankNodes(nn::KernelOp kernel,
                                          std::vector<std::string> nodes) {
  kernel.walk([&](Operation *op) {
    const auto own = llvm::find(nodes, nn::Origin::of(op->getLoc()).node);
    if (nn::isContraction(op) && own != nodes.end())
      std::rotate(nodes.begin(), own, own + 1);
  });
  return nodes;
}

std::vector<KernelRecord>
Network::describeKernels(const quantizer::Plan &plan,
                         const codegen::CompiledModel &compiled) const {
  std::vector<KernelRecord> records;
  for (auto [kernel, layer, code] :
       llvm::zip_equal(nn::getNetwork(*module).getOps<nn::KernelOp>(),
                       getLayers(plan), compiled.kernels))
    records.push_back({.name = layer.tensor.name,
                       .nodes = rankNodes(kernel, layer.nodes),
                       .function = code.function,
                       .multiplyAdds = quantizer::countWork(kernel) -
                                       nn::countElements(kernel),
                       .storedBytes = layer.getStoredBytes(),
                       .threads = code.threads});
  return records;
}

int64_t Network::getWeightBytes() const {
  func::FuncOp network = nn::getNetwork(*module);
  auto removed = network->getAttrOfType<IntegerAttr>(nn::removedBytesName);
  int64_t bytes = removed ? removed.getInt() : 0;
  for (auto constant : network.getOps<nn::ConstantOp>())
    bytes += nn::getTensorBytes(constant.getType());
  return bytes;
}

int64_t Network::estimateWork() const {
  // An activation function or a rounding, against one multiply-add.
  constexpr int64_t elementWork = 8;
  int64_t work = 0;
  for (auto kernel : nn::getNetwork(*module).getOps<nn::KernelOp>()) {
    work += quantizer::countWork(kernel);
    kernel.walk([&](Operation *op) {
      if (!isa<nn::MapOp, nn::PoolOp, nn::ReduceOp, nn::SoftmaxOp>(op) &&
          !nn::isContraction(op) && !nn::isSequential(op))
        return;
      int64_t elements = nn::countElements(op->getResult(0));
      if (op->getNumOperands() != 0)
        elements = std::max(elements, nn::countElements(op->getOperand(0)));
      auto recur = op->getParentOfType<nn::RecurOp>();
      work += elementWork * elements * (recur ? nn::getShape(recur)[0] : 1);
    });
  }
  return work;
}

report::Footprint
Network::getFootprint(const codegen::CompiledModel &compiled) const {
  return {.weightBytes = std::ssize(compiled.weights),
          .fp32WeightBytes = getWeightBytes(),
          .arenaBytes = compiled.arenaBytes,
          .arenaLowerBound = compiled.arenaLowerBound,
          .codeBytes = compiled.codeBytes,
          .stackBytes = compiled.stackBytes,
          .optionalBytes = compiled.optionalBytes,
          .stateBytes = compiled.stateBytes};
}

bool driver::usesPosits(const quantizer::Plan &plan) {
  return llvm::any_of(plan.tensors, [](const quantizer::TensorPlan &tensor) {
    return tensor.assignment.has_value();
  });
}

bool driver::runsOnHost(const codegen::Target &target) {
  return !llvm::errorToBool(target.checkRunsOnHost());
}

static Error checkFormats(const quantizer::Plan &plan, quantizer::Core core) {
  for (const quantizer::TensorPlan &tensor : plan.tensors)
    if (tensor.assignment)
      if (Error error = core.checkTakes(tensor.assignment->format.width,
                                        tensor.assignment->format.es,
                                        "the plan's '" + tensor.name + "'"))
        return error;
  return Error::success();
}

Expected<codegen::CompiledModel>
Network::compileFor(const codegen::Target &machine, const quantizer::Plan &plan,
                    StageFiles *stages, codegen::Extras extras) {
  if (std::optional<PositFormat> core = codegen::getCoreFormat(machine))
    if (Error error = checkFormats(plan, {*core}))
      return error;
  const OwningOpRef<ModuleOp> quantized = (step ? step : module)->clone();
  std::optional<quantizer::Plan> whole;
  if (cut)
    completePlan(whole.emplace(plan));
  if (Error error = quantizer::applyPlan(*quantized, whole ? *whole : plan))
    return error;
  if (step)
    limitStep(nn::getNetwork(*quantized), machine);
  if (failed(verify(*quantized)) ||
      failed(quantizer::verifyBoundaries(*quantized)))
    return takeDiagnostic("the check of the quantized network");
  if (stages)
    stages->print(Stage::Quantized, *quantized);

  Expected<codegen::CompiledModel> compiled = codegen::compile(
      *quantized, plan.name.empty() ? "trial" : plan.name, machine,
      stages ? stages->getCodegenOutputs() : codegen::StageOutputs(),
      std::move(extras));
  if (!compiled)
    return compiled;
  compiled->states = states;
  // The library has its own, packed copy of the codes.
  quantized.get().walk(
      [](posit::ConstantOp codes) { nn::takeBlob(codes.getValue()); });
  if (!reference && !step && !usesPosits(plan) && runsOnHost(machine) &&
      !machine.usesPositArithmetic())
    if (Error error = linkReference(*compiled))
      return error;
  return compiled;
}

Expected<eval::Runner>
Network::link(const codegen::CompiledModel &compiled,
              std::vector<quantizer::OutputRole> roles) const {
  auto executable = execution::Executable::link(compiled);
  if (!executable)
    return executable.takeError();
  eval::Runner runner(std::move(*executable), getSignature(), states,
                      std::move(roles));
  judge(runner);
  return runner;
}

Expected<eval::Runner> Network::buildForHost(const quantizer::Plan &plan) {
  Expected<codegen::Target> machine =
      runsOnHost(target)
          ? target
          : codegen::Target::resolve({.arithmetic = target.arithmetic,
                                      .hooks = codegen::getCoreFormat(target)});
  if (!machine)
    return machine.takeError();
  Expected<codegen::CompiledModel> compiled = compileFor(*machine, plan);
  return compiled ? link(*compiled) : compiled.takeError();
}

Expected<eval::Runner> Network::buildForTrace(const quantizer::Plan &plan) {
  auto machine =
      codegen::Target::resolve({.hooks = codegen::getCoreFormat(target)});
  if (!machine)
    return machine.takeError();
  Expected<codegen::CompiledModel> compiled = compileFor(*machine, plan);
  if (!compiled)
    return compiled.takeError();
  auto executable =
      execution::Executable::link(*compiled, /*tracesQuire=*/true);
  if (!executable)
    return executable.takeError();
  return eval::Runner(std::move(*executable), getSignature(), states);
}

static SmallVector<Operation *> listContractions(ModuleOp module) {
  SmallVector<Operation *> contractions;
  module.walk([&](Operation *op) {
    if (nn::isContraction(op))
      contractions.push_back(op);
  });
  return contractions;
}

Expected<llvm::StringMap<int64_t>>
Network::findInputBits(const quantizer::Plan &plan) const {
  llvm::StringMap<int64_t> bits;
  if (target.usesPositArithmetic())
    return bits;
  const OwningOpRef<ModuleOp> quantized = module.get().clone();
  if (Error error = quantizer::applyPlan(*quantized, plan))
    return error;
  for (auto [exact, planned] : llvm::zip_equal(listContractions(*module),
                                               listContractions(*quantized))) {
    if (!planned->hasAttr(nn::roundsInputAttrName) &&
        !planned->hasAttr(nn::roundsToBytesAttrName))
      continue;
    if (const auto chosen = codegen::ContractionPlan::choose(planned, target);
        chosen.roundsInput)
      bits[quantizer::getOuterValue(exact->getOperand(1))
               .getDefiningOp<nn::ConstantOp>()
               .getName()] = chosen.inputBits;
  }
  return bits;
}

Error Network::linkReference(const codegen::CompiledModel &compiled) {
  return link(compiled, getInventory().getOutputRoles().vec())
      .moveInto(reference);
}

Expected<eval::Runner &> Network::getReference() {
  if (reference)
    return *reference;
  Expected<codegen::Target> machine = getReferenceTarget(target);
  if (!machine)
    return machine.takeError();
  auto compiled = codegen::compile(*module, "reference", *machine);
  if (!compiled)
    return compiled.takeError();
  if (Error error = linkReference(*compiled))
    return error;
  if (step)
    if (Error error = checkCausal())
      return error;
  return *reference;
}

/// An export that was traced with one token may lack the mask for several.
Error Network::checkCausal() {
  const Signature signature = getSignature().at(2);
  eval::Sample sample{.inputs = {}, .label = std::nullopt, .sizes = {2}};
  for (const TensorSpec &input : signature.inputs)
    sample.inputs.emplace_back(input.getBytes());
  std::vector<std::vector<char>> firstRows;
  for (const char second : {0, 1}) {
    sample.inputs.back()[sizeof(int64_t)] = second;
    if (Error error = reference->run(sample, 0))
      return error;
    ArrayRef<char> logits = reference->getOutputs().front();
    firstRows.push_back(logits.take_front(logits.size() / 2));
  }
  if (llvm::all_equal(firstRows))
    return Error::success();
  reference.reset();
  return llvm::createStringError(
      "--context: the model lets a token see those after it, so it cannot take "
      "a prompt; export it again, traced with several tokens");
}

Expected<codegen::Target>
driver::getReferenceTarget(const codegen::Target &target) {
  return runsOnHost(target) && !target.usesPositArithmetic()
             ? target
             : codegen::Target::lookup("host");
}

bool driver::hasBitExactHostBuild(const codegen::Target &target) {
  return !runsOnHost(target) && target.usesPositArithmetic();
}

importer::ImportOptions driver::getPins(const quantizer::ModelRecord &record) {
  return {record.dims,        record.shapes,  record.constants,
          record.varyingDims, record.context, record.hasOldGraph,
          record.bounds};
}

std::string driver::computeChecksum(ArrayRef<eval::Layer> layers) {
  std::string text;
  for (const eval::Layer &layer : layers)
    text += llvm::formatv(
        "{0} {1} {2}\n", layer.tensor.name, layer.getFormatName(),
        llvm::make_range(layer.tensor.shape.begin(), layer.tensor.shape.end()));
  return computeChecksum(text);
}
