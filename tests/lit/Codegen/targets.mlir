// RUN: posit-opt %s --split-input-file --verify-diagnostics \
// RUN:   --posit-generate-kernels=target=cortex-m4 \
// RUN:   --posit-emulate-missing-ops=target=cortex-m4 \
// RUN:   --posit-expand-conversions=target=cortex-m4 | FileCheck %s

// A scalar core has 32-bit offsets and decodes a byte by table. With no f64 it
// rounds to so wide a posit in integers.
// CHECK: llvm.mlir.global private constant @floats.p8e1
// CHECK: func.func private @copy_21_p32e2.0
// CHECK: scf.for {{.*}} : i32 {
// CHECK-NOT: vector<
// CHECK: llvm.mlir.addressof @floats.p8e1
// CHECK: call @emulated.from_float(%{{.*}}) : (i32) -> i32
// CHECK-NOT: f64
!bytes = tensor<21x!posit<8, 1>>
!words = tensor<21x!posit<32, 2>>
func.func @main(%x: tensor<21xf32>) -> !words {
  %two = nn.constant "two" dense<2.0> : tensor<1xf32>
  %a = nn.kernel "a"(%x, %two) nodes [] : (tensor<21xf32>, tensor<1xf32>) -> !bytes {
  ^bb0(%v: tensor<21xf32>, %s: tensor<1xf32>):
    %q = posit.quantize %v, %s : tensor<21xf32>, tensor<1xf32> to !bytes
    nn.yield %q : !bytes
  }
  %b = nn.kernel "b"(%a, %two) nodes [] : (!bytes, tensor<1xf32>) -> !words {
  ^bb0(%c: !bytes, %s: tensor<1xf32>):
    %v = posit.dequantize %c, %s : !bytes, tensor<1xf32> to tensor<21xf32>
    %q = posit.quantize %v, %s : tensor<21xf32>, tensor<1xf32> to !words
    nn.yield %q : !words
  }
  return %b : !words
}

// -----

!huge = tensor<67108864xf32>
func.func @huge(%x: !huge) -> !huge {
  // expected-error @+1 {{a tensor takes 268435456 bytes, and the 32-bit offsets of cortex-m4 allow 268435455}}
  %y = nn.kernel "y"(%x) nodes [] : (!huge) -> !huge {
  ^bb0(%v: !huge):
    nn.yield %v : !huge
  }
  return %y : !huge
}
