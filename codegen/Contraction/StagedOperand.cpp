//===- StagedOperand.cpp - Part of a tensor, as the core's posits ---------===//

#include "codegen/Contraction/StagedOperand.h"
#include "codegen/Elements/HardwareSums.h"
#include "codegen/Elements/QuireSum.h"
#include "posit/Convert.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

/// What a term misses is at most 2^-this of its range.
static int countTermBits(posit::PositType core) {
  return static_cast<int>(core.getWidth() - 1 - core.getEs());
}

/// How many posits of one unit it takes; 0 if they run out of fraction bits.
static int64_t countAddends(PositFormat format, int bits) {
  double rest = std::ldexp(1.0, 1 << format.es);
  const double tolerance = std::ldexp(rest, -bits);
  int64_t count = 0;
  for (; rest > tolerance; ++count) {
    const uint32_t code = positFromDouble(format, rest);
    const double step = rest - positToDouble(format, code - 1);
    if (positToDouble(format, code) != rest || step > rest / 2)
      return 0;
    rest = step / 2;
  }
  return count;
}

StagedOperand::StagedOperand(Value tensor, bool isStored, int64_t size,
                             Evaluator &evaluator, int bits)
    : tensor(tensor), isStored(isStored), size(size), evaluator(evaluator),
      emitter(evaluator.getEmitter()), core(getCoreType(emitter)) {
  if (!isStored) {
    terms = llvm::divideCeilSigned(bits, countTermBits(core));
    if (const int64_t count = countAddends(core.getFormat(), bits);
        count != 0 && count <= terms) {
      addends = count;
      terms = 1;
    }
  }
  KernelMemory &memory = evaluator.getMemory();
  codes = memory.allocateScratch(core.getStorageType(), terms * addends * size);
  if (isStored)
    return;
  values = memory.allocateScratch(emitter.getF32Type(), size);
  units = memory.allocateScratch(emitter.getF32Type(), terms);
}

void StagedOperand::stage(function_ref<void()> fill) {
  Emitter::Scope scope(emitter);
  fill();
  if (!isStored)
    split();
}

void StagedOperand::set(const Index &place, const Index &offsetInTensor) {
  Indices at = emitter.delinearize(offsetInTensor, nn::getShape(tensor));
  if (isStored)
    emitter.store(evaluateCoreCode(evaluator, tensor, at), codes, place);
  else
    emitter.store(evaluator.evaluate(tensor, at), values, place);
}

void StagedOperand::clear(const Index &place) {
  Buffer buffer = isStored ? codes : values;
  emitter.store(emitter.constant(buffer.elementType, 0), buffer, place);
}

Buffer StagedOperand::getCodes(const Index &part, const Index &place) {
  return emitter.advance(codes, part * size + place);
}

/// The largest biased exponent of the finite floats.
static Lanes findLargestExponent(Emitter &emitter, Buffer floats,
                                 int64_t size) {
  constexpr int notFinite = (1 << ieeeF32.exponentBits) - 1;
  Buffer bits{floats.pointer, emitter.getI32Type()};
  Buffer largest =
      emitter.createVariable(emitter.constant(bits.elementType, 0));
  emitter.loop(size, [&](const Index &place) {
    Lanes exponent =
        (emitter.load(bits, place) >> ieeeF32.fractionBits) & notFinite;
    exponent = exponent.unless(exponent.equals(notFinite), 0);
    emitter.write(largest, emitter.read(largest).max(exponent));
  });
  return emitter.read(largest);
}

void StagedOperand::split() {
  // Posits are most precise from 1 up to 2^2^es, so the largest goes there.
  // Every unit and its reciprocal stay normal.
  const int gain = countTermBits(core);
  const int topExponent = (1 << core.getEs()) - 1;
  Lanes exponent = (findLargestExponent(emitter, values, size) - topExponent)
                       .max(1 + ((terms - 1) * gain))
                       .min((2 * ieeeF32.bias()) - 1);
  auto getPower = [&](Lanes biased) {
    return (biased << ieeeF32.fractionBits).bitcast(emitter.getF32Type());
  };
  for (int64_t term : llvm::seq(terms))
    emitter.store(getPower(exponent - (term * gain)), units, term);
  Lanes factor = getPower(exponent.like(2 * ieeeF32.bias()) - exponent);

  auto nearest =
      emitter.getAttr<posit::RoundingModeAttr>(posit::RoundingMode::Nearest);
  emitter.loop(size, [&](const Index &place) {
    Lanes rest = emitter.load(values, place) * factor;
    for (int64_t part : llvm::seq(terms * addends)) {
      Lanes code = encodeCodes(emitter, rest, core, /*flush=*/true, nearest);
      emitter.store(code.to(codes.elementType), codes, place + (part * size));
      if (part + 1 < terms * addends)
        rest = rest - decodeCodes(emitter, code, core);
      if (part + 1 < terms)
        rest = rest * std::ldexp(1, gain);
    }
  });
}
