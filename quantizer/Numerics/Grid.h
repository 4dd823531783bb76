//===- Grid.h - The values that a format can hold -------------------------===//

#ifndef PQ_QUANTIZER_NUMERICS_GRID_H
#define PQ_QUANTIZER_NUMERICS_GRID_H

#include "dialect/Posit/IR/Counts.h"
#include "quantizer/Plan/Baseline.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace pq::quantizer {

/// Lets one calibration serve posits and the formats they are compared with.
/// Those are scaled so that, like posits, they suit values near 1.
class Grid {
public:
  /// `span` is the counts that the window may have, wherever it is moved.
  Grid(PositFormat format, bool flush,
       std::optional<posit::Window> window = std::nullopt, int64_t span = 0);
  explicit Grid(const BaselineFormat &format);

  /// Saturates. A tie may go the other way than it does in a kernel.
  float round(float value) const {
    if (window)
      value = std::clamp(value, window->low, window->high);
    float magnitude = std::min(std::abs(value), largest);
    const Binade &binade = getBinade(magnitude);
    if (binade.step == 0)
      return roundSlowly(value);
    float steps = magnitude * binade.reciprocal;
    steps = truncates ? static_cast<float>(static_cast<int32_t>(steps))
                      : (steps + 0x1p23F) - 0x1p23F;
    return std::copysign(steps * binade.step, value);
  }

  /// The mean squared error of rounding values that are spread evenly over an
  /// interval.
  double predictSquaredError(double centre, double spread) const;

  /// The same values, with rounding to the nearest of them and of zero.
  Grid toNearest() const;

  /// Absent for a baseline.
  const std::optional<PositFormat> &getPosit() const { return posit; }
  /// Null for a posit.
  const BaselineFormat *getBaseline() const { return baseline; }
  bool isSymmetric() const { return levels.empty(); }
  /// The neighbours that must share a scale, or 0.
  int64_t getBlockSize() const { return baseline ? baseline->blockSize : 0; }
  const std::optional<posit::Window> &getWindow() const { return window; }
  int64_t getSpan() const { return span; }
  bool flushes() const { return flush; }
  unsigned getWidth() const { return width; }
  float getLargest() const { return largest; }

  /// Differs between grids that round differently.
  const std::string &getKey() const { return key; }

private:
  /// The floats of one exponent. The step is 0 where it is not uniform.
  struct Binade {
    float step = 0;
    float reciprocal = 0;
  };

  const Binade &getBinade(float magnitude) const {
    return binades[std::bit_cast<uint32_t>(magnitude) >> 23];
  }
  void setStep(int biasedExponent, double step);
  float roundSlowly(float value) const;

  std::array<Binade, 256> binades;
  std::optional<PositFormat> posit;
  const BaselineFormat *baseline = nullptr;
  /// All values in rising order, where they are not symmetric.
  std::vector<float> levels;
  std::optional<posit::Window> window;
  int64_t span = 0;
  std::string key;
  unsigned width;
  float largest;
  bool flush = true;
  bool truncates = false;
};

/// A value `v` of the grid stands for `(v + offset) * scale`.
struct Encoding {
  Grid grid;
  /// By channel, and then by group.
  std::vector<float> scales = {1.0F};
  /// The parts of a channel that each have a scale.
  int64_t groups = 1;
  float offset = 0;

  /// Only the last block of a block format may be shorter.
  int64_t getGroupSize(int64_t columns) const {
    return grid.getBlockSize() != 0 ? grid.getBlockSize() : columns / groups;
  }
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_NUMERICS_GRID_H
