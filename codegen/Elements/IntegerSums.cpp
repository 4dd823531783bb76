//===- IntegerSums.cpp - Sums that do not depend on their order -----------===//

#include "codegen/Elements/IntegerSums.h"
#include "codegen/Elements/LinearForm.h"
#include "codegen/Reals/Real.h"

#include <bit>
#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::Combiner;

static int countCarryBits(const Reduction &reduction) {
  return static_cast<int>(
      llvm::Log2_64_Ceil(std::max<int64_t>(reduction.count, 1)));
}

/// How far above the unit of an int64 sum the largest exponent may be.
static int getHeadroom(const Reduction &reduction) {
  return 61 - countCarryBits(reduction);
}

Lanes codegen::scaleCount(Emitter &emitter, Lanes count, Lanes unit) {
  Real real = openReal(emitter, count.to(emitter.getF32Type()));
  Lanes exponent =
      clamp(real.exponent + unit, -Real::maxExponent, Real::maxExponent);
  return closeReal(
      emitter, {real.word, exponent.unless(real.isZero(), Real::zeroExponent)});
}

static std::optional<LinearForm::Term> findOnlyTerm(Value tensor) {
  std::optional<LinearForm> form = LinearForm::of(tensor);
  if (!form || form->terms.size() != 1 || form->isClamped() ||
      form->constant.empty() ||
      llvm::any_of(form->constant, [](double term) { return term != 0; }))
    return std::nullopt;
  return form->terms.front();
}

/// The codes of `term` at a position in `tensor`.
static Lanes evaluateTerm(Evaluator &evaluator, const LinearForm::Term &term,
                          Value tensor, At at) {
  Index offset = linearize(at, nn::getShape(tensor));
  return evaluateCodes(
      evaluator, term.source,
      evaluator.getEmitter().delinearize(offset, nn::getShape(term.source)));
}

/// The exponent of the lowest bit that is set.
static int findLowestBit(double value) {
  constexpr int digits = std::numeric_limits<double>::digits;
  int last = std::ilogb(value) - (digits - 1);
  return last + std::countr_zero(
                    static_cast<uint64_t>(std::ldexp(std::abs(value), -last)));
}

std::optional<Lanes> codegen::scaleStoredPosits(Evaluator &evaluator,
                                                Value tensor, At at) {
  if (!isa<nn::MapOp, posit::DequantizeOp>(tensor.getDefiningOp()))
    return std::nullopt;
  std::optional<LinearForm::Term> term = findOnlyTerm(tensor);
  if (!term || !llvm::all_of(term->factors,
                             [](double each) { return std::isnormal(each); }))
    return std::nullopt;
  StoredPosits posits = *StoredPosits::of(term->source);
  if (llvm::all_equal(term->factors))
    term->factors.resize(1);
  int unit = INT_MAX;
  for (double factor : term->factors)
    unit = std::min(unit, findLowestBit(factor));
  std::vector<int32_t> multipliers;
  for (double factor : term->factors) {
    if (std::ilogb(factor) - unit + 1 + posits.getCountBits() > 31)
      return std::nullopt;
    multipliers.push_back(static_cast<int32_t>(std::ldexp(factor, -unit)));
  }

  Emitter &emitter = evaluator.getEmitter();
  KernelMemory &memory = evaluator.getMemory();
  const char *key = static_cast<const char *>(tensor.getAsOpaquePointer());
  Lanes codes = evaluateTerm(evaluator, *term, tensor, at);
  Lanes counts = posits.count(emitter, codes, emitter.getI32Type());
  counts = counts * memory.loadIntegers(
                        key + 1, multipliers.size() == 1 ? Index() : at.back(),
                        multipliers);
  Lanes value =
      scaleCount(emitter, counts, memory.loadIntegers(key + 2, 0, unit));
  return value.unless(findNaRs(codes, posits.type), double{NAN});
}

std::optional<Lanes> codegen::sumStoredPosits(Evaluator &evaluator,
                                              Value tensor,
                                              const Reduction &reduction) {
  std::optional<LinearForm::Term> found = findOnlyTerm(tensor);
  if (!found)
    return std::nullopt;
  const LinearForm::Term &term = *found;
  std::vector<float> factors(term.factors.begin(), term.factors.end());
  bool isUniform = llvm::all_equal(factors);
  StoredPosits posits = *StoredPosits::of(term.source);
  // NaR counts for more than any sum of reals can take away.
  int narBit = posits.getCountBits() + countCarryBits(reduction) + 1;
  int totalBits = narBit + countCarryBits(reduction) + 2;
  if (totalBits > 64 || (!isUniform && !reduction.channel) ||
      !llvm::all_of(factors, [](float each) { return std::isnormal(each); }))
    return std::nullopt;

  Emitter &emitter = evaluator.getEmitter();
  Type type = emitter.getIntegerType(totalBits <= 32 ? 32 : 64);
  Lanes total = reduction.fold(Combiner::Sum, type, [&](At at) {
    Lanes codes = evaluateTerm(evaluator, term, tensor, at);
    Lanes counts = posits.count(emitter, codes, type);
    return counts.unless(findNaRs(codes, posits.type), int64_t{1} << narBit);
  });
  factors.resize(isUniform ? 1 : factors.size());
  Lanes factor = evaluator.getMemory().loadTable(
      tensor.getAsOpaquePointer(), isUniform ? Index() : *reduction.channel,
      [&] { return factors; });
  Lanes sum = total.to(emitter.getF32Type()) * factor;
  return sum.unless(total > (int64_t{1} << (narBit - 1)), double{NAN});
}

Lanes codegen::sumReals(Emitter &emitter, const Reduction &reduction,
                        GetElement getElement) {
  Lanes largest = reduction
                      .fold(Combiner::Max, emitter.getI32Type(),
                            [&](At at) {
                              return openReal(emitter, getElement(at)).exponent;
                            })
                      .max(Real::zeroExponent);
  Lanes unit = largest - getHeadroom(reduction);

  // Beside an infinity all else is 0, so each sign's are counted in one half.
  Type type = emitter.getI64Type();
  Lanes total = reduction.fold(Combiner::Sum, type, [&](At at) {
    Real real = openReal(emitter, getElement(at));
    Lanes count = toFixed(real, unit, type);
    Lanes mark = count.like(1).unless(real.isNegative(), int64_t{1} << 32);
    return count.unless(real.isNotFinite(), mark);
  });
  Lanes sum = scaleCount(emitter, total, unit);
  Lanes infinity = sum.like(double{NAN})
                       .unless(getHighWord(emitter, total).equals(0), HUGE_VAL)
                       .unless(getLowWord(emitter, total).equals(0), -HUGE_VAL);
  return sum.unless(largest.equals(Real::infinityExponent), infinity)
      .unless(largest.equals(Real::nanExponent), double{NAN});
}

Lanes codegen::sumFractions(Emitter &emitter, const Reduction &reduction,
                            GetElement getElement) {
  int unit = -getHeadroom(reduction);
  Type type = emitter.getI64Type();
  Lanes total = reduction.fold(Combiner::Sum, type, [&](At at) {
    return toFixed(openReal(emitter, getElement(at)), unit, type);
  });
  return scaleCount(emitter, total,
                    emitter.constant(emitter.getI32Type(), unit));
}
