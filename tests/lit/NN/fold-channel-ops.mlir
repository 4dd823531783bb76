// RUN: posit-opt %s --nn-fold-channel-ops | FileCheck %s

// CHECK-LABEL: @other_users_keep_the_weight
// CHECK-DAG: %[[OLD:.*]] = nn.constant "w" dense<{{\[\[}}1.000000e+00, 2.000000e+00]]>
// CHECK-DAG: %[[NEW:.*]] = nn.constant "w" dense<{{\[\[}}3.000000e+00, 8.000000e+00]]>
// CHECK-DAG: %[[BIAS:.*]] = nn.constant "w.bias" dense<[1.500000e+01, 2.400000e+01]>
// CHECK: nn.matmul %arg0, %[[NEW]] bias %[[BIAS]]
// CHECK-NOT: nn.map
// CHECK: nn.matmul %arg0, %[[OLD]] :
func.func @other_users_keep_the_weight(%x: tensor<3x1xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %w = nn.constant "w" dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %b = nn.constant "b" dense<[5.0, 6.0]> : tensor<2xf32>
  %s = nn.constant "s" dense<[[3.0, 4.0]]> : tensor<1x2xf32>
  %p = nn.matmul %x, %w bias %b : (tensor<3x1xf32>, tensor<1x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  %y = nn.map %s, %p : (tensor<1x2xf32>, tensor<3x2xf32>) -> tensor<3x2xf32> {
  ^bb0(%l: f32, %r: f32):
    %m = arith.mulf %l, %r : f32
    nn.yield %m : f32
  }
  %z = nn.matmul %x, %w : (tensor<3x1xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
  return %y, %z : tensor<3x2xf32>, tensor<3x2xf32>
}

// The least of masks: -1e4 as bf16 holds it.
// CHECK-LABEL: @a_mask_is_no_bias
// CHECK-NOT: bias %
// CHECK: nn.map
func.func @a_mask_is_no_bias(%x: tensor<3x1xf32>) -> tensor<3x2xf32> {
  %w = nn.constant "w" dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %mask = nn.constant "mask" dense<[[0.0, -9984.0]]> : tensor<1x2xf32>
  %p = nn.matmul %x, %w : (tensor<3x1xf32>, tensor<1x2xf32>) -> tensor<3x2xf32>
  %y = nn.map %p, %mask : (tensor<3x2xf32>, tensor<1x2xf32>) -> tensor<3x2xf32> {
  ^bb0(%l: f32, %r: f32):
    %m = arith.addf %l, %r : f32
    nn.yield %m : f32
  }
  return %y : tensor<3x2xf32>
}
