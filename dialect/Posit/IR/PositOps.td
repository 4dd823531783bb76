//===- PositOps.td - Ops of the posit dialect --------------*- tablegen -*-===//

#ifndef PQ_DIALECT_POSIT_OPS_TD
#define PQ_DIALECT_POSIT_OPS_TD

include "dialect/Posit/IR/PositTypes.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Posit_Op<string mnemonic, list<Trait> traits = []>
    : Op<Posit_Dialect, mnemonic, traits # [Pure]>;

class Posit_CastOp<string mnemonic>
    : Posit_Op<mnemonic, [SameOperandsAndResultShape] #
                         ElementwiseMappable.traits> {
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
}

def Posit_ConstantOp : Posit_Op<"constant"> {
  let summary = "A posit given by its bit pattern";
  let description = [{
    The attribute has the result's shape, and holds each code sign-extended to
    the narrowest of `i8`, `i16` and `i32`.

    ```mlir
    %one = posit.constant 64 : i8 as !posit<8, 1>
    ```
  }];
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs Posit_Like:$result);
  let assemblyFormat = "attr-dict $value `as` type($result)";
  let hasVerifier = 1;
}

def Posit_BitcastOp : Posit_CastOp<"bitcast"> {
  let summary = "Reads a posit as its code, or a code as a posit";
  let description = [{
    One side is a posit and the other an integer of the same width.

    ```mlir
    %code = posit.bitcast %p : !posit<8, 1> to i8
    ```
  }];
  let arguments = (ins AnyType:$input);
  let results = (outs AnyType:$result);
  let hasVerifier = 1;
}

def Posit_ToFloatOp : Posit_CastOp<"to_float"> {
  let summary = "Converts a posit to a float";
  let description = [{
    Rounds to nearest, ties to even, where the float cannot hold the value. NaR
    becomes NaN.

    ```mlir
    %x = posit.to_float %p : vector<8x!posit<8, 1>> to vector<8xf32>
    ```
  }];
  let arguments = (ins Posit_Like:$input);
  let results = (outs FloatLike:$result);
}

def Posit_FromFloatOp : Posit_CastOp<"from_float"> {
  let summary = "Rounds a float to a posit";
  let description = [{
    Rounds as the result's type says. NaN and both infinities become NaR. With
    `flush`, a magnitude of half of minpos or less becomes 0 and not minpos.

    ```mlir
    %p = posit.from_float %x flush : f32 to !posit<8, 1>
    ```
  }];
  let arguments = (ins FloatLike:$input, UnitAttr:$flush);
  let results = (outs Posit_Like:$result);
  let assemblyFormat = [{
    $input (`flush` $flush^)? attr-dict `:` type($input) `to` type($result)
  }];
}

def Posit_ToFixedOp : Posit_CastOp<"to_fixed"> {
  let summary = "Converts a posit to a count of minpos, exactly";
  let description = [{
    Every posit is a whole multiple of minpos. The result must be wide enough
    for maxpos. NaR has no count and gives 0, so test for it apart.

    ```mlir
    %n = posit.to_fixed %p : vector<32x!posit<8, 0>> to vector<32xi16>
    ```
  }];
  let arguments = (ins Posit_Like:$input);
  let results = (outs SignlessIntegerLike:$result);
  let hasVerifier = 1;
}

def Posit_DequantizeOp : Posit_Op<"dequantize",
    [AllShapesMatch<["input", "result"]>]> {
  let summary = "Reads a scaled posit tensor as floats";
  let description = [{
    Each element is `(to_float(input) + offset) * scale`. The scale has the
    input's rank, and each of its sizes divides the input's: one scale covers a
    whole tensor, a channel or a group of neighbours.

    ```mlir
    %x = posit.dequantize %p, %scale
        : tensor<4x8x!posit<8, 0>>, tensor<4x1xf32> to tensor<4x8xf32>
    ```
  }];
  let arguments = (ins StaticShapeTensorOf<[Posit_PositType]>:$input,
                       StaticShapeTensorOf<[F32]>:$scale,
                       DefaultValuedAttr<F32Attr, "0.0f">:$offset);
  let results = (outs StaticShapeTensorOf<[F32]>:$result);
  let assemblyFormat = [{
    $input `,` $scale (`offset` $offset^)? attr-dict
    `:` type($input) `,` type($scale) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Posit_QuantizeOp : Posit_Op<"quantize",
    [AllShapesMatch<["input", "result"]>]> {
  let summary = "Rounds a float tensor to scaled posits";
  let description = [{
    Each element is `from_float(fma(input, 1 / scale, -offset))`, computed in
    `f32`. The scale is shaped as for `posit.dequantize`, and `flush` is that of
    `posit.from_float`.

    ```mlir
    %p = posit.quantize %x, %scale offset 1.0 flush
        : tensor<4x8xf32>, tensor<1x1xf32> to tensor<4x8x!posit<8, 0>>
    ```
  }];
  let arguments = (ins StaticShapeTensorOf<[F32]>:$input,
                       StaticShapeTensorOf<[F32]>:$scale,
                       DefaultValuedAttr<F32Attr, "0.0f">:$offset,
                       UnitAttr:$flush);
  let results = (outs StaticShapeTensorOf<[Posit_PositType]>:$result);
  let assemblyFormat = [{
    $input `,` $scale (`offset` $offset^)? (`flush` $flush^)? attr-dict
    `:` type($input) `,` type($scale) `to` type($result)
  }];
  let hasVerifier = 1;
}

#endif // PQ_DIALECT_POSIT_OPS_TD
