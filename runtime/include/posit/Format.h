//===- Format.h - What a posit format is ----------------------------------===//

#ifndef PQ_RUNTIME_POSIT_FORMAT_H
#define PQ_RUNTIME_POSIT_FORMAT_H

namespace pq {

enum class Rounding : unsigned char {
  /// To nearest on the bit string, ties to even.
  Nearest,
  /// The magnitude goes toward zero, but never to 0.
  Truncate,
};

struct PositFormat {
  static constexpr unsigned minWidth = 3;
  static constexpr unsigned maxWidth = 32;
  static constexpr unsigned maxEs = 3;

  unsigned width = 8;
  unsigned es = 2;
  Rounding rounding = Rounding::Nearest;

  /// The rule that this format breaks, or null if it is valid.
  constexpr const char *whyInvalid() const {
    if (width < minWidth || width > maxWidth)
      return "the width must be 3 to 32 bits";
    if (es > maxEs)
      return "es must be 0 to 3";
    if (es + 2 > width)
      return "es must be at most the width minus 2";
    return nullptr;
  }

  /// maxpos is 2 to this power, and minpos is its reciprocal.
  constexpr int maxExponent() const {
    return static_cast<int>((width - 2) << es);
  }

  /// The bits of the narrowest C integer that holds a code.
  constexpr unsigned storageWidth() const {
    if (width <= 8)
      return 8;
    return width <= 16 ? 16 : 32;
  }

  constexpr bool operator==(const PositFormat &) const = default;
};

} // namespace pq

#endif // PQ_RUNTIME_POSIT_FORMAT_H
