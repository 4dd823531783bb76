//===- Combiners.cpp - Sums, products and extremes of many values ---------===//

#include "codegen/Loops/Combiners.h"
#include "codegen/Loops/Shuffles.h"
#include "codegen/Loops/VectorLoops.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <cmath>

using namespace mlir;
using namespace pq;
using namespace pq::codegen;

using nn::Combiner;

Lanes codegen::getIdentity(Emitter &emitter, Combination combiner, Type type) {
  int64_t width = type.getIntOrFloatBitWidth();
  switch (combiner.kind) {
  case Combiner::Sum:
  case Combiner::UnsignedMax:
    return emitter.constant(type, 0);
  case Combiner::Product:
    return emitter.constant(type, 1);
  case Combiner::UnsignedMin:
    return emitter.constant(type, -1);
  case Combiner::Max:
    return type.isFloat() ? emitter.constant(type, -HUGE_VAL)
                          : emitter.constant(type, 1) << (width - 1);
  case Combiner::Min:
    return type.isFloat() ? emitter.constant(type, HUGE_VAL)
                          : emitter.constant(type, -1) >> 1;
  }
  llvm_unreachable("unknown combiner");
}

Lanes codegen::combine(Combination combiner, Lanes left, Lanes right) {
  switch (combiner.kind) {
  case Combiner::Sum:
    return left + right;
  case Combiner::Product:
    return left * right;
  case Combiner::Max:
    return combiner.skipsNaN ? left.unless(right > left, right)
                             : left.max(right);
  case Combiner::Min:
    return left.min(right);
  case Combiner::UnsignedMax:
    return left.unsignedMax(right);
  case Combiner::UnsignedMin:
    return left.unsignedMin(right);
  }
  llvm_unreachable("unknown combiner");
}

Lanes codegen::combineLanes(Emitter &emitter, Combination combiner,
                            Lanes values) {
  if (!isa<VectorType>(values.getType()))
    return values;
  // MVE has an instruction for these, and no quick shuffles.
  if (emitter.getIsa().hasFewRegisters && !values.isFloat() &&
      (combiner.kind == Combiner::Max ||
       combiner.kind == Combiner::UnsignedMax))
    return emitter.wrap(vector::ReductionOp::create(
        emitter,
        combiner.kind == Combiner::Max ? vector::CombiningKind::MAXSI
                                       : vector::CombiningKind::MAXUI,
        values));
  int64_t half = values.size() / 2;
  auto takeLast = [&] {
    return emitter.wrap(
        vector::ExtractOp::create(emitter, values, values.size() - 1));
  };
  if (half == 0)
    return takeLast();
  Lanes front = values.slice(0, half);
  Lanes total = combineLanes(
      emitter, combiner, combine(combiner, front, values.slice(half, half)));
  return values.size() % 2 == 0 ? total : combine(combiner, total, takeLast());
}

void codegen::accumulate(Emitter &emitter, Combination combiner, Buffer total,
                         Lanes value) {
  emitter.write(total, combine(combiner, emitter.read(total), value));
}

Lanes codegen::reduceToScalar(Emitter &emitter, Combination combiner, Type type,
                              const Domain &extents, int64_t maxLanes,
                              function_ref<Lanes(At)> element) {
  int64_t lanes =
      std::clamp<int64_t>(llvm::product_of(extents.getBounds()), 1, maxLanes);
  Lanes identity = getIdentity(emitter, combiner, type);
  Buffer partial = emitter.createVariable(identity.broadcast(lanes));
  Buffer total = emitter.createVariable(identity);
  forEachVector(emitter, extents, lanes, [&](At at) {
    Lanes values = element(at).broadcast(countLanes(at));
    if (values.size() == 1 && lanes > 1)
      return accumulate(emitter, combiner, total, values);
    if (values.size() < lanes) {
      SmallVector<bool> isPadding(values.size(), false);
      isPadding.resize(lanes, true);
      values = blend(emitter, values.slice(0, lanes), identity, isPadding);
    }
    accumulate(emitter, combiner, partial, values);
  });
  accumulate(emitter, combiner, total,
             combineLanes(emitter, combiner, emitter.read(partial)));
  return emitter.read(total);
}

Lanes codegen::reduceInLanes(Emitter &emitter, Combination combiner, Type type,
                             const Domain &extents, int64_t lanes,
                             int64_t maxLanes,
                             function_ref<Lanes(At)> element) {
  if (lanes == 1)
    return reduceToScalar(emitter, combiner, type, extents, maxLanes, element);
  Buffer total = emitter.createVariable(
      getIdentity(emitter, combiner, type).broadcast(lanes));
  emitter.loops(extents, [&](At at) {
    accumulate(emitter, combiner, total, element(at));
  });
  return emitter.read(total);
}
