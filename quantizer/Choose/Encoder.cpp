//===- Encoder.cpp - Fits one stored tensor to some grids -----------------===//

#include "quantizer/Choose/Encoder.h"

#include "dialect/NN/IR/Constants.h"
#include "dialect/NN/IR/InputRounding.h"
#include "quantizer/Choose/InputRounding.h"
#include "quantizer/Fit/FitActivation.h"
#include "quantizer/Fit/Gptq.h"

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// The exact int16 kernels are twice as fast as the others, which is worth 1.5
/// dB; or 3 dB of weight error under GPTQ, which cancels much of it.
static constexpr double fastAllowance = 1.41;
static constexpr double gptqAllowance = 2;

/// Groups slow a kernel down, so only weights narrower than this have them.
static constexpr unsigned minUngroupedWidth = 8;

/// From this width up, a classifier's weights seldom change which class leads.
static constexpr unsigned minEvenWidth = 8;

StringRef Encoder::whyFloat(size_t tensor) const {
  Value value = inventory.getTensors()[tensor].value;
  const UseAnalysis &uses = inventory.getUses();
  const std::optional<Histogram> &seen = statistics[tensor].histogram;
  auto kernel = value.getDefiningOp<nn::KernelOp>();
  if (kernel && kernel.holdsState())
    return "it holds the state of a recurrent layer";
  if (uses.isMask(value) || (seen && uses.feedsSoftmax(value) &&
                             seen->getMin() <= -nn::minMaskMagnitude))
    return "it holds the mask of a softmax";
  if (uses.getFacts(value).reach == Reach::NonFinite ||
      (seen && seen->hasInfinity()))
    return "it holds values that are not finite";
  return {};
}

std::optional<int64_t> quantizer::getGroupAxis(const StoredTensor &weight) {
  if (weight.contraction)
    return nn::getInputChannelAxis(weight.contraction);
  ArrayRef<int64_t> shape = nn::getShape(weight.value);
  const bool isTable =
      weight.channelAxis && *weight.channelAxis + 1 < std::ssize(shape) &&
      shape[*weight.channelAxis] * shape.back() == llvm::product_of(shape) &&
      llvm::all_of(getInnerUses(weight.value), [](OpOperand *use) {
        return isa<nn::GatherOp>(use->getOwner());
      });
  return isTable ? std::optional(std::ssize(shape) - 1) : std::nullopt;
}

WeightMatrix Encoder::readWeight(size_t tensor) const {
  const StoredTensor &weight = inventory.getTensors()[tensor];
  std::vector<float> splat;
  WeightMatrix matrix(getWeightValues(weight.value, splat),
                      nn::getShape(weight.value), weight.channelAxis);
  matrix.shift(getShifts(tensor), -1);
  return matrix;
}

bool Encoder::mayRoundInput(size_t tensor) const {
  Operation *contraction = inventory.getTensors()[tensor].contraction;
  return techniques.inputRounding && contraction &&
         nn::gainsByRoundingInput(contraction) &&
         toleratesRoundedInput(readWeight(tensor), statistics[tensor].moments);
}

std::optional<double> Encoder::estimateByteInputNoise(size_t tensor) const {
  Operation *contraction = inventory.getTensors()[tensor].contraction;
  const std::optional<InputMoments> &moments = statistics[tensor].moments;
  if (!techniques.inputRounding || !moments || !nn::canRoundInput(contraction))
    return std::nullopt;
  return quantizer::estimateByteInputNoise(readWeight(tensor), *moments);
}

WeightProblem Encoder::makeProblem(size_t tensor,
                                   const WeightMatrix &matrix) const {
  const StoredTensor &weight = inventory.getTensors()[tensor];
  WeightProblem problem{matrix};
  if (statistics[tensor].moments)
    problem.importance = statistics[tensor].moments->importance;
  if (std::optional<int64_t> axis = getGroupAxis(weight))
    problem.inputChannels = nn::getShape(weight.value)[*axis];
  return problem;
}

bool Encoder::usesGptq(size_t tensor, unsigned width) const {
  return statistics[tensor].moments && techniques.compensation &&
         width < minPlainWidth;
}

SearchSpace Encoder::getWeightSpace(size_t tensor,
                                    std::vector<Grid> grids) const {
  const unsigned width = grids.front().getWidth();
  const ScaleKind kind = getScales(grids.front());
  SearchSpace space{.grids = std::move(grids),
                    .scales = kind,
                    .fastAllowance = fastAllowance,
                    .allowsGroups =
                        techniques.groups && width < minUngroupedWidth};
  if (usesGptq(tensor, width)) {
    // These codes are chosen here, and never rounded by the device.
    for (Grid &grid : space.grids)
      grid = grid.toNearest();
    space.fastAllowance = gptqAllowance;
  }
  return space;
}

bool Encoder::correctsBias(size_t tensor) const {
  const std::optional<InputMoments> &moments = statistics[tensor].moments;
  return moments &&
         llvm::any_of(moments->means, [](float mean) { return mean != 0; });
}

Encoder::Weight Encoder::fitWeight(size_t tensor,
                                   const std::vector<Grid> &grids,
                                   const Aim *aim) {
  const WeightMatrix exact = readWeight(tensor);
  const TensorStatistics &seen = statistics[tensor];
  const unsigned width = grids.front().getWidth();
  WeightProblem problem = makeProblem(tensor, exact);
  std::optional<Emphasis> emphasis;
  std::vector<float> importance;
  if (usesGptq(tensor, width) && width < minEvenWidth &&
      !seen.scoredInputs.empty()) {
    emphasis =
        findEmphasis(exact, seen.shifts, seen.scoredInputs, *seen.moments);
    for (const int64_t row : llvm::seq(exact.getRows()))
      for (auto [shared, own] :
           llvm::zip_equal(problem.importance, emphasis->variances.getRow(row)))
        importance.push_back(shared + own);
    problem.importance = importance;
  }
  Weight weight{
      fitter.fit(problem, getWeightSpace(tensor, grids)), std::nullopt, {}};
  Encoding &encoding = weight.fit.encoding;
  const bool hasCorrection = width < minPlainWidth && correctsBias(tensor);
  if (!hasCorrection && !usesGptq(tensor, width))
    return weight;
  const InputMoments &moments = aim ? aim->moments : *seen.moments;
  WeightMatrix &rounded = weight.rounded.emplace(aim ? aim->weights : exact);
  if (usesGptq(tensor, width))
    roundByGptq(rounded, encoding, getScales(encoding.grid), moments,
                emphasis ? &*emphasis : nullptr);
  else
    roundToNearest(rounded, encoding);
  if (hasCorrection)
    weight.biasCorrection = findBiasCorrection(exact, rounded, moments);
  if (aim)
    for (auto [correction, error] :
         llvm::zip(weight.biasCorrection, aim->meanErrors))
      correction += error;
  return weight;
}

std::optional<Fit> Encoder::fitActivation(size_t tensor,
                                          std::vector<Grid> grids) const {
  if (!statistics[tensor].histogram)
    return std::nullopt;
  const ScaleKind kind = getScales(grids.front());
  const Value value = inventory.getTensors()[tensor].value;
  const bool isSteep =
      inventory.getUses().getFacts(value).growth == Growth::Steep;
  if (const std::optional<PositFormat> widest = grids.back().getPosit();
      widest && widest->es > 0 && widest->width >= minPlainWidth)
    return fitWideActivation(*statistics[tensor].histogram,
                             {.grids = std::move(grids), .scales = kind},
                             isSteep || ranged.contains(tensor));
  if (isSteep)
    grids = {getWideEncoding({grids}).grid};

  // Truncation goes toward the code 0, so with an offset it would raise every
  // tiny probability.
  const Grid &grid = grids.front();
  const bool raisesZeros = grid.getPosit() && grid.flushes() &&
                           grid.getPosit()->rounding == Rounding::Truncate;
  return quantizer::fitActivation(
      statistics[tensor].readerHistogram ? *statistics[tensor].readerHistogram
                                         : *statistics[tensor].histogram,
      {.grids = std::move(grids),
       .scales = kind,
       .fastAllowance = fastAllowance,
       .allowsOffset = techniques.offsets && kind != ScaleKind::None &&
                       !raisesZeros && !isSteep});
}

std::vector<Energy> Encoder::estimate(size_t tensor,
                                      ArrayRef<std::vector<Grid>> choices) {
  std::optional<WeightMatrix> matrix;
  if (inventory.getTensors()[tensor].kind == TensorKind::Weight)
    matrix = readWeight(tensor);
  std::vector<Energy> energies;
  for (const std::vector<Grid> &grids : choices) {
    if (matrix)
      energies.push_back(fitter.estimate(makeProblem(tensor, *matrix),
                                         getWeightSpace(tensor, grids)));
    else if (std::optional<Fit> fit = fitActivation(tensor, grids))
      energies.push_back(fit->all);
    else
      energies.emplace_back();
  }
  return energies;
}
