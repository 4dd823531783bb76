// RUN: posit-opt %s --posit-bufferize --posit-to-llvm | %jit | FileCheck %s --match-full-lines

!t = tensor<4x!posit<8, 0>>

// Each scale covers two neighbours. 3.1 / 2 - 1 = 0.55 rounds to 35 / 64, and
// 1 / 0.25 - 1 = 3 is exact.
func.func @round_trip(%x: tensor<4xf32>, %scale: tensor<2xf32>) {
  %p = posit.quantize %x, %scale offset 1.0 : tensor<4xf32>, tensor<2xf32> to !t
  %y = posit.dequantize %p, %scale offset 1.0 : !t, tensor<2xf32> to tensor<4xf32>
  %c0 = arith.constant 0 : index
  %padding = arith.constant 0.0 : f32
  %all = vector.transfer_read %y[%c0], %padding : tensor<4xf32>, vector<4xf32>
  // CHECK: ( 2, 3.09375, 1, 16.25 )
  vector.print %all : vector<4xf32>
  return
}

func.func @main() {
  %x = arith.constant dense<[2.0, 3.1, 1.0, 1000.0]> : tensor<4xf32>
  %scale = arith.constant dense<[2.0, 0.25]> : tensor<2xf32>
  call @round_trip(%x, %scale) : (tensor<4xf32>, tensor<2xf32>) -> ()
  return
}
