//===- ConversionOps.td - Constants and conversions --------*- tablegen -*-===//

#ifndef PQ_DIALECT_POSIT_CONVERSIONOPS_TD
#define PQ_DIALECT_POSIT_CONVERSIONOPS_TD

include "dialect/Posit/IR/PositBase.td"

class Posit_CastOp<string mnemonic>
    : Posit_ElementwiseOp<mnemonic, [SameOperandsAndResultShape]> {
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
}

class Posit_RoundingCastOp<string mnemonic, Type source>
    : Posit_CastOp<mnemonic>, Posit_Rounds {
  let arguments = (ins source:$input,
                       OptionalAttr<Posit_RoundingMode>:$rounding);
  let results = (outs Posit_Like:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$input),
    [{ build($_builder, $_state, type, input, RoundingModeAttr()); }]>];
  let assemblyFormat = [{
    $input (`rounding` $rounding^)? attr-dict
    `:` type($input) `to` type($result)
  }];
}

def Posit_ConstantOp : Posit_Op<"constant", [ConstantLike]> {
  let summary = "A posit given by its bit pattern";
  let description = [{
    The attribute has the result's shape, and holds each code sign-extended to
    the narrowest of `i8`, `i16` and `i32`. A code that does not fit the width is
    refused. Ops on a constant in a resource blob are not folded.

    MLIR 22 crashes when it folds a `tensor.from_elements` whose operands are all
    constants of a type that is not its own. Write one dense constant, or use
    `tensor.insert`.

    ```mlir
    %one = posit.constant 64 : i8 as !posit<8, 1>
    ```
  }];
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs Posit_Like:$result);
  let assemblyFormat = "attr-dict $value `as` type($result)";
  let hasFolder = 1;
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
  let arguments = (ins AnyTypeOf<[Posit_Like, SignlessIntegerLike]>:$input);
  let results = (outs AnyTypeOf<[Posit_Like, SignlessIntegerLike]>:$result);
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
  let results = (outs Posit_FloatLike:$result);
}

def Posit_FromFloatOp : Posit_CastOp<"from_float">, Posit_Rounds {
  let summary = "Rounds a float to a posit";
  let description = [{
    NaN and both infinities become NaR. With `flush`, a magnitude of half of
    minpos or less becomes 0 and not minpos.

    ```mlir
    %p = posit.from_float %x flush : f32 to !posit<8, 1>
    %q = posit.from_float %x rounding truncate : f32 to !posit<8, 1>
    ```
  }];
  let arguments = (ins Posit_FloatLike:$input, UnitAttr:$flush,
                       OptionalAttr<Posit_RoundingMode>:$rounding);
  let results = (outs Posit_Like:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$input,
                                 CArg<"bool", "false">:$flush), [{
    build($_builder, $_state, type, input, flush, RoundingModeAttr());
  }]>];
  let assemblyFormat = [{
    $input (`rounding` $rounding^)? (`flush` $flush^)? attr-dict
    `:` type($input) `to` type($result)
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

def Posit_ConvertOp : Posit_RoundingCastOp<"convert", Posit_Like> {
  let summary = "Rounds a posit to another format";
  let description = [{
    Rounds the exact value once. Zero stays zero and NaR stays NaR.

    ```mlir
    %q = posit.convert %p rounding truncate : !posit<16, 1> to !posit<8, 0>
    ```
  }];
}

def Posit_FromSignedOp : Posit_RoundingCastOp<"from_signed", Posit_IntegerLike> {
  let summary = "Rounds a signed integer to a posit";
  let description = [{
    The integer is `i32` or `i64`. The most negative one gives NaR, as in the
    2022 Standard.

    ```mlir
    %p = posit.from_signed %n : i32 to !posit<16, 1>
    ```
  }];
}

def Posit_FromUnsignedOp : Posit_RoundingCastOp<"from_unsigned", Posit_IntegerLike> {
  let summary = "Rounds an unsigned integer to a posit";
  let description = [{
    The integer is `i32` or `i64`. The one with only its top bit set gives NaR,
    as in the 2022 Standard.

    ```mlir
    %p = posit.from_unsigned %n rounding nearest : i64 to !posit<16, 1>
    ```
  }];
}

class Posit_ToIntegerOp<string mnemonic> : Posit_CastOp<mnemonic> {
  let description = [{
    Rounds to the nearest `i32` or `i64`, ties to even, whatever the posit's
    rounding. NaR, and a result out of range, give the integer with only its top
    bit set.

    ```mlir
    %n = posit.}] # mnemonic # [{ %p : !posit<16, 1> to i32
    ```
  }];
  let arguments = (ins Posit_Like:$input);
  let results = (outs Posit_IntegerLike:$result);
}

def Posit_ToSignedOp : Posit_ToIntegerOp<"to_signed"> {
  let summary = "Rounds a posit to a signed integer";
}

def Posit_ToUnsignedOp : Posit_ToIntegerOp<"to_unsigned"> {
  let summary = "Rounds a posit to an unsigned integer";
}

def Posit_DequantizeOp : Posit_Op<"dequantize",
    [AllShapesMatch<["input", "result"]>]> {
  let summary = "Reads a scaled posit tensor as floats";
  let description = [{
    Each element is `(to_float(input) + offset) * scale`. The scale has the
    input's rank, and each of its sizes divides the input's: one scale covers a
    whole tensor, a channel or a group of neighbours. A `window` promises that
    each posit is NaR or lies between its two ends.

    ```mlir
    %x = posit.dequantize %p, %scale
        : tensor<4x8x!posit<8, 0>>, tensor<4x1xf32> to tensor<4x8xf32>
    ```
  }];
  let arguments = (ins StaticShapeTensorOf<[Posit_PositType]>:$input,
                       StaticShapeTensorOf<[F32]>:$scale,
                       DefaultValuedAttr<F32Attr, "0.0f">:$offset,
                       OptionalAttr<DenseF32ArrayAttr>:$window);
  let results = (outs StaticShapeTensorOf<[F32]>:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$input,
      "::mlir::Value":$scale, "::llvm::APFloat":$offset), [{
    build($_builder, $_state, type, input, scale, offset, nullptr);
  }]>];
  let assemblyFormat = [{
    $input `,` $scale (`offset` $offset^)? (`window` $window^)? attr-dict
    `:` type($input) `,` type($scale) `to` type($result)
  }];
  let hasVerifier = 1;
}

def Posit_QuantizeOp : Posit_Op<"quantize",
    [AllShapesMatch<["input", "result"]>]>, Posit_Rounds {
  let summary = "Rounds a float tensor to scaled posits";
  let description = [{
    Each element is `from_float(fma(input, 1 / scale, -offset))`, computed in
    `f32`. The scale is shaped as for `posit.dequantize`, and `rounding` and
    `flush` are those of `posit.from_float`. A `window` is two posits of the
    result's format, with 0 between them; finite values are clamped to it.

    ```mlir
    %p = posit.quantize %x, %scale offset 1.0 flush
        : tensor<4x8xf32>, tensor<1x1xf32> to tensor<4x8x!posit<8, 0>>
    ```
  }];
  let arguments = (ins StaticShapeTensorOf<[F32]>:$input,
                       StaticShapeTensorOf<[F32]>:$scale,
                       DefaultValuedAttr<F32Attr, "0.0f">:$offset,
                       UnitAttr:$flush,
                       OptionalAttr<Posit_RoundingMode>:$rounding,
                       OptionalAttr<DenseF32ArrayAttr>:$window);
  let results = (outs StaticShapeTensorOf<[Posit_PositType]>:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$input,
      "::mlir::Value":$scale, "::llvm::APFloat":$offset, "bool":$flush), [{
    build($_builder, $_state, type, input, scale, offset, flush,
          RoundingModeAttr(), nullptr);
  }]>];
  let assemblyFormat = [{
    $input `,` $scale (`offset` $offset^)? (`window` $window^)?
    (`rounding` $rounding^)? (`flush` $flush^)? attr-dict
    `:` type($input) `,` type($scale) `to` type($result)
  }];
  let hasVerifier = 1;
}

#endif // PQ_DIALECT_POSIT_CONVERSIONOPS_TD
