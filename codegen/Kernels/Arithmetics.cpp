//===- Arithmetics.cpp - Floats, software posits and posit hardware -------===//

#include "codegen/Contraction/Contraction.h"
#include "codegen/Elements/HardwareSums.h"
#include "codegen/Elements/IntegerSums.h"
#include "codegen/Elements/UnaryChain.h"
#include "codegen/Kernels/Materialize.h"
#include "codegen/Target/Target.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

static Lanes addUp(Emitter &emitter, const Reduction &reduction,
                   GetElement getElement) {
  return reduction.fold(nn::Combiner::Sum, emitter.getF32Type(), getElement);
}

static Lanes oneIfZero(Lanes sum) { return sum.unless(sum.equals(0), 1); }

namespace {
/// Any arithmetic but that of posit hardware sums in register tiles.
class Tiled : public KernelArithmetic {
public:
  void contract(Value tensor, Operation *contraction, Buffer destination,
                Evaluator &evaluator) const override {
    emitContraction(tensor, contraction, destination, evaluator);
  }
};

class Floats : public Tiled {
public:
  bool isBitExact() const override { return false; }

  std::optional<Lanes> findShortcut(Evaluator &, Value, At) const override {
    return std::nullopt;
  }

  Lanes sum(Evaluator &evaluator, Value tensor,
            const Reduction &reduction) const override {
    return addUp(evaluator.getEmitter(), reduction,
                 [&](At at) { return evaluator.evaluate(tensor, at); });
  }

  /// The exp of floats has the cut-off already.
  Lanes weigh(Lanes shifted) const override {
    return shifted.apply<math::ExpOp>();
  }

  Lanes sumWeights(Emitter &emitter, const Reduction &row, GetElement getWeight,
                   Lanes) const override {
    return oneIfZero(addUp(emitter, row, getWeight));
  }
};

class SoftwarePosits : public Tiled {
public:
  bool isBitExact() const override { return true; }

  std::optional<Lanes> findShortcut(Evaluator &evaluator, Value tensor,
                                    At at) const override {
    std::optional<Lanes> scaled = scaleStoredPosits(evaluator, tensor, at);
    return scaled ? scaled : lookUpChain(evaluator, tensor, at);
  }

  Lanes sum(Evaluator &evaluator, Value tensor,
            const Reduction &reduction) const override {
    if (std::optional<Lanes> exact =
            sumStoredPosits(evaluator, tensor, reduction))
      return *exact;
    auto getElement = [&](At at) { return evaluator.evaluate(tensor, at); };
    Emitter &emitter = evaluator.getEmitter();
    return reduction.isOrdered ? addUp(emitter, reduction, getElement)
                               : sumReals(emitter, reduction, getElement);
  }

  Lanes weigh(Lanes shifted) const override {
    constexpr double lowest = -87;
    Lanes weight = shifted.apply<math::ExpOp>();
    return weight.unless(shifted < lowest, 0);
  }

  Lanes sumWeights(Emitter &emitter, const Reduction &row, GetElement getWeight,
                   Lanes maximum) const override {
    Lanes total = oneIfZero(sumFractions(emitter, row, getWeight));
    // A sum of integers has lost the NaN that an infinite maximum makes.
    return total + (maximum - maximum);
  }
};

/// The core's quire takes the sums of posits, and software the rest.
class HardwarePosits : public SoftwarePosits {
public:
  std::optional<Lanes> findShortcut(Evaluator &evaluator, Value tensor,
                                    At at) const override {
    std::optional<Lanes> total = sumInHardware(evaluator, tensor, at);
    return total ? total : SoftwarePosits::findShortcut(evaluator, tensor, at);
  }

  void contract(Value tensor, Operation *contraction, Buffer destination,
                Evaluator &evaluator) const override {
    emitHardwareContraction(tensor, contraction, destination, evaluator);
  }
};
} // namespace

const KernelArithmetic &codegen::getArithmetic(const Target &target) {
  static const Floats floats;
  static const SoftwarePosits software;
  static const HardwarePosits hardware;
  if (!target.usesPositArithmetic())
    return floats;
  return getCoreFormat(target) ? hardware : software;
}
