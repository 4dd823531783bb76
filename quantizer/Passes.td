//===- Passes.td - The quantizer's passes ------------------*- tablegen -*-===//

#ifndef PQ_QUANTIZER_PASSES_TD
#define PQ_QUANTIZER_PASSES_TD

include "mlir/Pass/PassBase.td"

def ApplyPlan : Pass<"posit-apply-plan", "::mlir::ModuleOp"> {
  let summary = "Stores a fused network's tensors as a plan says";
  let description = [{
    Weights become `posit.constant` ops. A kernel reads each posit operand with
    one `posit.dequantize` and rounds its result with one `posit.quantize`.
    Scales are operands, so that equal layers can share their code. A kernel
    that only moves or max-pools tensors stored like its result works on their
    codes and converts nothing.
  }];
  let options = [Option<"planPath", "plan", "std::string", "",
                        "The path of plan.json">];
  let dependentDialects = ["::pq::posit::PositDialect"];
}

def VerifyBoundaries : Pass<"posit-verify-boundaries", "::mlir::ModuleOp"> {
  let summary = "Checks that posits are converted only at kernels' boundaries";
  let description = [{
    A conversion from a posit is the only reader of a kernel's argument, and a
    conversion to a posit gives the value that the kernel yields. None lies
    outside a kernel or inside a map, so each stored value is rounded once.
  }];
}

#endif // PQ_QUANTIZER_PASSES_TD
