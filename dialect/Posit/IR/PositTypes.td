//===- PositTypes.td - The posit dialect and its types -----*- tablegen -*-===//

#ifndef PQ_DIALECT_POSIT_TYPES_TD
#define PQ_DIALECT_POSIT_TYPES_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/DataLayoutInterfaces.td"

def Posit_Dialect : Dialect {
  let name = "posit";
  let cppNamespace = "::pq::posit";
  let summary = "Posit numbers, their conversions and their arithmetic";
  let description = [{
    Ops work on scalars, and elementwise on vectors and tensors. Each rounds its
    exact result once, and gives the bits that the posit library gives: constant
    folding calls that library. Unless an op says otherwise, a NaR operand gives
    NaR, and no operand makes an op undefined.

    Arithmetic rounds as its type says. A conversion to a posit takes
    `rounding nearest` or `rounding truncate`, and without either rounds as its
    result's type says.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    ::mlir::Type parseType(::mlir::DialectAsmParser &parser) const override;
    void printType(::mlir::Type type,
                   ::mlir::DialectAsmPrinter &printer) const override;
  }];
}

def Posit_PositType : TypeDef<Posit_Dialect, "Posit", [
    MemRefElementTypeInterface, VectorElementTypeInterface,
    DeclareTypeInterfaceMethods<DataLayoutTypeInterface>]> {
  let typeName = "posit.posit";
  let summary = "posit";
  let description = [{
    A posit of `width` bits with `es` exponent bits: `!posit<8, 1>`, or
    `!posit<8, 1, truncate>` for hardware that only truncates. The width is 3 to
    32, and es is 0 to 3 and at most the width minus 2.

    Results round to nearest on the bit string, ties to even, or toward zero
    under `truncate`. In both modes a non-zero result is at least minpos and at
    most maxpos in magnitude: it never rounds to 0 or to NaR. Codes order as
    signed integers, with NaR the lowest.
  }];
  let parameters = (ins "unsigned":$width, "unsigned":$es,
                        "::pq::Rounding":$rounding);
  let builders = [TypeBuilder<(ins "::pq::PositFormat":$format), [{
    return $_get($_ctxt, format.width, format.es, format.rounding);
  }]>];
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    ::pq::PositFormat getFormat() const {
      return {getWidth(), getEs(), getRounding()};
    }
    /// The integer that holds one code in memory, sign-extended.
    ::mlir::IntegerType getStorageType() const;
  }];
}

def Posit_QuireType : TypeDef<Posit_Dialect, "Quire"> {
  let typeName = "posit.quire";
  let summary = "quire";
  let description = [{
    An exact sum of products of posits of one width and es, written
    `!posit.quire<8, 1>`. It is a count of minpos squared in
    `4 * (width - 2) * 2^es + 32` bits, which holds any sum of fewer than 2^31
    products. NaR, from an operand or an overflow, stays in it.

    A quire is a value: ops return a new one, and loops carry it. It is always
    one sum. There are no vectors, tensors or memrefs of quires, and the
    products of all lanes of a vector go into the same quire.
  }];
  let parameters = (ins "unsigned":$width, "unsigned":$es);
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The format of the terms. A quire has no rounding, so ignore that.
    ::pq::PositFormat getFormat() const { return {getWidth(), getEs()}; }
  }];
}

def Posit_CodesAttr : AttrDef<Posit_Dialect, "Codes"> {
  let mnemonic = "codes";
  let summary = "The value of a posit constant while folding";
  let description = [{
    Wraps the attribute of a `posit.constant`, so that the folders of other
    dialects do not take its codes for integers.
  }];
  let parameters = (ins "::mlir::TypedAttr":$value);
  let assemblyFormat = "`<` $value `>`";
}

def Posit_RoundingMode : I32EnumAttr<"RoundingMode", "rounding", [
    I32EnumAttrCase<"Nearest", 0, "nearest">,
    I32EnumAttrCase<"Truncate", 1, "truncate">]> {
  let cppNamespace = "::pq::posit";
}

def Posit_Predicate : I32EnumAttr<"Predicate", "comparison", [
    I32EnumAttrCase<"eq", 0>, I32EnumAttrCase<"ne", 1>,
    I32EnumAttrCase<"lt", 2>, I32EnumAttrCase<"le", 3>,
    I32EnumAttrCase<"gt", 4>, I32EnumAttrCase<"ge", 5>]> {
  let cppNamespace = "::pq::posit";
}

def Posit_Like : TypeOrValueSemanticsContainer<Posit_PositType, "posit-like">;
def Posit_FloatLike : TypeOrValueSemanticsContainer<
    AnyTypeOf<[F16, BF16, F32, F64]>, "f16, bf16, f32 or f64 values">;
def Posit_IntegerLike : TypeOrValueSemanticsContainer<
    AnyTypeOf<[I32, I64]>, "i32 or i64 values">;

#endif // PQ_DIALECT_POSIT_TYPES_TD
