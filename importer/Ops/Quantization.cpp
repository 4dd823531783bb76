//===- Quantization.cpp - ONNX's ops on linearly quantized integers -------===//

#include "importer/Onnx/TensorData.h"
#include "importer/Ops/Formulas.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

static bool isInteger(DataType type, int64_t maxBytes) {
  return !isFloat(type) && type != DataType::Bool && type != DataType::String &&
         getInfo(type).bytes <= maxBytes;
}

static bool isNarrowFloat(DataType type) {
  return isFloat(type) && !isExternal(type) && type != DataType::Float8E8M0;
}

/// The type that an attribute names, where 0 names none.
static DataType readType(Node &node, StringRef name, DataType fallback) {
  if (int64_t code = node.getInt(name, 0))
    (void)node.check(readDataType(code).moveInto(fallback));
  return fallback;
}

/// The zero point at `index`, which is 0 if it is left out.
static FailureOr<Tensor> readZeroPoint(Node &node, size_t index, DataType type,
                                       int64_t maxBytes) {
  if (!isInteger(type, maxBytes) && !(maxBytes > 1 && isNarrowFloat(type)))
    return node.fail("its quantized type is {0}, but must be an integer of at "
                     "most {1} bits",
                     getInfo(type).name, 8 * maxBytes);
  Tensor zero = node.getInput(index);
  if (zero && zero.type != type)
    return node.fail("a zero point is {0}, but must be {1}",
                     getInfo(zero.type).name, getInfo(type).name);
  return zero ? zero : node.splat(0, type);
}

/// Shapes a scale or a zero point to broadcast against `x`. It has one element,
/// one for each position along the axis, or one for each block of positions.
static FailureOr<Tensor> spread(Node &node, Tensor parameter, Tensor x,
                                int64_t givenAxis, int64_t block = 0) {
  if (parameter.getNumElements() == 1)
    return node.reshape(parameter, {});
  FailureOr<int64_t> axis = node.resolveAxis(givenAxis, x.getRank());
  if (failed(axis))
    return failure();
  int64_t length = node.requireFixed(x.getShape()[*axis]);
  block = std::min(block, length);
  Extents shape = {length};
  if (block > 0) {
    shape = x.getShape();
    shape[*axis] = llvm::divideCeilSigned(length, block);
  }
  if (parameter.getShape() != ArrayRef<Extent>(shape))
    return node.fail("a scale or zero point has shape {0}, but must have one "
                     "element or shape {1}",
                     formatList(parameter.getShape()), formatList(shape));
  if (block <= 0)
    return node.alongAxis(parameter, *axis, x.getRank());

  return node.slice(node.repeat(parameter, *axis, 1, block), *axis, 0, length);
}

/// Rounds to even, moves by the zero point, and saturates to its type.
static Scalar roundToCode(Scalar scaled, Scalar zero, bool saturates = true) {
  const DataType type = zero.getType();
  Scalar code = (isFloat(type) ? scaled : roundToEven(scaled)) +
                zero.castTo(DataType::Float32);
  if (!isFloat(type) && !isExternal(type)) {
    const double count = 1 << getStoredBits(type);
    const double least = isSigned(type) ? -count / 2 : 0;
    code = minimum(maximum(code, least), least + count - 1);
  }
  return code.castTo(type, saturates);
}

/// Maps `body` over the input, scale and zero point of a (De)QuantizeLinear.
static LogicalResult mapLinear(Node &node, DataType codes, int64_t maxBytes,
                               TensorBuilder::Body body) {
  int64_t axis = node.getInt("axis", 1);
  int64_t block = node.getInt("block_size", 0);
  Tensor x = node.getInput();
  FailureOr<Tensor> scale = spread(node, node.getInput(1), x, axis, block);
  FailureOr<Tensor> zero = readZeroPoint(node, 2, codes, maxBytes);
  if (succeeded(zero))
    zero = spread(node, *zero, x, axis, block);
  if (failed(scale) || failed(zero))
    return failure();
  return node.setMapOutput({x, *scale, *zero}, body);
}

static LogicalResult convertQuantize(Node &node) {
  const bool saturates = node.getFlag("saturate", true);
  Tensor zero = node.getInput(2);
  DataType codes =
      readType(node, "output_dtype", zero ? zero.type : DataType::UInt8);
  DataType precision = readType(node, "precision",
                                node.getOpset() >= 23 ? node.getInput(1).type
                                                      : DataType::Float32);
  if (!isExternal(precision))
    precision = DataType::Float32;
  if (!isFloat(precision))
    return node.fail("attribute 'precision' must name a float");
  return mapLinear(node, codes, 2, [&](Scalars x) {
    Scalar scaled = x[0].castTo(DataType::Float32) / x[1];
    return roundToCode(scaled.castTo(precision), x[2], saturates);
  });
}

static LogicalResult convertDequantize(Node &node) {
  DataType codes = node.getInput().type;
  DataType result = readType(node, "output_dtype", node.getInput(1).type);
  if (!isFloat(result))
    return node.fail("attribute 'output_dtype' must name a float");
  if (!isExternal(result))
    result = DataType::Float32;
  DataType wide = isInteger(codes, 2) ? DataType::Int32 : DataType::Int64;
  if (isFloat(codes))
    wide = DataType::Float32;
  return mapLinear(node, codes, 4, [&](Scalars x) {
    Scalar steps = x[0].castTo(wide) - x[2].castTo(wide);
    return (steps.castTo(DataType::Float32) * x[1]).castTo(result);
  });
}

static LogicalResult convertDynamicQuantize(Node &node) {
  if (node.getNumOutputs() != 3)
    return node.fail("it has {0} outputs, but must have 3",
                     node.getNumOutputs());
  Tensor x = node.getInput();
  Shape axes = llvm::to_vector(llvm::seq(x.getRank()));
  auto findBound = [&](nn::Combiner combiner) {
    return node.reshape(node.reduce(x, combiner, axes), {});
  };
  node.beginOutput(1);
  Tensor low = findBound(nn::Combiner::Min);
  Tensor scale = node.map({low, findBound(nn::Combiner::Max)}, [](Scalars s) {
    Scalar range = maximum(s[1], 0) - minimum(s[0], 0);
    return select(range == 0, 1, range / 255);
  });
  node.beginOutput(2);
  Tensor zero = node.map({low, scale}, [](Scalars s) {
    return (-minimum(s[0], 0) / s[1])
        .apply<math::RoundEvenOp>()
        .castTo(DataType::UInt8);
  });
  (void)node.setOutput(scale, 1);
  (void)node.setOutput(zero, 2);
  node.beginOutput(0);
  return node.setMapOutput({x, scale, zero}, [](Scalars s) {
    return roundToCode(s[0] / s[1], s[2]);
  });
}

//===----------------------------------------------------------------------===//
// Products of 8-bit integers
//===----------------------------------------------------------------------===//

namespace {

/// Where an op has one factor of its product among its inputs, and the axis
/// along which that factor's parameters may vary.
struct Factor {
  size_t codes;
  size_t zero;
  int64_t axis;
};

} // namespace

/// A matrix product's parameters may also come shaped to broadcast.
static FailureOr<Tensor> spreadOver(Node &node, Tensor parameter, Tensor x,
                                    int64_t axis) {
  if (parameter.getRank() < 2 || axis >= 0)
    return spread(node, parameter, x, axis);
  if (failed(node.requireBroadcast(parameter, x.getShape())))
    return failure();
  return parameter;
}

/// A factor less its zero point, as int32.
static FailureOr<Tensor> center(Node &node, Factor factor) {
  Tensor codes = node.getInput(factor.codes);
  FailureOr<Tensor> zero = readZeroPoint(node, factor.zero, codes.type, 1);
  if (succeeded(zero))
    zero = spreadOver(node, *zero, codes, factor.axis);
  if (failed(zero))
    return failure();
  return node.map({codes, *zero}, [](Scalars x) {
    return x[0].castTo(DataType::Int32) - x[1].castTo(DataType::Int32);
  });
}

static FailureOr<Tensor> sumProducts(Node &node, bool isConv, Factor left,
                                     Factor right, Tensor bias = {}) {
  FailureOr<Tensor> x = center(node, left);
  FailureOr<Tensor> y = center(node, right);
  if (failed(x) || failed(y))
    return failure();
  return isConv ? convolve(node, *x, *y, bias) : multiplyMatrices(node, *x, *y);
}

template <bool IsConv>
static LogicalResult convertIntegerProduct(Node &node) {
  FailureOr<Tensor> sums = sumProducts(node, IsConv, {0, 2, IsConv ? 1 : -2},
                                       {1, 3, IsConv ? 0 : -1});
  return failed(sums) ? failure() : node.setOutput(*sums);
}

template <bool IsConv>
static LogicalResult convertQLinearProduct(Node &node) {
  Tensor bias = node.getInput(8);
  if (bias && bias.type != DataType::Int32)
    return node.fail("the bias must be int32");
  if (IsConv && node.getInput(1).getNumElements() != 1)
    return node.fail("the input must have one scale");
  FailureOr<Tensor> sums = sumProducts(node, IsConv, {0, 2, IsConv ? 1 : -2},
                                       {3, 5, IsConv ? 0 : -1}, bias);
  if (failed(sums) || failed(readZeroPoint(node, 7, node.getInput(7).type, 1)))
    return failure();
  SmallVector<Tensor> operands = {*sums};
  for (auto [index, axis] :
       {std::pair{1, -2}, {4, IsConv ? 1 : -1}, {6, -2}, {7, -2}}) {
    FailureOr<Tensor> parameter =
        spreadOver(node, node.getInput(index), *sums, axis);
    if (failed(parameter))
      return failure();
    operands.push_back(*parameter);
  }
  return node.setMapOutput(operands, [](Scalars x) {
    return roundToCode(x[0].castTo(DataType::Float32) * (x[1] * x[2] / x[3]),
                       x[4]);
  });
}

/// The first `count` fields of `bits` in each of `rows` rows of bytes.
static Tensor unpack(Node &node, Tensor bytes, int64_t rows, int64_t count,
                     int64_t bits) {
  const int64_t length = bytes.getNumElements().max() / rows;
  Tensor fields = node.map(
      {node.reshape(bytes, {rows, length, 1}), node.iota(CHAR_BIT / bits)},
      [&](Scalars s) {
        ImplicitLocOpBuilder &b = s[0].getBuilder();
        Scalar shift = (s[1] * s[1].getInteger(bits)).castTo(DataType::UInt8);
        return Scalar(b,
                      arith::ShRUIOp::create(b, s[0].getStored(),
                                             shift.getStored()),
                      DataType::UInt8) &
               s[0].getInteger((1 << bits) - 1);
      });
  return node.slice(node.mergeAxes(fields, 1), 1, 0, count);
}

/// A matrix of `rows` by `depth` floats, from bytes with a scale for each
/// block. It is then quantized as any other.
static FailureOr<Tensor> dequantizeBlocks(Node &node, Tensor bytes,
                                          int64_t rows, int64_t depth,
                                          int64_t block) {
  const int64_t bits = node.getInt("bits", 4);
  if (!llvm::is_contained({2, 4, 8}, bits) ||
      std::min({depth, rows, block}) < 1 ||
      std::max({depth, rows, block}) > maxElements)
    return node.fail("it needs 2, 4 or 8 bits, and positive sizes");
  const int64_t blocks = llvm::divideCeilSigned(depth, block);
  auto holds = [&](Tensor packed, int64_t count) {
    return packed.type == DataType::UInt8 &&
           packed.getNumElements() ==
               Extent(count * bits).ceilDiv(CHAR_BIT) * rows;
  };
  Tensor scales = node.getInput(2);
  Tensor zeros = node.getInput(3);
  const bool arePacked = zeros && !isFloat(zeros.type);
  if (!holds(bytes, blocks * block) ||
      scales.getNumElements() != rows * blocks ||
      (zeros && (arePacked ? !holds(zeros, blocks)
                           : zeros.getNumElements() != rows * blocks)))
    return node.fail(
        "its inputs do not fit {0} by {1} weights in blocks of {2}", rows,
        depth, block);

  if (arePacked)
    zeros = unpack(node, zeros, rows, blocks, bits);
  const Extents perBlock = {rows, blocks, 1};
  Tensor codes = unpack(node, bytes, rows, blocks * block, bits);
  Tensor weights =
      node.map({node.splitAxis(codes, 1, {blocks, block}),
                zeros ? node.reshape(zeros, perBlock)
                      : node.splat(1 << (bits - 1), DataType::UInt8),
                node.reshape(scales, perBlock)},
               [](Scalars s) {
                 return (s[0].castTo(DataType::Float32) -
                         s[1].castTo(DataType::Float32)) *
                        s[2];
               });
  return node.slice(node.mergeAxes(weights, 1), 1, 0, depth);
}

static LogicalResult convertMatMulNBits(Node &node) {
  node.ignore({"accuracy_level"});
  const int64_t depth = node.getInt("K");
  const int64_t rows = node.getInt("N");
  Tensor x = node.getInput();
  if (node.getInput(4) || x.getRank() < 2 || x.getShape().back() != depth)
    return node.fail("it needs rows of {0} values, and no 'g_idx'", depth);
  FailureOr<Tensor> weights = dequantizeBlocks(
      node, node.getInput(1), rows, depth, node.getInt("block_size"));
  if (failed(weights) || failed(node.requireShape(5, {rows})))
    return failure();
  return node.setOutput(
      node.matmul(x, *weights, /*transposed=*/true, node.getInput(5)));
}

static LogicalResult convertGatherBlockQuantized(Node &node) {
  Tensor bytes = node.getInput();
  const int64_t axis = node.getInt("quantize_axis", 1);
  if (bytes.getRank() != 2 || node.getInt("gather_axis", 0) != 0 ||
      (axis != 1 && axis != -1))
    return node.fail("it takes only rows of a matrix, with blocks along them");
  const int64_t bits = std::max<int64_t>(node.getInt("bits", 4), 1);
  FailureOr<Tensor> table =
      dequantizeBlocks(node, bytes, node.requireFixed(bytes.getShape()[0]),
                       node.requireFixed(bytes.getShape()[1]) * CHAR_BIT / bits,
                       node.getInt("block_size", 128));
  if (failed(table))
    return failure();
  return node.setOutput(node.splitAxis(node.take(*table, 0, node.getInput(1)),
                                       0, node.getInput(1).getShape()));
}

std::vector<Converter> importer::getQuantizationConverters() {
  using namespace operands;
  std::vector<Operand> plain = {unrelated, unrelated, maybe(unrelated),
                                maybe(unrelated)};
  std::vector<Operand> scaled = {unrelated, real,      unrelated, unrelated,
                                 real,      unrelated, real,      unrelated};
  std::vector<Operand> biased = scaled;
  biased.push_back(maybe(indices));
  return {
      {"MatMulNBits",
       1,
       {real, unrelated, real, maybe(unrelated), maybe(indices), maybe(real)},
       convertMatMulNBits,
       "2, 4 or 8 bits; no g_idx",
       contribDomain},
      {"GatherBlockQuantized",
       1,
       {unrelated, indices, real, maybe(unrelated)},
       convertGatherBlockQuantized,
       "rows of a uint8 matrix, in whole blocks",
       contribDomain},
      {"ConvInteger", 10, plain, convertIntegerProduct<true>},
      {"DequantizeLinear",
       10,
       {number, real, maybe(number)},
       convertDequantize},
      {"DynamicQuantizeLinear", 11, {real}, convertDynamicQuantize},
      {"MatMulInteger", 10, plain, convertIntegerProduct<false>},
      {"QLinearConv", 10, biased, convertQLinearProduct<true>},
      {"QLinearMatMul", 10, scaled, convertQLinearProduct<false>,
       "no 8-bit floats"},
      {"QuantizeLinear", 10, {number, real, maybe(unrelated)}, convertQuantize},
  };
}
