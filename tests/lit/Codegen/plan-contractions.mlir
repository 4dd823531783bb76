// RUN: posit-opt %s --posit-plan-contractions=target=x86-64-v3 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: posit-opt %s --posit-plan-contractions=target=cortex-m4 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,M4
// RUN: posit-opt %s --posit-plan-contractions=target=rv32imc \
// RUN:   | FileCheck %s --check-prefixes=CHECK,RV32

// Counts of posit<8,0> fit int16, and their unit is 2^-6 times 2^-6.
// CHECK-LABEL: func.func @narrow
// AVX2: #program.tiles<dot = "pmaddwd", rows = 6, columns = 16, band_rows = 12, rounds_input = false segments[<channels = 32, repeats = 1, unit = 2.44140625E-4 : f32>]>
// M4: #program.tiles<dot = "smlad", rows = 4, columns = 2,
// RV32: #program.tiles<dot = "lb.mul", rows = 4, columns = 4,
!x = tensor<12x32x!posit<8, 0>>
!w = tensor<32x20x!posit<8, 0>>
!s = tensor<1x1xf32>
!y = tensor<12x20xf32>
func.func @narrow(%x: !x) -> !y {
  %one = nn.constant "one" dense<1.0> : !s
  %w = posit.constant dense<64> : tensor<32x20xi8> as !w
  %y = nn.kernel "y"(%x, %w, %one) nodes [] : (!x, !w, !s) -> !y {
  ^bb0(%a: !x, %b: !w, %s: !s):
    %l = posit.dequantize %a, %s : !x, !s to tensor<12x32xf32>
    %r = posit.dequantize %b, %s : !w, !s to tensor<32x20xf32>
    %p = nn.matmul %l, %r : (tensor<12x32xf32>, tensor<32x20xf32>) -> !y
    nn.yield %p : !y
  }
  return %y : !y
}

// CHECK-LABEL: func.func @floats
// AVX2: dot = "fma"
// M4: dot = "fma"
// RV32: dot = "quire"
!t = tensor<4x4xf32>
func.func @floats(%x: !t) -> !t {
  %y = nn.kernel "y"(%x) nodes [] : (!t) -> !t {
  ^bb0(%a: !t):
    %p = nn.matmul %a, %a : (!t, !t) -> !t
    nn.yield %p : !t
  }
  return %y : !t
}

// CHECK-LABEL: func.func @planned
// CHECK: dot = "fma", rows = 3, columns = 8,
#plan = #program.tiles<dot = "fma", rows = 3, columns = 8, band_rows = 4,
    rounds_input = false segments[<channels = 4, repeats = 1, unit = 1.0 : f32>]>
func.func @planned(%x: !t) -> !t {
  %y = nn.kernel "y"(%x) nodes [] : (!t) -> !t {
  ^bb0(%a: !t):
    %p = nn.matmul %a, %a {program.plan = #plan} : (!t, !t) -> !t
    nn.yield %p : !t
  }
  return %y : !t
}
