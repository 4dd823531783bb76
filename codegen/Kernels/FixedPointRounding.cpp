//===- FixedPointRounding.cpp - From an int32 sum to a narrow posit -------===//

#include "codegen/Kernels/FixedPointRounding.h"
#include "codegen/Integer/Bits.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static constexpr int wordBits = 32;
/// Beyond these the multipliers, or the biases, would lose bits that count.
static constexpr int maxShortfall = 10;
static constexpr int minBiasShift = 16;
static constexpr int maxBiasShift = 27;
/// Multipliers and biases stay under 2 to this power.
static constexpr int factorBits = 31;
/// The same for a residual's counts, once shifted.
static constexpr int residualBits = 29;

namespace {
/// Each term has a table, from the last of these on.
enum TableNumber : uint8_t { LowTable, HighTable, BiasTable, SumTable };
} // namespace

/// The least n for which every magnitude is under 2^n.
static int countBits(const PerChannel &values) {
  double largest = std::numeric_limits<double>::min();
  for (double value : values)
    largest = std::max(largest, std::abs(value));
  return std::ilogb(largest) + 1;
}

static std::vector<int32_t> toIntegers(const PerChannel &values, int exponent) {
  std::vector<int32_t> integers;
  for (double value : values)
    integers.push_back(static_cast<int32_t>(std::min<int64_t>(
        std::llround(std::ldexp(value, exponent)), INT32_MAX)));
  return integers;
}

static std::vector<int32_t> toQuarters(const PerChannel &bounds,
                                       PositFormat format) {
  double maxpos = std::ldexp(1.0, format.maxExponent());
  std::vector<int32_t> quarters;
  for (double bound : bounds) {
    double halves = std::clamp(bound, -maxpos, maxpos) * 2 * maxpos;
    quarters.push_back(
        static_cast<int32_t>(std::floor(halves) + std::ceil(halves)));
  }
  return quarters;
}

/// The total's upper word counts quarters of minpos.
int FixedPointRounding::getFractionBits() const {
  return wordBits + format.maxExponent() + 2;
}

/// `form` gives the posit's own value, and has the sum for its first term.
bool FixedPointRounding::fit(const LinearForm &form) {
  int exponent = getFractionBits();
  for (const LinearForm::Term &term : form.terms) {
    std::optional<StoredPosits> posits = StoredPosits::of(term.source);
    int shift = posits ? residualBits - posits->getCountBits() : 0;
    if (shift < 0 || posits.has_value() == terms.empty())
      return false;
    terms.push_back({term.source, shift, {}});
    int power = exponent - shift + (posits ? 0 : assumedExponent);
    shortfall =
        std::max(shortfall, countBits(term.factors) + power - factorBits);
  }
  exponent -= shortfall;
  biasShift =
      std::max(minBiasShift, countBits(form.constant) + exponent - factorBits);
  if (shortfall > maxShortfall || biasShift + shortfall > maxBiasShift)
    return false;

  // The total stays under 2^62 + 2 * 2^60 + 2^58.
  for (auto [term, exact] : llvm::zip(terms, form.terms))
    term.multipliers = toIntegers(
        exact.factors,
        exponent - term.shift + (&term == terms.begin() ? assumedExponent : 0));
  biases = toIntegers(form.constant, exponent - biasShift);
  lows = toQuarters(form.low, format);
  highs = toQuarters(form.high, format);
  return true;
}

std::optional<FixedPointRounding> FixedPointRounding::of(Value stored,
                                                         const Sum &sum) {
  while (auto reshape = stored.getDefiningOp<nn::ReshapeOp>())
    stored = reshape.getInput();
  auto quantize = stored.getDefiningOp<posit::QuantizeOp>();
  if (!quantize)
    return std::nullopt;
  FixedPointRounding rounding;
  rounding.format = quantize.getTargetFormat();
  rounding.flush = quantize.getFlush();
  std::optional<PerChannel> scales =
      readPerChannel(quantize.getScale(), std::ssize(sum.units));
  std::optional<LinearForm> form =
      LinearForm::of(quantize.getInput(), sum.tensor);
  if (rounding.format.es != 0 || rounding.format.width > CHAR_BIT || !scales ||
      !form || form->terms.empty())
    return std::nullopt;
  for (LinearForm::Term &term : llvm::drop_begin(form->terms))
    if (term.source == sum.tensor)
      std::swap(term, form->terms.front());

  double offset = quantize.getOffset().convertToDouble();
  PerChannel &factors = form->terms.front().factors;
  for (auto [channel, scale] : llvm::enumerate(*scales)) {
    form->constant[channel] += factors[channel] * sum.biases[channel];
    factors[channel] *= sum.units[channel];
    for (PerChannel *values : {&form->constant, &form->low, &form->high})
      (*values)[channel] = ((*values)[channel] / scale) - offset;
    double magnitudes = std::abs(form->constant[channel]);
    for (LinearForm::Term &term : form->terms)
      magnitudes += std::abs(term.factors[channel] /= scale);
    if (scale <= 0 || !std::isfinite(magnitudes))
      return std::nullopt;
  }
  if (sum.hasExponent)
    rounding.assumedExponent =
        factorBits - countBits(factors) - rounding.getFractionBits();
  return rounding.fit(*form) ? std::optional(rounding) : std::nullopt;
}

Lanes FixedPointRounding::load(Evaluator &evaluator, int number,
                               const Table &table, const Index &channel) const {
  bool isUniform = llvm::all_equal(table);
  const char *key =
      static_cast<const char *>(terms.front().source.getAsOpaquePointer());
  Lanes bits = evaluator.getMemory().loadTable(
      key + number + 1, isUniform ? Index() : channel, [&] {
        std::vector<float> patterns;
        for (int32_t entry : ArrayRef(table).take_front(isUniform ? 1 : -1))
          patterns.push_back(std::bit_cast<float>(entry));
        return patterns;
      });
  return bits.bitcast(evaluator.getEmitter().getI32Type());
}

static Lanes multiplyWide(Emitter &emitter, Lanes left, Lanes right) {
  right = right.broadcast(left.size());
  Lanes wide = left.broadcast(right.size()).to(emitter.getI64Type());
  return wide * right.to(emitter.getI64Type());
}

/// A lower exponent takes bits off the multiplier, which were worth too little
/// to count. A higher one shifts the sum, and what overflows is beyond maxpos.
Lanes FixedPointRounding::multiplySum(Evaluator &evaluator, Lanes counts,
                                      std::optional<Lanes> exponent,
                                      const Index &channel) const {
  Emitter &emitter = evaluator.getEmitter();
  Lanes multiplier =
      load(evaluator, SumTable, terms.front().multipliers, channel);
  if (exponent) {
    Lanes excess = *exponent - assumedExponent;
    Lanes down = clamp(excess.like(0) - excess, 0, wordBits - 1);
    Lanes up = clamp(excess, 0, wordBits - 2);
    Lanes limit = up.like(INT32_MAX) >> up;
    multiplier = shiftRightSigned(emitter, multiplier, down);
    counts = clamp(counts, limit.like(0) - limit, limit) << up;
  }
  return multiplyWide(emitter, counts, multiplier);
}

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

Lanes FixedPointRounding::encode(Emitter &emitter, Lanes quarters) const {
  int binades = format.maxExponent();
  int spare = 2 * binades;
  int fractionBits = spare + 2;
  Lanes magnitude = quarters.abs();
  Lanes position =
      bendLine(emitter, magnitude << spare, 0, binades, fractionBits);
  if (format.rounding == Rounding::Nearest)
    position = position + ((position >> fractionBits) & 1) +
               llvm::maxIntN(fractionBits);
  Lanes code = position >> fractionBits;
  if (!flush)
    code = code.max(isNonZero(magnitude));
  else if (format.rounding == Rounding::Truncate)
    code = code.unless(magnitude.equals(3), 1);
  return negateWhere(quarters < 0, code);
}

Lanes FixedPointRounding::clampAndEncode(Evaluator &evaluator, Lanes quarters,
                                         const Index &channel) const {
  Emitter &emitter = evaluator.getEmitter();
  auto getBound = [&](const Table &bounds, int number) {
    return llvm::all_equal(bounds)
               ? emitter.constant(emitter.getI32Type(), bounds.front())
               : load(evaluator, number, bounds, channel);
  };
  Lanes low = getBound(lows, LowTable);
  Lanes high = getBound(highs, HighTable);
  if (quarters.size() > 1 || !llvm::all_equal(lows))
    return encode(emitter, clamp(quarters, low, high));
  // After a ReLU half of all codes are one constant.
  Buffer code = emitter.createVariable(encode(emitter, low));
  emitter.ifElse(quarters > low, [&] {
    emitter.write(code, encode(emitter, quarters.min(high)));
  });
  return emitter.read(code);
}

Lanes FixedPointRounding::emit(Evaluator &evaluator, Lanes counts,
                               std::optional<Lanes> exponent,
                               const Index &offset,
                               const Index &channel) const {
  Emitter &emitter = evaluator.getEmitter();
  Lanes total = multiplySum(evaluator, counts, exponent, channel);
  Lanes hasNaR = emitter.constant(emitter.getI1Type(), 0);
  int table = SumTable + 1;
  for (const Term &term : llvm::drop_begin(terms)) {
    StoredPosits posits = *StoredPosits::of(term.source);
    Lanes codes =
        evaluateCodes(evaluator, term.source,
                      emitter.delinearize(offset, nn::getShape(term.source)));
    hasNaR = hasNaR | codes.equals(llvm::minIntN(posits.type.getWidth()));
    Lanes residual =
        countWithOffset(emitter, codes, posits, emitter.getI32Type())
        << term.shift;
    total = total +
            multiplyWide(emitter, residual,
                         load(evaluator, table++, term.multipliers, channel));
  }
  total = total +
          (load(evaluator, BiasTable, biases, channel).to(emitter.getI64Type())
           << biasShift);
  if (shortfall > 0) {
    int64_t limit = int64_t{1} << (61 - shortfall);
    total = clamp(total, -limit, limit) << shortfall;
  }

  Lanes quarters = getHighWord(emitter, total);
  quarters = quarters | isNonZero(getLowWord(emitter, total));
  return clampAndEncode(evaluator, quarters, channel)
      .to(emitter.getI8Type())
      .unless(hasNaR, getNaR());
}
