//===- Passes.td - Passes on posit ops ---------------------*- tablegen -*-===//

#ifndef PQ_DIALECT_POSIT_PASSES_TD
#define PQ_DIALECT_POSIT_PASSES_TD

include "mlir/Pass/PassBase.td"

def Retype : Pass<"posit-retype", "::mlir::ModuleOp"> {
  let summary = "Turns a float program into a posit program";
  let description = [{
    Every float type becomes one posit type: in values, vectors, tensors and
    memrefs, through `scf` and `cf`, and in the signatures of functions. Ops of
    `arith`, `math` and `vector` that compute become posit ops, and those that
    only move elements keep their form. Any other op on floats is an error, and
    so is a function without a body, whose callee would still expect floats.

    NaR stands for NaN and for both infinities, and compares, and passes through
    `maximumf` and `minnumf`, as NaN does. An infinite constant is an error,
    since it would turn a running maximum into NaR. Reductions take their
    elements in order and round at each step.
  }];
  let options = [
    Option<"width", "width", "unsigned", "32", "The posit's bits, 3 to 32">,
    Option<"es", "es", "unsigned", "2", "Its exponent bits, 0 to 3">,
    Option<"rounding", "rounding", "::pq::Rounding", "::pq::Rounding::Nearest",
           "How results round: nearest or truncate", [{::llvm::cl::values(
      clEnumValN(::pq::Rounding::Nearest, "nearest", "Ties to even"),
      clEnumValN(::pq::Rounding::Truncate, "truncate", "Toward zero"))}]>
  ];
  let dependentDialects = ["::pq::posit::PositDialect",
                           "::mlir::vector::VectorDialect"];
}

def LowerToFloat : Pass<"posit-lower-to-float"> {
  let summary = "Computes posit ops with floats, to the same bits";
  let description = [{
    The soft lowering: an op becomes `posit.to_float`, float ops and
    `posit.from_float`. It uses `f32` where rounding twice provably changes
    nothing, and `f64` elsewhere. Where `f64` is too narrow as well, it computes
    the residual of the float op exactly and rounds to odd, which keeps the
    second rounding right in both modes. Comparisons, `min`, `max`, `neg` and
    `abs` work on the codes.

    `exp`, `log`, `tanh`, `erf`, `sin` and `cos` of up to 16 bits become the
    `math` op on `f64`, and round correctly with any math library that errs by
    at most 16 units in the last place. Those of wider posits, `pow` and the
    quire's ops stay as they are, for the library lowering: no float op promises
    their correct rounding.

    The float ops must run as IEEE 754 defines them: no fast-math flags, no
    polynomial approximations, and `math.fma` fused. Shapes must be static.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::math::MathDialect"];
}

def LowerToLibrary : Pass<"posit-lower-to-library", "::mlir::ModuleOp"> {
  let summary = "Turns posits into integers, and their ops into library calls";
  let description = [{
    A posit becomes the narrowest of `i8`, `i16` and `i32`, in every op and
    signature. Bits above its width are ignored in an operand, and repeat the
    sign in a result. A quire becomes a vector of its 32-bit words.

    An op becomes an `llvm.call`, such as `__posit_add_i8`; on a vector, one
    call of the array form. Comparisons, `neg`, `abs`, `min`, `max`, `select`,
    `to_fixed` and conversions of `f32` and `f64` vectors become inline code.

    Two pipelines contain this pass. `--posit-to-llvm` goes on to lower the
    other dialects. Put `--posit-bufferize` before it if there are tensors: that
    turns elementwise ops into `linalg`, and bufferizes. Link the result with
    `libposit-runtime.a`, or give `libposit-runtime.so` to `mlir-runner`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect", "::mlir::vector::VectorDialect"];
}

def PushConversions : Pass<"posit-push-conversions"> {
  let summary = "Pushes conversions out to loads and stores";
  let description = [{
    Moves `posit.to_float` toward where its posits come from, and
    `posit.from_float` toward where they go, through ops that only move
    elements: selects, broadcasts, shuffles, extracts, inserts, transposes and
    the values that `scf` ops carry. What lies between is then floats alone.
    Conversions that meet cancel if they are exact, equal ones are merged, and
    those that do not change in a loop are hoisted out of it.

    No value changes. A loop that rounds its sum in each iteration still does.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

#endif // PQ_DIALECT_POSIT_PASSES_TD
