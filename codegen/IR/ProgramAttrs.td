//===- ProgramAttrs.td - Decisions of code generation ------*- tablegen -*-===//

#ifndef PQ_CODEGEN_IR_PROGRAMATTRS_TD
#define PQ_CODEGEN_IR_PROGRAMATTRS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

def Program_Dialect : Dialect {
  let name = "program";
  let cppNamespace = "::pq::program";
  let summary = "What lies between a network of kernels and a C library";
  let description = [{
    Each pass of `posit-generate-kernels` makes one kind of decision, and
    records it here. Besides its ops, the dialect has these attributes:

    | Attribute | On | Holds |
    | --- | --- | --- |
    | `program.plan` | a contraction | `#program.tiles` |
    | `program.packed` | a contraction | the `program.constant` with its weights |
    | `program.panels` | a constant | `#program.panels` |
    | `program.check` | an input | `#program.check`: what a call refuses |
    | `program.only_if`, `program.product_only_if` | a kernel | the truths that its last operands must have |
    | `program.patch` | a kernel | `#program.patch` |
    | `program.schedule` | a function | the calls of its patched kernels, as for `program.patches` |
    | `program.scratch_limit` | a kernel | the bytes that its contraction should keep to |
    | `program.all_or_no_nar` | a kernel | nothing; if any element of its result is NaR, all are |
    | `program.constant` | an argument | nothing; it points into the weights |
    | `program.output` | an argument | nothing; the argument is an output |
    | `program.samples` | a function | the globals that a selftest runs on |
    | `program.boundary` | a scalar or vector op | nothing; it converts a caller's tensor |
    | `program.arena` | the module | `#program.arena` |
    | `program.state` | the module | the bytes of a decoder's state |
    | `program.weights` | the module | the bytes of `NAME_weights` |
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect",
                           "::pq::posit::PositDialect"];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
}

class Program_Attr<string name, string keyword>
    : AttrDef<Program_Dialect, name> {
  let mnemonic = keyword;
  let assemblyFormat = "`<` struct(params) `>`";
}

def Program_SegmentAttr : Program_Attr<"Segment", "segment"> {
  let summary = "Input channels that share one sum";
  let description = [{
    `repeats` runs of `channels` each, after those of the segment before. 1 in
    an integer sum is worth `unit`, before the weights' scale.
  }];
  let parameters = (ins "int64_t":$channels, "int64_t":$repeats,
                        "::mlir::FloatAttr":$unit);
}

def Program_TilesAttr : Program_Attr<"Tiles", "tiles"> {
  let summary = "How a contraction is summed";
  let description = [{
    `dot` names a row of the target's dot products. A tile has `rows` positions
    and `columns` output channels, and `band_rows` rows of the output are
    computed from one decoded band of the input. With `rounds_input`, that band
    is rounded to integers of `input_bits`. Its integers are held with
    `zero_point` added, so that they fit the row's type. With `winograd`, each
    row of a tile is a square of outputs of that side, and each segment is
    summed in `parts`.
  }];
  let parameters = (ins StringRefParameter<>:$dot, "int64_t":$rows,
    "int64_t":$columns, "int64_t":$band_rows, "bool":$rounds_input,
    DefaultValuedParameter<"int64_t", "16">:$input_bits,
    DefaultValuedParameter<"int64_t", "0">:$zero_point,
    DefaultValuedParameter<"int64_t", "0">:$winograd,
    DefaultValuedParameter<"int64_t", "1">:$parts,
    ArrayRefParameter<"SegmentAttr">:$segments);
  let assemblyFormat = [{
    `<` struct($dot, $rows, $columns, $band_rows, $rounds_input, $input_bits,
               $zero_point, $winograd, $parts) `segments` `[` $segments `]` `>`
  }];
  let genVerifyDecl = 1;
}

def Program_PanelsAttr : Program_Attr<"Panels", "panels"> {
  let summary = "Where a matrix lies, that a product has had packed";
  let description = [{
    Other readers of the matrix, such as a tied embedding, then need no copy of
    it. Each panel has `columns` of its rows, and takes `depth` elements from
    each of them in turn.
  }];
  let parameters = (ins "::mlir::FlatSymbolRefAttr":$constant,
                        "int64_t":$columns, "int64_t":$depth);
}

def Program_PatchAttr : Program_Attr<"Patch", "patch"> {
  let summary = "A kernel that computes a few rows in each call";
  let description = [{
    Rows lie along axis 1 of the result, and a call computes `rows` of them. The
    arena has room for `held`. If those are not all, each call first drops the
    rows that no kernel needs any more.
  }];
  let parameters = (ins "int64_t":$rows, "int64_t":$held);
}

def Program_RawAttr : Program_Attr<"Raw", "raw"> {
  let summary = "Floats that a caller holds as posits";
  let description = "A code `p` stands for `p * scale`.";
  let parameters = (ins "::pq::posit::PositType":$type,
                        "::mlir::FloatAttr":$scale);
}

def Program_BytesAttr : Program_Attr<"Bytes", "bytes"> {
  let summary = "Floats that a caller holds as bytes";
  let description = [{
    The global `table` has 256 floats for each of `channels`. The
    channel changes every `stride` elements.
  }];
  let parameters = (ins "::mlir::FlatSymbolRefAttr":$table,
                        "int64_t":$channels, "int64_t":$stride);
  let genVerifyDecl = 1;
}

def Program_InputCheck : I32EnumAttr<"InputCheck", "what an input refuses", [
    I32EnumAttrCase<"None", 0, "none">, I32EnumAttrCase<"Nan", 1, "nan">,
    I32EnumAttrCase<"NanAndInfinity", 2, "nan_and_infinity">]> {
  let cppNamespace = "::pq::program";
  let genSpecializedAttr = 0;
}

def Program_CheckAttr : EnumAttr<Program_Dialect, Program_InputCheck, "check"> {
  let assemblyFormat = "`<` $value `>`";
}

def Program_SlotAttr : Program_Attr<"Slot", "slot"> {
  let summary = "A range of the arena, from one dispatch through another";
  let parameters = (ins "int64_t":$offset, "int64_t":$bytes, "int64_t":$first,
                        "int64_t":$last, "bool":$scratch);
}

def Program_ArenaAttr : Program_Attr<"Arena", "arena"> {
  let summary = "The memory that a caller provides";
  let description = [{
    `lower_bound` is the most that is live at once. The caller may keep inputs
    in the `input_bytes` from `input_offset`. Slots that are live together may
    not overlap.
  }];
  let parameters = (ins "int64_t":$bytes, "int64_t":$lower_bound,
    "int64_t":$input_offset, "int64_t":$input_bytes,
    OptionalArrayRefParameter<"SlotAttr">:$slots);
  let assemblyFormat = [{
    `<` struct($bytes, $lower_bound, $input_offset, $input_bytes)
    (`slots` `[` $slots^ `]`)? `>`
  }];
  let genVerifyDecl = 1;
}

#endif // PQ_CODEGEN_IR_PROGRAMATTRS_TD
