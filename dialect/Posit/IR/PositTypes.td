//===- PositTypes.td - The posit dialect and its types -----*- tablegen -*-===//

#ifndef PQ_DIALECT_POSIT_TYPES_TD
#define PQ_DIALECT_POSIT_TYPES_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/DataLayoutInterfaces.td"

def Posit_Dialect : Dialect {
  let name = "posit";
  let cppNamespace = "::pq::posit";
  let summary = "Posit numbers, their conversions and their arithmetic";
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

def Posit_Like : TypeOrValueSemanticsContainer<Posit_PositType, "posit-like">;

#endif // PQ_DIALECT_POSIT_TYPES_TD
