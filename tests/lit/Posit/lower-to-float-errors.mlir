// RUN: posit-opt %s --posit-lower-to-float --split-input-file --verify-diagnostics

func.func @f(%p: tensor<?x!posit<8, 1>>) {
  // expected-error @+1 {{needs static shapes for the soft lowering}}
  %q = posit.neg %p : tensor<?x!posit<8, 1>>
  return
}
