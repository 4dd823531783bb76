//===- Passes.td - The passes of code generation -----------*- tablegen -*-===//

#ifndef PQ_CODEGEN_PASSES_TD
#define PQ_CODEGEN_PASSES_TD

include "mlir/Pass/PassBase.td"

def TargetOption : Option<"targetName", "target", "std::string",
                          [{"host"}], "The target, as posit-quantize names it">;

def GenerateKernels : Pass<"posit-generate-kernels", "::mlir::ModuleOp"> {
  let summary = "Turns a network of kernels into loops over vectors";
  let description = [{
    Replaces the network with one function for each distinct kernel and the
    functions of the C interface. The packed weights and the size of the arena
    become attributes of the module.
  }];
  let options = [TargetOption,
    Option<"prefix", "name", "std::string", [{"model"}], "The C prefix">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect", "::pq::posit::PositDialect"];
}

def LowerQuire : Pass<"posit-lower-quire", "::mlir::ModuleOp"> {
  let summary = "Lowers quire ops to Xposit instructions, or to calls of hooks";
  let description = [{
    The core has one quire, so a sum must be used only in the block that has it,
    and before another is started. The ops become assembly or calls with side
    effects, which keep that order. Other targets are left alone.
  }];
  let options = [TargetOption];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::LLVM::LLVMDialect"];
}

def LowerToIntegers : Pass<"posit-lower-to-integers", "::mlir::ModuleOp"> {
  let summary = "Gives the float ops of generated kernels an integer form";
  let description = [{
    An `f32` that is computed with becomes two `i32`: a significand of 30 bits
    with its sign, and an exponent. Each op calls an internal function that all
    kernels share. Floats in memory keep their bit patterns, and so does every
    `f64`, which is computed as IEEE 754 says. An op that has no integer form is
    left for `posit-verify-no-ieee` to report.
  }];
  let options = [TargetOption];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect", "::pq::posit::PositDialect"];
}

def VerifyNoIeee : Pass<"posit-verify-no-ieee", "::mlir::ModuleOp"> {
  let summary = "Fails, naming the ONNX node, if any value is a float";
}

def EmulateMissingOps : Pass<"posit-emulate-missing-ops", "::mlir::ModuleOp"> {
  let summary = "Gives the float ops that an FPU lacks an integer form";
  let description = [{
    On a core with no f64, no f16 or no 64-bit integers, LLVM would call the
    compiler's runtime for an op that needs them. Each such op moves to a
    function of its own, which is lowered as under posit arithmetic. On every
    core, functions of `f64` such as `math.exp` become routines.
  }];
  let options = [TargetOption];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

def ExpandConversions : Pass<"posit-expand-conversions", "::mlir::ModuleOp"> {
  let summary = "Expands posit conversions into branch-free vector code";
  let description = [{
    Rewrites `to_float`, `from_float` and `to_fixed` as integer and float ops on
    the codes, with no call and no gather. A posit that only passes between
    them and `bitcast` disappears. Under posit arithmetic `to_fixed` uses no
    float op.
  }];
  let options = [TargetOption];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::vector::VectorDialect"];
}

def LowerToLlvm : Pass<"posit-lower-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lowers generated kernels to the LLVM dialect, with no libm";
  let options = [TargetOption];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect"];
}

#endif // PQ_CODEGEN_PASSES_TD
