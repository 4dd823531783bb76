//===- ResizeVarying.cpp - Resizing an axis whose length varies -----------===//

#include "importer/Ops/Resize.h"

using namespace mlir;
using namespace pq;
using namespace pq::importer;

namespace {

/// Output `x` lies at (x * slope + offset) / divisor in the input. In integers
/// it is exact, and so the same on every target.
struct Coordinates {
  Extent slope;
  Extent offset;
  Extent divisor;
};

} // namespace

static Coordinates locate(const Interpolation &how, const Extent &input,
                          const Extent &length, const Extent &inputs,
                          const Extent &outputs) {
  if (how.coordinates == "asymmetric")
    return {inputs, 0, outputs};
  if (how.coordinates == "align_corners")
    return {input - 1, 0, maximum(length - 1, 1)};
  if (how.coordinates == "tf_half_pixel_for_nn")
    return {inputs * 2, inputs, outputs * 2};
  Extent offset = inputs - outputs;
  if (how.coordinates == "half_pixel_symmetric")
    offset = offset + input * outputs - length * inputs;
  if (how.coordinates == "pytorch_half_pixel")
    offset = offset * minimum(length - 1, 1);
  return {inputs * 2, offset, outputs * 2};
}

/// Moves the coordinates so that rounding down gives the nearest source.
static Coordinates round(const Interpolation &how, const Coordinates &at,
                         bool shrinks) {
  if (how.rounding == "floor" || (how.rounding.empty() && !shrinks))
    return at;
  if (how.rounding == "ceil" || how.rounding.empty())
    return {at.slope, at.offset + at.divisor - 1, at.divisor};
  const int64_t tie = how.rounding == "round_prefer_floor" ? 1 : 0;
  return {at.slope * 2, at.offset * 2 + at.divisor - tie, at.divisor * 2};
}

static Scalar weigh(const Interpolation &how, Scalar distance) {
  if (how.mode == "linear")
    return 1 - distance;
  const double a = how.cubicCoefficient;
  return select(distance < 1,
                ((((a + 2) * distance) - (a + 3)) * distance * distance) + 1,
                a * (distance - 1) * (distance - 2) * (distance - 2));
}

FailureOr<Tensor>
importer::resizeVaryingAxis(Node &node, const Interpolation &how, Tensor x,
                            int64_t axis, const Extent &length,
                            const Extent &inputs, const Extent &outputs) {
  const bool isNearest = how.mode == "nearest";
  if (how.crops() || how.antialiases || how.excludesOutside ||
      (!isNearest && !areAlike(x.type, DataType::Float32)))
    return node.fail("where a length varies, it cannot crop, antialias or "
                     "exclude, and interpolates only floats");
  const Extent input = x.getShape()[axis];
  node.requireAtLeast(input, 1);
  const std::optional<Extent> factor = outputs.divideExactly(inputs);
  Coordinates at = factor ? locate(how, input, length, 1, *factor)
                          : locate(how, input, length, inputs, outputs);
  if (isNearest) {
    at = round(how, at, (inputs - outputs).min() > 0);
    if (factor && at.slope * *factor == at.divisor && at.offset.min() >= 0 &&
        (at.slope - at.offset).min() > 0)
      return node.repeat(x, axis, 1, *factor);
  }

  // No coordinate is below -1, so one more is never negative.
  Tensor dividends = node.map({node.iota(length), node.sizes(at.slope),
                               node.sizes(at.offset + at.divisor)},
                              [](Scalars s) { return (s[0] * s[1]) + s[2]; });
  Tensor divisor = node.sizes(at.divisor);
  auto takeTap = [&](int64_t tap) {
    return node.take(
        x, axis,
        node.map({dividends, divisor, node.sizes(input - 1)}, [&](Scalars s) {
          Scalar source = (s[0] / s[1]) + s[0].getInteger(tap - 1);
          return minimum(maximum(source, 0), s[2]);
        }));
  };
  if (isNearest)
    return takeTap(0);

  const int64_t radius = how.mode == "linear" ? 1 : 2;
  SmallVector<Tensor> factors;
  for (int64_t tap : llvm::seq_inclusive(1 - radius, radius)) {
    Tensor weights = node.map({dividends, divisor}, [&](Scalars s) {
      Scalar fraction = (s[0] % s[1]).castTo(DataType::Float32) /
                        s[1].castTo(DataType::Float32);
      return weigh(how, abs(fraction - static_cast<double>(tap)));
    });
    factors.append({takeTap(tap), node.alongAxis(weights, axis, x.getRank())});
  }
  return node.map(factors, sumProducts);
}

Scalar importer::sumProducts(Scalars factors) {
  Scalar sum = factors[0] * factors[1];
  for (size_t i = 2; i < factors.size(); i += 2)
    sum = sum + (factors[i] * factors[i + 1]);
  return sum;
}
