// RUN: posit-opt %s | posit-opt | FileCheck %s

// CHECK-LABEL: @scalars
func.func @scalars(%x: f32) -> (i8, f64, i16) {
  // CHECK: posit.constant 64 : i8 as !posit<8, 0>
  %one = posit.constant 64 : i8 as !posit<8, 0>
  // CHECK: posit.from_float %{{.*}} flush : f32 to !posit<8, 1, truncate>
  %p = posit.from_float %x flush : f32 to !posit<8, 1, truncate>
  %code = posit.bitcast %p : !posit<8, 1, truncate> to i8
  %wide = posit.to_float %p : !posit<8, 1, truncate> to f64
  %count = posit.to_fixed %one : !posit<8, 0> to i16
  return %code, %wide, %count : i8, f64, i16
}

// CHECK-LABEL: @tensors
func.func @tensors(%x: tensor<4x8xf32>, %s: tensor<4x2xf32>) -> tensor<4x8xf32> {
  // CHECK: posit.quantize %{{.*}} offset 1.000000e+00 flush
  %p = posit.quantize %x, %s offset 1.0 flush
      : tensor<4x8xf32>, tensor<4x2xf32> to tensor<4x8x!posit<8, 0>>
  %y = posit.dequantize %p, %s offset 1.0
      : tensor<4x8x!posit<8, 0>>, tensor<4x2xf32> to tensor<4x8xf32>
  return %y : tensor<4x8xf32>
}
