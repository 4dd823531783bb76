//===- RetypeRules.h - The posit form of each float op --------------------===//

#ifndef PQ_DIALECT_POSIT_TRANSFORMS_RETYPERULES_H
#define PQ_DIALECT_POSIT_TRANSFORMS_RETYPERULES_H

#include "mlir/IR/Builders.h"

namespace pq::posit {

struct RetypeRule {
  /// Emits the posit form of an op whose values already have their posit types.
  mlir::Value (*emit)(mlir::ImplicitLocOpBuilder &, mlir::Operation *);
  /// Whether that holds constants in the shape of the op.
  bool needsStaticShapes = false;
};

/// The rule for an op that computes with floats, if it has one.
std::optional<RetypeRule> findRetypeRule(mlir::Operation *op);

} // namespace pq::posit

#endif // PQ_DIALECT_POSIT_TRANSFORMS_RETYPERULES_H
