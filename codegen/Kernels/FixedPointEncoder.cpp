//===- FixedPointEncoder.cpp - Rounds fixed point to a narrow posit -------===//

#include "codegen/Kernels/FixedPointEncoder.h"
#include "codegen/Integer/Bits.h"
#include "codegen/LookupDecoders.h"

#include <bit>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// Against a magnitude, the code is a line whose slope falls at each power of
/// two from 1 on. `position` is on the line of the binade before `binade`.
static Lanes bendLine(Emitter &emitter, Lanes position, int binade, int binades,
                      int fractionBits) {
  if (binade == binades)
    return position;
  int64_t knee = ((int64_t{2} << binades) - (int64_t{1} << (binades - binade)))
                 << fractionBits;
  int shift = binade == 0 ? 1 : 2;
  auto bend = [&] { return (position >> shift) + (knee - (knee >> shift)); };
  if (position.size() > 1)
    return bendLine(emitter, position.min(bend()), binade + 1, binades,
                    fractionBits);
  // Most values are near 1, so a scalar core does best to branch.
  Buffer result = emitter.createVariable(position);
  emitter.ifElse(position > knee, [&] {
    emitter.write(result,
                  bendLine(emitter, bend(), binade + 1, binades, fractionBits));
  });
  return emitter.read(result);
}

static Lanes roundOnLine(Emitter &emitter, Lanes magnitude,
                         PositFormat format) {
  int binades = format.maxExponent();
  int spare = 2 * binades;
  int fractionBits = spare + 2;
  Lanes position =
      bendLine(emitter, magnitude << spare, 0, binades, fractionBits);
  if (format.rounding == Rounding::Nearest)
    position = position + ((position >> fractionBits) & 1) +
               llvm::maxIntN(fractionBits);
  return position >> fractionBits;
}

/// Gives the same codes in int16 lanes, by looking up the piece of the line.
static Lanes roundByLookup(Emitter &emitter, Lanes magnitude,
                           PositFormat format) {
  const VectorIsa &isa = emitter.getIsa();
  Type half = emitter.getI16Type();
  auto lookUp = [&](Lanes indices, function_ref<int(int)> getEntry) {
    Lanes bytes = reinterpret(emitter, indices.slice(0, isa.registerBytes / 2),
                              emitter.getI8Type());
    return reinterpret(emitter, lookUpBytes(emitter, isa, bytes, getEntry),
                       half)
        .slice(0, indices.size());
  };

  // Neighbouring pieces meet at a power of two, so it may go with the lower.
  int binades = format.maxExponent();
  Lanes whole = (magnitude.unsignedMax(1) - 1) >> (binades + 2);
  Lanes binade = whole.unsignedMin(2) + lookUp(whole >> 2, [](unsigned fours) {
                   return std::bit_width(fours);
                 });
  // A table holds the low bytes of eight int16, and then their high bytes.
  constexpr int pieces = 8;
  Lanes places = (binade * 0x101) + (pieces << CHAR_BIT);
  auto lookUpPiece = [&](function_ref<int(int)> getEntry) {
    return lookUp(places, [&](int place) {
      return getEntry(std::min(place % pieces, binades)) >>
             (place / pieces * CHAR_BIT);
    });
  };
  constexpr int fractionBits = 16;
  Lanes slope = lookUpPiece([](int piece) {
    return 1 << (fractionBits - std::max(2, (2 * piece) + 1));
  });
  Lanes intercept = lookUpPiece([&](int piece) {
    return piece == 0 ? 0 : (2 << binades) - (3 << (binades - piece));
  });

  Lanes product = extendUnsigned(emitter, magnitude, emitter.getI32Type());
  product = product * extendUnsigned(emitter, slope, emitter.getI32Type());
  Lanes code = (product >> fractionBits).to(half) + intercept;
  if (format.rounding == Rounding::Truncate)
    return code;
  Lanes fraction = magnitude * slope;
  fraction = fraction | (code & 1);
  Lanes isAboveHalf = isBelowUnsigned(emitter, code.like(INT16_MIN), fraction);
  return code.unless(isAboveHalf, code + 1);
}

Lanes codegen::encodeQuarters(Emitter &emitter, Lanes quarters,
                              PositFormat format, bool flush) {
  bool looksUp = !emitter.getIsa().byteLookup.empty() && quarters.size() > 1;
  if (looksUp)
    quarters = quarters.to(emitter.getI16Type());
  Lanes magnitude = quarters.abs();
  Lanes code = looksUp ? roundByLookup(emitter, magnitude, format)
                       : roundOnLine(emitter, magnitude, format);
  if (!flush)
    code = code.max(isNonZero(magnitude));
  else if (format.rounding == Rounding::Truncate)
    code = code.unless(magnitude.equals(3), 1);
  return negateWhere(quarters < 0, code).to(emitter.getI8Type());
}
