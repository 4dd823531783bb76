// RUN: posit-opt %s --posit-to-llvm | %jit | FileCheck %s --match-full-lines

!p = !posit<8, 1>
!q = !posit.quire<8, 1>

func.func @show(%sum: !q) {
  %p = posit.quire_round %sum : !q to !p
  %x = posit.to_float %p : !p to f32
  vector.print %x : f32
  return
}

func.func @dot(%x: vector<3xf32>, %y: vector<3xf32>) {
  %a = posit.from_float %x : vector<3xf32> to vector<3x!p>
  %b = posit.from_float %y : vector<3xf32> to vector<3x!p>
  %zero = posit.quire_clear : !q
  %once = posit.quire_mul_add %zero, %a, %b : !q, vector<3x!p>
  %twice = posit.quire_mul_add %once, %a, %b : !q, vector<3x!p>
  // The large products cancel, and the first sum outlives the second.
  // CHECK: 0.25
  call @show(%twice) : (!q) -> ()
  // CHECK-NEXT: 0.125
  call @show(%once) : (!q) -> ()
  return
}

func.func @main() {
  %x = arith.constant dense<[4096.0, 0.25, -4096.0]> : vector<3xf32>
  %y = arith.constant dense<[4096.0, 0.5, 4096.0]> : vector<3xf32>
  call @dot(%x, %y) : (vector<3xf32>, vector<3xf32>) -> ()
  return
}
