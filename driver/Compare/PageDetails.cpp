//===- PageDetails.cpp - Gathers what only report.html shows --------------===//

#include "driver/Compare/PageDetails.h"

#include "dialect/NN/IR/Signature.h"
#include "driver/Folder/PublicPaths.h"
#include "quantizer/Analysis/StoredTensors.h"

using namespace llvm;
using namespace pq;
using namespace pq::driver;

/// In the units of estimateWork.
static constexpr int64_t affordableWork = 1'000'000'000;
static constexpr int64_t leastSamples = 4;
static constexpr int64_t mostSamples = 256;

void driver::addLayout(report::Details &details, const Network &network,
                       const quantizer::Plan &plan,
                       const codegen::CompiledModel &compiled) {
  details.layers.clear();
  for (auto [layer, record, code] :
       zip_equal(network.getLayers(plan),
                 network.describeKernels(plan, compiled), compiled.kernels))
    details.layers.push_back(
        {layer, record.multiplyAdds, code.weightBytes, code.codeBytes});
  details.buffers = compiled.buffers;
}

static Error addActivations(report::Details &details, Session &session) {
  DenseMap<size_t, report::TensorDetails *> results;
  for (report::TensorDetails &tensor : details.tensors)
    if (tensor.plan->kind == quantizer::TensorKind::Activation)
      results[tensor.layer] = &tensor;
  if (results.empty())
    return Error::success();
  Expected<eval::Runner &> reference = session.getReference();
  if (!reference)
    return reference.takeError();

  eval::SampleSource &all = session.getSamples();
  const int64_t affordable =
      affordableWork / (session.getNetwork().estimateWork() + 1);
  const int64_t count =
      std::min(all.size(), std::clamp(affordable, leastSamples, mostSamples));
  eval::Subset samples = session.getNetwork().takeSamples(all, count);
  auto observe = [&](int kernel, void *stored) {
    if (report::TensorDetails *tensor = results.lookup(kernel))
      tensor->magnitudes.add(*tensor->plan,
                             ArrayRef(static_cast<const float *>(stored),
                                      product_of(tensor->plan->shape)));
  };
  std::set<size_t> hashes;
  Error error = samples.forEach([&](const eval::Sample &sample) {
    hash_code hash = 0;
    for (const std::vector<char> &input : sample.inputs)
      hash = hash_combine(hash, StringRef(input.data(), input.size()));
    hashes.insert(hash);
    return reference->run(sample, details.samples++, observe);
  });
  if (!error && std::ssize(hashes) < leastSamples &&
      session.getDataRole() != report::DataRole::Synthetic)
    error =
        createStringError("a histogram of so few samples would give them away");
  if (error) {
    details.samples = 0;
    for (report::TensorDetails *tensor : make_second_range(results))
      tensor->magnitudes = {};
  }
  return error;
}

void driver::addTensors(report::Details &details, Session &session,
                        const quantizer::Plan &plan) {
  session.listener.progress("taking histograms for the report");
  mlir::func::FuncOp network = nn::getNetwork(session.getNetwork().getModule());
  DenseMap<mlir::Value, size_t> firstLayers;
  for (auto [layer, kernel] : enumerate(network.getOps<nn::KernelOp>())) {
    firstLayers[kernel] = layer;
    for (const mlir::Value operand : kernel.getInputs())
      firstLayers.try_emplace(operand, layer);
  }
  // A saved plan holds its names as JSON does.
  StringMap<const quantizer::TensorPlan *> entries;
  for (const quantizer::TensorPlan &entry : plan.tensors)
    entries[quantizer::toJsonText(entry.name)] = &entry;

  for (const quantizer::StoredTensor &stored :
       quantizer::findStoredTensors(network)) {
    report::TensorDetails tensor{entries.at(quantizer::toJsonText(stored.name)),
                                 firstLayers.lookup(stored.value)};
    if (stored.kind == quantizer::TensorKind::Weight) {
      std::vector<float> splat;
      tensor.magnitudes.add(*tensor.plan,
                            quantizer::getWeightValues(stored.value, splat));
    }
    details.tensors.push_back(std::move(tensor));
  }
  std::ranges::sort(
      details.tensors, {}, [](const report::TensorDetails &tensor) {
        return std::tuple(tensor.layer, tensor.plan->kind, tensor.plan);
      });
  // A missing chart must not fail a finished build.
  if (Error error = addActivations(details, session))
    details.whyNoSamples =
        hidePaths(session.options, toString(std::move(error)));
}

Listener driver::keepWarnings(const Listener &listener,
                              const ModelOptions &options,
                              std::vector<std::string> &warnings) {
  Listener keeper = listener;
  keeper.warning = [passOn = listener.warning, &options,
                    &warnings](const Twine &text) {
    warnings.push_back(
        StringRef(hidePaths(options, text.str())).split('\n').first.str());
    passOn(text);
  };
  return keeper;
}
