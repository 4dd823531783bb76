//===- Activation.cpp - Activation functions and softmax ------------------===//

#include "importer/Convert/Node.h"
#include "importer/Ops/Formulas.h"

#include <numbers>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static Scalar celu(Scalar x, double alpha) {
  return select(x < 0, alpha * expm1(x / alpha), x);
}

static LogicalResult mapInput(Node &node, function_ref<Scalar(Scalar)> body) {
  return node.setMapOutput(node.getInput(),
                           [&](Scalars x) { return body(x[0]); });
}

static ConvertFunction withAlpha(float fallback,
                                 Scalar (*body)(Scalar, double)) {
  return [=](Node &node) {
    float alpha = node.getFloat("alpha", fallback);
    return mapInput(node, [&](Scalar x) { return body(x, alpha); });
  };
}

static LogicalResult convertHardSigmoid(Node &node) {
  float alpha = node.getFloat("alpha", 0.2F);
  float beta = node.getFloat("beta", 0.5F);
  return mapInput(node, [&](Scalar x) { return hardSigmoid(x, alpha, beta); });
}

static LogicalResult convertSelu(Node &node) {
  float alpha = node.getFloat("alpha", 1.67326319F);
  float gamma = node.getFloat("gamma", 1.05070102F);
  return mapInput(node, [&](Scalar x) { return gamma * elu(x, alpha); });
}

static Scalar gelu(Scalar x, bool isExact) {
  using namespace std::numbers;
  Scalar step = isExact
                    ? (x * (1 / sqrt2)).apply<math::ErfOp>()
                    : tanh(sqrt2 * inv_sqrtpi * (x + 0.044715 * power(x, 3)));
  return x * (0.5 + 0.5 * step);
}

static LogicalResult convertGelu(Node &node) {
  bool isExact = node.getChoice("approximate", {"none", "tanh"}) == "none";
  return mapInput(node, [&](Scalar x) { return gelu(x, isExact); });
}

template <bool IsExact>
static LogicalResult convertBiasGelu(Node &node) {
  Tensor x = node.getInput();
  if (Tensor bias = node.getInput(1)) {
    if (failed(node.requireBroadcast(bias, x.getShape())))
      return failure();
    x = node.add(x, bias);
  }
  return node.setMapOutput(x, [](Scalars s) { return gelu(s[0], IsExact); });
}

static LogicalResult convertQuickGelu(Node &node) {
  const float alpha = node.getFloat("alpha", 1.702F);
  return mapInput(node, [&](Scalar x) { return x * sigmoid(x * alpha); });
}

static LogicalResult convertShrink(Node &node) {
  float bias = node.getFloat("bias", 0);
  float bound = node.getFloat("lambd", 0.5F);
  return mapInput(node, [&](Scalar x) {
    return select(x < -bound, x + bias, select(x <= bound, 0, x - bias));
  });
}

static LogicalResult convertPRelu(Node &node) {
  if (failed(
          node.requireBroadcast(node.getInput(1), node.getInput().getShape())))
    return failure();
  return elementwise(leakyRelu)(node);
}

static LogicalResult convertClipByAttributes(Node &node) {
  float low = node.getFloat("min", std::numeric_limits<float>::lowest());
  float high = node.getFloat("max", std::numeric_limits<float>::max());
  return mapInput(node,
                  [&](Scalar x) { return minimum(maximum(x, low), high); });
}

static LogicalResult convertClip(Node &node) {
  SmallVector<Tensor> operands = {node.getInput()};
  for (Tensor bound : {node.getInput(1), node.getInput(2)}) {
    if (bound && bound.getNumElements() != 1)
      return node.fail("a bound has shape {0}, but must be one number",
                       formatList(bound.getShape()));
    if (bound)
      operands.push_back(node.reshape(bound, {}));
  }
  return node.setMapOutput(operands, [&](Scalars x) {
    Scalar raised = node.getInput(1) ? maximum(x[0], x[1]) : x[0];
    return node.getInput(2) ? minimum(raised, x.back()) : raised;
  });
}

template <bool IsLog>
static LogicalResult convertSoftmax(Node &node, int64_t axis) {
  return node.setOutput(node.softmax(node.getInput(), axis, IsLog));
}

/// The older meaning: all the axes from `axis` on count as one.
template <bool IsLog>
static LogicalResult convertFlatSoftmax(Node &node, int64_t axis) {
  Tensor x = node.getInput();
  ArrayRef<Extent> shape = x.getShape();
  if (multiplyAll(shape.drop_front(axis + 1)) == 1)
    return node.setOutput(node.softmax(x, axis, IsLog));
  Tensor rows = node.softmax(node.flatten(x, axis), 1, IsLog);
  return node.setOutput(node.reshape(rows, shape));
}

std::vector<Converter> importer::getActivationConverters() {
  using namespace operands;
  return {
      {"Celu", 12, {real}, withAlpha(1, celu)},
      {"Clip", 6, {real}, convertClipByAttributes},
      {"Clip", 11, {number, maybe(number), maybe(number)}, convertClip},
      {"Elu", 6, {real}, withAlpha(1, elu)},
      {"BiasGelu", 1, {real, real}, convertBiasGelu<true>, "", contribDomain},
      {"FastGelu",
       1,
       {real, maybe(real)},
       convertBiasGelu<false>,
       "",
       contribDomain},
      {"Gelu", 1, {real}, convertBiasGelu<true>, "", contribDomain},
      {"QuickGelu", 1, {real}, convertQuickGelu, "", contribDomain},
      {"Gelu", 20, {real}, convertGelu},
      {"HardSigmoid", 6, {real}, convertHardSigmoid},
      {"HardSwish", 14, {real}, elementwise([](Scalar x) {
         return x * hardSigmoid(x, 1.0 / 6, 0.5);
       })},
      {"LeakyRelu",
       6,
       {real},
       withAlpha(0.01F,
                 [](Scalar x, double alpha) { return leakyRelu(x, alpha); })},
      {"LogSoftmax", 1, {real}, withAxis(1, convertFlatSoftmax<true>)},
      {"LogSoftmax", 13, {real}, withAxis(-1, convertSoftmax<true>)},
      {"Mish", 18, {real}, elementwise([](Scalar x) {
         return x * tanh(softplus(x));
       })},
      {"PRelu", 7, {number, number}, convertPRelu},
      {"Relu", 6, {number}, elementwise([](Scalar x) {
         return maximum(x, 0);
       })},
      {"Selu", 6, {real}, convertSelu},
      {"Shrink", 9, {real}, convertShrink, "floats only"},
      {"Sigmoid", 6, {real}, elementwise(sigmoid)},
      {"Softmax", 1, {real}, withAxis(1, convertFlatSoftmax<false>)},
      {"Softmax", 13, {real}, withAxis(-1, convertSoftmax<false>)},
      {"Softplus", 1, {real}, elementwise(softplus)},
      {"Softsign", 1, {real}, elementwise([](Scalar x) {
         return x / (1 + abs(x));
       })},
      {"Swish",
       24,
       {real},
       withAlpha(1,
                 [](Scalar x, double alpha) {
                   return x * sigmoid(alpha == 1 ? x : x * alpha);
                 })},
      {"ThresholdedRelu",
       10,
       {real},
       withAlpha(
           1, [](Scalar x, double alpha) { return select(x <= alpha, 0, x); })},
  };
}
