// RUN: posit-opt %s --posit-lower-to-library --split-input-file --verify-diagnostics

func.func @tensor(%a: tensor<4x!posit<8, 1>>) {
  // expected-error @+1 {{works on tensors; use --posit-bufferize, or run --convert-elementwise-to-linalg first}}
  %r = posit.sqrt %a : tensor<4x!posit<8, 1>>
  return
}

// -----

func.func @unranked(%a: tensor<*x!posit<8, 1>>) {
  // expected-error @+1 {{cannot be lowered on an unranked tensor}}
  %r = posit.sqrt %a : tensor<*x!posit<8, 1>>
  return
}

// -----

func.func @scalable(%a: vector<[4]x!posit<8, 1>>) {
  // expected-error @+1 {{cannot be lowered on a scalable vector}}
  %r = posit.sqrt %a : vector<[4]x!posit<8, 1>>
  return
}

// -----

func.func private @__posit_sqrt_i8()

func.func @name_taken(%a: !posit<8, 1>) {
  // expected-error @+1 {{needs @__posit_sqrt_i8 to be an llvm.func of type '!llvm.func<i8 (i32, i8)>'}}
  %r = posit.sqrt %a : !posit<8, 1>
  return
}
