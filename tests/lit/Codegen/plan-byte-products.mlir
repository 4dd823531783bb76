// RUN: posit-opt %s --posit-plan-contractions=target=x86-64-v4-vnni \
// RUN:   | FileCheck %s --check-prefix=VNNI
// RUN: posit-opt %s --posit-plan-contractions=target=aarch64-dotprod \
// RUN:   | FileCheck %s --check-prefix=ARM

!x = tensor<12x32x!posit<8, 0>>
!w = tensor<32x20x!posit<8, 0>>
!s = tensor<1x1xf32>
!l = tensor<12x32xf32>
!r = tensor<32x20xf32>
!y = tensor<12x20xf32>
func.func @main(%x: !x) -> !y {
  %one = nn.constant "one" dense<1.0> : !s
  %small = posit.constant dense<95> : tensor<32x20xi8> as !w
  %two = posit.constant dense<96> : tensor<32x20xi8> as !w
  %y = nn.kernel "y"(%x, %small, %two, %one) nodes [] : (!x, !w, !w, !s) -> !y {
  ^bb0(%a: !x, %b: !w, %c: !w, %s: !s):
    %signed = posit.dequantize %a, %s window [-2.0, 1.96875] : !x, !s to !l
    %relu = posit.dequantize %a, %s offset 1.0 window [-1.0, 2.875] : !x, !s to !l
    %wide = posit.dequantize %a, %s window [-2.0, 2.0] : !x, !s to !l
    %fits = posit.dequantize %b, %s : !w, !s to !r
    %large = posit.dequantize %c, %s : !w, !s to !r

    // vpdpbusd takes unsigned inputs, and sdot signed ones.
    // VNNI: dot = "vpdpbusd", {{.*}}zero_point = 128
    // ARM: dot = "sdot", {{.*}}rounds_input = false segments
    %0 = nn.matmul %signed, %fits : (!l, !r) -> !y
    // VNNI: dot = "vpdpbusd", {{.*}}rounds_input = false segments
    // ARM: dot = "sdot", {{.*}}zero_point = -121
    %1 = nn.matmul %relu, %fits : (!l, !r) -> !y

    // 257 counts do not fit a byte, nor does a weight of 128. These Arm
    // cores then multiply floats faster than 16-bit integers.
    // VNNI-COUNT-2: dot = "vpdpwssd"
    // ARM-COUNT-2: dot = "fma"
    %2 = nn.matmul %wide, %fits : (!l, !r) -> !y
    %3 = nn.matmul %signed, %large : (!l, !r) -> !y
    nn.yield %3 : !y
  }
  return %y : !y
}
