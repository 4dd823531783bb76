//===- Network.cpp - A model on its way through MLIR ----------------------===//

#include "driver/Model/Network.h"

#include "codegen/Target/Core.h"
#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/Origin.h"
#include "dialect/NN/IR/Signature.h"
#include "dialect/NN/Transforms/Passes.h"
#include "dialect/Posit/IR/PositOps.h"
#include "driver/Folder/StageFiles.h"
#include "driver/Model/States.h"
#include "quantizer/Analysis/Inventory.h"
#include "quantizer/Analysis/OutputRoles.h"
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

Network::Network() : context(MLIRContext::Threading::DISABLED) {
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

Expected<std::unique_ptr<Network>>
Network::import(const importer::OnnxModel &model,
                const quantizer::ModelRecord &record, StageFiles &stages) {
  std::unique_ptr<Network> network(new Network);
  if (Error error = model.import(network->context, getPins(record))
                        .moveInto(network->module))
    return error;
  if (Error error = linkStates(network->getSignature(), record.states)
                        .moveInto(network->states))
    return error;
  stages.print(Stage::Imported, *network->module);

  PassManager fusion(&network->context);
  nn::buildFusionPipeline(fusion, record.keepsDeadChannels,
                          record.storesScores);
  if (failed(fusion.run(*network->module)))
    return network->takeDiagnostic("fusion into kernels");
  stages.print(Stage::Fused, *network->module);
  return network;
}

Signature Network::getSignature() const {
  return nn::getSignature(nn::getNetwork(*module));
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

/// Puts first the node of a convolution or a product, by which people know it.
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

eval::Footprint
Network::getFootprint(const codegen::CompiledModel &compiled) const {
  return {.weightBytes = std::ssize(compiled.weights),
          .fp32WeightBytes = getWeightBytes(),
          .arenaBytes = compiled.arenaBytes,
          .arenaLowerBound = compiled.arenaLowerBound,
          .codeBytes = compiled.codeBytes,
          .stackBytes = compiled.stackBytes,
          .optionalBytes = compiled.optionalBytes};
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

Expected<codegen::CompiledModel> Network::compile(const quantizer::Plan &plan,
                                                  const codegen::Target &target,
                                                  StageFiles &stages,
                                                  codegen::Extras extras) {
  if (std::optional<PositFormat> core = codegen::getCoreFormat(target))
    if (Error error = checkFormats(plan, {*core}))
      return error;
  const OwningOpRef<ModuleOp> quantized = module->clone();
  if (Error error = quantizer::applyPlan(*quantized, plan))
    return error;
  if (failed(verify(*quantized)) ||
      failed(quantizer::verifyBoundaries(*quantized)))
    return takeDiagnostic("the check of the quantized network");
  stages.print(Stage::Quantized, *quantized);

  Expected<codegen::CompiledModel> compiled =
      codegen::compile(*quantized, plan.name, target,
                       stages.getCodegenOutputs(), std::move(extras));
  if (!compiled)
    return compiled;
  compiled->states = states;
  // The library has its own, packed copy of the codes.
  quantized.get().walk(
      [](posit::ConstantOp codes) { nn::takeBlob(codes.getValue()); });
  if (!reference && !usesPosits(plan) && runsOnHost(target) &&
      !target.usesPositArithmetic())
    if (Error error = linkReference(*compiled))
      return error;
  return compiled;
}

Expected<eval::Runner> Network::linkStandIn(quantizer::Plan plan,
                                            const codegen::Target &target) {
  Expected<codegen::Target> machine = getStandInTarget(target);
  if (!machine)
    return machine.takeError();
  plan.name = "trial";
  StageFiles none;
  Expected<codegen::CompiledModel> compiled = compile(plan, *machine, none);
  if (!compiled)
    return compiled.takeError();
  auto executable = codegen::Executable::link(*compiled);
  if (!executable)
    return executable.takeError();
  return eval::Runner(std::move(*executable), compiled->signature, states);
}

Error Network::linkReference(const codegen::CompiledModel &compiled) {
  auto executable = codegen::Executable::link(compiled);
  if (!executable)
    return executable.takeError();
  func::FuncOp network = nn::getNetwork(*module);
  reference.emplace(
      std::move(*executable), compiled.signature, states,
      quantizer::findOutputRoles(network, quantizer::FactAnalysis(network)));
  return Error::success();
}

Expected<eval::Runner &> Network::getReference(const codegen::Target &target) {
  if (reference)
    return *reference;
  Expected<codegen::Target> machine = getRunnableTarget(target);
  if (!machine)
    return machine.takeError();
  auto compiled = codegen::compile(*module, "reference", *machine);
  if (!compiled)
    return compiled.takeError();
  if (Error error = linkReference(*compiled))
    return error;
  return *reference;
}

Expected<codegen::Target>
driver::getRunnableTarget(const codegen::Target &target) {
  return runsOnHost(target) && !target.usesPositArithmetic()
             ? target
             : codegen::Target::lookup("host");
}

Expected<codegen::Target>
driver::getStandInTarget(const codegen::Target &target) {
  if (runsOnHost(target))
    return target;
  return codegen::Target::resolve({.arithmetic = target.arithmetic,
                                   .hooks = codegen::getCoreFormat(target)});
}

bool driver::hasHostTwin(const codegen::Target &target) {
  return !runsOnHost(target) && target.usesPositArithmetic();
}

importer::ImportOptions driver::getPins(const quantizer::ModelRecord &record) {
  return {record.dims, record.shapes, record.constants};
}

std::string driver::computeChecksum(ArrayRef<eval::Layer> layers) {
  std::string text;
  for (const eval::Layer &layer : layers)
    text += llvm::formatv(
        "{0} {1} {2}\n", layer.tensor.name, layer.getFormatName(),
        llvm::make_range(layer.tensor.shape.begin(), layer.tensor.shape.end()));
  return computeChecksum(text);
}
