//===- Passes.td - Passes on networks of nn ops ------------*- tablegen -*-===//

#ifndef PQ_DIALECT_NN_PASSES_TD
#define PQ_DIALECT_NN_PASSES_TD

include "mlir/Pass/PassBase.td"

def OrientScores : Pass<"nn-orient-scores", "::mlir::func::FuncOp"> {
  let summary = "Computes attention's scores with a row for each query";
  let description = [{
    Keras multiplies keys by queries, and transposes the product on its way to
    the softmax. With the operands swapped, the attention can be one kernel.
  }];
}

def SinkTransposes : Pass<"nn-sink-transposes", "::mlir::func::FuncOp"> {
  let summary = "Moves transposes toward the outputs, where they cancel";
  let description = [{
    The importer puts each convolution between two transposes. Sinking the
    second through the ops that follow meets the next convolution's first, so
    that whole networks run with channels last.
  }];
}

def ReassembleSoftmax : Pass<"nn-reassemble-softmax", "::mlir::func::FuncOp"> {
  let summary = "Turns a softmax that was spelled out into `nn.softmax`";
  let description = [{
    Finds `exp(x) / sum(exp(x))` and `x - log(sum(exp(x)))`, with or without the
    maximum subtracted first. As one op they are safe from overflow, and their
    masks are recognized.
  }];
}

def FoldChannelOps : Pass<"nn-fold-channel-ops", "::mlir::func::FuncOp"> {
  let summary = "Folds per-channel constants into weights and biases";
  let description = [{
    Adding, subtracting, multiplying or dividing by one constant for each output
    channel of a convolution or a matrix product becomes part of its weights and
    bias. This is how batch norm goes away. Other users of a weight keep the
    original.
  }];
}

def RemoveDeadChannels
    : Pass<"nn-remove-dead-channels", "::mlir::func::FuncOp"> {
  let summary = "Removes channels that are constant, or that nothing reads";
  let description = [{
    Follows each output channel of a convolution or a matrix product through
    maps, pools, reductions, depthwise convolutions and views that keep channels
    apart, to the contractions that read it. The channel goes if, in every live
    sum that reads it, all but a constant part is under 2^-30 of another term.
    That part joins the bias. Under a padded window only 0 is constant.

    The sizes of terms are estimated from the weights, for inputs as large as
    2^20, so small weights that a later layer scales up are kept. A few spare
    channels, read with weights of zero, may round a count up to a multiple of
    8. The function's attribute `nn.removed_bytes` counts what was saved.
  }];
}

def SplitPools : Pass<"nn-split-pools", "::mlir::func::FuncOp"> {
  let summary = "Max-pools the parts of a channel concatenation one by one";
  let description = [{
    Each part then keeps its own scale, and is pooled on its codes with no
    second rounding.
  }];
}

def FormKernels : Pass<"nn-form-kernels", "::mlir::func::FuncOp"> {
  let summary = "Fuses ops into kernels";
  let description = [{
    Leaves a function of constants and kernels, with unique names, in which each
    result has a kernel of its own. Views are copied into the kernels that read
    them. Formats play no part: only what passes between kernels gets rounded.

    Two products with a softmax between them form one kernel, unless their keys
    or values are constants, or something else reads the scores or the weights.
  }];
  let dependentDialects = ["::pq::nn::NNDialect"];
}

def MarkStart : Pass<"nn-mark-start", "::mlir::func::FuncOp"> {
  let summary = "Finds the kernels that a decoder runs just once";
  let description = [{
    They read its other inputs, and depend on no token, as the keys and values
    of an encoder's result do. They get the attribute `nn.once`. An input that a
    step reads is copied by such a kernel.
  }];
}

#endif // PQ_DIALECT_NN_PASSES_TD
