//===- Fourier.cpp - Fourier transforms and mel filters -------------------===//

#include "importer/Convert/Node.h"
#include "importer/Onnx/TensorData.h"

#include <cmath>
#include <complex>
#include <numbers>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

using Complex = std::complex<double>;

/// A larger prime factor is left to Bluestein's algorithm.
static constexpr int64_t maxRadix = 31;
static constexpr int64_t maxTransformLength = int64_t{1} << 22;

/// e^(2 pi i k / n), which is exact at the quarters.
static Complex getRoot(int64_t k, int64_t n) {
  k = llvm::mod(k, n);
  constexpr std::array<Complex, 4> quarters = {1, {0, 1}, -1, {0, -1}};
  if (4 * k % n == 0)
    return quarters[4 * k / n];
  return std::polar(1.0, 2 * std::numbers::pi * static_cast<double>(k) /
                             static_cast<double>(n));
}

/// Nothing if it has a factor above maxRadix.
static std::optional<Shape> findRadices(int64_t length) {
  Shape radices;
  for (; length % 4 == 0; length /= 4)
    radices.push_back(4);
  for (const int64_t radix : llvm::seq_inclusive<int64_t>(2, maxRadix))
    for (; length % radix == 0; length /= radix)
      radices.push_back(radix);
  return length == 1 ? std::optional(radices) : std::nullopt;
}

namespace {
/// Works on signals of shape (2, length, others...), whose first axis has the
/// real and the imaginary part.
struct Transformer {
  /// `sign` is that of the exponent.
  Tensor transform(Tensor x, int sign) const;
  Tensor resize(Tensor x, int64_t length) const;

  Tensor sumProducts(ArrayRef<Tensor> terms, ArrayRef<Extent> factorShape,
                     function_ref<Complex(int64_t, int64_t)> getFactor,
                     Tensor addend = {}) const;
  Tensor transformByChirp(Tensor x, int sign) const;

  Node &node;
  /// A float or a double.
  DataType type;
};
} // namespace

Tensor Transformer::resize(Tensor x, int64_t length) const {
  const int64_t own = x.getShape()[1].max();
  return own >= length ? node.slice(x, 1, 0, length)
                       : node.pad(x, 1, 0, length - own, node.splat(0, type));
}

/// `addend`, plus each term times its own constant. That has `factorShape` from
/// the second axis on, and `getFactor` is given the term and the offset.
Tensor
Transformer::sumProducts(ArrayRef<Tensor> terms, ArrayRef<Extent> factorShape,
                         function_ref<Complex(int64_t, int64_t)> getFactor,
                         Tensor addend) const {
  const int64_t rank = terms.front().getRank();
  Extents shape = {1};
  llvm::append_range(shape, factorShape);
  shape.resize(rank, 1);
  SmallVector<Tensor> operands = {
      node.alongAxis(node.reals({-1, 1}, type), 0, rank)};
  for (const int64_t term : llvm::seq(std::ssize(terms))) {
    std::vector<double> reals;
    std::vector<double> imaginaries;
    for (const int64_t offset : llvm::seq(multiplyAll(shape).max())) {
      const Complex factor = getFactor(term, offset);
      reals.push_back(factor.real());
      imaginaries.push_back(factor.imag());
    }
    llvm::append_values(operands, terms[term],
                        node.reshape(node.reals(reals, type), shape),
                        node.reverse(terms[term], 0),
                        node.reshape(node.reals(imaginaries, type), shape));
  }
  if (addend)
    operands.push_back(addend);
  return node.mapUnrounded(operands, [&](Scalars s) {
    Scalar straight = s[1] * s[2];
    Scalar crossed = s[3] * s[4];
    for (size_t next = 5; next + 3 < s.size(); next += 4) {
      straight = straight + (s[next] * s[next + 1]);
      crossed = crossed + (s[next + 2] * s[next + 3]);
    }
    Scalar sum = straight + (s[0] * crossed);
    return addend ? sum + s.back() : sum;
  });
}

/// Between the steps, `x` is (2, done, length / done, others...): the
/// transforms of interleaved subsequences. Each step joins `radix` of them.
Tensor Transformer::transform(Tensor x, int sign) const {
  const Extents shape(x.getShape());
  const int64_t length = shape[1].max();
  const std::optional<Shape> radices = findRadices(length);
  if (!radices)
    return transformByChirp(x, sign);
  int64_t done = 1;
  for (const int64_t radix : *radices) {
    Tensor split = node.splitAxis(x, 1, {done, radix, length / done / radix});
    SmallVector<Tensor> parts;
    for (const int64_t part : llvm::seq(radix))
      parts.push_back(node.moveAxis(node.slice(split, 2, part, 1), 2, 1));
    x = node.reshape(sumProducts(
                         ArrayRef(parts).drop_front(), {radix, done},
                         [&](int64_t term, int64_t frequency) {
                           return getRoot(sign * (term + 1) * frequency,
                                          radix * done);
                         },
                         parts.front()),
                     shape);
    done *= radix;
  }
  return x;
}

/// As a convolution with a chirp, whose own transform is folded.
Tensor Transformer::transformByChirp(Tensor x, int sign) const {
  const int64_t length = x.getShape()[1].max();
  const auto padded =
      static_cast<int64_t>(llvm::PowerOf2Ceil((2 * length) - 1));
  auto getChirp = [&](int64_t k) { return getRoot(sign * k * k, 2 * length); };
  auto modulate = [&](Tensor signal) {
    return sumProducts(signal, Extent(length),
                       [&](int64_t, int64_t k) { return getChirp(k); });
  };
  std::vector<double> taps(2 * padded);
  for (const int64_t k : llvm::seq(1 - length, length)) {
    const Complex tap = std::conj(getChirp(k)) / static_cast<double>(padded);
    taps[llvm::mod(k, padded)] = tap.real();
    taps[padded + llvm::mod(k, padded)] = tap.imag();
  }
  Extents shape = {2, padded};
  shape.resize(x.getRank(), 1);
  Tensor filter = Transformer{node, DataType::Float64}.transform(
      node.reshape(node.reals(taps, DataType::Float64), shape), -1);
  filter = node.castTo(filter, type);
  Tensor spectrum = transform(resize(modulate(x), padded), -1);
  Tensor product = node.mapUnrounded(
      {spectrum, node.slice(filter, 0, 0, 1), node.reverse(spectrum, 0),
       node.slice(filter, 0, 1, 1), node.positions(2, 0, x.getRank())},
      [](Scalars s) {
        return (s[0] * s[1]) + (s[2] * select(s[4] == 0, -s[3], s[3]));
      });
  return modulate(resize(transform(product, 1), length));
}

/// The whole spectrum of a real signal, from its first half.
static Tensor mirror(const Transformer &transformer, Tensor x, int64_t length) {
  Node &node = transformer.node;
  x = transformer.resize(x, (length / 2) + 1);
  const int64_t missing = (length - 1) / 2;
  Tensor rest = node.mapUnrounded(
      {node.slice(x, 1, missing, missing, -1),
       node.positions(2, 0, x.getRank())},
      [](Scalars s) { return select(s[1] == 0, s[0], -s[0]); });
  return node.concat({x, rest}, 1);
}

/// The last axis of `x` has a real part, and perhaps an imaginary one.
static LogicalResult setTransform(Node &node, Tensor x, int64_t axis,
                                  int64_t length, bool isInverse,
                                  bool isOneSided) {
  const int64_t last = x.getRank() - 1;
  const Extent parts = x.getShape()[last];
  if (parts != 1 && parts != 2)
    return node.fail("its last axis has size {0}, but must have 1 or 2", parts);
  if (length < 1 || length > maxTransformLength)
    return node.fail("its length is {0}, but must be from 1 to {1}", length,
                     maxTransformLength);
  const DataType given = x.type;
  const Transformer transformer{
      node, given == DataType::Float64 ? given : DataType::Float32};
  x.type = transformer.type;
  x = node.moveAxis(node.moveAxis(x, axis, 0), last, 0);
  if (parts == 1)
    x = node.pad(x, 0, 0, 1, node.splat(0, x.type));
  x = isInverse && isOneSided ? mirror(transformer, x, length)
                              : transformer.resize(x, length);
  x = transformer.transform(x, isInverse ? 1 : -1);
  if (isOneSided)
    x = isInverse ? node.slice(x, 0, 0, 1)
                  : node.slice(x, 1, 0, (length / 2) + 1);
  if (isInverse)
    x = node.scale(x, 1 / static_cast<double>(length));
  x.type = given;
  return node.setOutput(node.moveAxis(node.moveAxis(x, 0, last), 0, axis));
}

static int64_t readCount(Node &node, size_t index, int64_t fallback) {
  return static_cast<int64_t>(std::clamp<double>(
      node.getConstantNumber(index).value_or(static_cast<double>(fallback)),
      -maxElements, maxElements));
}

static LogicalResult convertDft(Node &node) {
  Tensor x = node.getInput();
  const bool isInverse = node.getFlag("inverse");
  const bool isOneSided = node.getFlag("onesided");
  FailureOr<int64_t> axis = node.resolveAxis(
      node.getOpset() < 20 ? node.getInt("axis", 1) : readCount(node, 2, -2),
      x.getRank());
  if (failed(axis))
    return failure();
  if (*axis + 1 == x.getRank())
    return node.fail("its axis is that of the real and imaginary parts");
  const int64_t own = node.requireFixed(x.getShape()[*axis]);
  return setTransform(
      node, x, *axis,
      readCount(node, 1, isInverse && isOneSided ? 2 * (own - 1) : own),
      isInverse, isOneSided);
}

static LogicalResult convertStft(Node &node) {
  Tensor x = node.getInput();
  Tensor window = node.getInput(2);
  if (x.getRank() == 2)
    x = node.splitAxis(x, 1, {x.getShape()[1], 1});
  if (x.getRank() != 3 || (window && window.getRank() != 1))
    return node.fail("it takes a signal of rank 3, and a window of rank 1");
  const int64_t step = readCount(node, 1, 1);
  const int64_t length = readCount(
      node, 3,
      node.getInput(3)
          ? 1
          : node.requireFixed(window ? window.getShape()[0] : x.getShape()[1]));
  if (step < 1 || length < 1 || length > x.getShape()[1].max())
    return node.fail("frames of {0}, every {1}, do not fit a signal of {2}",
                     length, step, x.getShape()[1]);
  if (failed(node.requireShape(2, Extent(length))))
    return failure();
  node.requireAtLeast(x.getShape()[1], length);
  const Extent frames = (x.getShape()[1] - length).floorDiv(step) + 1;
  Tensor places = node.map(
      {node.positions(frames, 1, 4), node.positions(length, 2, 4)},
      [&](Scalars s) { return (s[0] * s[0].getInteger(step)) + s[1]; });
  x = node.gather(node.splitAxis(x, 1, {x.getShape()[1], 1}), 1, places);
  if (window)
    x = node.mapUnrounded({x, node.alongAxis(window, 2, 4)},
                          [](Scalars s) { return s[0] * s[1]; });
  return setTransform(node, x, 2, length, /*isInverse=*/false,
                      node.getFlag("onesided", true));
}

static LogicalResult convertMelWeights(Node &node) {
  DataType type = DataType::Float32;
  const int64_t bands = readCount(node, 0, 1);
  const int64_t length = readCount(node, 1, 1);
  const int64_t rate = readCount(node, 2, 1);
  const double low = node.getConstantNumber(3).value_or(0);
  const double high = node.getConstantNumber(4).value_or(0);
  const int64_t bins = (length / 2) + 1;
  if (failed(node.check(
          readExternalType(node.getInt("output_datatype", 1)).moveInto(type))))
    return failure();
  if (std::min({bands, length, rate}) < 1 ||
      bins * bands > maxTransformLength ||
      !(0 <= low && low <= high && 2 * high <= static_cast<double>(rate)))
    return node.fail(
        "its sizes must be positive and modest, and its edges must "
        "rise from 0 to at most half of the sample rate");

  auto toMel = [](double hertz) {
    return 2595 * std::log10(1 + (hertz / 700));
  };
  // The specification divides the range by one step too many.
  const double step =
      (toMel(high) - toMel(low)) / static_cast<double>(bands + 2);
  auto findBin = [&](int64_t point) {
    const double mel = toMel(low) + (step * static_cast<double>(point));
    return std::floor(static_cast<double>(length + 1) * 700 *
                      (std::pow(10, mel / 2595) - 1) /
                      static_cast<double>(rate));
  };
  std::vector<double> weights(bins * bands);
  for (const int64_t band : llvm::seq(bands)) {
    const double center = findBin(band + 1);
    const double rise = center - findBin(band);
    const double fall = findBin(band + 2) - center;
    for (const int64_t bin : llvm::seq(bins)) {
      const double distance = static_cast<double>(bin) - center;
      weights[(bin * bands) + band] =
          distance == 0 ? 1
                        : std::max(1 - (std::abs(distance) /
                                        (distance < 0 ? rise : fall)),
                                   0.0);
    }
  }
  return node.setOutput(node.castTo(
      node.reshape(node.reals(weights, DataType::Float64), {bins, bands}),
      type));
}

std::vector<Converter> importer::getFourierConverters() {
  using namespace operands;
  return {
      {"DFT", 17, {real, maybe(indices)}, convertDft},
      {"DFT",
       20,
       {real, maybe(indices), maybe(indices)},
       convertDft,
       "constant length and axis"},
      {"MelWeightMatrix",
       17,
       {indices, indices, indices, real, real},
       convertMelWeights,
       "constant inputs"},
      {"STFT",
       17,
       {real, indices, maybe(real), maybe(indices)},
       convertStft,
       "constant step and length"},
  };
}
