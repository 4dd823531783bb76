//===- ChoosePlan.cpp - Chooses each stored tensor's format ---------------===//

#include "quantizer/FitActivation.h"
#include "quantizer/FitWeight.h"
#include "quantizer/Masks.h"
#include "quantizer/Quantizer.h"
#include "quantizer/StoredTensors.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

// Where no format is named.
static constexpr unsigned narrowWidth = 8;
static constexpr unsigned wideWidth = 16;
/// A tensor is widened if, outliers aside, it falls short of this when narrow.
static constexpr double minNarrowDb = 28;
/// An activation of this size or less costs nothing to widen.
static constexpr int64_t maxTinySize = 1024;

using Histograms = DenseMap<Value, Histogram>;

/// Streams the runner's samples into a histogram for each activation.
static llvm::Expected<Histograms> calibrate(func::FuncOp network,
                                            ArrayRef<StoredTensor> tensors,
                                            Runner &runner) {
  Histograms histograms;
  for (const StoredTensor &tensor : tensors)
    if (tensor.kind == TensorKind::Activation)
      histograms.try_emplace(tensor.value);
  auto kernels = llvm::to_vector(network.getOps<nn::KernelOp>());
  if (llvm::Error error = runner.run([&](int index, void *result) {
        nn::KernelOp kernel = kernels[index];
        auto found = histograms.find(kernel);
        if (found != histograms.end())
          found->second.add(ArrayRef(static_cast<const float *>(result),
                                     kernel.getType().getNumElements()));
      }))
    return error;
  for (const StoredTensor &tensor : tensors)
    if (tensor.kind == TensorKind::Activation &&
        histograms.at(tensor.value).hasNaN())
      return llvm::createStringError(
          "calibration found NaN in tensor '" + tensor.name +
          "' of the FP32 model: check the calibration data");
  return histograms;
}

namespace {

/// Plans tensors one by one, in the network's order.
class Planner {
public:
  Planner(func::FuncOp network, const Request &request, Histograms histograms)
      : request(request), masks(network), histograms(std::move(histograms)) {}

  void add(const StoredTensor &tensor);
  Plan takePlan() { return std::move(plan); }

private:
  const FormatRequest &getFormatRequest(TensorKind kind) const {
    return kind == TensorKind::Weight ? request.weights : request.activations;
  }
  const Histogram *getHistogram(Value tensor) const;
  std::optional<size_t> findCodeSource(const StoredTensor &tensor) const;
  StringRef whyFloat(Value tensor) const;
  SearchSpace getSpace(TensorKind kind) const;
  void planWeight(const StoredTensor &tensor, TensorPlan &entry);
  void planActivation(const StoredTensor &tensor, TensorPlan &entry);
  void search(SearchSpace space, TensorPlan &entry,
              function_ref<Fit(const SearchSpace &)> fit) const;

  Request request;
  MaskAnalysis masks;
  Histograms histograms;
  WeightFitter weightFitter;
  Plan plan;
  /// For each activation, the entry under which its values were rounded.
  DenseMap<Value, size_t> codeSources;
};

} // namespace

const Histogram *Planner::getHistogram(Value tensor) const {
  auto found = histograms.find(tensor);
  return found == histograms.end() ? nullptr : &found->second;
}

/// The entry whose codes the kernel of `tensor` can pass on unchanged.
std::optional<size_t>
Planner::findCodeSource(const StoredTensor &tensor) const {
  auto kernel = tensor.value.getDefiningOp<nn::KernelOp>();
  if (!kernel || !canWorkOnCodes(kernel))
    return std::nullopt;
  std::optional<size_t> source;
  for (Value input :
       llvm::make_filter_range(kernel.getInputs(), isFloatTensor)) {
    auto found = codeSources.find(input);
    if (found == codeSources.end() || !plan.tensors[found->second].assignment ||
        (source && *source != found->second))
      return std::nullopt;
    source = found->second;
  }
  return source;
}

/// Why no posit can hold `tensor`, or nothing if one can.
StringRef Planner::whyFloat(Value tensor) const {
  auto kernel = tensor.getDefiningOp<nn::KernelOp>();
  if (kernel && kernel.holdsState())
    return "stays fp32: it holds the state of a recurrent layer";
  const Histogram *seen = getHistogram(tensor);
  if (masks.isMask(tensor) || (seen && masks.feedsSoftmax(tensor) &&
                               seen->getMin() <= -MaskAnalysis::minMagnitude))
    return "stays fp32: it holds the mask of a softmax";
  if (masks.mayBeNonFinite(tensor) || (seen && seen->hasInfinity()))
    return "stays fp32: it holds values that are not finite";
  return {};
}

SearchSpace Planner::getSpace(TensorKind kind) const {
  const FormatRequest &format = getFormatRequest(kind);
  bool named = format.kind == FormatRequest::Kind::Posit;
  return {named ? format.width : narrowWidth, format.es, request.rounding,
          /*flush=*/request.rounding == Rounding::Nearest};
}

void Planner::search(SearchSpace space, TensorPlan &entry,
                     function_ref<Fit(const SearchSpace &)> fit) const {
  Fit best = fit(space);
  std::optional<double> db = best.bulk.getDb();
  if (getFormatRequest(entry.kind).kind == FormatRequest::Kind::Automatic &&
      space.width == narrowWidth && db && *db < minNarrowDb) {
    entry.note = llvm::formatv(
        "widened: {0} bits would give most values {1:F1} dB", narrowWidth, *db);
    space.width = wideWidth;
    best = fit(space);
  }
  entry.expectedDb = best.all.getDb();
  entry.assignment = std::move(best.assignment);
}

void Planner::planWeight(const StoredTensor &tensor, TensorPlan &entry) {
  std::vector<float> storage;
  ArrayRef<float> values = getWeightValues(tensor.value, storage);
  search(getSpace(tensor.kind), entry, [&](const SearchSpace &space) {
    return weightFitter.fit(values, entry.shape, tensor.channelAxis, space);
  });
}

void Planner::planActivation(const StoredTensor &tensor, TensorPlan &entry) {
  SearchSpace space = getSpace(tensor.kind);
  // Truncation goes toward the code 0. Without flushing, or with an offset, it
  // would raise every tiny probability.
  auto kernel = tensor.value.getDefiningOp<nn::KernelOp>();
  bool truncatesProbabilities =
      request.rounding == Rounding::Truncate &&
      !kernel.getBody()->getOps<nn::SoftmaxOp>().empty();
  space.flush |= truncatesProbabilities;

  const Histogram *seen = getHistogram(tensor.value);
  if (request.activations.kind == FormatRequest::Kind::Automatic &&
      (!seen || kernel.getType().getNumElements() <= maxTinySize))
    space.width = wideWidth;
  if (!seen) {
    entry.assignment = getWideAssignment(space);
    entry.note = "not calibrated";
    return;
  }
  search(space, entry, [&](const SearchSpace &candidate) {
    return fitActivation(*seen, candidate, !truncatesProbabilities);
  });
}

void Planner::add(const StoredTensor &tensor) {
  size_t index = plan.tensors.size();
  TensorPlan &entry = plan.tensors.emplace_back();
  entry.name = tensor.name;
  entry.kind = tensor.kind;
  entry.shape = nn::getShape(tensor.value);
  if (getFormatRequest(tensor.kind).kind == FormatRequest::Kind::Float)
    return;
  entry.note = whyFloat(tensor.value);
  if (!entry.note.empty())
    return;
  if (tensor.kind == TensorKind::Weight) {
    planWeight(tensor, entry);
    return;
  }
  std::optional<size_t> source = findCodeSource(tensor);
  codeSources[tensor.value] = source.value_or(index);
  if (!source) {
    planActivation(tensor, entry);
    return;
  }
  entry.assignment = plan.tensors[*source].assignment;
  entry.note = "not rounded again while it is stored like '" +
               plan.tensors[*source].name + "'";
}

llvm::Expected<Plan>
quantizer::choosePlan(ModuleOp module, const Request &request, Runner *runner) {
  llvm::Expected<func::FuncOp> network = getFusedNetwork(module);
  if (!network)
    return network.takeError();
  std::vector<StoredTensor> tensors = findStoredTensors(*network);

  Histograms histograms;
  if (runner && request.activations.kind != FormatRequest::Kind::Float)
    if (llvm::Error error =
            calibrate(*network, tensors, *runner).moveInto(histograms))
      return error;

  Planner planner(*network, request, std::move(histograms));
  for (const StoredTensor &tensor : tensors)
    planner.add(tensor);
  return planner.takePlan();
}
