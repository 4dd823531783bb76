// RUN: posit-opt %s --posit-lower-to-float | FileCheck %s
// RUN: posit-opt %s --posit-lower-to-float --canonicalize | FileCheck %s --check-prefix=VALUE

// CHECK-LABEL: @narrow
// CHECK-NEXT: %[[A:.*]] = posit.to_float %arg0 : {{.*}} to vector<4xf32>
// CHECK-NEXT: %[[B:.*]] = posit.to_float %arg1 : {{.*}} to vector<4xf32>
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %[[A]], %[[B]]
// CHECK-NEXT: posit.from_float %[[SUM]]
func.func @narrow(%a: vector<4x!posit<8, 2>>, %b: vector<4x!posit<8, 2>>) -> vector<4x!posit<8, 2>> {
  %r = posit.add %a, %b : vector<4x!posit<8, 2>>
  return %r : vector<4x!posit<8, 2>>
}

// CHECK-LABEL: @wide
// CHECK: %[[PRODUCT:.*]] = arith.mulf {{.*}} : tensor<4xf64>
// CHECK-NEXT: posit.from_float %[[PRODUCT]]
func.func @wide(%a: tensor<4x!posit<16, 1>>) -> tensor<4x!posit<16, 1>> {
  %r = posit.mul %a, %a : tensor<4x!posit<16, 1>>
  return %r : tensor<4x!posit<16, 1>>
}

// CHECK-LABEL: @residual
// CHECK: arith.mulf {{.*}} : f64
// CHECK: math.fma
// CHECK: arith.ori
// CHECK: posit.from_float
func.func @residual(%a: !posit<32, 2>) -> !posit<32, 2> {
  %r = posit.mul %a, %a : !posit<32, 2>
  return %r : !posit<32, 2>
}

// In f64, 1 - 2^-120 is 1. The code of 1 is 2^30.
// VALUE-LABEL: @one_minus_minpos
// VALUE-NEXT: posit.constant 1073741823 : i32
func.func @one_minus_minpos() -> !posit<32, 2, truncate> {
  %one = posit.constant 1073741824 : i32 as !posit<32, 2, truncate>
  %minpos = posit.constant 1 : i32 as !posit<32, 2, truncate>
  %r = posit.sub %one, %minpos : !posit<32, 2, truncate>
  return %r : !posit<32, 2, truncate>
}

// In f64, the cosine of minpos and the tanh of maxpos are 1. Its code is 2^14.
// VALUE-LABEL: @just_below_one
// VALUE-NEXT: %[[BELOW:.*]] = posit.constant 16383 : i16
// VALUE-NEXT: return %[[BELOW]], %[[BELOW]]
func.func @just_below_one() -> (!posit<16, 2, truncate>, !posit<16, 2, truncate>) {
  %minpos = posit.constant 1 : i16 as !posit<16, 2, truncate>
  %maxpos = posit.constant 32767 : i16 as !posit<16, 2, truncate>
  %0 = posit.cos %minpos : !posit<16, 2, truncate>
  %1 = posit.tanh %maxpos : !posit<16, 2, truncate>
  return %0, %1 : !posit<16, 2, truncate>, !posit<16, 2, truncate>
}

// CHECK-LABEL: @on_codes
// CHECK-NOT: to_float
// CHECK: arith.maxsi {{.*}} : i6
// CHECK: arith.cmpi sle
// CHECK: arith.select
func.func @on_codes(%a: !posit<6, 1>, %b: !posit<6, 1>) -> !posit<6, 1> {
  %0 = posit.max %a, %b : !posit<6, 1>
  %1 = posit.compare le, %0, %b : !posit<6, 1>
  %2 = posit.select %1, %a, %b : i1, !posit<6, 1>
  return %2 : !posit<6, 1>
}

// CHECK-LABEL: @conversions
// CHECK: arith.sitofp %arg0 : i32 to f64
// CHECK: posit.from_float %{{.*}} rounding truncate : f64 to !posit<16, 1>
// CHECK: posit.from_float %{{.*}} rounding truncate : f32 to !posit<8, 0>
// CHECK: math.roundeven
// CHECK: arith.fptoui
func.func @conversions(%n: i32) -> i64 {
  %0 = posit.from_signed %n rounding truncate : i32 to !posit<16, 1>
  %1 = posit.convert %0 rounding truncate : !posit<16, 1> to !posit<8, 0>
  %2 = posit.to_unsigned %1 : !posit<8, 0> to i64
  return %2 : i64
}

// CHECK-LABEL: @left_to_the_library
// CHECK-NEXT: posit.exp
// CHECK-NEXT: posit.pow
// CHECK-NEXT: posit.quire_clear
func.func @left_to_the_library(%a: !posit<17, 1>, %b: !posit<8, 1>) {
  %0 = posit.exp %a : !posit<17, 1>
  %1 = posit.pow %b, %b : !posit<8, 1>
  %2 = posit.quire_clear : !posit.quire<8, 1>
  return
}
