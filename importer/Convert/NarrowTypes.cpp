//===- NarrowTypes.cpp - Rounds to types of 8 bits and fewer --------------===//

#include "importer/Convert/Scalar.h"
#include "importer/Onnx/TensorData.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::importer;

/// Of an f32.
static Scalar roundToNarrowFloat(Scalar x, const llvm::fltSemantics &format,
                                 bool saturates) {
  constexpr int32_t exponentBits = 0x7f80'0000;
  const double largest = APFloat::getLargest(format).convertToDouble();
  Scalar magnitude = minimum(abs(x), 2 * largest);
  Scalar binade = (magnitude.bitcastTo(DataType::Int32) & exponentBits)
                      .bitcastTo(DataType::Float32);
  const int precision = static_cast<int>(APFloat::semanticsPrecision(format));
  Scalar step =
      maximum(binade, std::ldexp(1.0, APFloat::semanticsMinExponent(format))) *
      std::ldexp(1.0, 1 - precision);
  Scalar rounded = roundToEven(magnitude / step) * step;
  double overflow = APFloat::semanticsHasInf(format) ? HUGE_VAL : NAN;
  if (saturates || !APFloat::semanticsHasNaN(format))
    overflow = largest;
  Scalar result = select(rounded > largest, overflow, rounded);
  return select(x < 0, -result, result);
}

Scalar Scalar::narrowTo(DataType target, bool saturates) const {
  if (isFloat(target))
    return roundToNarrowFloat(castTo(DataType::Float32),
                              getNarrowSemantics(target), saturates)
        .bitcastTo(target);
  // An integer keeps its lowest bits.
  const int unused = CHAR_BIT - getStoredBits(target);
  Scalar byte =
      castTo(DataType::Int64).castTo(DataType::Int8).bitcastTo(target);
  return (byte << unused) >> unused;
}
