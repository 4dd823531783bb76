//===- FloatRounding.cpp - From a sum to a posit, in few float ops --------===//

#include "codegen/Elements/FloatRounding.h"
#include "codegen/IR/ProgramOps.h"
#include "codegen/Loops/Conversions.h"
#include "dialect/Posit/Codecs/WindowCodec.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// What brings the counts of `posits` within a signed byte, if anything does.
static std::optional<int64_t> findByteShift(const StoredPosits &posits) {
  auto [low, high] = posits.getCountRange();
  if (posits.type.getEs() != 0 || posits.type.getWidth() > CHAR_BIT ||
      high - low > UINT8_MAX)
    return std::nullopt;
  return INT8_MIN - static_cast<int64_t>(low - posits.offset);
}

/// Whichever is quicker: the posits themselves, or their shifted counts.
static Lanes decodeTerm(Emitter &emitter, const StoredPosits &posits,
                        Lanes codes) {
  const std::optional<int64_t> shift = findByteShift(posits);
  return shift ? posit::countInWindow(codes, posits.type.getFormat(),
                                      posits.window, *shift)
                     .to(emitter.getF32Type())
               : decodeCodes(emitter, codes, posits.type);
}

/// No sum of a few such numbers, each times an int32 or a posit, overflows.
static bool areModerate(const PerChannel &numbers) {
  return llvm::all_of(numbers, [](double number) {
    return number == 0 ||
           (std::abs(number) > 0x1p-100 && std::abs(number) < 0x1p60);
  });
}

std::optional<FloatRounding> FloatRounding::of(Value stored,
                                               const ScaledSum &sum) {
  posit::QuantizeOp op = findRounding(stored);
  if (!op || llvm::any_of(sum.tensor.getUsers(), program::isLayerGuard))
    return std::nullopt;
  std::optional<LinearForm> form = LinearForm::ofRounded(op, sum.tensor);
  if (!form || form->terms.front().source != sum.tensor)
    return std::nullopt;
  form = form->substitute(sum);
  for (LinearForm::Term &term : llvm::drop_begin(form->terms)) {
    const std::optional<StoredPosits> posits = StoredPosits::of(term.source);
    if (!posits || posits->type.getFormat().maxExponent() > 60)
      return std::nullopt;
    const std::optional<int64_t> shift = findByteShift(*posits);
    for (auto [factor, constant] : llvm::zip(term.factors, form->constant)) {
      constant +=
          factor * (posits->offset - static_cast<double>(shift.value_or(0)));
      if (!shift)
        factor = std::ldexp(factor, posits->type.getFormat().maxExponent());
    }
  }
  if (!areModerate(form->constant) ||
      !llvm::all_of(form->terms, [](const LinearForm::Term &term) {
        return areModerate(term.factors);
      }))
    return std::nullopt;
  return FloatRounding(op, std::move(*form));
}

int64_t FloatRounding::getNaR() const {
  return llvm::minIntN(posit::QuantizeOp(op).getTargetFormat().width);
}

Lanes FloatRounding::emit(Evaluator &evaluator, Lanes sum, const Index &offset,
                          const Index &channel) const {
  Emitter &emitter = evaluator.getEmitter();
  auto load = [&](const PerChannel &values) {
    const bool isShared = llvm::all_equal(values);
    return evaluator.getMemory().loadTable(
        &values, isShared ? Index() : channel, [&] {
          return std::vector<float>(
              values.begin(), isShared ? values.begin() + 1 : values.end());
        });
  };
  Lanes constant = load(form.constant);
  Lanes value = sum.to(emitter.getF32Type())
                    .fma(load(form.terms.front().factors), constant);
  SmallVector<Lanes, 2> naRs;
  for (const LinearForm::Term &term : llvm::drop_begin(form.terms)) {
    const StoredPosits posits = *StoredPosits::of(term.source);
    Lanes codes =
        evaluateCodes(evaluator, term.source,
                      emitter.delinearize(offset, nn::getShape(term.source)));
    Lanes decoded = decodeTerm(emitter, posits, codes);
    value = decoded.fma(load(term.factors), value);
    naRs.push_back(findNaRs(codes, posits.type));
  }

  const auto low = static_cast<float>(*llvm::min_element(form.low));
  // A residual's NaR is put back at the end.
  const bool isFinite = !sum.isFloat();
  auto raise = [&](Lanes::Operand bound) {
    value = isFinite ? value.maxOfNumbers(bound) : value.max(bound);
  };
  if (!llvm::all_equal(form.low))
    raise(load(form.low));
  else if (low != -HUGE_VALF)
    raise(double{low});
  if (*llvm::min_element(form.high) != HUGE_VAL)
    value = isFinite ? value.minOfNumbers(load(form.high))
                     : value.min(load(form.high));
  Lanes codes = encodeUnscaled(emitter, op, value, {low, isFinite});
  for (Lanes isNaR : naRs)
    codes = codes.unless(isNaR, getNaR());
  return codes;
}
