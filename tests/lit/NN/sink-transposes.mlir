// RUN: posit-opt %s --nn-sink-transposes | FileCheck %s

// CHECK-LABEL: @cancels_through_a_map
// CHECK: nn.constant "bias" dense<{{.*}}> : tensor<1x1x2xf32>
// CHECK: %[[SUM:.*]] = nn.map %arg0
// CHECK-NOT: nn.transpose
// CHECK: return %[[SUM]]
func.func @cancels_through_a_map(%x: tensor<1x5x2xf32>) -> tensor<1x5x2xf32> {
  %bias = nn.constant "bias" dense<[[[1.0], [2.0]]]> : tensor<1x2x1xf32>
  %t = nn.transpose %x [0, 2, 1] : (tensor<1x5x2xf32>) -> tensor<1x2x5xf32>
  %sum = nn.map %t, %bias : (tensor<1x2x5xf32>, tensor<1x2x1xf32>) -> tensor<1x2x5xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    nn.yield %c : f32
  }
  %y = nn.transpose %sum [0, 2, 1] : (tensor<1x2x5xf32>) -> tensor<1x5x2xf32>
  return %y : tensor<1x5x2xf32>
}

// CHECK-LABEL: @renumbers_axes
// CHECK: nn.reshape %arg0 : (tensor<3x4x5xf32>) -> tensor<12x5xf32>
// CHECK: nn.softmax %{{.*}} axis 1
// CHECK: nn.transpose %{{.*}} [1, 0]
func.func @renumbers_axes(%x: tensor<3x4x5xf32>) -> tensor<5x12xf32> {
  %t = nn.transpose %x [2, 0, 1] : (tensor<3x4x5xf32>) -> tensor<5x3x4xf32>
  %r = nn.reshape %t : (tensor<5x3x4xf32>) -> tensor<5x12xf32>
  %y = nn.softmax %r axis 0 : (tensor<5x12xf32>) -> tensor<5x12xf32>
  return %y : tensor<5x12xf32>
}

// CHECK-LABEL: @stops_at_a_reshape_that_mixes_axes
// CHECK: nn.transpose
// CHECK: nn.reshape
func.func @stops_at_a_reshape_that_mixes_axes(%x: tensor<3x4xf32>) -> tensor<12xf32> {
  %t = nn.transpose %x [1, 0] : (tensor<3x4xf32>) -> tensor<4x3xf32>
  %r = nn.reshape %t : (tensor<4x3xf32>) -> tensor<12xf32>
  return %r : tensor<12xf32>
}
