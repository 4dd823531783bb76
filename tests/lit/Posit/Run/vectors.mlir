// RUN: posit-opt %s --posit-to-llvm | %jit | FileCheck %s --match-full-lines

!p = !posit<12, 1>
!v = vector<2x3x!p>

func.func @show(%p: !v) {
  %x = posit.to_float %p : !v to vector<2x3xf32>
  vector.print %x : vector<2x3xf32>
  return
}

func.func @compute(%x: vector<2x3xf32>, %y: f32) {
  %a = posit.from_float %x : vector<2x3xf32> to !v
  %scalar = posit.from_float %y : f32 to !p
  %b = vector.broadcast %scalar : !p to !v
  // CHECK: ( ( 0.5, -1, 2 ), ( -4.5, 8, 0 ) )
  %quotient = posit.div %a, %b : !v
  call @show(%quotient) : (!v) -> ()
  // CHECK-NEXT: ( ( 1, 2, 2 ), ( 9, 4, 0 ) )
  %magnitude = posit.abs %a : !v
  %root = posit.sqrt %magnitude : !v
  %less = posit.compare lt, %a, %b : !v
  %chosen = posit.select %less, %magnitude, %root : vector<2x3xi1>, !v
  call @show(%chosen) : (!v) -> ()
  // CHECK-NEXT: ( ( 4, 2, 10 ), ( 2, 34, 2 ) )
  %fused = posit.fma %a, %b, %b : !v
  %larger = posit.max %fused, %b : !v
  call @show(%larger) : (!v) -> ()

  // CHECK-NEXT: 4
  %single = vector.broadcast %scalar : !p to vector<!p>
  %square = posit.mul %single, %single : vector<!p>
  %element = vector.extract %square[] : !p from vector<!p>
  %n = posit.to_signed %element : !p to i32
  vector.print %n : i32
  return
}

func.func @main() {
  %x = arith.constant dense<[[1.0, -2.0, 4.0], [-9.0, 16.0, 0.0]]> : vector<2x3xf32>
  %y = arith.constant 2.0 : f32
  call @compute(%x, %y) : (vector<2x3xf32>, f32) -> ()
  return
}
