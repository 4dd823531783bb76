//===- Interpolation.cpp - Where a resized axis reads its input -----------===//

#include "importer/Ops/Interpolation.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>

using namespace pq;
using namespace pq::importer;

/// The coordinate in the input of an output position.
static double locate(const Interpolation &how, const ResizedAxis &axis,
                     int64_t position) {
  auto x = static_cast<double>(position);
  auto input = static_cast<double>(axis.inputLength);
  auto length = static_cast<double>(axis.length);
  // Dividing last keeps a coordinate exact where it is whole or a half.
  auto unscale = [&](double value) { return value * input / axis.exactLength; };
  if (how.coordinates == "asymmetric")
    return unscale(x);
  if (how.coordinates == "tf_half_pixel_for_nn")
    return unscale(x + 0.5);
  if (how.coordinates == "align_corners")
    return position == 0 ? 0 : x * (input - 1) / (length - 1);
  if (how.crops())
    return std::lerp(axis.start, axis.end,
                     axis.length > 1 ? x / (length - 1) : 0.5) *
           (input - 1);
  if (how.coordinates == "pytorch_half_pixel" && axis.length == 1)
    return 0;
  if (how.coordinates == "half_pixel_symmetric")
    x += (axis.exactLength - length) / 2;
  return unscale(x + 0.5) - 0.5;
}

static double roundToNearest(const Interpolation &how, const ResizedAxis &axis,
                             double coordinate) {
  // A scale is a float, so a coordinate has no more precision than one.
  double x = static_cast<float>(coordinate + 0.5) - 0.5;
  if (how.rounding == "round_prefer_floor")
    return std::ceil(x - 0.5);
  if (how.rounding == "round_prefer_ceil")
    return std::floor(x + 0.5);
  // Before the attribute, the direction depended on the scale.
  bool roundsUp = how.rounding.empty()
                      ? axis.exactLength < static_cast<double>(axis.inputLength)
                      : how.rounding == "ceil";
  return roundsUp ? std::ceil(x) : std::floor(x);
}

/// How much antialiasing widens the filter.
static double getStretch(const Interpolation &how, const ResizedAxis &axis) {
  double shrinkage = static_cast<double>(axis.inputLength) / axis.exactLength;
  return how.antialiases ? std::max(shrinkage, 1.0) : 1;
}

static double weigh(const Interpolation &how, double x) {
  if (how.mode == "linear")
    return std::max(1 - x, 0.0);
  double a = how.cubicCoefficient;
  if (x < 1)
    return ((((a + 2) * x) - (a + 3)) * x * x) + 1;
  return x < 2 ? a * (x - 1) * (x - 2) * (x - 2) : 0;
}

static int64_t countTaps(const Interpolation &how, const ResizedAxis &axis) {
  if (how.mode == "nearest")
    return 1;
  double radius = (how.mode == "linear" ? 1 : 2) * getStretch(how, axis);
  return 2 * static_cast<int64_t>(std::ceil(radius));
}

/// The weights of `count` inputs from `first` on, which add up to 1.
static std::vector<double> weighInputs(const Interpolation &how,
                                       const ResizedAxis &axis, double center,
                                       int64_t first, int64_t count) {
  std::vector<double> weights;
  for (int64_t source : llvm::seq(first, first + count)) {
    bool isOutside = source < 0 || source >= axis.inputLength;
    double distance = std::abs(static_cast<double>(source) - center);
    weights.push_back(isOutside && how.excludesOutside
                          ? 0
                          : weigh(how, distance / getStretch(how, axis)));
  }
  if (double total = llvm::sum_of(weights); total != 0)
    for (double &weight : weights)
      weight /= total;
  return weights;
}

std::vector<Tap> importer::computeTaps(const Interpolation &how,
                                       const ResizedAxis &axis) {
  int64_t count = countTaps(how, axis);
  int64_t last = axis.inputLength - 1;
  std::vector<Tap> taps(count);
  for (int64_t position : llvm::seq(axis.length)) {
    double center = locate(how, axis, position);
    // What a crop puts outside is replaced later, and may lie anywhere.
    if (how.crops())
      center = std::clamp(center, 0.0, static_cast<double>(last));
    int64_t first = 0;
    std::vector<double> weights = {1};
    if (how.mode == "nearest") {
      first = static_cast<int64_t>(roundToNearest(how, axis, center));
    } else {
      first = static_cast<int64_t>(std::floor(center)) + 1 - (count / 2);
      weights = weighInputs(how, axis, center, first, count);
    }
    for (auto [tap, weight] : llvm::zip(taps, weights)) {
      tap.sources.push_back(std::clamp<int64_t>(first++, 0, last));
      tap.weights.push_back(weight);
    }
  }
  auto isWeightless = [](const Tap &tap) {
    return llvm::all_of(tap.weights, [](double weight) { return weight == 0; });
  };
  if (!llvm::all_of(taps, isWeightless))
    llvm::erase_if(taps, isWeightless);
  return taps;
}

std::vector<int64_t> importer::findOutside(const Interpolation &how,
                                           const ResizedAxis &axis) {
  std::vector<int64_t> outside;
  for (int64_t position : llvm::seq(axis.length)) {
    auto x = static_cast<float>(locate(how, axis, position));
    outside.push_back(
        how.crops() && (x < 0 || x > static_cast<float>(axis.inputLength - 1))
            ? 1
            : 0);
  }
  return outside;
}
