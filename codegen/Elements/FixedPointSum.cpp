//===- FixedPointSum.cpp - A linear form of an int32, in an int64 ---------===//

#include "codegen/Elements/FixedPointSum.h"
#include "codegen/Reals/Bits.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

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

static std::vector<int32_t> toIntegers(const PerChannel &values, int exponent,
                                       double factor = 1) {
  std::vector<int32_t> integers;
  for (double value : values)
    integers.push_back(static_cast<int32_t>(std::min<int64_t>(
        std::llround(std::ldexp(value * factor, exponent)), INT32_MAX)));
  return integers;
}

std::optional<FixedPointSum> FixedPointSum::of(const LinearForm &form,
                                               const Source &source,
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
    sum.terms.append(posits ? 1 : source.ratios.size(),
                     {term.source, shift, {}});
    int excess = countBits(term.factors) + bits - shift - factorBits;
    if (!posits)
      excess += static_cast<int>(llvm::Log2_64_Ceil(source.ratios.size()));
    if (!posits && source.hasExponent)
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
  for (auto [partial, ratio] : llvm::zip(sum.terms, source.ratios))
    partial.multipliers = toIntegers(form.terms.front().factors,
                                     bits + sum.assumedExponent, ratio);
  for (auto [term, exact] :
       llvm::zip(llvm::drop_begin(sum.terms, source.ratios.size()),
                 llvm::drop_begin(form.terms)))
    term.multipliers = toIntegers(exact.factors, bits - term.shift);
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

namespace {
/// An int64 for each lane. Where only the even lanes have a quick wide product,
/// the odd lanes are kept apart. Where lanes cannot be so wide, the words are.
class WideTotal {
public:
  WideTotal(Emitter &emitter, int64_t lanes)
      : emitter(emitter), lanes(lanes),
        isSplit(emitter.getIsa().multipliesEvenLanes && lanes > 2 &&
                lanes % 2 == 0),
        isInWords(emitter.getTarget().pointerBits == wordBits && lanes > 1),
        totals(isSplit || isInWords ? 2 : 1,
               emitter.constant(isInWords ? emitter.getI32Type()
                                          : emitter.getI64Type(),
                                0)) {}

  void addProduct(Lanes left, Lanes right) {
    if (isInWords) {
      Lanes low = left * right;
      return addWords(low, multiplyHigh(emitter, left.broadcast(low.size()),
                                        right.broadcast(low.size())));
    }
    for (auto [parity, total] : llvm::enumerate(totals)) {
      Lanes wide = widen(left, parity);
      total = total + (wide * widen(right, parity));
    }
  }

  void addShifted(Lanes words, int shift) {
    if (isInWords) {
      Lanes low = words << shift;
      return addWords(low, words.shiftSigned(wordBits - shift));
    }
    for (auto [parity, total] : llvm::enumerate(totals))
      total = total + (widen(words, parity) << shift);
  }

  Lanes getLow() {
    if (isInWords)
      return totals[0];
    return isSplit ? pickWords(0) : getLowWord(emitter, totals[0]);
  }
  Lanes getHigh() {
    if (isInWords)
      return totals[1];
    return isSplit ? pickWords(1) : getHighWord(emitter, totals[0]);
  }

private:
  void addWords(Lanes low, Lanes high) {
    totals[0] = totals[0] + low;
    Lanes sum = totals[1] + high;
    totals[1] = sum.unless(isBelowUnsigned(emitter, totals[0], low), sum + 1);
  }

  Lanes widen(Lanes words, size_t parity) {
    if (!isSplit)
      return words.broadcast(lanes).to(emitter.getI64Type());
    Lanes pairs =
        reinterpret(emitter, words.broadcast(lanes), emitter.getI64Type());
    return shiftRightSigned(emitter, parity == 0 ? pairs << wordBits : pairs,
                            wordBits);
  }

  Lanes pickWords(int64_t word) {
    SmallVector<int64_t> mask;
    for (int64_t lane = 0; lane < lanes; lane += 2)
      mask.append({lane + word, lanes + lane + word});
    Lanes even = reinterpret(emitter, totals[0], emitter.getI32Type());
    Lanes odd = reinterpret(emitter, totals[1], emitter.getI32Type());
    return emitter.wrap(vector::ShuffleOp::create(emitter, even, odd, mask));
  }

  Emitter &emitter;
  int64_t lanes;
  bool isSplit;
  bool isInWords;
  SmallVector<Lanes, 2> totals;
};
} // namespace

/// A lower exponent takes bits off the multiplier, which were worth too little
/// to count. A higher one shifts the counts, and what overflows is out of
/// range.
void FixedPointSum::applyExponent(Emitter &emitter, Lanes exponent,
                                  Lanes &counts, Lanes &multiplier) const {
  Lanes excess = exponent - assumedExponent;
  Lanes down = clamp(excess.like(0) - excess, 0, wordBits - 1);
  Lanes up = clamp(excess, 0, wordBits - 2);
  Lanes limit = up.like(INT32_MAX) >> up;
  multiplier = shiftRightSigned(emitter, multiplier, down);
  counts = clamp(counts, limit.like(0) - limit, limit) << up;
}

/// The upper word of total * 2^shift, rounded to odd.
static Lanes takeUpperWord(WideTotal &total, int shift) {
  Lanes high = total.getHigh();
  Lanes low = total.getLow();
  if (shift > 0) {
    int limit = 1 << (28 - shift);
    high = clamp(high, -limit, limit - 1) << shift;
    high = high | (low >> (wordBits - shift));
    low = low << shift;
  }
  return high | isNonZero(low);
}

bool FixedPointSum::addsNoNaR(const KernelMemory &memory) const {
  return llvm::all_of(terms, [&](const Term &term) {
    if (!StoredPosits::of(term.source))
      return true;
    auto whole = term.source.getDefiningOp<posit::DequantizeOp>();
    return whole && memory.isAllOrNoNaR(whole.getInput());
  });
}

FixedPointSum::Result FixedPointSum::emit(Evaluator &evaluator,
                                          const Counts &counts,
                                          const Index &offset,
                                          const Index &channel) const {
  Emitter &emitter = evaluator.getEmitter();
  WideTotal total(emitter, offset.getLanes());
  int table = 0;
  for (auto [whole, term] : llvm::zip(counts.partials, terms)) {
    Lanes partial = whole;
    Lanes multiplier = load(evaluator, ++table, term.multipliers, channel);
    if (counts.exponent)
      applyExponent(emitter, *counts.exponent, partial, multiplier);
    total.addProduct(partial, multiplier);
  }
  Lanes hasNaR = emitter.constant(emitter.getI1Type(), 0);
  for (const Term &term : llvm::drop_begin(terms, counts.partials.size())) {
    StoredPosits posits = *StoredPosits::of(term.source);
    Lanes codes =
        evaluateCodes(evaluator, term.source,
                      emitter.delinearize(offset, nn::getShape(term.source)));
    hasNaR = hasNaR | findNaRs(codes, posits.type);
    Lanes residual = posits.count(emitter, codes, emitter.getI32Type())
                     << term.shift;
    total.addProduct(residual,
                     load(evaluator, ++table, term.multipliers, channel));
  }
  total.addShifted(load(evaluator, 0, biases, channel), biasShift);
  return {takeUpperWord(total, totalShift), hasNaR};
}
