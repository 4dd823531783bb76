//===- Distortion.cpp - How far outputs are from FP32 ---------------------===//

#include "quantizer/Measure/Distortion.h"

#include "dialect/NN/IR/Constants.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// Below this a probability no longer matters.
static constexpr float leastProbability = 1e-12F;

/// The length of the rows, if `output` is a softmax along its last axis.
static int64_t countClasses(Value output) {
  Value stored = output.getDefiningOp<nn::KernelOp>().getStoredValue();
  while (auto reshape = stored.getDefiningOp<nn::ReshapeOp>())
    stored = reshape.getInput();
  auto softmax = stored.getDefiningOp<nn::SoftmaxOp>();
  if (!softmax || softmax.getLog() ||
      softmax.getAxis() + 1 != nn::getShape(softmax).size())
    return 0;
  return nn::getShape(softmax).back();
}

/// An output of another float type is taken before it is narrowed, where that
/// is a stored tensor; and otherwise its bits are compared.
Distortion::Distortion(func::FuncOp network) {
  for (Value value : network.front().getTerminator()->getOperands())
    outputs.push_back({value, isFloatTensor(value) ? countClasses(value) : 0});
}

void Distortion::addFloats(Output &output, ArrayRef<float> reference,
                           ArrayRef<float> trial) {
  for (auto [exact, value] : llvm::zip(reference, trial)) {
    if (!std::isfinite(exact))
      continue;
    const double error = double{value} - exact;
    output.signal += double{exact} * exact;
    output.noise += error * error;
  }
}

void Distortion::addProbabilities(Output &output, ArrayRef<float> reference,
                                  ArrayRef<float> trial) {
  auto toLogits = [](ArrayRef<float> row) {
    SmallVector<float> logits = llvm::map_to_vector(row, [](float value) {
      return std::log(std::max(value, leastProbability));
    });
    const float mean = llvm::sum_of(logits) / static_cast<float>(row.size());
    for (float &logit : logits)
      logit -= mean;
    return logits;
  };
  for (size_t first = 0; first < reference.size(); first += output.classes)
    addFloats(output, toLogits(reference.slice(first, output.classes)),
              toLogits(trial.slice(first, output.classes)));
}

static std::vector<float> widen(FloatType type, ArrayRef<char> bytes) {
  const unsigned size = type.getWidth() / 8;
  std::vector<float> values;
  for (; !bytes.empty(); bytes = bytes.drop_front(size)) {
    uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), size);
    values.push_back(static_cast<float>(
        APFloat(type.getFloatSemantics(), APInt(type.getWidth(), bits))
            .convertToDouble()));
  }
  return values;
}

void Distortion::add(const Frame &reference, const Frame &trial) {
  for (Output &output : outputs) {
    Type type = nn::getTensorType(output.value).getElementType();
    ArrayRef<char> exact = reference.getBytes(output.value);
    ArrayRef<char> bytes = trial.getBytes(output.value);
    if (type.isF32()) {
      (output.classes != 0 ? addProbabilities : addFloats)(
          output, reference.getFloats(output.value),
          trial.getFloats(output.value));
    } else if (auto narrow = dyn_cast<FloatType>(type)) {
      addFloats(output, widen(narrow, exact), widen(narrow, bytes));
    } else {
      // An integer is right or wrong.
      const int64_t size = nn::getElementBytes(type);
      for (size_t i = 0; i < exact.size(); i += size) {
        output.signal += 1;
        output.noise += exact.slice(i, size) == bytes.slice(i, size) ? 0 : 1;
      }
    }
  }
}

double Distortion::getNoiseRatio() const {
  double ratio = faulted ? 1 : 0;
  for (const Output &output : outputs)
    if (output.noise != 0)
      ratio += output.noise < output.signal ? output.noise / output.signal : 1;
  return ratio;
}
