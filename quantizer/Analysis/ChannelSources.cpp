//===- ChannelSources.cpp - Follows a contraction's channels to memory ----===//

#include "quantizer/Analysis/ChannelSources.h"

#include "dialect/NN/IR/Constants.h"
#include "quantizer/Analysis/StoredTensors.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// For each element of a tensor, its place in a list of sources.
using Labels = std::vector<int32_t>;
static constexpr int32_t zeroLabel = 0;

static int64_t countChannels(Value tensor) {
  ArrayRef<int64_t> shape = nn::getShape(tensor);
  return shape.empty() ? 1 : shape.back();
}

static bool isZeros(Value tensor) {
  std::optional<nn::ConstantData> data = nn::ConstantData::of(tensor);
  return data && data->isSplat() &&
         nn::getTensorType(tensor).getElementType().isF32() &&
         data->get<float>(0) == 0;
}

static void appendChannels(Value operand, std::vector<ChannelSource> &sources) {
  for (int64_t channel = 0; channel < countChannels(operand); ++channel)
    sources.push_back({operand, channel});
}

static void appendStrided(const Labels &input, int64_t first,
                          ArrayRef<int64_t> shape, ArrayRef<int64_t> strides,
                          Labels &result) {
  if (shape.empty()) {
    result.push_back(input[first]);
    return;
  }
  for (int64_t i = 0; i < shape.front(); ++i)
    appendStrided(input, first + (i * strides.front()), shape.drop_front(),
                  strides.drop_front(), result);
}

namespace {

/// Runs a chain of views on labels in place of numbers.
class Tracer {
public:
  /// False if `tensor` is more than views of operands and of zeros.
  bool trace(Value tensor);
  std::vector<ChannelSource> getSources(Value tensor) const;

private:
  Labels labelOperand(Value operand);
  Labels labelView(Operation *op) const;
  Labels labelConcat(nn::ConcatOp concat) const;

  std::vector<ChannelSource> sources = {ChannelSource()};
  DenseMap<Value, Labels> labels;
};

} // namespace

Labels Tracer::labelOperand(Value operand) {
  auto first = static_cast<int32_t>(sources.size());
  appendChannels(operand, sources);
  Labels result(nn::countElements(operand));
  int64_t channels = countChannels(operand);
  for (auto row = result.begin(); row != result.end(); row += channels)
    std::iota(row, row + channels, first);
  return result;
}

Labels Tracer::labelConcat(nn::ConcatOp concat) const {
  int64_t rows =
      llvm::product_of(nn::getShape(concat).take_front(concat.getAxis()));
  Labels result;
  result.reserve(nn::countElements(concat));
  for (int64_t row = 0; row < rows; ++row)
    for (Value input : concat.getInputs()) {
      ArrayRef<int32_t> part = labels.at(input);
      size_t length = part.size() / rows;
      llvm::append_range(result, part.slice(row * length, length));
    }
  return result;
}

Labels Tracer::labelView(Operation *op) const {
  if (auto concat = dyn_cast<nn::ConcatOp>(op))
    return labelConcat(concat);
  const Labels &input = labels.at(op->getOperand(0));
  if (isa<nn::ReshapeOp>(op))
    return input;

  nn::Shape strides = computeStrides(nn::getShape(op->getOperand(0)));
  int64_t first = 0;
  if (auto slice = dyn_cast<nn::SliceOp>(op)) {
    for (auto [stride, start, step] :
         llvm::zip(strides, slice.getStarts(), slice.getSteps())) {
      first += start * stride;
      stride *= step;
    }
  } else {
    applyPermutationToVector(strides,
                             cast<nn::TransposeOp>(op).getPermutation());
  }
  Labels result;
  result.reserve(nn::countElements(op->getResult(0)));
  appendStrided(input, first, nn::getShape(op->getResult(0)), strides, result);
  return result;
}

/// Whether a view moves the same elements at any sizes as at their bounds.
static bool isTraceable(Operation *op) {
  if (auto slice = dyn_cast<nn::SliceOp>(op))
    for (auto [start, step, count, length] :
         llvm::zip(slice.getStarts(), slice.getSteps(), nn::getShape(slice),
                   nn::getShape(slice.getInput())))
      if (start + ((count - 1) * step) >= length)
        return false;
  return isa<nn::ReshapeOp, nn::TransposeOp, nn::SliceOp, nn::ConcatOp>(op);
}

bool Tracer::trace(Value tensor) {
  if (labels.contains(tensor))
    return true;
  if (!hasFixedChannels(tensor))
    return false;
  Labels result;
  Operation *op = tensor.getDefiningOp();
  if (nn::countElements(tensor) == 0 || isZeros(tensor))
    result.assign(nn::countElements(tensor), zeroLabel);
  else if (Value operand = getOuterValue(tensor))
    result = labelOperand(operand);
  else if (op && isTraceable(op) &&
           llvm::all_of(op->getOperands(),
                        [&](Value input) { return trace(input); }))
    result = labelView(op);
  else
    return false;
  labels[tensor] = std::move(result);
  return true;
}

std::vector<ChannelSource> Tracer::getSources(Value tensor) const {
  Labels found(countChannels(tensor), zeroLabel);
  for (ArrayRef<int32_t> rest = labels.at(tensor); !rest.empty();
       rest = rest.drop_front(found.size()))
    for (auto [known, label] : llvm::zip_first(found, rest)) {
      if (known == zeroLabel)
        known = label;
      else if (label != zeroLabel && label != known)
        return {};
    }
  std::vector<ChannelSource> result;
  for (int32_t label : found)
    result.push_back(sources[label]);
  return result;
}

std::vector<ChannelSource> quantizer::findChannelSources(Value value) {
  while (auto reshape = value.getDefiningOp<nn::ReshapeOp>()) {
    if (countChannels(reshape.getInput()) != countChannels(value))
      break;
    value = reshape.getInput();
  }
  std::vector<ChannelSource> sources;
  if (Value operand = getOuterValue(value);
      operand && !isZeros(value) && hasFixedChannels(value))
    appendChannels(operand, sources);
  else if (Tracer tracer; tracer.trace(value))
    sources = tracer.getSources(value);
  return sources;
}
