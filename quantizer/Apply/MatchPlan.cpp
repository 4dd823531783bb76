//===- MatchPlan.cpp - Checks that a plan fits a network ------------------===//

#include "quantizer/Apply/MatchPlan.h"
#include "dialect/NN/IR/InputRounding.h"

#include "quantizer/Plan/RoundedWeights.h"

#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

static std::string describe(TensorKind kind, ArrayRef<int64_t> shape) {
  return llvm::formatv("{0} of shape [{1}]", toString(kind),
                       llvm::make_range(shape.begin(), shape.end()));
}

/// The axis along which a weight with a channel axis may have groups of scales.
static int64_t getGroupAxis(Value weight) {
  for (OpOperand *use : getInnerUses(weight))
    if (nn::isContraction(use->getOwner()) && use->getOperandNumber() == 1)
      return nn::getInputChannelAxis(use->getOwner());
  return nn::getTensorType(weight).getRank() - 1;
}

static llvm::Error checkScales(const Assignment &assignment,
                               const StoredTensor &tensor) {
  if (assignment.scales.size() == 1)
    return llvm::Error::success();
  if (!tensor.channelAxis)
    return llvm::createStringError("it can have only one scale");
  int64_t axis = *tensor.channelAxis;
  int64_t groupAxis = getGroupAxis(tensor.value);
  int64_t channels = nn::getShape(tensor.value)[axis];
  int64_t groups = groupAxis == axis ? 1 : assignment.scaleShape[groupAxis];
  if (assignment.scaleShape[axis] == channels &&
      std::ssize(assignment.scales) == channels * groups)
    return llvm::Error::success();
  return llvm::createStringError(
      "it can have one scale, or one for each index of axis " + Twine(axis) +
      (groupAxis == axis ? ""
                         : ", which may be split into groups along axis " +
                               std::to_string(groupAxis)));
}

static llvm::Error checkShifts(const Assignment &assignment,
                               const StoredTensor &tensor) {
  if (assignment.shifts.empty())
    return llvm::Error::success();
  int64_t axis = nn::getTensorType(tensor.value).getRank() - 1;
  if (tensor.kind == TensorKind::Weight) {
    auto conv = dyn_cast_if_present<nn::ConvOp>(tensor.contraction);
    if (!tensor.contraction || tensor.isTied || (conv && conv.getGroups() > 1))
      return llvm::createStringError(
          "a weight can have shifts only if nothing reads it but one matrix "
          "product, or one convolution with no groups");
    axis = nn::getInputChannelAxis(tensor.contraction);
  }
  if (assignment.shiftAxis != axis)
    return llvm::createStringError("it can have shifts only along axis " +
                                   Twine(axis));
  return llvm::Error::success();
}

static llvm::Error checkRounded(const TensorPlan &entry,
                                const StoredTensor &tensor) {
  if (llvm::Error error = verifyRounded(entry))
    return error;
  if (!entry.rounded || entry.rounded->biasCorrection.empty())
    return llvm::Error::success();
  if (!tensor.contraction)
    return llvm::createStringError(
        "it has a bias correction, but no contraction of its own");
  int64_t channels = nn::getShape(tensor.contraction->getResult(0)).back();
  int64_t found = std::ssize(entry.rounded->biasCorrection);
  if (found != channels)
    return llvm::createStringError("expected a bias correction for each of " +
                                   Twine(channels) + " channels, but found " +
                                   Twine(found));
  return llvm::Error::success();
}

static llvm::Error checkEntry(const TensorPlan &entry,
                              const StoredTensor &tensor) {
  ArrayRef<int64_t> shape = nn::getShape(tensor.value);
  if (entry.kind != tensor.kind || ArrayRef(entry.shape) != shape)
    return llvm::createStringError(
        "the model has this " + describe(tensor.kind, shape) + ", not this " +
        describe(entry.kind, entry.shape));
  if (entry.roundsInput && !tensor.contraction)
    return llvm::createStringError(
        "\"rounds_input\" is only for a weight that nothing reads but one "
        "matrix product or convolution");
  if (entry.roundsInputToBytes &&
      !(tensor.contraction && nn::canRoundInput(tensor.contraction)))
    return llvm::createStringError(
        "\"rounds_input_to_bytes\" is only for a weight that nothing reads but "
        "one matrix product, or one convolution of a single image");
  if (!entry.assignment)
    return verifyRounded(entry);
  const Assignment &assignment = *entry.assignment;
  if (llvm::Error error = verify(assignment, shape))
    return error;
  if (llvm::Error error = checkScales(assignment, tensor))
    return error;
  if (llvm::Error error = checkShifts(assignment, tensor))
    return error;
  if (llvm::Error error = checkRounded(entry, tensor))
    return error;
  if (tensor.kind == TensorKind::Activation)
    return llvm::Error::success();
  if (assignment.offset != 0)
    return llvm::createStringError("a weight cannot have an offset");
  std::vector<float> storage;
  if (!llvm::all_of(getWeightValues(tensor.value, storage),
                    [](float value) { return std::isfinite(value); }))
    return llvm::createStringError(
        "it holds values that are not finite, so it must stay fp32");
  return llvm::Error::success();
}

llvm::Expected<std::vector<Match>> quantizer::matchPlan(func::FuncOp network,
                                                        const Plan &plan) {
  std::vector<StoredTensor> tensors = findStoredTensors(network);
  llvm::StringMap<const StoredTensor *> byName;
  for (const StoredTensor &tensor : tensors)
    byName[toJsonText(tensor.name)] = &tensor;

  DenseMap<Value, const TensorPlan *> entries;
  for (const TensorPlan &entry : plan.tensors) {
    std::string place = "tensor '" + entry.name + "' of the plan";
    const StoredTensor *tensor = byName.lookup(toJsonText(entry.name));
    if (!tensor)
      return llvm::createStringError(
          place + " is not a weight or an activation of the model");
    if (llvm::Error error = checkEntry(entry, *tensor))
      return llvm::createStringError(place + ": " + toString(std::move(error)));
    if (!entries.try_emplace(tensor->value, &entry).second)
      return llvm::createStringError(place + " is listed twice");
  }
  std::vector<Match> matches;
  for (const StoredTensor &tensor : tensors) {
    if (!entries.contains(tensor.value))
      return llvm::createStringError("the plan has no entry for the " +
                                     toString(tensor.kind) + " '" +
                                     tensor.name + "'");
    matches.push_back({tensor, entries.at(tensor.value)});
  }
  return matches;
}
