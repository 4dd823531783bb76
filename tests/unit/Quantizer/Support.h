//===- Support.h - What the quantizer's tests share -----------------------===//

#ifndef PQ_TESTS_UNIT_QUANTIZER_SUPPORT_H
#define PQ_TESTS_UNIT_QUANTIZER_SUPPORT_H

#include "quantizer/Plan/Assignment.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace pq::quantizer {

inline std::vector<float> drawNormal(size_t count, float deviation = 1,
                                     unsigned seed = 1) {
  std::mt19937 engine(seed);
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> values(count);
  for (float &value : values)
    value = normal(engine);
  return values;
}

inline std::vector<float> drawRectified(size_t count) {
  std::vector<float> values = drawNormal(count);
  for (float &value : values)
    value = std::max(value, 0.0F);
  return values;
}

/// Magnitudes that span many octaves.
inline std::vector<float> drawHeavyTailed(size_t count) {
  std::vector<float> values = drawNormal(count, 2.5F);
  for (float &value : values)
    value = std::copysign(std::expm1(std::abs(value)), value);
  return values;
}

inline std::vector<float> roundThrough(const Assignment &assignment,
                                       llvm::ArrayRef<int64_t> shape,
                                       llvm::ArrayRef<float> values) {
  std::vector<int32_t> codes(values.size());
  std::vector<float> rounded(values.size());
  encode(assignment, shape, values, codes.data());
  decode(assignment, shape, codes.data(), rounded);
  return rounded;
}

/// The signal to noise ratio of really rounding each value.
inline double measureDb(const Assignment &assignment,
                        llvm::ArrayRef<int64_t> shape,
                        llvm::ArrayRef<float> values) {
  std::vector<float> rounded = roundThrough(assignment, shape, values);
  double signal = 0;
  double noise = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    signal += std::pow(double{values[i]}, 2);
    noise += std::pow(double{values[i]} - rounded[i], 2);
  }
  return 10 * std::log10(signal / noise);
}

inline testing::AssertionResult failsWith(llvm::Error error,
                                          llvm::StringRef expected) {
  std::string message = llvm::toString(std::move(error));
  if (llvm::StringRef(message).contains(expected))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the error was \"" << message << '"';
}

} // namespace pq::quantizer

#endif // PQ_TESTS_UNIT_QUANTIZER_SUPPORT_H
