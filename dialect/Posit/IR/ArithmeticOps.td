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

// An op whose description is its `rule`, and then an example.
class Posit_PlainOp<string mnemonic, string function, list<Trait> traits,
                    string example>
    : Posit_ArithmeticOp<mnemonic, function, traits> {
  string rule = ?;
  let description = !subst("\n    ", "\n", rule) # "\n\n```mlir\n%r = posit." #
                    mnemonic # " " # example # "\n```";
}

class Posit_UnaryOp<string mnemonic, string function, list<Trait> traits = []>
    : Posit_PlainOp<mnemonic, function, traits, "%a : !posit<16, 1>"> {
  let arguments = (ins Posit_Like:$input);
}

class Posit_BinaryOp<string mnemonic, string function, list<Trait> traits = []>
    : Posit_PlainOp<mnemonic, function, traits,
                    "%a, %b : vector<4x!posit<8, 1>>"> {
  let arguments = (ins Posit_Like:$lhs, Posit_Like:$rhs);
}

def Posit_AddOp : Posit_BinaryOp<"add", "positAdd", [Commutative]> {
  let summary = "Adds two posits";
  let rule = "Rounds the exact sum.";
}

def Posit_SubOp : Posit_BinaryOp<"sub", "positSub"> {
  let summary = "Subtracts a posit from another";
  let rule = "Rounds the exact difference.";
}

def Posit_MulOp : Posit_BinaryOp<"mul", "positMul", [Commutative]> {
  let summary = "Multiplies two posits";
  let rule = "Rounds the exact product.";
}

def Posit_DivOp : Posit_BinaryOp<"div", "positDiv"> {
  let summary = "Divides a posit by another";
  let rule = "Rounds the exact quotient. A zero divisor gives NaR.";
}

def Posit_PowOp : Posit_BinaryOp<"pow", "positPow"> {
  let summary = "Raises a posit to a power";
  let rule = [{
    Rounds `lhs` to the power of `rhs`. A negative base with a fractional
    exponent gives NaR, and so does a zero base with an exponent of zero or
    less.
  }];
}

def Posit_MinOp : Posit_BinaryOp<"min", "positMin", [Commutative]> {
  let summary = "The lesser of two posits";
  let rule = "Follows the order of `posit.compare`, and so passes NaR on.";
}

def Posit_MaxOp : Posit_BinaryOp<"max", "positMax", [Commutative]> {
  let summary = "The greater of two posits";
  let rule = [{
    Follows the order of `posit.compare`, and so prefers a real to NaR.
  }];
}

def Posit_NegOp : Posit_UnaryOp<"neg", "positNeg", [Involution]> {
  let summary = "Negates a posit";
  let rule = "Takes the two's complement of the code, which is exact.";
}

def Posit_AbsOp : Posit_UnaryOp<"abs", "positAbs", [Idempotent]> {
  let summary = "The magnitude of a posit";
  let rule = "Negates a negative operand, which is exact.";
}

def Posit_SqrtOp : Posit_UnaryOp<"sqrt", "positSqrt"> {
  let summary = "The square root of a posit";
  let rule = "Rounds the exact root. A negative operand gives NaR.";
}

def Posit_FloorOp : Posit_UnaryOp<"floor", "positFloor", [Idempotent]> {
  let summary = "Rounds a posit down to an integer";
  let rule = [{
    The result is exact, since the integers on both sides of a posit with a
    fraction are posits.
  }];
}

def Posit_CeilOp : Posit_UnaryOp<"ceil", "positCeil", [Idempotent]> {
  let summary = "Rounds a posit up to an integer";
  let rule = "The result is exact, as for `posit.floor`.";
}

def Posit_RoundEvenOp : Posit_UnaryOp<"round_even", "positRoundEven", [Idempotent]> {
  let summary = "Rounds a posit to the nearest integer";
  let rule = [{
    Ties go to the even integer, whatever the type's rounding. The result is
    exact, as for `posit.floor`.
  }];
}

def Posit_ExpOp : Posit_UnaryOp<"exp", "positExp"> {
  let summary = "The exponential of a posit";
  let rule = [{
    Rounds e to the power of the operand. A large negative operand gives minpos,
    not 0.
  }];
}

def Posit_LogOp : Posit_UnaryOp<"log", "positLog"> {
  let summary = "The natural logarithm of a posit";
  let rule = [{
    Rounds the exact logarithm. Zero and a negative operand give NaR.
  }];
}

def Posit_TanhOp : Posit_UnaryOp<"tanh", "positTanh"> {
  let summary = "The hyperbolic tangent of a posit";
  let rule = "Rounds the exact value, which under truncation never reaches 1.";
}

def Posit_ErfOp : Posit_UnaryOp<"erf", "positErf"> {
  let summary = "The error function of a posit";
  let rule = "Rounds the exact value, which under truncation never reaches 1.";
}

def Posit_SinOp : Posit_UnaryOp<"sin", "positSin"> {
  let summary = "The sine of a posit";
  let rule = [{
    Rounds the exact value. The operand is in radians, and may have any size.
  }];
}

def Posit_CosOp : Posit_UnaryOp<"cos", "positCos"> {
  let summary = "The cosine of a posit";
  let rule = [{
    Rounds the exact value. The operand is in radians, and may have any size.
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
