//===- WindowCodec.cpp - Quicker codecs for posits near 1 -----------------===//

#include "dialect/Posit/Codecs/WindowCodec.h"

using namespace mlir;
using namespace pq;
using namespace pq::posit;

/// The code of 2^binade.
static int64_t getKnee(PositFormat format, int binade) {
  const int64_t one = int64_t{1} << (format.width - 2);
  return (2 * one) - (one >> binade);
}

/// The powers of two, from 1 on, that lie below `end`.
static int countKnees(float end) {
  return end <= 1 ? 0 : static_cast<int>(std::ceil(std::log2(end)));
}

/// Beside this a whole number of either sign lies in the low bits.
static constexpr double shifter = 0x1.8p23;

/// Each line is rounded once, and the results order as integers.
static Lanes followLines(Lanes values, PositFormat format,
                         posit::Window window) {
  const Type word = IntegerType::get(values.getType().getContext(), 32);
  const auto one = static_cast<double>(getKnee(format, 0));
  auto follow = [&](int binade, double sign) {
    const double slope = std::ldexp(one, (-2 * binade) - 1);
    const double start = static_cast<double>(getKnee(format, binade)) -
                         std::ldexp(slope, binade);
    return values.fma(slope, shifter + (sign * start)).bitcast(word);
  };
  Lanes code = values.fma(one, shifter).bitcast(word);
  for (int binade : llvm::seq(countKnees(window.high)))
    code = code.min(follow(binade, 1));
  for (int binade : llvm::seq(countKnees(-window.low)))
    code = code.max(follow(binade, -1));
  return code;
}

/// For values from -1 up. Adds the codes up to 1 to those from 1 on, which
/// Codec.cpp explains.
static Lanes addParts(Lanes values, PositFormat format) {
  const Type word = IntegerType::get(values.getType().getContext(), 32);
  const auto one = static_cast<float>(getKnee(format, 0));
  const auto pivot = static_cast<int32_t>(std::bit_cast<uint32_t>(1.0F) +
                                          std::bit_cast<uint32_t>(one));
  Lanes upper = values.maxOfNumbers(1.0).bitcast(word);
  Lanes distance = (upper.like(pivot) - upper).bitcast(values.getElementType());
  Lanes beyond = distance.like(shifter + one) - distance;
  return values.minOfNumbers(1.0).fma(double{one}, beyond).bitcast(word);
}

bool posit::canEncodeInWindow(PositFormat format) {
  return format.es == 0 && format.rounding == Rounding::Nearest &&
         format.width <= CHAR_BIT;
}

Lanes posit::encodeInWindow(Lanes values, PositFormat format, Window window) {
  Lanes clamped =
      values.maxOfNumbers(double{window.low}).minOfNumbers(double{window.high});
  if (window.low >= -1)
    return addParts(clamped, format);
  // Further out, a line of one sign would cut those of the other.
  constexpr float reach = 4;
  if (std::max(-window.low, window.high) <= reach)
    return followLines(clamped, format, window);
  Lanes code = addParts(clamped.abs(), format);
  Lanes negated = code.like(0) - code;
  return code.unless(clamped < 0.0, negated);
}

Lanes posit::countInWindow(Lanes codes, PositFormat format, Window window,
                           int64_t addend) {
  auto wrap = [&](int64_t number) {
    return llvm::SignExtend64(number,
                              codes.getElementType().getIntOrFloatBitWidth());
  };
  // Past each knee, a step of the code counts for this much more.
  auto getGain = [](int binade) -> int64_t {
    return binade == 0 ? 1 : 3 << ((2 * binade) - 1);
  };
  Lanes counts = codes;
  auto bend = [&](int binade, int64_t sign) {
    const int64_t knee = sign * getKnee(format, binade);
    Lanes beyond = sign > 0 ? codes.max(knee) : codes.min(knee);
    counts = counts + (beyond * wrap(getGain(binade)));
    addend -= knee * getGain(binade);
  };
  for (int binade : llvm::seq(countKnees(window.high)))
    bend(binade, 1);
  for (int binade : llvm::seq(countKnees(-window.low)))
    bend(binade, -1);
  return counts + wrap(addend);
}
