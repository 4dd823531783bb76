//===- Normalization.cpp - Batch and local response normalization ---------===//

#include "importer/Convert/Node.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static LogicalResult convertBatchNormalization(Node &node) {
  node.ignore({"momentum"});
  float epsilon = node.getFloat("epsilon", 1e-5F);
  // Before the attribute, further outputs were what asked for training.
  if (node.getOpset() >= 14 ? node.getFlag("training_mode")
                            : node.getNumOutputs() > 1)
    return node.fail("training mode is not supported");
  Tensor x = node.getInput();
  if (failed(node.requireRank(x, 1)))
    return failure();

  Shape expected = {1};
  if (x.getRank() > 1) {
    bool isPerChannel = node.getOpset() >= 9 || node.getFlag("spatial", true);
    expected.assign(x.getShape().slice(1, isPerChannel ? 1 : x.getRank() - 1));
  }
  Shape aligned = expected;
  aligned.resize(x.getRank() - 1, 1);
  SmallVector<Tensor> parameters;
  for (Tensor parameter : node.getInputs().drop_front()) {
    if (parameter.getShape() != ArrayRef(expected))
      return node.fail("a parameter has shape {0}, but must have shape {1}",
                       formatList(parameter.getShape()), formatList(expected));
    parameters.push_back(
        node.reshape(node.enter(parameter.value, x.type), aligned));
  }

  Tensor scale = parameters[0];
  Tensor bias = parameters[1];
  Tensor mean = parameters[2];
  Tensor variance = parameters[3];
  Tensor factor = node.map({scale, variance}, [&](Scalars s) {
    return s[0] / sqrt(s[1] + epsilon);
  });
  Tensor shift = node.map({bias, mean, factor},
                          [](Scalars s) { return s[0] - (s[1] * s[2]); });
  return node.setOutput(node.add(node.multiply(x, factor), shift));
}

static LogicalResult convertLrn(Node &node) {
  Tensor x = node.getInput();
  int64_t size = node.getInt("size");
  double alpha = node.getFloat("alpha", 1e-4F);
  float beta = node.getFloat("beta", 0.75F);
  float bias = node.getFloat("bias", 1);
  if (size < 1 || size > maxElements)
    return node.fail("attribute 'size' is out of range");
  if (failed(node.requireRank(x, 2)))
    return failure();

  // A pool whose one spatial axis is the channels.
  ArrayRef<int64_t> shape = x.getShape();
  Value squares =
      node.reshape(node.map(x, [](Scalars s) { return s[0] * s[0]; }),
                   {shape[0], shape[1],
                    ShapedType::getNumElements(shape.drop_front(2))})
          .value;
  Value sums = nn::PoolOp::create(node, squares.getType(), squares,
                                  nn::Combiner::Sum, Shape{size}, Shape{1},
                                  Shape{1}, Shape{(size - 1) / 2});
  return node.setMapOutput(
      {x, node.reshape({sums, x.type}, shape)}, [&](Scalars s) {
        return s[0] *
               power(bias + (alpha / static_cast<double>(size) * s[1]), -beta);
      });
}

std::vector<Converter> importer::getNormalizationConverters() {
  using namespace operands;
  return {
      {"BatchNormalization",
       7,
       {real, real, real, real, real},
       convertBatchNormalization,
       "no training mode"},
      {"LRN", 1, {real}, convertLrn},
  };
}
