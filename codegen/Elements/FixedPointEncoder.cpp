//===- FixedPointEncoder.cpp - Rounds fixed point to a narrow posit -------===//

#include "codegen/Elements/FixedPointRounding.h"
#include "codegen/Elements/LookupDecoders.h"
#include "codegen/Reals/Bits.h"
#include "posit/Convert.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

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

namespace {
/// Looks up an int16 for the piece of the line on which each magnitude lies. A
/// table holds the low bytes of its entries, and then their high bytes.
class Pieces {
public:
  Pieces(Emitter &emitter, Lanes magnitude, int binades);

  Lanes lookUp(function_ref<int(int)> getEntry);

private:
  static constexpr int maxBinades = CHAR_BIT - 2;

  Lanes findPlaces(Lanes magnitude);
  Lanes asBytes(Lanes halves) {
    return reinterpret(emitter, halves, emitter.getI8Type());
  }
  Lanes asHalves(Lanes bytes) {
    return reinterpret(emitter, bytes, emitter.getI16Type());
  }

  Emitter &emitter;
  const VectorIsa &isa;
  int binades;
  int64_t lanes;
  /// A wide table has an entry for each whole part, and a narrow one for each
  /// piece.
  bool isWide;
  int entries;
  Lanes places;
};
} // namespace

Pieces::Pieces(Emitter &emitter, Lanes magnitude, int binades)
    : emitter(emitter), isa(emitter.getIsa()), binades(binades),
      lanes(magnitude.size()), isWide(!isa.wideByteLookup.empty()),
      entries(isWide ? 1 << maxBinades : CHAR_BIT),
      places(findPlaces(magnitude.slice(0, isa.registerBytes / 2))) {}

Lanes Pieces::findPlaces(Lanes magnitude) {
  // Neighbouring pieces meet at a power of two, so it may go with the lower.
  Lanes below = magnitude.unsignedMax(1) - 1;
  if (isWide) {
    Lanes bytes = asBytes(below << (maxBinades - binades));
    SmallVector<int64_t> highBytes;
    for (int64_t byte : llvm::seq(bytes.size()))
      highBytes.push_back(byte | 1);
    Value twice = vector::ShuffleOp::create(emitter, bytes, bytes, highBytes);
    return asBytes(asHalves(emitter.wrap(twice)) | (entries << CHAR_BIT));
  }
  Lanes whole = below >> (binades + 2);
  Lanes piece = asHalves(
      lookUpBytes(emitter, isa, asBytes(whole >> 2),
                  [](unsigned fours) { return std::bit_width(fours); }));
  piece = piece + whole.unsignedMin(2);
  return asBytes((piece * 0x101) + (entries << CHAR_BIT));
}

Lanes Pieces::lookUp(function_ref<int(int)> getEntry) {
  auto getByte = [&](int place) {
    int entry = place % entries;
    int piece = isWide ? std::bit_width(static_cast<unsigned>(entry)) : entry;
    return getEntry(std::min(piece, binades)) >> (place / entries * CHAR_BIT);
  };
  return asHalves(isWide ? lookUpWideBytes(emitter, isa, places, getByte)
                         : lookUpBytes(emitter, isa, places, getByte))
      .slice(0, lanes);
}

/// Gives the codes of roundOnLine, in int16 lanes.
static Lanes roundByLookup(Emitter &emitter, Lanes magnitude,
                           PositFormat format) {
  int binades = format.maxExponent();
  Pieces pieces(emitter, magnitude, binades);
  constexpr int fractionBits = 16;
  Lanes slope = pieces.lookUp([](int piece) {
    return 1 << (fractionBits - std::max(2, (2 * piece) + 1));
  });
  Lanes intercept = pieces.lookUp([&](int piece) {
    return piece == 0 ? 0 : (2 << binades) - (3 << (binades - piece));
  });

  Lanes product = extendUnsigned(emitter, magnitude, emitter.getI32Type());
  product = product * extendUnsigned(emitter, slope, emitter.getI32Type());
  Lanes code = (product >> fractionBits).to(emitter.getI16Type()) + intercept;
  if (format.rounding == Rounding::Truncate)
    return code;
  Lanes fraction = magnitude * slope;
  fraction = fraction | (code & 1);
  Lanes isAboveHalf = isBelowUnsigned(emitter, code.like(INT16_MIN), fraction);
  return code.unless(isAboveHalf, code + 1);
}

/// Gives the codes of roundOnLine, in int16 lanes. The binade sets each one's
/// slope and intercept.
static Lanes roundByRegime(Lanes magnitude, PositFormat format) {
  const int binades = format.maxExponent();
  Lanes zeros = magnitude.apply<math::CountLeadingZerosOp>();
  // All that lies below 1 counts as binade -1, and maxpos ends the last one.
  Lanes binade = (zeros.like(13 - binades) - zeros).max(-1).min(binades - 1);
  Lanes shift = (binade + binade + 3).max(2);
  Lanes intercept =
      (zeros.like(2 << binades) - (zeros.like(3 << binades) >> (binade + 1)))
          .max(0);
  Lanes code = intercept + (magnitude >> shift);
  if (format.rounding == Rounding::Truncate)
    return code;
  Lanes underHalf = (zeros.like(1) << (shift - 1)) - 1;
  return intercept + ((magnitude + underHalf + (code & 1)) >> shift);
}

std::pair<int32_t, int32_t> codegen::getTabulatedQuarters(PositFormat format) {
  const int32_t one = 4 << format.maxExponent();
  return {-2 * one, (4 * one) - 1};
}

Lanes codegen::lookUpQuarters(Evaluator &evaluator, Lanes quarters,
                              PositFormat format, bool flush) {
  Emitter &emitter = evaluator.getEmitter();
  const auto [first, last] = getTabulatedQuarters(format);
  std::vector<char> codes;
  for (int32_t entry : llvm::seq_inclusive(first, last)) {
    const double value = std::ldexp(entry, -2 - format.maxExponent());
    const bool isZero =
        flush && std::abs(value) <= posit::getFlushLimit(format);
    codes.push_back(static_cast<char>(
        isZero ? 0 : signExtendCode(format, positFromDouble(format, value))));
  }
  const Buffer zero =
      emitter.advance(evaluator.getMemory().getSharedTable(codes), -first);
  Lanes place = quarters.to(emitter.getOffsetType());
  return emitter.load(
      {LLVM::GEPOp::create(emitter, zero.pointer.getType(), zero.elementType,
                           zero.pointer, Value(place)),
       zero.elementType},
      0);
}

Lanes codegen::encodeQuarters(Emitter &emitter, Lanes quarters,
                              PositFormat format, bool flush) {
  bool looksUp = !emitter.getIsa().byteLookup.empty() && quarters.size() > 1;
  const bool countsZeros =
      emitter.getIsa().countsLeadingZeros && quarters.size() > 1;
  if (looksUp || countsZeros)
    quarters = quarters.to(emitter.getI16Type());
  Lanes magnitude = quarters.abs();
  Lanes code = looksUp       ? roundByLookup(emitter, magnitude, format)
               : countsZeros ? roundByRegime(magnitude, format)
                             : roundOnLine(emitter, magnitude, format);
  if (!flush)
    code = code.max(isNonZero(magnitude));
  else if (format.rounding == Rounding::Truncate)
    code = code.unless(magnitude.equals(3), 1);
  return negateWhere(quarters < 0, code).to(emitter.getI8Type());
}
