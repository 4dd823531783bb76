//===- ProgramOps.td - Entry points, weights and buffers ---*- tablegen -*-===//

#ifndef PQ_CODEGEN_IR_PROGRAMOPS_TD
#define PQ_CODEGEN_IR_PROGRAMOPS_TD

include "codegen/IR/ProgramAttrs.td"
include "mlir/Dialect/LLVMIR/LLVMOpBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Program_Op<string mnemonic, list<Trait> traits = []>
    : Op<Program_Dialect, mnemonic, traits>;

def Program_Pointer : LLVM_PointerInAddressSpace<0>;
def Program_Coding : AnyAttrOf<[Program_RawAttr, Program_BytesAttr]>;
def Program_Size : ConfinedAttr<I64Attr, [IntNonNegative]>;

def Program_EntryOp : Program_Op<"entry", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "Asks for another entry point to the network";
  let description = [{
    `codings` has a place for each input and then each output: how the caller
    holds it, or `unit` if as the network does. With `samples`, a global for
    each input, the entry point is a selftest.

    ```mlir
    program.entry "invoke_raw"
      [#program.raw<type = !posit<16, 1>, scale = 1.0 : f32>, unit]
    ```
  }];
  let arguments = (ins StrAttr:$suffix,
    TypedArrayAttrBase<AnyAttrOf<[Program_Coding, UnitAttr]>, "codings">:$codings,
    OptionalAttr<FlatSymbolRefArrayAttr>:$samples);
  let assemblyFormat = "$suffix $codings (`samples` $samples^)? attr-dict";
}

class Program_ConversionOp<string mnemonic>
    : Program_Op<mnemonic, [Pure, SameOperandsAndResultShape]> {
  let assemblyFormat =
      "`(` $input `,` $coding `)` attr-dict `:` type($input) `to` type($result)";
  let hasVerifier = 1;
}

def Program_DecodeOp : Program_ConversionOp<"decode"> {
  let summary = "An input as the floats that it stands for";
  let description = [{
    The floats are never stored. Each kernel that reads them decodes what it
    loads.
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, Program_Coding:$coding);
  let results = (outs StaticShapeTensorOf<[F32]>:$result);
}

def Program_EncodeOp : Program_ConversionOp<"encode"> {
  let summary = "An output, rounded from floats to the caller's posits";
  let description = [{
    It must be the only user of a kernel, which then encodes what it stores.
  }];
  let arguments = (ins StaticShapeTensorOf<[F32]>:$input,
                       Program_RawAttr:$coding);
  let results = (outs AnyStaticShapeTensor:$result);
}

def Program_ConstantOp
    : Program_Op<"constant", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "Bytes as a kernel reads them: packed weights, or a table";
  let description = [{
    A vector load may reach `overread` bytes past the end. A `borrowed` value
    belongs to the network, and linking leaves it intact.

    ```mlir
    program.constant @weights.0 align 64 overread 80 dense<[1, 2]> : tensor<2xi8>
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name,
    ConfinedAttr<I64Attr, [IntPowerOf2]>:$alignment, Program_Size:$overread,
    UnitAttr:$borrowed, ElementsAttr:$value);
  let assemblyFormat = [{
    $sym_name `align` $alignment `overread` $overread (`borrowed` $borrowed^)?
    attr-dict $value
  }];
}

def Program_AddressOp : Program_Op<"address",
    [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A pointer into a `program.constant`";
  let arguments = (ins FlatSymbolRefAttr:$constant, Program_Size:$offset);
  let results = (outs Program_Pointer:$result);
  let assemblyFormat = "$constant `at` $offset attr-dict";
}

def Program_BufferOp : Program_Op<"buffer"> {
  let summary = "A kernel's result, in the arena";
  let description = [{
    It has an offset once the arena is planned. One that is `lasting` lies in a
    decoder's state instead, and outlives the call. One that is `partial` has
    the bytes of only some rows at a time.
  }];
  let arguments = (ins OptionalAttr<Program_Size>:$offset, UnitAttr:$lasting,
                       UnitAttr:$partial);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = [{
    (`lasting` $lasting^)? (`partial` $partial^)? (`at` $offset^)? attr-dict
    `:` type($result)
  }];
}

def Program_SizesOp : Program_Op<"sizes", [Pure]> {
  let summary = "A pointer to the sizes of the call";
  let description = "An entry point checks them, and puts them first in the arena.";
  let results = (outs Program_Pointer:$result);
  let assemblyFormat = "attr-dict";
}

def Program_PatchesOp : Program_Op<"patches", [Pure]> {
  let summary = "A pointer to the record of one call of a patched kernel";
  let description = [{
    The dispatches that take it follow one another, and run in the order of
    `schedule`, which has a row for each call. The columns are: which of those
    dispatches to run; its first row; the rows of its result to drop, and those
    to keep; and the first row that is held of its result, and of each operand
    that a patched kernel makes.
  }];
  let arguments = (ins SignlessIntElementsAttr<16>:$schedule);
  let results = (outs Program_Pointer:$result);
  let assemblyFormat = "$schedule attr-dict";
}

def Program_ScratchOp : Program_Op<"scratch"> {
  let summary = "Memory for one dispatch, in the arena";
  let description = [{
    It has an offset once the arena is planned. Each thread of a dispatch has
    its own, `stride` bytes after that of the thread before.
  }];
  let arguments = (ins Program_Size:$bytes, OptionalAttr<Program_Size>:$offset,
                       OptionalAttr<Program_Size>:$stride);
  let results = (outs Program_Pointer:$result);
  let assemblyFormat = "$bytes (`at` $offset^)? (`stride` $stride^)? attr-dict";
}

def Program_DispatchOp : Program_Op<"dispatch",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel's function";
  let description = [{
    The function takes a pointer for `destination` and for each argument. With
    more than one of `threads`, it also takes the number of its part of the
    work, and the number of parts. It returns 0 or one of `faults`. The
    destination may share memory with the arguments that `in_place` numbers.
    `weight_bytes` is what this dispatch adds to the linked weights. With `once`,
    a decoder runs it when it starts, and not for each token.

    ```mlir
    program.dispatch @map_8_f32.0(%x) into %y {in_place = array<i64: 0>}
      : (memref<8xf32>) -> memref<8xf32>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee,
    AnyStaticShapeMemRef:$destination,
    Variadic<AnyTypeOf<[AnyStaticShapeMemRef, Program_Pointer]>>:$arguments,
    DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$threads,
    DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$faults,
    DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$in_place,
    DefaultValuedAttr<Program_Size, "0">:$weight_bytes,
    UnitAttr:$once);
  let assemblyFormat = [{
    $callee `(` $arguments `)` `into` $destination attr-dict
    `:` (`(` type($arguments)^ `)` `->`)? type($destination)
  }];
  let extraClassDeclaration = [{
    /// Null unless it runs patch by patch.
    ::mlir::Value getPatches();
    bool isThreaded() { return getThreads() > 1; }
  }];
  let hasVerifier = 1;
}

#endif // PQ_CODEGEN_IR_PROGRAMOPS_TD
