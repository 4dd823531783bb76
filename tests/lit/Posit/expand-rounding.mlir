// RUN: posit-opt %s --posit-expand-conversions --canonicalize | FileCheck %s

// 1.03 lies between the codes 64 and 65, and nearer to 65.

// CHECK-LABEL: @truncates
// CHECK-NEXT: posit.constant 64 : i8
func.func @truncates() -> !posit<8, 0> {
  %x = arith.constant 1.03 : f32
  %p = posit.from_float %x rounding truncate : f32 to !posit<8, 0>
  return %p : !posit<8, 0>
}

// CHECK-LABEL: @rounds_to_nearest
// CHECK-NEXT: posit.constant 65 : i8
func.func @rounds_to_nearest() -> !posit<8, 0, truncate> {
  %x = arith.constant 1.03 : f32
  %p = posit.from_float %x rounding nearest : f32 to !posit<8, 0, truncate>
  return %p : !posit<8, 0, truncate>
}
