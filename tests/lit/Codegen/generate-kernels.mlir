// RUN: posit-opt %s --split-input-file --verify-diagnostics \
// RUN:   --posit-generate-kernels="target=x86-64-v3 name=net" -o %t
// RUN: FileCheck %s < %t
// RUN: posit-opt %t --split-input-file --posit-expand-conversions=target=x86-64-v3 \
// RUN:   --posit-lower-to-llvm=target=x86-64-v3 | FileCheck %s --check-prefix=LLVM

// Layers that differ only in their scales share a function, which converts whole
// vectors and ends on a shorter one.
// CHECK: #program.arena<bytes = 64
// CHECK: func.func private @copy_21_p8e1.0
// CHECK: posit.from_float %{{.*}} : vector<16xf32> to vector<16x!posit<8, 1>>
// CHECK: posit.from_float %{{.*}} : vector<5xf32> to vector<5x!posit<8, 1>>
// CHECK-NOT: func.func private @copy_21_p8e1
// CHECK: func.func @net_trace
// CHECK-COUNT-2: call @copy_21_p8e1.0
// LLVM-NOT: posit.from_float
// LLVM: llvm.func @net_invoke
!codes = tensor<21x!posit<8, 1>>
func.func @main(%x: tensor<21xf32>) -> !codes {
  %two = nn.constant "two" dense<2.0> : tensor<1xf32>
  %three = nn.constant "three" dense<3.0> : tensor<1xf32>
  %a = nn.kernel "a"(%x, %two) nodes [] : (tensor<21xf32>, tensor<1xf32>) -> !codes {
  ^bb0(%v: tensor<21xf32>, %s: tensor<1xf32>):
    %q = posit.quantize %v, %s : tensor<21xf32>, tensor<1xf32> to !codes
    nn.yield %q : !codes
  }
  %b = nn.kernel "b"(%x, %three) nodes [] : (tensor<21xf32>, tensor<1xf32>) -> !codes {
  ^bb0(%v: tensor<21xf32>, %s: tensor<1xf32>):
    %q = posit.quantize %v, %s : tensor<21xf32>, tensor<1xf32> to !codes
    nn.yield %q : !codes
  }
  return %b : !codes
}

// -----

func.func @unfused(%x: tensor<4xf32>) -> tensor<2x2xf32> {
  // expected-error @+1 {{is outside any kernel; run --nn-fuse first}}
  %y = nn.reshape %x : (tensor<4xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// -----

// expected-error @+1 {{needs a kernel of its own for each result}}
func.func @passthrough(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

!t = tensor<2x2xf32>
func.func @foreign(%x: !t) -> !t {
  %y = nn.kernel "y"(%x) nodes [] : (!t) -> !t {
  ^bb0(%v: !t):
    // expected-error @+1 {{cannot be compiled as part of a kernel}}
    %q = arith.negf %v : !t
    nn.yield %q : !t
  }
  return %y : !t
}
