//===- FixedPointRounding.cpp - From an int32 sum to a narrow posit -------===//

#include "codegen/Elements/FixedPointRounding.h"
#include "codegen/Reals/Bits.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// Fewer results are not worth the flash of a table of codes.
static constexpr int64_t leastTabulated = 512;

static Lanes markUnlikely(Emitter &emitter, Lanes condition) {
  return emitter.wrap(
      LLVM::ExpectOp::create(emitter, condition, Value(condition.like(0))));
}

static std::vector<int32_t> toQuarters(const PerChannel &bounds,
                                       posit::QuantizeOp op) {
  const PositFormat format = op.getTargetFormat();
  const posit::Window window =
      posit::getWindow(op).value_or(posit::Window::ofAll(format));
  double maxpos = std::ldexp(1.0, format.maxExponent());
  std::vector<int32_t> quarters;
  for (double bound : bounds) {
    double halves =
        std::clamp<double>(bound, window.low, window.high) * 2 * maxpos;
    quarters.push_back(
        static_cast<int32_t>(std::floor(halves) + std::ceil(halves)));
  }
  return quarters;
}

bool FixedPointRounding::fitOutput(const LinearForm &form,
                                   const FixedPointSum::Source &source) {
  int bits = format.maxExponent() + 2;
  output = FixedPointSum::of(form, source, {bits, bits});
  lows = toQuarters(form.low, op);
  highs = toQuarters(form.high, op);
  return output.has_value();
}

/// Whether a first term of this size takes `form` past `limit`, whatever the
/// other terms are.
static bool isBeyond(const LinearForm &form, double size, double limit) {
  for (auto [channel, gain] : llvm::enumerate(form.terms.front().factors)) {
    double rest = std::abs(form.constant[channel]);
    for (const LinearForm::Term &term : llvm::drop_begin(form.terms)) {
      std::optional<StoredPosits> posits = StoredPosits::of(term.source);
      if (!posits)
        return false;
      rest +=
          std::ldexp(std::abs(term.factors[channel]), posits->getCountBits());
    }
    if (gain != 0 && std::abs(gain) * size < limit + rest)
      return false;
  }
  return true;
}

/// Tries a table for the chain from the sum to `tensor`.
bool FixedPointRounding::fitActivation(const Sum &sum, Value tensor) {
  constexpr int tableBits = ActivationTable::fractionBits;
  std::optional<LinearForm> form = LinearForm::ofRounded(op, tensor);
  if (!form)
    return false;
  double gain = std::numeric_limits<double>::min();
  for (double factor : form->terms.front().factors)
    gain = std::max(gain, std::abs(factor));
  double maxpos = std::ldexp(1.0, format.maxExponent());
  activation =
      ActivationTable::fit(tensor, sum.tensor, 1 / (16 * maxpos * gain));
  if (!activation || !isBeyond(*form, activation->getReach(), maxpos))
    return false;

  int needed = std::min(
      format.maxExponent() + 3 + std::max(std::ilogb(gain), 0), tableBits - 1);
  argument =
      FixedPointSum::of(LinearForm::of(sum.tensor, sum.tensor)->substitute(sum),
                        sum.source, {needed, tableBits});
  for (double &factor : form->terms.front().factors)
    factor = std::ldexp(factor, -tableBits);
  return argument && fitOutput(*form, {});
}

bool FixedPointRounding::fit(const Sum &sum) {
  if (std::optional<LinearForm> form = LinearForm::ofRounded(op, sum.tensor))
    return fitOutput(form->substitute(sum), sum.source);
  // The earliest end leaves the most to the exact part.
  for (Operation *later = sum.tensor.getDefiningOp(); later != op;
       later = later->getNextNode())
    if (isa<nn::MapOp>(later) &&
        nn::getShape(later->getResult(0)) == nn::getShape(sum.tensor) &&
        fitActivation(sum, later->getResult(0)))
      return true;
  return false;
}

std::optional<FixedPointRounding> FixedPointRounding::of(Value stored,
                                                         const Sum &sum) {
  FixedPointRounding rounding;
  rounding.op = findRounding(stored);
  if (!rounding.op)
    return std::nullopt;
  rounding.format = rounding.op.getTargetFormat();
  rounding.flush = rounding.op.getFlush();
  bool fits = rounding.format.es == 0 && rounding.format.width <= CHAR_BIT &&
              rounding.fit(sum);
  return fits ? std::optional(rounding) : std::nullopt;
}

Lanes FixedPointRounding::clampAndEncode(Evaluator &evaluator, Lanes quarters,
                                         const Index &channel) const {
  Emitter &emitter = evaluator.getEmitter();
  const char *key =
      static_cast<const char *>(op->getResult(0).getAsOpaquePointer());
  auto getBound = [&](ArrayRef<int32_t> bounds) {
    return llvm::all_equal(bounds)
               ? emitter.constant(emitter.getI32Type(), bounds.front())
               : evaluator.getMemory().loadIntegers(++key, channel, bounds);
  };
  auto encode = [&](Lanes clamped) {
    return encodeQuarters(emitter, clamped, format, flush);
  };
  Lanes low = getBound(lows);
  Lanes high = getBound(highs);
  if (emitter.getIsa().isScalar() &&
      nn::countElements(op->getResult(0)) >= leastTabulated) {
    const auto [first, last] = getTabulatedQuarters(format);
    const bool staysAbove = *llvm::min_element(lows) >= first;
    if (staysAbove && *llvm::max_element(highs) <= last)
      return lookUpQuarters(evaluator, clamp(quarters, low, high), format,
                            flush);
    Lanes raised = staysAbove ? quarters.max(low) : quarters;
    Lanes isOutside = raised > high.min(last);
    if (!staysAbove)
      isOutside = isOutside | (raised < low.max(first));
    Buffer code =
        emitter.createVariable(emitter.constant(emitter.getI8Type(), 0));
    emitter.ifElse(
        markUnlikely(emitter, isOutside),
        [&] { emitter.write(code, encode(clamp(quarters, low, high))); },
        [&] {
          emitter.write(code, lookUpQuarters(evaluator, raised, format, flush));
        });
    return emitter.read(code);
  }
  if (quarters.size() > 1 || !llvm::all_equal(lows))
    return encode(clamp(quarters, low, high));
  // After a ReLU half of all codes are one constant.
  Buffer code = emitter.createVariable(encode(low));
  emitter.ifElse(quarters > low,
                 [&] { emitter.write(code, encode(quarters.min(high))); });
  return emitter.read(code);
}

Lanes FixedPointRounding::emit(Evaluator &evaluator,
                               FixedPointSum::Counts counts,
                               const Index &offset,
                               const Index &channel) const {
  if (activation)
    counts = {{activation->emit(
        evaluator, argument->emit(evaluator, counts, offset, channel).value)}};
  auto [quarters, hasNaR] = output->emit(evaluator, counts, offset, channel);
  return clampAndEncode(evaluator, quarters, channel).unless(hasNaR, getNaR());
}
