//===- KernelMachines.cpp - Linear models and SVMs ------------------------===//

#include "importer/Ops/Formulas.h"
#include "importer/Ops/Scores.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static FailureOr<Tensor> applyLinear(Node &node, Tensor x, int64_t rows,
                                     ArrayRef<double> intercepts) {
  FailureOr<Tensor> weights =
      readMatrix(node, "coefficients", rows, x.getShape()[1]);
  if (failed(weights))
    return failure();
  if (!intercepts.empty() && std::ssize(intercepts) != rows)
    return node.fail("it has {0} intercepts for {1} scores", intercepts.size(),
                     rows);
  return node.matmul(x, *weights, /*transposed=*/true,
                     intercepts.empty() ? Tensor()
                                        : node.reals(intercepts, x.type));
}

static Tensor isPositive(Node &node, Tensor scores) {
  return node.map(scores,
                  [](Scalars s) { return (s[0] > 0).castTo(DataType::Int64); });
}

/// The ops that follow are named after a classifier's scores.
static void beginScores(Node &node) {
  node.beginOutput(node.getNumOutputs() - 1);
}

static LogicalResult convertLinearRegressor(Node &node) {
  FailureOr<Tensor> x = readFeatures(node);
  if (succeeded(x))
    x = applyLinear(node, *x, node.getInt("targets", 1),
                    node.getReals("intercepts"));
  if (failed(x))
    return failure();
  return node.setOutput(transformScores(node, *x, readPostTransform(node)));
}

static LogicalResult convertLinearClassifier(Node &node) {
  // The transform says how the classes compete.
  node.ignore({"multi_class"});
  beginScores(node);
  FailureOr<Tensor> labels = readLabels(node, "classlabels_ints");
  FailureOr<Tensor> x = readFeatures(node);
  if (failed(labels) || failed(x))
    return failure();
  const int64_t classes = labels->getNumElements().max();
  const bool isBinary =
      classes == 2 &&
      x->getShape()[1] == std::ssize(node.getFloats("coefficients"));
  FailureOr<Tensor> scores = applyLinear(node, *x, isBinary ? 1 : classes,
                                         node.getReals("intercepts"));
  if (failed(scores))
    return failure();
  const PostTransform transform = readPostTransform(node);
  Tensor best =
      isBinary ? isPositive(node, *scores) : findLargest(node, *scores, 1);
  if (isBinary)
    scores =
        addFirstClass(node, *scores, transform == PostTransform::None ? 1 : 0);
  return setClassOutputs(node, *labels, best,
                         transformScores(node, *scores, transform));
}

/// The kernel of each row of `x` with each support vector.
static FailureOr<Tensor> applyKernel(Node &node, Tensor x, int64_t vectors) {
  const StringRef kind =
      node.getChoice("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
  SmallVector<float> parameters = node.getFloats("kernel_params");
  parameters.resize(3);
  const double gamma = parameters[0];
  FailureOr<Tensor> supports =
      readMatrix(node, "support_vectors", vectors, x.getShape()[1]);
  if (failed(supports))
    return failure();
  if (kind == "RBF") {
    Tensor squares =
        node.map({node.splitAxis(x, 1, {1, x.getShape()[1]}), *supports},
                 [](Scalars s) { return power(s[0] - s[1], 2); });
    return node.map(node.squeeze(node.reduce(squares, nn::Combiner::Sum, 2), 2),
                    [&](Scalars s) { return exp(s[0] * -gamma); });
  }
  return node.map(
      node.matmul(x, *supports, /*transposed=*/true), [&](Scalars s) {
        if (kind == "LINEAR")
          return s[0];
        Scalar affine = (s[0] * gamma) + parameters[1];
        return kind == "POLY" ? power(affine, parameters[2]) : tanh(affine);
      });
}

static LogicalResult convertSvmRegressor(Node &node) {
  const int64_t vectors = node.getInt("n_supports", 0);
  const std::vector<double> rho = node.getReals("rho");
  FailureOr<Tensor> x = readFeatures(node);
  if (vectors == 0)
    node.ignore({"kernel_type", "kernel_params", "support_vectors"});
  else if (succeeded(x))
    x = applyKernel(node, *x, vectors);
  if (succeeded(x))
    x = applyLinear(node, *x, 1, ArrayRef(rho).take_front());
  if (failed(x))
    return failure();
  if (node.getFlag("one_class"))
    x = node.map(*x,
                 [](Scalars s) { return select(s[0] > 0, s[0].adopt(1), -1); });
  return node.setOutput(transformScores(node, *x, readPostTransform(node)));
}

namespace {
/// The contests of an SVM, one for each two classes.
struct Pairs {
  explicit Pairs(int64_t classes)
      : classes(classes), places(classes * classes) {
    for (const int64_t i : llvm::seq(classes))
      for (const int64_t j : llvm::seq(i + 1, classes)) {
        places[(i * classes) + j] = places[(j * classes) + i] =
            std::ssize(list);
        list.emplace_back(i, j);
      }
  }

  /// From a value for each contest, a matrix for each row. `body` is given the
  /// value, the row's class and the column's.
  Tensor spread(Node &node, Tensor values, TensorBuilder::Body body) const {
    Tensor matrix = node.splitAxis(node.take(values, 1, node.integers(places)),
                                   1, {classes, classes});
    return node.mapUnrounded(
        {matrix, node.positions(classes, 1, 3), node.iota(classes)}, body);
  }

  int64_t classes;
  SmallVector<std::pair<int64_t, int64_t>> list;
  Shape places;
};
} // namespace

static FailureOr<Tensor> scorePairs(Node &node, Tensor x, const Pairs &pairs,
                                    ArrayRef<int64_t> counts) {
  Shape starts = {0};
  for (const int64_t count : counts)
    starts.push_back(starts.back() +
                     std::clamp<int64_t>(count, 0, maxElements));
  const int64_t vectors = starts.back();
  const std::vector<double> duals = node.getReals("coefficients");
  const std::vector<double> rho = node.getReals("rho");
  if (std::ssize(counts) != pairs.classes || rho.size() != pairs.list.size() ||
      std::ssize(duals) != (pairs.classes - 1) * vectors ||
      std::ssize(rho) * vectors > maxElements)
    return node.fail(
        "its vectors, coefficients and rho do not fit its {0} classes",
        pairs.classes);
  FailureOr<Tensor> kernels = applyKernel(node, x, vectors);
  if (failed(kernels))
    return failure();
  // A class's vectors have a coefficient against each of the other classes.
  std::vector<double> weights(rho.size() * vectors);
  for (auto [place, pair] : llvm::enumerate(pairs.list))
    for (auto [own, row] : {std::pair(pair.first, pair.second - 1),
                            std::pair(pair.second, pair.first)})
      for (const int64_t vector : llvm::seq(starts[own], starts[own + 1]))
        weights[(place * vectors) + vector] = duals[(row * vectors) + vector];
  return node.matmul(
      *kernels,
      node.reshape(node.reals(weights, x.type), {std::ssize(rho), vectors}),
      /*transposed=*/true, node.reals(rho, x.type));
}

/// The probabilities that best fit those of the contests, by the second method
/// of Wu, Lin and Weng: they solve (Q + 1) p = c, with c making their sum 1.
static Tensor coupleProbabilities(Node &node, const Pairs &pairs,
                                  Tensor chances) {
  const int64_t classes = pairs.classes;
  Tensor losses = pairs.spread(node, chances, [](Scalars s) {
    return select(s[1] == s[2], 0, select(s[1] < s[2], 1 - s[0], s[0]));
  });
  Tensor diagonal =
      node.reduce(node.map(losses, [](Scalars s) { return s[0] * s[0]; }),
                  nn::Combiner::Sum, 2);
  Tensor one = node.splat(1, chances.type);
  Tensor system = node.pad(
      node.mapUnrounded(
          {losses, diagonal, node.positions(classes, 1, 3), node.iota(classes)},
          [](Scalars s) {
            return 1 + select(s[2] == s[3], s[1], s[0] * (s[0] - 1));
          }),
      2, 0, 1, one);
  // The matrix is positive definite, so Gauss and Jordan need no pivoting.
  for (const int64_t step : llvm::seq(classes)) {
    Tensor row = node.slice(system, 1, step, 1);
    system = node.mapUnrounded({system, row, node.slice(row, 2, step, 1),
                                node.slice(system, 2, step, 1),
                                node.positions(classes, 1, 3)},
                               [&](Scalars s) {
                                 Scalar scaled = s[1] / s[2];
                                 return select(s[4] == s[4].getInteger(step),
                                               scaled, s[0] - (s[3] * scaled));
                               });
  }
  Tensor solution = node.squeeze(node.slice(system, 2, classes, 1), 2);
  return node.mapUnrounded(
      {solution, node.reduce(solution, nn::Combiner::Sum, 1)},
      [](Scalars s) { return maximum(s[0] / s[1], 0); });
}

static LogicalResult convertSvmClassifier(Node &node) {
  constexpr int64_t maxClasses = 1024;
  beginScores(node);
  FailureOr<Tensor> labels = readLabels(node, "classlabels_ints");
  FailureOr<Tensor> x = readFeatures(node);
  if (failed(labels) || failed(x))
    return failure();
  const int64_t classes = labels->getNumElements().max();
  const PostTransform transform = readPostTransform(node);
  const Shape counts = node.getInts("vectors_per_class").value_or(Shape());
  if (counts.empty()) {
    node.ignore({"kernel_type", "kernel_params", "support_vectors", "prob_a",
                 "prob_b"});
    std::vector<double> rho = node.getReals("rho");
    rho.assign(classes, rho.empty() ? 0 : rho.front());
    FailureOr<Tensor> scores = applyLinear(node, *x, classes, rho);
    if (failed(scores))
      return failure();
    return setClassOutputs(node, *labels, findLargest(node, *scores, 1),
                           transformScores(node, *scores, transform));
  }
  if (classes < 2 || classes > maxClasses)
    return node.fail("it has {0} classes, but must have from 2 to {1}", classes,
                     maxClasses);

  const Pairs pairs(classes);
  FailureOr<Tensor> margins = scorePairs(node, *x, pairs, counts);
  if (failed(margins))
    return failure();
  Tensor wins = pairs.spread(node, *margins, [](Scalars s) {
    return ((s[1] != s[2]) & ((s[0] > 0) == (s[1] < s[2])))
        .castTo(DataType::Int32);
  });
  Tensor best = findLargest(node, node.reduce(wins, nn::Combiner::Sum, 2), 1);
  Tensor scores = classes == 2 ? addFirstClass(node, *margins, 0) : *margins;
  if (!node.getFloats("prob_a").empty() || !node.getFloats("prob_b").empty()) {
    FailureOr<Tensor> slopes =
        readMatrix(node, "prob_a", 1, std::ssize(pairs.list));
    FailureOr<Tensor> offsets =
        readMatrix(node, "prob_b", 1, std::ssize(pairs.list));
    if (failed(slopes) || failed(offsets))
      return failure();
    scores = coupleProbabilities(
        node, pairs,
        node.mapUnrounded({*margins, *slopes, *offsets}, [](Scalars s) {
          return sigmoid(-((s[0] * s[1]) + s[2]));
        }));
  }
  return setClassOutputs(node, *labels, best,
                         transformScores(node, scores, transform));
}

std::vector<Converter> importer::getKernelMachinesConverters() {
  using namespace operands;
  return {
      {"LinearClassifier", 1, {number}, convertLinearClassifier, "", mlDomain},
      {"LinearRegressor", 1, {number}, convertLinearRegressor, "", mlDomain},
      {"SVMClassifier", 1, {number}, convertSvmClassifier, "", mlDomain},
      {"SVMRegressor", 1, {number}, convertSvmRegressor, "", mlDomain},
  };
}
