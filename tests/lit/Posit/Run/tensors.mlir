// RUN: posit-opt %s --posit-bufferize --posit-to-llvm | %jit | FileCheck %s --match-full-lines

!p = !posit<16, 1>
!t = tensor<2x?x!p>

func.func @show(%p: !p) {
  %x = posit.to_float %p : !p to f32
  vector.print %x : f32
  return
}

func.func @compute(%x: tensor<2x?xf32>, %b: !t) {
  %a = posit.from_float %x : tensor<2x?xf32> to !t
  %sum = posit.add %a, %b : !t
  %less = posit.compare lt, %sum, %b : !t
  %chosen = posit.select %less, %b, %sum : tensor<2x?xi1>, !t
  %c1 = arith.constant 1 : index
  %last = tensor.extract %chosen[%c1, %c1] : !t
  // CHECK: 4.5
  call @show(%last) : (!p) -> ()

  // 1.5 * 1 + 1 * 1 + 5 * 2 + 4.5 * 0.5
  %zero = posit.quire_clear : !posit.quire<16, 1>
  %quire = posit.quire_mul_add %zero, %chosen, %b : !posit.quire<16, 1>, !t
  %dot = posit.quire_round %quire : !posit.quire<16, 1> to !p
  // CHECK-NEXT: 14.75
  call @show(%dot) : (!p) -> ()
  return
}

func.func @main() {
  %x = arith.constant dense<[[0.5, -2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %b = posit.constant dense<[[0x4000, 0x4000], [0x5000, 0x3000]]> : tensor<2x2xi16> as tensor<2x2x!p>
  %open_x = tensor.cast %x : tensor<2x2xf32> to tensor<2x?xf32>
  %open_b = tensor.cast %b : tensor<2x2x!p> to !t
  call @compute(%open_x, %open_b) : (tensor<2x?xf32>, !t) -> ()
  return
}
