//===- Grid.cpp - The values that a format can hold -----------------------===//

#include "quantizer/Numerics/Grid.h"

#include "posit/Convert.h"
#include "quantizer/Plan/Assignment.h"

#include "llvm/Support/FormatVariadic.h"

#include <cfloat>

using namespace pq;
using namespace pq::quantizer;

static constexpr int floatBias = 127;
static constexpr int maxFiniteExponent = 2 * floatBias;

/// Empty for a symmetric format.
static std::vector<float> listLevels(const BaselineFormat &format) {
  if (format.values == BaselineFormat::Values::Normal)
    return {-1,           -0.6961928F,  -0.52507305F,  -0.3949175F,
            -0.28444138F, -0.18477343F, -0.091050036F, 0,
            0.0795803F,   0.1609302F,   0.2461123F,    0.33791524F,
            0.44070983F,  0.562617F,    0.72295684F,   1};
  std::vector<float> levels;
  if (format.values == BaselineFormat::Values::TwosComplement)
    for (const int64_t level : llvm::seq_inclusive(llvm::minIntN(format.width),
                                                   llvm::maxIntN(format.width)))
      levels.push_back(static_cast<float>(level) / format.unit);
  return levels;
}

void Grid::setStep(int biasedExponent, double step) {
  if (step >= FLT_MIN && step <= 1 / FLT_MIN)
    binades[biasedExponent] = {static_cast<float>(step),
                               static_cast<float>(1 / step)};
}

Grid::Grid(const BaselineFormat &format)
    : baseline(&format), levels(listLevels(format)), key(format.name),
      width(format.width), largest(format.largest / format.unit) {
  const int minExponent = format.minExponent - std::ilogb(format.unit);
  for (int biased = 0; biased <= maxFiniteExponent && isSymmetric(); ++biased)
    setStep(biased, std::ldexp(1.0, std::max(biased - floatBias, minExponent) -
                                        format.fractionBits));
}

Grid::Grid(PositFormat format, bool flush, std::optional<posit::Window> window,
           int64_t span)
    : posit(format), window(window), span(span), width(format.width),
      largest(static_cast<float>(
          std::min<double>(std::ldexp(1.0, format.maxExponent()), FLT_MAX))),
      flush(flush), truncates(format.rounding == Rounding::Truncate) {
  key = llvm::formatv("{0} {1} {2} {3}", width, format.es, truncates, flush);
  if (window)
    key += llvm::formatv(" {0:e} {1:e}", window->low, window->high);
  const double minpos = positToDouble(format, 1);
  setStep(0, 1);
  for (int biased = 1; biased <= maxFiniteExponent; ++biased) {
    const double low = std::ldexp(1.0, biased - floatBias);
    const uint32_t code = positFromDouble(format, low);
    const double step = positToDouble(format, code + 1) - low;
    if (low < minpos && flush && !truncates)
      setStep(biased, minpos);
    else if (low == largest)
      setStep(biased, low);
    else if (positToDouble(format, code) == low && step <= low &&
             step > low * FLT_EPSILON)
      setStep(biased, step);
  }
}

/// A tie goes to the level of even number.
static float findNearest(llvm::ArrayRef<float> levels, float value) {
  const size_t above = std::clamp<size_t>(
      llvm::lower_bound(levels, value) - levels.begin(), 1, levels.size() - 1);
  const float middle = (levels[above - 1] + levels[above]) / 2;
  const bool goesUp = value == middle ? above % 2 == 0 : value > middle;
  return levels[goesUp ? above : above - 1];
}

float Grid::roundSlowly(float value) const {
  if (!posit)
    return isSymmetric() || std::isnan(value) ? value
                                              : findNearest(levels, value);
  if (std::abs(value) <= getFlushLimit(*posit, flush))
    return 0;
  return positToFloat(*posit, positFromFloat(*posit, value));
}

/// The error at the centre alone would not do: under a fine format it is one
/// arbitrary point of a sawtooth, and often zero.
static double predictPositError(PositFormat format, bool flush, double centre,
                                double width) {
  double magnitude = std::abs(centre);
  uint32_t code = magnitude <= getFlushLimit(format, flush)
                      ? 0
                      : positFromDouble(format, magnitude);
  double rounded = positToDouble(format, code);
  double distance = magnitude - rounded;
  double error = (distance * distance) + (width * width / 12);

  uint32_t neighbour = distance < 0 ? code - 1 : code + 1;
  if (!isNaR(format, neighbour)) {
    double step = std::abs(positToDouble(format, neighbour) - rounded);
    if (width >= step / 2)
      error = step * step / (format.rounding == Rounding::Nearest ? 12 : 3);
  }
  // Scaling is done in f32, however fine the posit is.
  double floatError = magnitude * 0x1p-25;
  return std::max(error, floatError * floatError);
}

double Grid::predictSquaredError(double centre, double spread) const {
  if (const double beyond = window ? centre - window->clamp(centre) : 0)
    return (beyond * beyond) + (spread * spread / 12);
  if (posit)
    return predictPositError(*posit, flush, centre, spread);
  if (!isSymmetric())
    return std::pow(centre - round(static_cast<float>(centre)), 2) +
           (spread * spread / 12);
  const double magnitude = std::abs(centre);
  const auto held = static_cast<float>(std::min<double>(magnitude, largest));
  const double step = getBinade(held).step;
  if (magnitude < largest && spread >= step / 2)
    return step * step / 12;
  const double distance = magnitude - round(held);
  return (distance * distance) + (spread * spread / 12);
}

Grid Grid::toNearest() const {
  return posit ? Grid({posit->width, posit->es}, /*flush=*/true, window, span)
               : *this;
}
