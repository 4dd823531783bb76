//===- FixedPointSum.cpp - A linear form of an int32, in an int64 ---------===//

#include "codegen/Kernels/FixedPointSum.h"
#include "codegen/Integer/Bits.h"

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

/// The least n for which every magnitude is under 2^n.
static int countBits(const PerChannel &values) {
  double largest = std::numeric_limits<double>::min();
  for (double value : values)
    largest = std::max(largest, std::abs(value));
  return std::ilogb(largest) + 1;
}

static bool isFinite(const PerChannel &values) {
  return llvm::all_of(values, [](double each) { return std::isfinite(each); });
}

static std::vector<int32_t> toIntegers(const PerChannel &values, int exponent) {
  std::vector<int32_t> integers;
  for (double value : values)
    integers.push_back(static_cast<int32_t>(std::min<int64_t>(
        std::llround(std::ldexp(value, exponent)), INT32_MAX)));
  return integers;
}

std::optional<FixedPointSum> FixedPointSum::of(const LinearForm &form,
                                               bool hasExponent,
                                               Precision precision) {
  FixedPointSum sum;
  int bits = wordBits + precision.needed;
  // The fraction bits that the total gives up, where its multipliers are large.
  int shortfall = 0;
  for (const LinearForm::Term &term : form.terms) {
    std::optional<StoredPosits> posits = StoredPosits::of(term.source);
    int shift = posits ? residualBits - posits->getCountBits() : 0;
    if (shift < 0 || posits.has_value() == sum.terms.empty() ||
        !isFinite(term.factors))
      return std::nullopt;
    sum.terms.push_back({term.source, shift, {}});
    int excess = countBits(term.factors) + bits - shift - factorBits;
    if (!posits && hasExponent)
      sum.assumedExponent = -excess;
    else
      shortfall = std::max(shortfall, excess);
  }
  if (!isFinite(form.constant))
    return std::nullopt;
  bits -= shortfall;
  sum.biasShift =
      std::max(minBiasShift, countBits(form.constant) + bits - factorBits);
  if (shortfall > maxShortfall || sum.biasShift + shortfall > maxBiasShift)
    return std::nullopt;

  // The total stays under 2^62 + 2 * 2^60 + 2^58.
  for (auto [term, exact] : llvm::zip(sum.terms, form.terms))
    term.multipliers = toIntegers(
        exact.factors, bits + (&term == sum.terms.begin() ? sum.assumedExponent
                                                          : -term.shift));
  sum.biases = toIntegers(form.constant, bits - sum.biasShift);
  sum.totalShift = shortfall + precision.result - precision.needed;
  return sum;
}

Lanes FixedPointSum::load(Evaluator &evaluator, int number,
                          ArrayRef<int32_t> table, const Index &channel) const {
  const char *key =
      static_cast<const char *>(terms.front().source.getAsOpaquePointer());
  bool isUniform = llvm::all_equal(table);
  return evaluator.getMemory().loadIntegers(
      key + number + 1, isUniform ? Index() : channel,
      isUniform ? table.take_front() : table);
}

static Lanes multiplyWide(Emitter &emitter, Lanes left, Lanes right) {
  right = right.broadcast(left.size());
  Lanes wide = left.broadcast(right.size()).to(emitter.getI64Type());
  return wide * right.to(emitter.getI64Type());
}

/// A lower exponent takes bits off the multiplier, which were worth too little
/// to count. A higher one shifts the counts, and what overflows is out of
/// range.
Lanes FixedPointSum::multiplyCounts(Evaluator &evaluator, Lanes counts,
                                    std::optional<Lanes> exponent,
                                    const Index &channel) const {
  Emitter &emitter = evaluator.getEmitter();
  Lanes multiplier = load(evaluator, 1, terms.front().multipliers, channel);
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

/// The upper word of total * 2^shift, rounded to odd.
static Lanes takeUpperWord(Emitter &emitter, Lanes total, int shift) {
  Lanes high = getHighWord(emitter, total);
  Lanes low = getLowWord(emitter, total);
  if (shift > 0) {
    int limit = 1 << (28 - shift);
    high = clamp(high, -limit, limit - 1) << shift;
    high = high | (low >> (wordBits - shift));
    low = low << shift;
  }
  return high | isNonZero(low);
}

FixedPointSum::Result FixedPointSum::emit(Evaluator &evaluator, Lanes counts,
                                          std::optional<Lanes> exponent,
                                          const Index &offset,
                                          const Index &channel) const {
  Emitter &emitter = evaluator.getEmitter();
  Lanes total = multiplyCounts(evaluator, counts, exponent, channel);
  Lanes hasNaR = emitter.constant(emitter.getI1Type(), 0);
  int table = 1;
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
                         load(evaluator, ++table, term.multipliers, channel));
  }
  Lanes bias = load(evaluator, 0, biases, channel).to(emitter.getI64Type());
  return {takeUpperWord(emitter, total + (bias << biasShift), totalShift),
          hasNaR};
}
