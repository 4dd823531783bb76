//===- IntegerSums.cpp - Sums that do not depend on their order -----------===//

#include "codegen/Kernels/IntegerSums.h"
#include "codegen/Integer/Real.h"
#include "codegen/Kernels/LinearForm.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::Combiner;
using At = ArrayRef<Index>;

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

std::optional<Lanes>
codegen::sumStoredPosits(Evaluator &evaluator, Value tensor,
                         const std::optional<Index> &channel,
                         const Reduction &reduction) {
  std::optional<LinearForm> form = LinearForm::of(tensor);
  if (!form || form->terms.size() != 1 || form->isClamped() ||
      form->constant.empty() ||
      llvm::any_of(form->constant, [](double term) { return term != 0; }))
    return std::nullopt;
  const LinearForm::Term &term = form->terms.front();
  std::vector<float> factors(term.factors.begin(), term.factors.end());
  bool isUniform = llvm::all_equal(factors);
  StoredPosits posits = *StoredPosits::of(term.source);
  // NaR counts for more than any sum of reals can take away.
  int narBit = posits.getCountBits() + countCarryBits(reduction) + 1;
  int totalBits = narBit + countCarryBits(reduction) + 2;
  if (totalBits > 64 || (!isUniform && !channel) ||
      !llvm::all_of(factors, [](float each) { return std::isnormal(each); }))
    return std::nullopt;

  Emitter &emitter = evaluator.getEmitter();
  Type type = emitter.getIntegerType(totalBits <= 32 ? 32 : 64);
  Lanes total = reduction.fold(Combiner::Sum, type, [&](At at) {
    Index offset = linearize(at, nn::getShape(tensor));
    Lanes codes =
        evaluateCodes(evaluator, term.source,
                      emitter.delinearize(offset, nn::getShape(term.source)));
    Lanes counts = countWithOffset(emitter, codes, posits, type);
    return counts.unless(codes.equals(llvm::minIntN(posits.type.getWidth())),
                         int64_t{1} << narBit);
  });
  factors.resize(isUniform ? 1 : factors.size());
  Lanes factor = evaluator.getMemory().loadTable(tensor.getAsOpaquePointer(),
                                                 isUniform ? Index() : *channel,
                                                 [&] { return factors; });
  Lanes sum = total.to(emitter.getF32Type()) * factor;
  return sum.unless(total > (int64_t{1} << (narBit - 1)), double{NAN});
}

Lanes codegen::sumReals(Emitter &emitter, const Reduction &reduction,
                        GetElement getElement) {
  Lanes top = reduction
                  .fold(Combiner::Max, emitter.getI32Type(),
                        [&](At at) {
                          return openReal(emitter, getElement(at)).exponent;
                        })
                  .max(Real::zeroExponent);
  Lanes unit = top - getHeadroom(reduction);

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
  return sum.unless(top.equals(Real::infinityExponent), infinity)
      .unless(top.equals(Real::nanExponent), double{NAN});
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
