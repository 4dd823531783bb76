// RUN: posit-opt %s --nn-remove-dead-channels --split-input-file | FileCheck %s

// The second channel is always 2, which the map makes 40.
// CHECK-LABEL: @constant_joins_the_bias
// CHECK-SAME: nn.removed_bytes = 16
// CHECK: nn.constant "w" dense<{{\[\[}}1.000000e+00, 3.000000e+00], [4.000000e+00, 6.000000e+00]]>
// CHECK: nn.constant "k" dense<{{\[\[}}1.000000e+01, 3.000000e+01]]>
// CHECK: nn.constant "v" dense<{{\[\[}}1.000000e+00, 2.000000e+00], [5.000000e+00, 6.000000e+00]]>
// CHECK: nn.constant "b" dense<[5.000000e-01, 1.500000e+00]>
// CHECK: nn.map {{.*}} -> tensor<4x2xf32>
// CHECK: %[[BIAS:.*]] = nn.constant "v.bias" dense<[1.200000e+02, 1.600000e+02]>
// CHECK: nn.matmul {{.*}} bias %[[BIAS]]
func.func @constant_joins_the_bias(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %w = nn.constant "w" dense<[[1.0, 1.0e-30, 3.0], [4.0, 0.0, 6.0]]> : tensor<2x3xf32>
  %b = nn.constant "b" dense<[0.5, 2.0, 1.5]> : tensor<3xf32>
  %k = nn.constant "k" dense<[[10.0, 20.0, 30.0]]> : tensor<1x3xf32>
  %v = nn.constant "v" dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>
  %0 = nn.matmul %x, %w bias %b : (tensor<4x2xf32>, tensor<2x3xf32>, tensor<3xf32>) -> tensor<4x3xf32>
  %1 = nn.map %0, %k : (tensor<4x3xf32>, tensor<1x3xf32>) -> tensor<4x3xf32> {
  ^bb0(%l: f32, %r: f32):
    %m = arith.mulf %l, %r : f32
    nn.yield %m : f32
  }
  %2 = nn.matmul %1, %v : (tensor<4x3xf32>, tensor<3x2xf32>) -> tensor<4x2xf32>
  return %2 : tensor<4x2xf32>
}

// -----

// CHECK-LABEL: @unread_channel_leaves_a_depthwise_layer
// CHECK: nn.conv {{.*}} groups 1 {{.*}} -> tensor<1x5x2xf32>
// CHECK: nn.conv {{.*}} groups 2 : (tensor<1x5x2xf32>, tensor<2x1x3xf32>)
// CHECK: nn.reduce {{.*}} -> tensor<1x1x2xf32>
// CHECK: nn.reshape {{.*}} -> tensor<1x2xf32>
// CHECK: nn.matmul {{.*}} : (tensor<1x2xf32>, tensor<2x1xf32>)
func.func @unread_channel_leaves_a_depthwise_layer(%x: tensor<1x5x1xf32>) -> tensor<1x1xf32> {
  %w = nn.constant "w" dense<1.0> : tensor<3x1x1xf32>
  %d = nn.constant "d" dense<2.0> : tensor<3x1x3xf32>
  %v = nn.constant "v" dense<[[1.0], [0.0], [3.0]]> : tensor<3x1xf32>
  %0 = nn.conv %x, %w strides [1] dilations [1] pads [0] groups 1 : (tensor<1x5x1xf32>, tensor<3x1x1xf32>) -> tensor<1x5x3xf32>
  %1 = nn.conv %0, %d strides [1] dilations [1] pads [1] groups 3 : (tensor<1x5x3xf32>, tensor<3x1x3xf32>) -> tensor<1x5x3xf32>
  %2 = nn.reduce sum %1 axes [1] : (tensor<1x5x3xf32>) -> tensor<1x1x3xf32>
  %3 = nn.reshape %2 : (tensor<1x1x3xf32>) -> tensor<1x3xf32>
  %4 = nn.matmul %3, %v : (tensor<1x3xf32>, tensor<3x1xf32>) -> tensor<1x1xf32>
  return %4 : tensor<1x1xf32>
}

// -----

// CHECK-LABEL: @softmax_reads_every_channel
// CHECK-NOT: removed_bytes
// CHECK: nn.softmax {{.*}} -> tensor<4x2xf32>
func.func @softmax_reads_every_channel(%x: tensor<4x1xf32>) -> tensor<4x1xf32> {
  %w = nn.constant "w" dense<[[1.0, 0.0]]> : tensor<1x2xf32>
  %v = nn.constant "v" dense<[[1.0], [0.0]]> : tensor<2x1xf32>
  %0 = nn.matmul %x, %w : (tensor<4x1xf32>, tensor<1x2xf32>) -> tensor<4x2xf32>
  %1 = nn.softmax %0 axis 1 : (tensor<4x2xf32>) -> tensor<4x2xf32>
  %2 = nn.matmul %1, %v : (tensor<4x2xf32>, tensor<2x1xf32>) -> tensor<4x1xf32>
  return %2 : tensor<4x1xf32>
}

// -----

// Cutting the weight for one reader would leave two copies of it.
// CHECK-LABEL: @shared_weight_stays_whole
// CHECK-NOT: removed_bytes
// CHECK-COUNT-2: nn.matmul {{.*}} : (tensor<4x2xf32>, tensor<2x2xf32>)
func.func @shared_weight_stays_whole(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
  %w = nn.constant "w" dense<[[1.0, 0.0], [2.0, 0.0]]> : tensor<2x2xf32>
  %0 = nn.matmul %x, %w : (tensor<4x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
  %1 = nn.matmul %0, %w : (tensor<4x2xf32>, tensor<2x2xf32>) -> tensor<4x2xf32>
  return %1 : tensor<4x2xf32>
}
