//===- RoundingError.cpp - Predicts the error of rounding to a posit ------===//

#include "quantizer/Plan/RoundingError.h"

#include "dialect/Posit/IR/Counts.h"
#include "posit/Convert.h"

#include <algorithm>
#include <cmath>

using namespace pq;

double quantizer::getFlushLimit(PositFormat format, bool flush) {
  return flush ? posit::getFlushLimit(format) : 0;
}

double quantizer::predictSquaredError(PositFormat format, bool flush,
                                      double centre, double width) {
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
