//===- Scores.cpp - What the models of ai.onnx.ml share -------------------===//

#include "importer/Ops/Scores.h"
#include "importer/Ops/Formulas.h"

#include <numbers>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

PostTransform importer::readPostTransform(Node &node) {
  static constexpr auto names = std::to_array<StringRef>(
      {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
  return static_cast<PostTransform>(
      llvm::find(names, node.getChoice("post_transform", names)) -
      names.begin());
}

/// Winitzki's estimate of the inverse of erf, and two of Newton's steps.
static Scalar probit(Scalar probability) {
  constexpr double a = 0.147;
  Scalar y = (probability * 2) - 1;
  Scalar logarithm = log((1 - y) * (1 + y));
  Scalar term = (2 / (std::numbers::pi * a)) + (logarithm / 2);
  Scalar x = sqrt(maximum(sqrt((term * term) - (logarithm / a)) - term, 0));
  for (int step = 0; step < 2; ++step)
    x = x - ((x.apply<math::ErfOp>() - abs(y)) * exp(x * x) /
             (2 * std::numbers::inv_sqrtpi));
  x = select(abs(y) == 1, HUGE_VAL, x);
  return select(y < 0, -x, x) * std::numbers::sqrt2;
}

Tensor importer::transformScores(Node &node, Tensor scores,
                                 PostTransform transform) {
  switch (transform) {
  case PostTransform::None:
    return scores;
  case PostTransform::Logistic:
    return node.map(scores, [](Scalars s) { return sigmoid(s[0]); });
  case PostTransform::Probit:
    return node.map(scores, [](Scalars s) { return probit(s[0]); });
  case PostTransform::SoftmaxZero:
    scores = node.map(scores, [](Scalars s) {
      return select(abs(s[0]) <= 1e-7, -HUGE_VAL, s[0]);
    });
    break;
  case PostTransform::Softmax:
    break;
  }
  return node.softmax(scores, scores.getRank() - 1);
}

FailureOr<Tensor> importer::readFeatures(Node &node, bool keepsDoubles) {
  Tensor x = node.getInput();
  if (x.getRank() != 1 && x.getRank() != 2)
    return node.fail("its input has shape {0}, but must be a row or a matrix",
                     formatList(x.getShape()));
  x = node.raiseRank(x, 2);
  (void)node.requireFixed(x.getShape()[1]);
  return keepsDoubles && x.type == DataType::Float64
             ? x
             : node.castTo(x, DataType::Float32);
}

FailureOr<Tensor> importer::readLabels(Node &node, StringRef name) {
  const SmallVector<StringRef> strings = node.getStrings("classlabels_strings");
  const Shape numbers = node.getInts(name).value_or(Shape());
  if (strings.empty() == numbers.empty())
    return node.fail("it must list its classes, as integers or as strings");
  return strings.empty() ? node.integers(numbers) : node.strings(strings);
}

LogicalResult importer::setClassOutputs(Node &node, Tensor labels,
                                        Tensor classes, Tensor scores) {
  if (node.getNumOutputs() > 1)
    (void)node.setOutput(scores, 1);
  node.beginOutput(0);
  return node.setOutput(node.take(labels, 0, classes));
}

Tensor importer::addFirstClass(Node &node, Tensor scores, double total) {
  return node.map({scores, node.iota(2)}, [&](Scalars s) {
    return select(s[1] == 0, total - s[0], s[0]);
  });
}

FailureOr<Tensor> importer::readMatrix(Node &node, StringRef name, int64_t rows,
                                       const Extent &columns) {
  const std::vector<double> values = node.getReals(name);
  if (rows < 1 || columns * rows != std::ssize(values))
    return node.fail(
        "attribute '{0}' has {1} numbers, but must have {2} by {3}", name,
        values.size(), rows, columns);
  return node.reshape(node.reals(values, DataType::Float32), {rows, columns});
}
