// RUN: posit-opt %s --nn-split-pools | FileCheck %s

// CHECK: %[[A:.*]] = nn.pool max %arg0 {{.*}} -> tensor<1x2x3xf32>
// CHECK: %[[B:.*]] = nn.pool max %arg1 {{.*}} -> tensor<1x2x5xf32>
// CHECK: nn.concat %[[A]], %[[B]] axis 2
func.func @main(%a: tensor<1x4x3xf32>, %b: tensor<1x4x5xf32>) -> tensor<1x2x8xf32> {
  %c = nn.concat %a, %b axis 2 : (tensor<1x4x3xf32>, tensor<1x4x5xf32>) -> tensor<1x4x8xf32>
  %y = nn.pool max %c window [2] strides [2] dilations [1] pads [0]
      : (tensor<1x4x8xf32>) -> tensor<1x2x8xf32>
  return %y : tensor<1x2x8xf32>
}
