//===- Distortion.cpp - How far outputs are from FP32 ---------------------===//

#include "quantizer/Measure/Distortion.h"

#include "dialect/NN/IR/Constants.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace pq;
using namespace pq::quantizer;

/// Below this a probability no longer matters.
static constexpr double leastProbability = 1e-12;
/// The likeliest classes, whose errors count.
static constexpr int64_t maxLeaders = 3;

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

static double findVariance(ArrayRef<double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = llvm::sum_of(values) / count;
  double squares = 0;
  for (double value : values)
    squares += (value - mean) * (value - mean);
  return squares / std::max(count - 1, 1.0);
}

void Distortion::addProbabilities(Output &output, ArrayRef<float> reference,
                                  ArrayRef<float> trial) {
  auto getLogit = [](float probability) {
    return std::log(std::max<double>(probability, leastProbability));
  };
  std::vector<size_t> classes(output.classes);
  const int64_t leaders = std::min(output.classes, maxLeaders);
  for (size_t first = 0; first < reference.size(); first += output.classes) {
    ArrayRef<float> exact = reference.slice(first, output.classes);
    if (!std::isfinite(llvm::sum_of(exact)))
      continue;
    std::iota(classes.begin(), classes.end(), 0);
    std::partial_sort(
        classes.begin(), classes.begin() + leaders, classes.end(),
        [&](size_t left, size_t right) { return exact[left] > exact[right]; });
    output.signal += findVariance(llvm::map_to_vector(exact, getLogit));
    output.noise += findVariance(llvm::map_to_vector(
        ArrayRef(classes).take_front(leaders), [&](size_t index) {
          return getLogit(trial[first + index]) - getLogit(exact[index]);
        }));
  }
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
