//===- Samples.h - Which samples serve which purpose ----------------------===//

#ifndef PQ_QUANTIZER_MEASURE_SAMPLES_H
#define PQ_QUANTIZER_MEASURE_SAMPLES_H

#include <algorithm>
#include <cstdint>

namespace pq::quantizer {

/// Whether `index` is among `wanted` that are spread evenly over `total`.
inline bool isSpread(int64_t index, int64_t total, int64_t wanted) {
  return index * std::min(wanted, total) % total < wanted;
}

/// Rounding fits the samples that it has seen, so some are kept from it, to
/// measure its error on. A handful of samples all serve both purposes.
class SampleSplit {
public:
  explicit SampleSplit(int64_t total, bool holdsOut = true)
      : total(total), heldOut(!holdsOut || total < minTotal
                                  ? 0
                                  : std::min(total / share, maxHeldOut)) {}

  int64_t countFitted() const { return total - heldOut; }
  bool isFitted(int64_t index) const {
    return !isSpread(index, total, heldOut);
  }

  int64_t countTests() const { return heldOut == 0 ? total : heldOut; }
  bool isTest(int64_t index) const { return heldOut == 0 || !isFitted(index); }

  /// Whether `index` is among `wanted` of the tests.
  bool isTest(int64_t index, int64_t wanted) const {
    return isTest(index) &&
           isSpread(index * countTests() / total, countTests(), wanted);
  }

private:
  static constexpr int64_t minTotal = 10;
  static constexpr int64_t share = 5;
  static constexpr int64_t maxHeldOut = 128;

  int64_t total;
  int64_t heldOut;
};

} // namespace pq::quantizer

#endif // PQ_QUANTIZER_MEASURE_SAMPLES_H
