// RUN: posit-opt %s --posit-to-llvm | %jit | FileCheck %s --match-full-lines
// RUN: posit-opt %s --posit-lower-to-float --posit-to-llvm | %jit | FileCheck %s --match-full-lines

!near = !posit<32, 2>
!cut = !posit<32, 2, truncate>

// No float holds 1 - minpos, which truncates to the code below that of 1.
func.func @subtract(%a: i32, %b: i32) {
  %near_a = posit.bitcast %a : i32 to !near
  %near_b = posit.bitcast %b : i32 to !near
  %near = posit.sub %near_a, %near_b : !near
  %near_code = posit.bitcast %near : !near to i32
  // CHECK: [[#%u,0x40000000]]
  vector.print %near_code : i32
  %cut_a = posit.bitcast %a : i32 to !cut
  %cut_b = posit.bitcast %b : i32 to !cut
  %cut = posit.sub %cut_a, %cut_b : !cut
  %cut_code = posit.bitcast %cut : !cut to i32
  // CHECK-NEXT: [[#%u,0x3FFFFFFF]]
  vector.print %cut_code : i32
  return
}

// The op's rounding overrides the type's, and a non-zero never becomes 0.
func.func @convert(%x: vector<3xf32>) {
  %p = posit.from_float %x rounding truncate : vector<3xf32> to vector<3x!posit<8, 0>>
  %y = posit.to_float %p : vector<3x!posit<8, 0>> to vector<3xf32>
  // CHECK-NEXT: ( 1, -1, 0.015625 )
  vector.print %y : vector<3xf32>
  %first = vector.extract %x[0] : f32 from vector<3xf32>
  %q = posit.from_float %first rounding nearest : f32 to !posit<8, 0, truncate>
  %z = posit.to_float %q : !posit<8, 0, truncate> to f32
  // CHECK-NEXT: 1.03125
  vector.print %z : f32
  return
}

func.func @main() {
  %one = arith.constant 0x40000000 : i32
  %minpos = arith.constant 1 : i32
  call @subtract(%one, %minpos) : (i32, i32) -> ()
  %x = arith.constant dense<[1.03, -1.03, 1.0e-9]> : vector<3xf32>
  call @convert(%x) : (vector<3xf32>) -> ()
  return
}
