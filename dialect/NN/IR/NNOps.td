//===- NNOps.td - The ops that networks are made of --------*- tablegen -*-===//

#ifndef PQ_DIALECT_NN_OPS_TD
#define PQ_DIALECT_NN_OPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def NN_Dialect : Dialect {
  let name = "nn";
  let cppNamespace = "::pq::nn";
  let summary = "Networks on tensors of bounded size, and their kernels";
  let description = [{
    A small, closed set of ops, each with a rule for computing one element of
    its result. Floats are `f32` or `f64` between ops, integers are signless,
    and booleans are `i8` holding 0 or 1.

    A tensor's shape is static. Where its sizes vary at run time, the shape has
    their bounds, and the type's encoding is an `#nn.extents`. Ops then read and
    compute only the elements within the extents.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect"];
  let useDefaultAttributePrinterParser = 1;
}

def NN_ExtentsAttr : AttrDef<NN_Dialect, "Extents"> {
  let mnemonic = "extents";
  let summary = "Lengths that depend on the sizes of a call";
  let description = [{
    `s0[1..64]` is the first size that a caller gives, and lies in that range.
    An extent combines sizes and whole numbers by `+`, `-`, `*` and `min`, and by
    `/` with a constant, which rounds down.

    ```mlir
    tensor<1x32x8xf32, #nn.extents<"1, ((s0[1..64] + 1) / 2), 8">>
    ```
  }];
  let parameters = (ins AttrParameter<"::pq::Extents", "",
                                      "const ::pq::Extents &">:$extents);
  let hasCustomAssemblyFormat = 1;
}

def NN_Tensor : StaticShapeTensorOf<[AnyType]>;
def NN_FloatTensor : StaticShapeTensorOf<[F32]>;
def NN_IntegerTensor : StaticShapeTensorOf<[AnySignlessInteger]>;

def NN_Combiner : I32EnumAttr<"Combiner", "how a reduction joins two values", [
    I32EnumAttrCase<"Sum", 0, "sum">, I32EnumAttrCase<"Product", 1, "product">,
    I32EnumAttrCase<"Max", 2, "max">, I32EnumAttrCase<"Min", 3, "min">,
    I32EnumAttrCase<"UnsignedMax", 4, "umax">,
    I32EnumAttrCase<"UnsignedMin", 5, "umin">]> {
  let cppNamespace = "::pq::nn";
}

// The values are the statuses that a compiled model returns.
def NN_Fault : I32EnumAttr<"Fault", "why a model rejects its inputs", [
    I32EnumAttrCase<"IndexOutOfRange", 1, "index_out_of_range">,
    I32EnumAttrCase<"DivisionByZero", 2, "division_by_zero">,
    I32EnumAttrCase<"SizeOutOfRange", 3, "size_out_of_range">,
    I32EnumAttrCase<"ContextFull", 4, "context_full">,
    I32EnumAttrCase<"NotStarted", 5, "not_started">,
    I32EnumAttrCase<"BoundExceeded", 6, "bound_exceeded">,
    I32EnumAttrCase<"NotFinite", 254, "not_finite">]> {
  let cppNamespace = "::pq::nn";
}

class NN_Op<string mnemonic, list<Trait> traits = [],
            list<Trait> effects = [Pure]>
    : Op<NN_Dialect, mnemonic, traits # effects>;

class NN_TensorOp<string mnemonic, string syntax, list<Trait> traits = [],
                  list<Trait> effects = [Pure]>
    : NN_Op<mnemonic, traits, effects> {
  let results = (outs NN_Tensor:$result);
  let assemblyFormat =
      syntax # " attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Sources
//===----------------------------------------------------------------------===//

def NN_ConstantOp : NN_Op<"constant", [AllTypesMatch<["value", "result"]>]> {
  let summary = "A named constant tensor";
  let description = [{
    A plan refers to a weight by this name. Large values are resource blobs.

    ```mlir
    %b = nn.constant "bias" dense<[0.5, 1.0]> : tensor<2xf32>
    ```
  }];
  let arguments = (ins StrAttr:$name, ElementsAttr:$value);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = "$name attr-dict $value";
}

def NN_IotaOp : NN_TensorOp<"iota", "`axis` $axis"> {
  let summary = "Each element's position along an axis, as an integer";
  let arguments = (ins I64Attr:$axis);
}

def NN_SizesOp : NN_TensorOp<"sizes", "$values"> {
  let summary = "Integers that follow from the sizes of a call";
  let description = "`values` has one for each element, in row-major order.";
  let arguments = (ins NN_ExtentsAttr:$values);
}

def NN_FindOp : NN_TensorOp<"find", "$input `as` $size",
    [AllTypesMatch<["input", "result"]>], [MemoryEffects<[MemWrite]>]> {
  let summary = "Gives a size its value, from the data";
  let description = [{
    The input is one `i64` within that size's bounds, and is passed on. Only
    later ops may have the size in their extents. Fusion turns this into a kernel
    that `nn.finds`.
  }];
  let arguments = (ins NN_IntegerTensor:$input, I64Attr:$size);
}

//===----------------------------------------------------------------------===//
// Views: they move elements and compute nothing
//===----------------------------------------------------------------------===//

def NN_ReshapeOp : NN_TensorOp<"reshape", "$input",
    [SameOperandsAndResultElementType]> {
  let summary = "The same elements in row-major order, under another shape";
  let description = [{
    An axis that varies may be merged only with fixed axes after it. So each
    element keeps its position, even among the bounds.
  }];
  let arguments = (ins NN_Tensor:$input);
}

def NN_RegroupOp : NN_TensorOp<"regroup", "$input",
    [SameOperandsAndResultElementType]> {
  let summary = "A reshape that must divide by sizes at run time";
  let description = [{
    It may merge and split any axes, such as a height and a width that vary.
  }];
  let arguments = (ins NN_Tensor:$input);
}

def NN_TransposeOp : NN_TensorOp<"transpose", "$input $permutation",
    [SameOperandsAndResultElementType]> {
  let summary = "Axis `i` of the result is axis `permutation[i]` of the input";
  let arguments = (ins NN_Tensor:$input, DenseI64ArrayAttr:$permutation);
}

def NN_SliceOp : NN_TensorOp<"slice", "$input `from` $starts `by` $steps",
    [SameOperandsAndResultElementType]> {
  let summary = "Element `i` is the input's at `starts + i * steps`";
  let description = [{
    A negative step reverses an axis, and a step of 0 repeats one position,
    which is how a tensor is broadcast. Every position lies within the input.
  }];
  let arguments = (ins NN_Tensor:$input, DenseI64ArrayAttr:$starts,
                       DenseI64ArrayAttr:$steps);
}

def NN_MovingSliceOp : NN_TensorOp<"moving_slice",
    "$input `axis` $axis `from` $start `by` $step",
    [SameOperandsAndResultElementType]> {
  let summary = "A slice of one axis, from a position that varies";
  let arguments = (ins NN_Tensor:$input, I64Attr:$axis, NN_ExtentsAttr:$start,
                       SI64Attr:$step);
}

def NN_ConcatOp : NN_TensorOp<"concat", "$inputs `axis` $axis",
    [SameOperandsAndResultElementType]> {
  let summary = "Joins tensors along an axis";
  let arguments = (ins Variadic<NN_Tensor>:$inputs, I64Attr:$axis);
}

def NN_GatherOp : NN_TensorOp<"gather", "$input `at` $indices `axis` $axis",
    [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Reads along an axis at positions that a tensor gives";
  let description = [{
    `result[i, j, k] = input[i, indices[i, j, k], k]` for axis 1. All three have
    one rank. Sizes of 1 broadcast, in the indices and in the input's other
    axes. A negative index counts from the end, and one out of range is the
    fault `index_out_of_range`.
  }];
  let arguments = (ins NN_Tensor:$input, NN_IntegerTensor:$indices,
                       I64Attr:$axis);
}

//===----------------------------------------------------------------------===//
// Computations
//===----------------------------------------------------------------------===//

def NN_MapOp : NN_TensorOp<"map", "$inputs", [IsolatedFromAbove, SingleBlock]> {
  let summary = "Applies scalar code to every element";
  let description = [{
    The inputs have the result's rank, and their sizes of 1 broadcast. The body
    holds scalar `arith` and `math` ops and `nn.guard`.

    With `nn.unrounded` on its yield, no float that the map's kernel reads or
    stores becomes a posit. With `nn.exact`, nor does any that it depends on, and
    its result is stored, and so rounded as IEEE 754 says.

    ```mlir
    %y = nn.map %x, %b : (tensor<4x8xf32>, tensor<1x8xf32>) -> tensor<4x8xf32> {
    ^bb0(%left: f32, %right: f32):
      %sum = arith.addf %left, %right : f32
      nn.yield %sum : f32
    }
    ```
  }];
  let arguments = (ins Variadic<NN_Tensor>:$inputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat =
      "$inputs attr-dict `:` functional-type(operands, results) $region";
  let extraClassDeclaration = [{
    /// The op that the body applies to its arguments in order, if that is all
    /// it does, or null.
    ::mlir::Operation *getOnlyScalarOp();
    static constexpr ::llvm::StringLiteral unroundedMark = "nn.unrounded";
    static constexpr ::llvm::StringLiteral exactMark = "nn.exact";
    bool hasMark(::llvm::StringRef mark) { return getBody()->back().hasAttr(mark); }
    void setMark(::llvm::StringRef mark) {
      getBody()->back().setAttr(mark, ::mlir::UnitAttr::get(getContext()));
    }
  }];
}

def NN_GuardOp : NN_Op<"guard",
    [AllTypesMatch<["value", "fallback", "result"]>, HasParent<"MapOp">]> {
  let summary = "Passes a value on, or reports a fault and gives a safe one";
  let description = [{
    ```mlir
    %divisor = nn.guard %nonzero, %d else %one division_by_zero : i32
    ```
  }];
  let arguments = (ins I1:$condition, AnyType:$value, AnyType:$fallback,
                       NN_Fault:$fault);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $condition `,` $value `else` $fallback $fault attr-dict `:` type($result)
  }];
}

def NN_ReduceOp : NN_TensorOp<"reduce", "$combiner $input `axes` $axes",
    [SameOperandsAndResultElementType]> {
  let summary = "Combines the elements along some axes, which keep size 1";
  let description = [{
    The axes ascend. NaN propagates, and an empty axis gives the combiner's
    identity.
  }];
  let arguments = (ins NN_Tensor:$input, NN_Combiner:$combiner,
                       DenseI64ArrayAttr:$axes);
}

def NN_PoolOp : NN_TensorOp<"pool", [{
    $combiner $input `window` $window `strides` $strides
    `dilations` $dilations `pads` $pads}],
    [SameOperandsAndResultElementType]> {
  let summary = "Combines the elements under a sliding window";
  let description = [{
    The input is (batch, spatial axes..., channels). Along each spatial axis,
    tap `t` of output `o` lies at `o * stride + t * dilation - pad`, and taps
    outside the input are skipped. The result's shape sets the number of
    windows. Under `max` the elements may be posits, and NaR propagates.
  }];
  let arguments = (ins NN_Tensor:$input, NN_Combiner:$combiner,
                       DenseI64ArrayAttr:$window, DenseI64ArrayAttr:$strides,
                       DenseI64ArrayAttr:$dilations, DenseI64ArrayAttr:$pads);
}

def NN_ConvOp : NN_TensorOp<"conv", [{
    $input `,` $filter (`bias` $bias^)? `strides` $strides
    `dilations` $dilations `pads` $pads `groups` $groups}]> {
  let summary = "A convolution with channels last";
  let description = [{
    The input is (batch, spatial axes..., channels), and the filter is (output
    channels, channels of a group, spatial axes...). Windows are placed as in
    `nn.pool`, and taps outside the input read 0. The bias has one element for
    each output channel.
  }];
  let arguments = (ins NN_FloatTensor:$input, NN_FloatTensor:$filter,
                       Optional<NN_FloatTensor>:$bias,
                       DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
                       DenseI64ArrayAttr:$pads, I64Attr:$groups);
}

def NN_MatMulOp : NN_TensorOp<"matmul", [{
    $lhs `,` $rhs (`transposed` $transposed^)? (`bias` $bias^)?}]> {
  let summary = "A batched matrix product";
  let description = [{
    Multiplies (batch..., M, K) by (batch..., K, N), or by (batch..., N, K) if
    `transposed`. The left side has the result's rank, the right side that rank
    or 2, and batch sizes of 1 broadcast. The bias has N elements.
  }];
  let arguments = (ins NN_FloatTensor:$lhs, NN_FloatTensor:$rhs,
                       Optional<NN_FloatTensor>:$bias, UnitAttr:$transposed);
}

def NN_SoftmaxOp : NN_TensorOp<"softmax", "(`log` $log^)? $input `axis` $axis",
    [AllTypesMatch<["input", "result"]>]> {
  let summary = "Softmax, or its logarithm, along an axis";
  let description = [{
    The maximum is subtracted first, so finite inputs give no NaN. An input of
    minus infinity gets exactly zero weight, even if the whole row is masked.
  }];
  let arguments = (ins NN_FloatTensor:$input, I64Attr:$axis, UnitAttr:$log);
}

//===----------------------------------------------------------------------===//
// Sequential ops: an element depends on the order in which others were computed
//===----------------------------------------------------------------------===//

def NN_ScanOp : NN_TensorOp<"scan", "$combiner $input `axis` $axis",
    [AllTypesMatch<["input", "result"]>]> {
  let summary = "Combines each element with all before it along an axis";
  let arguments = (ins NN_Tensor:$input, NN_Combiner:$combiner, I64Attr:$axis);
}

def NN_TopKOp : NN_TensorOp<"top_k", "$input `axis` $axis"> {
  let summary = "The positions of the largest integers along an axis";
  let description = [{
    The input is read as signed. The result is `i64`, and its size along the axis
    says how many positions are wanted. They come largest first, and the earlier
    of two equal elements comes first.
  }];
  let arguments = (ins NN_IntegerTensor:$input, I64Attr:$axis);
}

def NN_SuppressOp : NN_TensorOp<"suppress", "$boxes `by` $keys `over` $overlap"> {
  let summary = "Greedy non-maximum suppression";
  let description = [{
    `boxes` is (batch, N, 4): two lower edges and then two upper ones. `keys` is
    (batch, classes, N) of `i32`, where the least integer marks no candidate. Each
    row of the result lists the boxes that are picked, largest key first, and
    then -1. A pick removes every box whose intersection over union with it is
    above the scalar `overlap`.
  }];
  let arguments = (ins NN_FloatTensor:$boxes, NN_IntegerTensor:$keys,
                       NN_FloatTensor:$overlap);
}

def NN_ScatterOp : NN_TensorOp<"scatter", [{
    ($combiner^)? $updates `into` $input `at` $indices `axis` $axis}],
    [AllTypesMatch<["input", "result"]>,
     AllElementTypesMatch<["input", "updates"]>]> {
  let summary = "Writes along an axis at positions that a tensor gives";
  let description = [{
    Starts from the input, and then, in row-major order of the updates, sets
    `result[i, indices[i, j, k], k]` to `updates[i, j, k]` for axis 1, or to the
    two combined. The indices broadcast to the updates, and are read as
    `nn.gather` reads them. Along the other axes, the updates are no larger than
    the input.
  }];
  let arguments = (ins NN_Tensor:$updates, NN_Tensor:$input,
                       NN_IntegerTensor:$indices,
                       OptionalAttr<NN_Combiner>:$combiner, I64Attr:$axis);
}

def NN_AppendOp : NN_TensorOp<"append", "$input",
    [SameOperandsAndResultElementType]> {
  let summary = "The rows that earlier calls appended, and then these";
  let description = [{
    This is a decoder's cache of keys or of values. Fusion turns it into a
    kernel that `nn.appends`.
  }];
  let arguments = (ins NN_Tensor:$input);
}

def NN_RecurOp : NN_TensorOp<"recur", "",
    [SingleBlock, HasParent<"KernelOp">]> {
  let summary = "Carries a state along a sequence, within one kernel";
  let description = [{
    The body takes one step of the sequence, without its first axis, and the
    state, and yields the next state. It may use any value of the kernel. The
    result stacks the states after each step, and none of them is rounded.

    ```mlir
    %states = nn.recur %inputs from %zeros
        : (tensor<9x1x4xf32>, tensor<1x4xf32>) -> tensor<9x1x4xf32> {
    ^bb0(%input: tensor<1x4xf32>, %state: tensor<1x4xf32>):
      %next = nn.matmul %state, %weights ...
      nn.yield %next : tensor<1x4xf32>
    }
    ```
  }];
  let arguments = (ins NN_Tensor:$sequence, NN_Tensor:$initial);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $sequence `from` $initial attr-dict
    `:` functional-type(operands, results) $region
  }];
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

def NN_KernelOp : NN_TensorOp<"kernel", "", [IsolatedFromAbove, SingleBlock],
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Ops that run as one loop nest and store one tensor";
  let description = [{
    Only a kernel's operands and result are in memory. `name` is the name of the
    stored result, unique among kernels and constants, and `nodes` lists the
    ONNX nodes that the kernel computes. Fusion forms most kernels, and keeps
    whole any that an importer has made. The unit attribute `nn.holds_state`
    marks a result with a recurrent state in it, which is never rounded.

    With the unit attribute `nn.appends`, the result is a cache. It is longer
    along its first axis than what the body yields, which goes after the rows
    that earlier calls stored. With `nn.once`, a decoder runs the kernel when it
    starts, and not for each token. With `nn.finds`, the result is the value of
    the size with that number.
  }];
  let arguments = (ins Variadic<NN_Tensor>:$inputs, StrAttr:$name,
                       StrArrayAttr:$nodes);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $name `(` $inputs `)` `nodes` $nodes attr-dict
    `:` functional-type(operands, results) $region
  }];
  let extraClassDeclaration = [{
    /// The value in the body that becomes the result.
    ::mlir::Value getStoredValue();
    bool holdsState() { return (*this)->hasAttr("nn.holds_state"); }
    static constexpr ::llvm::StringLiteral appendsAttrName = "nn.appends";
    static constexpr ::llvm::StringLiteral onceAttrName = "nn.once";
    static constexpr ::llvm::StringLiteral findsAttrName = "nn.finds";
    bool runsOnce() { return (*this)->hasAttr(onceAttrName); }
    bool appends() { return (*this)->hasAttr(appendsAttrName); }
  }];
}

def NN_YieldOp : NN_Op<"yield",
    [Terminator, ParentOneOf<["MapOp", "RecurOp", "KernelOp"]>]> {
  let summary = "Gives the result of a body";
  let arguments = (ins AnyType:$value);
  let assemblyFormat = "$value attr-dict `:` type($value)";
}

#endif // PQ_DIALECT_NN_OPS_TD
