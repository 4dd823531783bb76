//===- Positional.cpp - Ops decided by each element's position ------------===//

#include "importer/Convert/Node.h"
#include "importer/Onnx/TensorData.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

/// Compares how far each element of a matrix lies above the diagonal with `k`.
static Tensor compareDiagonal(Node &node, ArrayRef<Extent> matrix, Tensor k,
                              function_ref<Scalar(Scalar, Scalar)> compare) {
  return node.map({node.positions(matrix[0], 0, 2), node.iota(matrix[1]), k},
                  [&](Scalars s) {
                    return compare(s[1] - s[0], s[2].castTo(DataType::Int64));
                  });
}

static LogicalResult convertTrilu(Node &node) {
  Tensor x = node.getInput(0);
  Tensor k = node.getInput(1) ? node.getInput(1) : node.integers(0);
  bool isUpper = node.getFlag("upper", true);
  if (failed(node.requireRank(x, 2)))
    return failure();
  if (k.getNumElements() != 1)
    return node.fail("k has shape {0}, but must be one number",
                     formatList(k.getShape()));
  Tensor kept =
      compareDiagonal(node, x.getShape().take_back(2), node.reshape(k, {}),
                      [&](Scalar height, Scalar bound) {
                        return isUpper ? height >= bound : height <= bound;
                      });
  return node.setMapOutput({x, kept},
                           [](Scalars s) { return select(s[1], s[0], 0); });
}

static LogicalResult convertEyeLike(Node &node) {
  Tensor x = node.getInput();
  DataType type = x.type;
  if (node.hasAttribute("dtype") &&
      failed(node.check(readDataType(node.getInt("dtype")).moveInto(type))))
    return failure();
  if (x.getRank() != 2)
    return node.fail("an input has shape {0}, but needs rank 2",
                     formatList(x.getShape()));
  Tensor ones = compareDiagonal(
      node, x.getShape(), node.integers(node.getInt("k", 0)),
      [](Scalar height, Scalar wanted) { return height == wanted; });
  return node.setOutput(node.castTo(ones, type));
}

static LogicalResult convertOneHot(Node &node) {
  Tensor indices = node.getInput(0);
  Tensor values = node.getInput(2);
  int64_t rank = indices.getRank() + 1;
  std::optional<double> given = node.getConstantNumber(1);
  FailureOr<int64_t> axis = node.resolveAxis(node.getInt("axis", -1), rank);
  if (!given || failed(axis) || failed(node.requireShape(2, {2})))
    return failure();
  if (std::isnan(*given) || *given < 1 || *given > maxElements)
    return node.fail("a depth of {0} is out of range", *given);
  auto depth = static_cast<int64_t>(*given);

  Extents shape(indices.getShape());
  shape.insert(shape.begin() + *axis, 1);
  bool wraps = node.getOpset() >= 11;
  return node.setMapOutput(
      {node.reshape(indices, shape), node.positions(depth, *axis, rank),
       node.slice(values, 0, 0, 1), node.slice(values, 0, 1, 1)},
      [&](Scalars s) {
        Scalar at = s[0].castTo(DataType::Int64);
        if (wraps)
          at = select(at < 0, at + at.getInteger(depth), at);
        return select(at == s[1], s[3], s[2]);
      });
}

static LogicalResult convertReverseSequence(Node &node) {
  Tensor x = node.getInput();
  int64_t batch = node.getInt("batch_axis", 1);
  int64_t time = node.getInt("time_axis", 0);
  if (std::min(batch, time) != 0 || std::max(batch, time) != 1)
    return node.fail("one of its axes must be 0, and the other 1");
  if (failed(node.requireRank(x, 2)) ||
      failed(node.requireShape(1, x.getShape()[batch])))
    return failure();
  const Extent steps = x.getShape()[time];
  Tensor sources =
      node.map({node.positions(steps, time, x.getRank()),
                node.alongAxis(node.getInput(1), batch, x.getRank())},
               [&](Scalars s) {
                 Scalar length = s[1].castTo(DataType::Int64);
                 // A negative length is made to fault in the gather, as a long
                 // one does.
                 return select(length < 0, s[0].getInteger(steps.max()),
                               select(s[0] < length, length - 1 - s[0], s[0]));
               });
  return node.setOutput(node.gather(x, time, sources));
}

/// A window function that is a sum of cosines, with a factor for each harmonic.
static ConvertFunction cosineWindow(std::array<double, 3> factors) {
  return [=](Node &node) {
    bool isPeriodic = node.getFlag("periodic", true);
    std::optional<double> size = node.getConstantNumber(0);
    DataType type = DataType::Float32;
    if (!size ||
        failed(node.check(
            readDataType(node.getInt("output_datatype", 1)).moveInto(type))))
      return failure();
    if (*size < 0 || *size > maxElements)
      return node.fail("a size of {0} is out of range", *size);
    double step = 2 * std::numbers::pi / (isPeriodic ? *size : *size - 1);
    return node.setMapOutput(
        node.iota(static_cast<int64_t>(*size)), [&](Scalars s) {
          Scalar angle = s[0].castTo(DataType::Float64) * step;
          return (factors[0] + (factors[1] * angle.apply<math::CosOp>()) +
                  (factors[2] * (angle * 2).apply<math::CosOp>()))
              .castTo(type);
        });
  };
}

std::vector<Converter> importer::getPositionalConverters() {
  using namespace operands;
  return {
      {"BlackmanWindow",
       17,
       {indices},
       cosineWindow({0.42, -0.5, 0.08}),
       "constant size"},
      {"EyeLike", 9, {anything}, convertEyeLike},
      {"HammingWindow",
       17,
       {indices},
       cosineWindow({25.0 / 46, -21.0 / 46, 0}),
       "constant size"},
      {"HannWindow",
       17,
       {indices},
       cosineWindow({0.5, -0.5, 0}),
       "constant size"},
      {"OneHot",
       9,
       {number, unrelated, anything},
       convertOneHot,
       "constant depth"},
      {"ReverseSequence", 10, {anything, indices}, convertReverseSequence},
      {"Trilu", 14, {anything, maybe(indices)}, convertTrilu},
  };
}
