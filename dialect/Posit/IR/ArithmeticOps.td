//===- ArithmeticOps.td - Arithmetic on posits -------------*- tablegen -*-===//

#ifndef PQ_DIALECT_POSIT_ARITHMETICOPS_TD
#define PQ_DIALECT_POSIT_ARITHMETICOPS_TD

include "dialect/Posit/IR/PositBase.td"

// `function` computes the op on codes, and so defines it. The mnemonic is also
// the op's name among the library's entry points.
class Posit_ArithmeticOp<string mnemonic, string function,
                         list<Trait> traits = []>
    : Posit_ElementwiseOp<mnemonic, [SameOperandsAndResultType] # traits> {
  let results = (outs Posit_Like:$result);
  let assemblyFormat = "operands attr-dict `:` type($result)";
  let extraClassDefinition = [{
    ::mlir::OpFoldResult $cppClass::fold(FoldAdaptor adaptor) {
      return foldArithmetic(getType(), adaptor.getOperands(), }] # function # [{);
    }
  }];
}

class Posit_UnaryOp<string mnemonic, string function, list<Trait> traits = []>
    : Posit_ArithmeticOp<mnemonic, function, traits> {
  let arguments = (ins Posit_Like:$input);
}

class Posit_BinaryOp<string mnemonic, string function, list<Trait> traits = []>
    : Posit_ArithmeticOp<mnemonic, function, traits> {
  let arguments = (ins Posit_Like:$lhs, Posit_Like:$rhs);
}

def Posit_AddOp : Posit_BinaryOp<"add", "positAdd", [Commutative]> {
  let summary = "Adds two posits";
  let description = [{
    Rounds the exact sum.

    ```mlir
    %r = posit.add %a, %b : vector<4x!posit<8, 1>>
    ```
  }];
}

def Posit_SubOp : Posit_BinaryOp<"sub", "positSub"> {
  let summary = "Subtracts a posit from another";
  let description = [{
    Rounds the exact difference.

    ```mlir
    %r = posit.sub %a, %b : vector<4x!posit<8, 1>>
    ```
  }];
}

def Posit_MulOp : Posit_BinaryOp<"mul", "positMul", [Commutative]> {
  let summary = "Multiplies two posits";
  let description = [{
    Rounds the exact product.

    ```mlir
    %r = posit.mul %a, %b : vector<4x!posit<8, 1>>
    ```
  }];
}

def Posit_DivOp : Posit_BinaryOp<"div", "positDiv"> {
  let summary = "Divides a posit by another";
  let description = [{
    Rounds the exact quotient. A zero divisor gives NaR.

    ```mlir
    %r = posit.div %a, %b : vector<4x!posit<8, 1>>
    ```
  }];
}

def Posit_PowOp : Posit_BinaryOp<"pow", "positPow"> {
  let summary = "Raises a posit to a power";
  let description = [{
    Rounds `lhs` to the power of `rhs`. A negative base with a fractional
    exponent gives NaR, and so does a zero base with an exponent of zero or
    less.

    ```mlir
    %r = posit.pow %a, %b : vector<4x!posit<8, 1>>
    ```
  }];
}

def Posit_MinOp : Posit_BinaryOp<"min", "positMin", [Commutative]> {
  let summary = "The lesser of two posits";
  let description = [{
    Follows the order of `posit.compare`, and so passes NaR on.

    ```mlir
    %r = posit.min %a, %b : vector<4x!posit<8, 1>>
    ```
  }];
}

def Posit_MaxOp : Posit_BinaryOp<"max", "positMax", [Commutative]> {
  let summary = "The greater of two posits";
  let description = [{
    Follows the order of `posit.compare`, and so prefers a real to NaR.

    ```mlir
    %r = posit.max %a, %b : vector<4x!posit<8, 1>>
    ```
  }];
}

def Posit_NegOp : Posit_UnaryOp<"neg", "positNeg", [Involution]> {
  let summary = "Negates a posit";
  let description = [{
    Takes the two's complement of the code, which is exact.

    ```mlir
    %r = posit.neg %a : !posit<16, 1>
    ```
  }];
}

def Posit_AbsOp : Posit_UnaryOp<"abs", "positAbs", [Idempotent]> {
  let summary = "The magnitude of a posit";
  let description = [{
    Negates a negative operand, which is exact.

    ```mlir
    %r = posit.abs %a : !posit<16, 1>
    ```
  }];
}

def Posit_SqrtOp : Posit_UnaryOp<"sqrt", "positSqrt"> {
  let summary = "The square root of a posit";
  let description = [{
    Rounds the exact root. A negative operand gives NaR.

    ```mlir
    %r = posit.sqrt %a : !posit<16, 1>
    ```
  }];
}

def Posit_FloorOp : Posit_UnaryOp<"floor", "positFloor", [Idempotent]> {
  let summary = "Rounds a posit down to an integer";
  let description = [{
    The result is exact, since the integers on both sides of a posit with a
    fraction are posits.

    ```mlir
    %r = posit.floor %a : !posit<16, 1>
    ```
  }];
}

def Posit_CeilOp : Posit_UnaryOp<"ceil", "positCeil", [Idempotent]> {
  let summary = "Rounds a posit up to an integer";
  let description = [{
    The result is exact, as for `posit.floor`.

    ```mlir
    %r = posit.ceil %a : !posit<16, 1>
    ```
  }];
}

def Posit_RoundEvenOp : Posit_UnaryOp<"round_even", "positRoundEven", [Idempotent]> {
  let summary = "Rounds a posit to the nearest integer";
  let description = [{
    Ties go to the even integer, whatever the type's rounding. The result is
    exact, as for `posit.floor`.

    ```mlir
    %r = posit.round_even %a : !posit<16, 1>
    ```
  }];
}

def Posit_ExpOp : Posit_UnaryOp<"exp", "positExp"> {
  let summary = "The exponential of a posit";
  let description = [{
    Rounds e to the power of the operand. A large negative operand gives minpos,
    not 0.

    ```mlir
    %r = posit.exp %a : !posit<16, 1>
    ```
  }];
}

def Posit_LogOp : Posit_UnaryOp<"log", "positLog"> {
  let summary = "The natural logarithm of a posit";
  let description = [{
    Rounds the exact logarithm. Zero and a negative operand give NaR.

    ```mlir
    %r = posit.log %a : !posit<16, 1>
    ```
  }];
}

def Posit_TanhOp : Posit_UnaryOp<"tanh", "positTanh"> {
  let summary = "The hyperbolic tangent of a posit";
  let description = [{
    Rounds the exact value, which under truncation never reaches 1.

    ```mlir
    %r = posit.tanh %a : !posit<16, 1>
    ```
  }];
}

def Posit_ErfOp : Posit_UnaryOp<"erf", "positErf"> {
  let summary = "The error function of a posit";
  let description = [{
    Rounds the exact value, which under truncation never reaches 1.

    ```mlir
    %r = posit.erf %a : !posit<16, 1>
    ```
  }];
}

def Posit_SinOp : Posit_UnaryOp<"sin", "positSin"> {
  let summary = "The sine of a posit";
  let description = [{
    Rounds the exact value. The operand is in radians, and may have any size.

    ```mlir
    %r = posit.sin %a : !posit<16, 1>
    ```
  }];
}

def Posit_CosOp : Posit_UnaryOp<"cos", "positCos"> {
  let summary = "The cosine of a posit";
  let description = [{
    Rounds the exact value. The operand is in radians, and may have any size.

    ```mlir
    %r = posit.cos %a : !posit<16, 1>
    ```
  }];
}

def Posit_FmaOp : Posit_ArithmeticOp<"fma", "positFma"> {
  let summary = "Multiplies and adds, rounding once";
  let description = [{
    Rounds the exact value of `lhs * rhs + addend`, as a quire would.

    ```mlir
    %r = posit.fma %a, %b, %c : !posit<16, 1>
    ```
  }];
  let arguments = (ins Posit_Like:$lhs, Posit_Like:$rhs, Posit_Like:$addend);
}

def Posit_CompareOp : Posit_ElementwiseOp<"compare", [SameTypeOperands,
    TypesMatchWith<"the result is an i1 for each element", "lhs", "result",
                   "::pq::posit::getConditionType($_self)">]> {
  let summary = "Compares two posits";
  let description = [{
    The predicate is `eq`, `ne`, `lt`, `le`, `gt` or `ge`. The order is total,
    and is that of the codes as signed integers: NaR equals itself and is below
    every real.

    ```mlir
    %less = posit.compare lt, %a, %b : !posit<8, 1>
    ```
  }];
  let arguments = (ins Posit_Predicate:$predicate, Posit_Like:$lhs,
                       Posit_Like:$rhs);
  let results = (outs BoolLike:$result);
  let assemblyFormat = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)";
  let extraClassDeclaration = [{
    /// The comparison of codes that gives the same answer.
    ::mlir::arith::CmpIPredicate getCodePredicate();
  }];
}

def Posit_SelectOp : Posit_ElementwiseOp<"select",
    [AllTypesMatch<["true_value", "false_value", "result"]>]> {
  let summary = "Chooses between two posits";
  let description = [{
    The condition is one `i1`, or one for each element. A NaR that is not chosen
    has no effect.

    ```mlir
    %r = posit.select %less, %a, %b : vector<4xi1>, vector<4x!posit<8, 1>>
    ```
  }];
  let arguments = (ins BoolLike:$condition, Posit_Like:$true_value,
                       Posit_Like:$false_value);
  let results = (outs Posit_Like:$result);
  let assemblyFormat = [{
    operands attr-dict `:` type($condition) `,` type($result)
  }];
}

#endif // PQ_DIALECT_POSIT_ARITHMETICOPS_TD
