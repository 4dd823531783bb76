// RUN: posit-opt %s --split-input-file --nn-orient-scores | FileCheck %s

// CHECK-LABEL: @keys_first
// CHECK-SAME: (%[[K:.*]]: tensor<5x8xf32>, %[[Q:.*]]: tensor<3x8xf32>)
// CHECK-NEXT: %[[SCORES:.*]] = nn.matmul %[[Q]], %[[K]] transposed
// CHECK-NEXT: nn.softmax %[[SCORES]]
func.func @keys_first(%k: tensor<5x8xf32>, %q: tensor<3x8xf32>) -> tensor<3x5xf32> {
  %p = nn.matmul %k, %q transposed : (tensor<5x8xf32>, tensor<3x8xf32>) -> tensor<5x3xf32>
  %t = nn.transpose %p [1, 0] : (tensor<5x3xf32>) -> tensor<3x5xf32>
  %y = nn.softmax %t axis 1 : (tensor<3x5xf32>) -> tensor<3x5xf32>
  return %y : tensor<3x5xf32>
}

// -----

// CHECK-LABEL: @weights_stay_on_the_right
// CHECK: nn.matmul
// CHECK-NEXT: nn.transpose
func.func @weights_stay_on_the_right(%x: tensor<5x8xf32>) -> tensor<3x5xf32> {
  %w = nn.constant "w" dense<2.0> : tensor<8x3xf32>
  %p = nn.matmul %x, %w : (tensor<5x8xf32>, tensor<8x3xf32>) -> tensor<5x3xf32>
  %t = nn.transpose %p [1, 0] : (tensor<5x3xf32>) -> tensor<3x5xf32>
  %y = nn.softmax %t axis 1 : (tensor<3x5xf32>) -> tensor<3x5xf32>
  return %y : tensor<3x5xf32>
}
