//===- PositBase.td - What the posit ops share -------------*- tablegen -*-===//

#ifndef PQ_DIALECT_POSIT_BASE_TD
#define PQ_DIALECT_POSIT_BASE_TD

include "dialect/Posit/IR/PositTypes.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Posit_Op<string mnemonic, list<Trait> traits = []>
    : Op<Posit_Dialect, mnemonic, traits # [Pure]>;

class Posit_ElementwiseOp<string mnemonic, list<Trait> traits = []>
    : Posit_Op<mnemonic, traits # ElementwiseMappable.traits> {
  let hasFolder = 1;
}

// For ops with a `rounding` attribute and a posit result.
class Posit_Rounds {
  code extraClassDeclaration = [{
    /// The result's format, with the rounding that this op applies.
    ::pq::PositFormat getTargetFormat() {
      return getFormatWithRounding(getType(), getRounding());
    }
  }];
}

#endif // PQ_DIALECT_POSIT_BASE_TD
