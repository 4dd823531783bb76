// RUN: posit-opt %s --split-input-file --verify-diagnostics --nn-form-kernels | FileCheck %s

// The mask joins the softmax and not the product, so it is never stored.
// CHECK-LABEL: @attention
// CHECK: nn.kernel
// CHECK: nn.transpose
// CHECK-NEXT: nn.matmul
// CHECK-NEXT: nn.yield
// CHECK: nn.kernel "output0"
// CHECK: arith.addf
// CHECK: nn.softmax
func.func @attention(%x: tensor<4x8xf32>, %mask: tensor<1x4xf32>) -> tensor<4x4xf32> {
  %t = nn.transpose %x [1, 0] : (tensor<4x8xf32>) -> tensor<8x4xf32>
  %p = nn.matmul %x, %t : (tensor<4x8xf32>, tensor<8x4xf32>) -> tensor<4x4xf32>
  %m = nn.map %p, %mask : (tensor<4x4xf32>, tensor<1x4xf32>) -> tensor<4x4xf32> {
  ^bb0(%l: f32, %r: f32):
    %s = arith.addf %l, %r : f32
    nn.yield %s : f32
  }
  %y = nn.softmax %m axis 1 : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

// CHECK-LABEL: @row_statistics_stay_inside
// CHECK: nn.kernel
// CHECK-NOT: nn.kernel
func.func @row_statistics_stay_inside(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %sum = nn.reduce sum %x axes [1] : (tensor<4x8xf32>) -> tensor<4x1xf32>
  %y = nn.map %x, %sum : (tensor<4x8xf32>, tensor<4x1xf32>) -> tensor<4x8xf32> {
  ^bb0(%l: f32, %r: f32):
    %d = arith.divf %l, %r : f32
    nn.yield %d : f32
  }
  return %y : tensor<4x8xf32>
}

// -----

// CHECK-LABEL: @each_result_has_a_kernel
// CHECK: nn.kernel "output0"
// CHECK: nn.kernel "output1"
func.func @each_result_has_a_kernel(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  return %x, %x : tensor<4xf32>, tensor<4xf32>
}

// -----

func.func @foreign(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{cannot be part of a kernel}}
  %y = arith.negf %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @+1 {{must take and return tensors to be fused}}
func.func @scalar(%x: f32) -> f32 {
  return %x : f32
}

// -----

// expected-error @+1 {{must have one block to be fused}}
func.func private @declared(tensor<4xf32>)
