//===- Loss.cpp - Losses of a classifier ----------------------------------===//

#include "importer/Convert/Node.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

/// The negative log likelihood of the labels, which are the second input.
static LogicalResult setLossOutput(Node &node, Tensor logLikelihoods) {
  StringRef reduction = node.getChoice("reduction", {"mean", "sum", "none"});
  Extents samples(logLikelihoods.getShape());
  const Extent classes = samples[1];
  samples.erase(samples.begin() + 1);
  if (failed(node.requireShape(1, samples)) ||
      failed(node.requireShape(2, classes)))
    return failure();

  Tensor labels = node.castTo(node.getInput(1), DataType::Int64);
  Tensor counts = node.splat(1, DataType::Bool, samples);
  if (node.hasAttribute("ignore_index")) {
    int64_t ignored = node.getInt("ignore_index");
    counts = node.map(
        labels, [&](Scalars s) { return s[0] != s[0].getInteger(ignored); });
    labels = node.map({labels, counts},
                      [](Scalars s) { return select(s[1], s[0], 0); });
  }
  Tensor weights = node.splat(1, logLikelihoods.type);
  if (Tensor table = node.getInput(2))
    weights = node.reshape(node.take(table, 0, labels), samples);
  Tensor chosen =
      node.squeeze(node.gather(logLikelihoods, 1,
                               node.splitAxis(labels, 0, {samples[0], 1})),
                   1);
  Tensor losses = node.map({chosen, weights, counts}, [](Scalars s) {
    return select(s[2], -s[0] * s[1], 0);
  });
  if (reduction == "none")
    return node.setOutput(losses);

  auto sum = [&](Tensor x) {
    Shape axes = llvm::to_vector(llvm::seq(x.getRank()));
    return node.reshape(node.reduce(x, nn::Combiner::Sum, axes), {});
  };
  if (reduction == "sum")
    return node.setOutput(sum(losses));
  Tensor counted = node.map({weights, counts},
                            [](Scalars s) { return select(s[1], s[0], 0); });
  return node.setMapOutput({sum(losses), sum(counted)},
                           [](Scalars s) { return s[0] / s[1]; });
}

static LogicalResult convertNegativeLogLikelihood(Node &node) {
  if (failed(node.requireRank(node.getInput(), 2)))
    return failure();
  return setLossOutput(node, node.getInput());
}

static LogicalResult convertSoftmaxCrossEntropy(Node &node) {
  if (failed(node.requireRank(node.getInput(), 2)))
    return failure();
  bool givesLikelihoods = node.getNumOutputs() > 1;
  node.beginOutput(givesLikelihoods ? 1 : 0);
  Tensor logLikelihoods = node.softmax(node.getInput(), 1, /*isLog=*/true);
  if (givesLikelihoods)
    (void)node.setOutput(logLikelihoods, 1);
  node.beginOutput(0);
  return setLossOutput(node, logLikelihoods);
}

std::vector<Converter> importer::getLossConverters() {
  using namespace operands;
  return {
      {"NegativeLogLikelihoodLoss",
       12,
       {real, indices, maybe(real)},
       convertNegativeLogLikelihood},
      {"SoftmaxCrossEntropyLoss",
       12,
       {real, indices, maybe(real)},
       convertSoftmaxCrossEntropy},
  };
}
