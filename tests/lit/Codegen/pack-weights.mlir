// RUN: posit-opt %s --split-input-file --verify-diagnostics \
// RUN:   --posit-pack-weights=target=cortex-m3 | FileCheck %s

// Panels of two columns, and then one: 1 2 4 5, then 3 6. Each code takes four
// bits, the first the lowest. Both layers share the bytes.
// CHECK: program.constant @weights.0 align 8 overread 24 dense<[33, 84, 99]>
// CHECK-NOT: program.constant
// CHECK-COUNT-2: program.packed = @weights.0
#plan = #program.tiles<dot = "mla", rows = 2, columns = 2, band_rows = 2,
    rounds_input = true segments [<channels = 2, repeats = 1, unit = 0.25 : f32>]>
!x = tensor<2x2xf32>
!w = tensor<2x3x!posit<4, 0>>
!s = tensor<1x1xf32>
!y = tensor<2x3xf32>
func.func @main(%x: !x) -> (!y, !y) {
  %one = nn.constant "one" dense<1.0> : !s
  %w = posit.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8> as !w
  %y = nn.kernel "y"(%x, %w, %one) nodes [] : (!x, !w, !s) -> !y {
  ^bb0(%a: !x, %b: !w, %s: !s):
    %r = posit.dequantize %b, %s : !w, !s to !y
    %p = nn.matmul %a, %r {program.plan = #plan} : (!x, !y) -> !y
    nn.yield %p : !y
  }
  %z = nn.kernel "z"(%x, %w, %one) nodes [] : (!x, !w, !s) -> !y {
  ^bb0(%a: !x, %b: !w, %s: !s):
    %r = posit.dequantize %b, %s : !w, !s to !y
    %p = nn.matmul %a, %r {program.plan = #plan} : (!x, !y) -> !y
    nn.yield %p : !y
  }
  return %y, %z : !y, !y
}

// -----

!t = tensor<2x2xf32>
func.func @unplanned(%x: !t) -> !t {
  // expected-error @+1 {{has no plan; run --posit-plan-contractions first}}
  %y = nn.matmul %x, %x : (!t, !t) -> !t
  return %y : !t
}

// -----

#plan = #program.tiles<dot = "vpdpwssd", rows = 2, columns = 16, band_rows = 2,
    rounds_input = false segments [<channels = 2, repeats = 1, unit = 1.0 : f32>]>
!t = tensor<2x2xf32>
func.func @another_target(%x: !t) -> !t {
  // expected-error @+1 {{has a plan that does not fit it on cortex-m3}}
  %y = nn.matmul %x, %x {program.plan = #plan} : (!t, !t) -> !t
  return %y : !t
}
