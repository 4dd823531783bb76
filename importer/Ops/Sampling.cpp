//===- Sampling.cpp - Random numbers, from the caller's seed --------------===//
//
// A number is a hash of the seed, the node and the element's position. It is
// shaped in integers and becomes a float exactly, so every target gives the
// same bits.
//
//===----------------------------------------------------------------------===//

#include "importer/Convert/Scope.h"
#include "importer/Onnx/TensorData.h"
#include "importer/Ops/Formulas.h"

#include "llvm/Support/xxhash.h"

#include <cmath>
#include <numbers>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

/// A float holds whole numbers of so many bits.
static constexpr int floatBits = 24;
/// Those of the fraction of a quantile.
static constexpr int quantileBits = 20;

/// SplitMix64's output for a state.
static Scalar mix(Scalar state) {
  auto constant = [&](uint64_t bits) {
    return state.getInteger(static_cast<int64_t>(bits));
  };
  Scalar x = state * constant(0x9e37'79b9'7f4a'7c15);
  x = (x ^ (x >> 30)) * constant(0xbf58'476d'1ce4'e5b9);
  x = (x ^ (x >> 27)) * constant(0x94d0'49bb'1331'11eb);
  return x ^ (x >> 31);
}

/// 32 random bits for each element, as int64s.
static Tensor drawBits(Node &node, ArrayRef<Extent> shape) {
  const uint64_t stream = llvm::xxh3_64bits(node.nameLength()) +
                          std::bit_cast<uint32_t>(node.getFloat("seed", 0));
  Tensor start = node.map(node.getScope().getState().seed, [&](Scalars s) {
    return mix(mix(s[0]) + s[0].getInteger(static_cast<int64_t>(stream)));
  });
  return node.map({start, node.reshape(node.iota(multiplyAll(shape)), shape)},
                  [](Scalars s) {
                    Scalar state = s[0] + s[1].bitcastTo(DataType::UInt64);
                    return (mix(state) >> 32).bitcastTo(DataType::Int64);
                  });
}

/// Samples in units of 2^-quantileBits. `getQuantile` is given the probability
/// of a tail, and whether that is the upper one.
static Tensor drawByQuantiles(Node &node, ArrayRef<Extent> shape,
                              double (*getQuantile)(double, bool)) {
  // Each halving of a tail's probability has this many straight pieces.
  constexpr int pieceBits = 5;
  constexpr int64_t pieces = 1 << pieceBits;
  constexpr int64_t knots = (floatBits * pieces) + 1;
  constexpr int restBits = floatBits - 1 - pieceBits;
  Shape table;
  for (const bool isUpper : {false, true})
    for (const int64_t knot : llvm::seq(knots)) {
      const double tail =
          std::ldexp(pieces + (knot % pieces), static_cast<int>(knot / pieces) -
                                                   pieceBits - floatBits - 1);
      table.push_back(
          std::llround(std::ldexp(getQuantile(tail, isUpper), quantileBits)));
    }
  // The bits of a float are a logarithm in just such pieces.
  Tensor places = node.map(drawBits(node, shape), [&](Scalars s) {
    Scalar tail = ((s[0] >> (32 - floatBits)) | 1).castTo(DataType::Int32);
    return tail.castTo(DataType::Float32).bitcastTo(DataType::Int32) -
           std::bit_cast<int32_t>(1.0F) +
           ((s[0] & 1).castTo(DataType::Int32) * (knots << restBits));
  });
  Tensor values = node.alongAxis(node.integers(table, DataType::Int32), 0,
                                 std::max<int64_t>(places.getRank(), 1));
  auto lookUp = [&](int step) {
    Tensor knot =
        node.map(places, [&](Scalars s) { return (s[0] >> restBits) + step; });
    return node.gather(values, 0, node.raiseRank(knot, values.getRank()));
  };
  return node.reshape(
      node.map({lookUp(0), lookUp(1), places},
               [](Scalars s) {
                 auto widen = [](Scalar x) {
                   return x.castTo(DataType::Int64);
                 };
                 Scalar rest = widen(s[2] & ((1 << restBits) - 1));
                 return widen(s[0]) + ((widen(s[1] - s[0]) * rest) >> restBits);
               }),
      shape);
}

static double getNormalQuantile(double probability) {
  double low = -40;
  double high = 40;
  for (int step = 0; step < 64; ++step) {
    const double middle = (low + high) / 2;
    (std::erfc(-middle / std::numbers::sqrt2) / 2 < probability ? low : high) =
        middle;
  }
  return low;
}

/// The power of two of which a float holds every multiple up to `largest`.
static double findUnit(double largest) {
  int exponent = 0;
  std::frexp(std::nextafter(largest, 0), &exponent);
  return std::ldexp(1.0, std::max(exponent, -100) - floatBits);
}

static Tensor scaleCounts(Node &node, Tensor counts, double unit, DataType type,
                          function_ref<Scalar(Scalar)> adjust) {
  return node.mapUnrounded(counts, [&](Scalars s) {
    Scalar count = adjust(s[0]).castTo(DataType::Int32);
    return (count.castTo(DataType::Float32) * unit).castTo(type);
  });
}

static Tensor drawUniform(Node &node, ArrayRef<Extent> shape, DataType type,
                          double low, double high) {
  const double unit = findUnit(std::max(std::abs(low), std::abs(high)));
  const double first = std::ceil(low / unit);
  const double count = std::ceil(high / unit) - first;
  return scaleCounts(node, drawBits(node, shape), unit, type, [&](Scalar bits) {
    return ((bits * count) >> 32) + first;
  });
}

static FailureOr<DataType> readType(Node &node, DataType type) {
  if (node.hasAttribute("dtype") &&
      failed(node.check(readExternalType(node.getInt("dtype")).moveInto(type))))
    return failure();
  return type;
}

template <bool IsNormal>
static LogicalResult convertRandom(Node &node) {
  Tensor like = node.getInput();
  const Extents shape = like ? Extents(like.getShape())
                             : Extents(node.getInts("shape").value_or(Shape()));
  FailureOr<DataType> type =
      readType(node, like ? like.type : DataType::Float32);
  const double first = node.getFloat(IsNormal ? "mean" : "low", 0);
  const double second = node.getFloat(IsNormal ? "scale" : "high", 1);
  if (failed(type) || failed(node.check(checkShape(shape))))
    return failure();
  if (!isFloat(*type) || !std::isfinite(first + second))
    return node.fail("it gives floats, and needs finite attributes");
  if (!IsNormal)
    return node.setOutput(drawUniform(node, shape, *type, first, second));

  // No sample is further out.
  constexpr double reach = 6;
  const double unit = findUnit(std::abs(first) + (reach * std::abs(second)));
  Tensor samples = drawByQuantiles(node, shape, [](double tail, bool isUpper) {
    return getNormalQuantile(tail) * (isUpper ? -1 : 1);
  });
  return node.setOutput(scaleCounts(node, samples, unit, *type, [&](Scalar z) {
    return ((z * std::round(second / unit)) >> quantileBits) +
           std::round(first / unit);
  }));
}

static LogicalResult convertBernoulli(Node &node) {
  Tensor chances = node.getInput();
  FailureOr<DataType> type = readType(node, chances.type);
  if (failed(type))
    return failure();
  return node.setMapOutput(
      {drawUniform(node, chances.getShape(), DataType::Float32, 0, 1), chances},
      [&](Scalars s) { return (s[0] < s[1]).castTo(*type); });
}

/// The largest of the logits, each with Gumbel's noise added, is a sample.
static LogicalResult convertMultinomial(Node &node) {
  Tensor logits = node.getInput();
  FailureOr<DataType> type = readType(node, DataType::Int32);
  if (failed(type))
    return failure();
  if (logits.getRank() != 2 || logits.getShape()[1] == 0)
    return node.fail("its input has shape {0}, but must be (batch, classes)",
                     formatList(logits.getShape()));
  const Extents shape = {logits.getShape()[0], node.getInt("sample_size", 1),
                         logits.getShape()[1]};
  if (failed(node.check(checkShape(shape))))
    return failure();
  Tensor noise = drawByQuantiles(node, shape, [](double tail, bool isUpper) {
    return -std::log(isUpper ? -std::log1p(-tail) : -std::log(tail));
  });
  // With fewer bits, the noise is exact as a float.
  constexpr int dropped = 2;
  noise = scaleCounts(node, noise, std::ldexp(1.0, dropped - quantileBits),
                      DataType::Float32, [](Scalar x) { return x >> dropped; });
  Tensor noisy = node.add(node.reshape(logits, {shape[0], 1, shape[2]}), noise);
  return node.setOutput(
      node.castTo(node.squeeze(findLargest(node, noisy, 2), 2), *type));
}

std::vector<Converter> importer::getSamplingConverters() {
  using namespace operands;
  return {
      {"Bernoulli", 15, {real}, convertBernoulli},
      {"Multinomial", 7, {real}, convertMultinomial},
      {"RandomNormal", 1, {}, convertRandom<true>},
      {"RandomNormalLike", 1, {anything}, convertRandom<true>},
      {"RandomUniform", 1, {}, convertRandom<false>},
      {"RandomUniformLike", 1, {anything}, convertRandom<false>},
  };
}
