//===- Passes.td - The passes of code generation -----------*- tablegen -*-===//

#ifndef PQ_CODEGEN_PASSES_TD
#define PQ_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

def TargetOption : Option<"targetName", "target", "std::string",
                          [{"host"}], "The target, as posit-quantize names it">;

class ProgramPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect",
    "::pq::program::ProgramDialect"];
}

class TargetPass<string name> : ProgramPass<name> {
  let options = [TargetOption];
}

def FitArena : ProgramPass<"posit-fit-arena"> {
  let summary = "Plans smaller bands, or patches, to keep the arena in a limit";
  let description = [{
    A kernel whose scratch memory would pass the limit gets a
    `program.scratch_limit`. Where the tensors themselves would, a run of kernels
    gets `program.patch`, and the network a `program.schedule`. Those kernels
    then take turns, a few rows at a time, and no row is computed for two
    patches. If nothing meets the limit, the pass comes as near as it can.
  }];
  let options = [TargetOption,
    Option<"limit", "limit", "int64_t", "INT64_MAX", "In bytes">];
}

def PlanContractions : TargetPass<"posit-plan-contractions"> {
  let summary = "Chooses the dot product and the tile of each contraction";
  let description = [{
    Each convolution and matrix product gets a `program.plan`, for the cheapest
    of the target's dot products that admits it. One that has a plan keeps it.
  }];
}

def PackWeights : TargetPass<"posit-pack-weights"> {
  let summary = "Lays constant weights out in the order that tiles read them";
  let description = [{
    The bytes become a `program.constant`, which the contraction names in
    `program.packed`. Each weight takes the bits of its format.
  }];
}

def ChooseNanChecks : ProgramPass<"posit-choose-nan-checks"> {
  let summary = "Says which inputs refuse NaN, and guards the layers that must";
  let description = [{
    An input refuses what would reach a layer of weights, where NaN and infinity
    can mean nothing. On the way a model may test for either, and clip an
    infinity or mask by it.

    A NaN that leaves a layer shows in the float outputs, unless a ranking, a
    comparison or a cast makes a plausible integer of it. So the last layers
    before any such step get an `nn.guard`.
  }];
}

def FormEntryPoints : ProgramPass<"posit-form-entry-points"> {
  let summary = "Makes a function of each `program.entry`";
  let description = [{
    The function has the network's kernels, between a `program.decode` of each
    coded input and a `program.encode` of each coded output. An output that the
    network reads again is encoded by a kernel of its own, after all others.
  }];
}

def SkipBranches : ProgramPass<"posit-skip-branches"> {
  let summary = "Marks the work that only one side of a choice needs";
  let description = [{
    Where one stored integer chooses between two tensors, as for an ONNX If,
    each kernel that serves only one side gets that integer as a further operand.
    `program.only_if` lists the truth that each of its last operands must have;
    otherwise the kernel stores zeros. The kernel that makes the choice may get
    `program.product_only_if`, and then takes its contraction for zero instead.
  }];
}

def EmitKernels : TargetPass<"posit-emit-kernels"> {
  let summary = "Turns each kernel into a function of loops over vectors";
  let description = [{
    Each entry point becomes a list of `program.dispatch` on buffers, and takes
    its outputs as arguments. Entry points share the function of each kernel
    that converts nothing. Scales, biases and tables that the code asks for
    become further `program.constant` ops.
  }];
}

def MergeKernels : ProgramPass<"posit-merge-kernels"> {
  let summary = "Keeps one function for kernels with the same code";
}

def PlanArena : ProgramPass<"posit-plan-arena"> {
  let summary = "Gives each buffer an offset in the arena";
  let description = [{
    Buffers share memory by their lifetimes, and a result takes the place of an
    argument that nothing reads later, where its dispatch allows. One plan
    serves all entry points, which must have been formed from one network.
  }];
}

def LinkWeights : ProgramPass<"posit-link-weights"> {
  let summary = "Joins all constants into one, in the order of their first use";
}

def EmitEntryPoints : ProgramPass<"posit-emit-entry-points"> {
  let summary = "Turns lists of dispatches into the C interface";
  let description = [{
    The network becomes `NAME_invoke`, `NAME_run`, `NAME_trace` and, for a
    target with threads, their threaded forms. Each other entry point becomes
    one function. The weights become the module's `program.weights`, and the
    code refers to them as `NAME_weights`.
  }];
  let options = [TargetOption,
    Option<"prefix", "name", "std::string", [{"model"}], "The C prefix">];
}

def LowerQuire : TargetPass<"posit-lower-quire"> {
  let summary = "Lowers quire ops to Xposit instructions, or to calls of hooks";
  let description = [{
    The core has one quire, so a sum must be used only in the block that has it,
    and before another is started. The ops become assembly or calls with side
    effects, which keep that order. Other targets are left alone.
  }];
}

def LowerToIntegers : TargetPass<"posit-lower-to-integers"> {
  let summary = "Gives the float ops of generated kernels an integer form";
  let description = [{
    An `f32` that is computed with becomes two `i32`: a significand of 30 bits
    with its sign, and an exponent. Each op calls an internal function that all
    kernels share. Floats in memory keep their bit patterns, and so does every
    `f64`, which is computed as IEEE 754 says. An op that has no integer form is
    left for `posit-verify-no-ieee` to report.
  }];
}

def VerifyNoIeee : Pass<"posit-verify-no-ieee", "::mlir::ModuleOp"> {
  let summary = "Fails, naming the ONNX node, if any value is a float";
}

def EmulateMissingOps : TargetPass<"posit-emulate-missing-ops"> {
  let summary = "Gives the float ops that an FPU lacks an integer form";
  let description = [{
    On a core with no f64, no f16 or no 64-bit integers, LLVM would call the
    compiler's runtime for an op that needs them. Each such op moves to a
    function of its own, which is lowered as under posit arithmetic. On every
    core, functions of `f64` such as `math.exp` become routines.
  }];
}

def ExpandConversions : TargetPass<"posit-expand-conversions"> {
  let summary = "Expands posit conversions into inline code";
  let description = [{
    Rewrites `to_float`, `from_float` and `to_fixed` as integer and float ops on
    the codes, or as lookups where the target has quick ones, with no call. A
    posit that only passes between them and `bitcast` disappears. Under posit
    arithmetic `to_fixed` uses no float op.
  }];
}

def LowerToLlvm : TargetPass<"posit-lower-to-llvm"> {
  let summary = "Lowers generated kernels to the LLVM dialect, with no libm";
}

#endif // PQ_CODEGEN_PASSES_TD
