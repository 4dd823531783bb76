//===- QuireOps.td - Exact sums of products ----------------*- tablegen -*-===//

#ifndef PQ_DIALECT_POSIT_QUIREOPS_TD
#define PQ_DIALECT_POSIT_QUIREOPS_TD

include "dialect/Posit/IR/PositBase.td"

def Posit_QuireClearOp : Posit_Op<"quire_clear"> {
  let summary = "A quire that holds zero";
  let description = [{
    Every sum starts here.

    ```mlir
    %zero = posit.quire_clear : !posit.quire<8, 1>
    ```
  }];
  let results = (outs Posit_QuireType:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Posit_QuireMulAddOp : Posit_Op<"quire_mul_add",
    [AllTypesMatch<["quire", "result"]>, AllTypesMatch<["lhs", "rhs"]>]> {
  let summary = "Adds products to a quire, exactly";
  let description = [{
    Returns the quire plus `lhs * rhs`. With vectors or tensors it adds the
    product of every pair of elements, which is their dot product. The posits
    have the quire's width and es, and either rounding.

    ```mlir
    %sum = posit.quire_mul_add %zero, %a, %b
        : !posit.quire<8, 1>, vector<16x!posit<8, 1>>
    ```
  }];
  let arguments = (ins Posit_QuireType:$quire, Posit_Like:$lhs,
                       Posit_Like:$rhs);
  let results = (outs Posit_QuireType:$result);
  let assemblyFormat = [{
    operands attr-dict `:` qualified(type($quire)) `,` type($lhs)
  }];
  let hasVerifier = 1;
}

def Posit_QuireRoundOp : Posit_Op<"quire_round">, Posit_Rounds {
  let summary = "Rounds a quire to a posit";
  let description = [{
    This is the only rounding in a sum. The result is a scalar of the quire's
    width and es. It folds if every product since `posit.quire_clear` is of
    constants.

    ```mlir
    %p = posit.quire_round %sum : !posit.quire<8, 1> to !posit<8, 1>
    ```
  }];
  let arguments = (ins Posit_QuireType:$quire,
                       OptionalAttr<Posit_RoundingMode>:$rounding);
  let results = (outs Posit_PositType:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$quire),
    [{ build($_builder, $_state, type, quire, RoundingModeAttr()); }]>];
  let assemblyFormat = [{
    $quire (`rounding` $rounding^)? attr-dict
    `:` qualified(type($quire)) `to` qualified(type($result))
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

#endif // PQ_DIALECT_POSIT_QUIREOPS_TD
