// RUN: posit-opt %s --canonicalize | FileCheck %s

// In posit<8,0> the code 32 is 0.5, 64 is 1, 80 is 1.5, 96 is 2 and 104 is 3.

!p = !posit<8, 0>
!v = vector<4x!p>

// CHECK-LABEL: @add(
// CHECK-NEXT: posit.constant dense<[100, 80, 100, -128]>
func.func @add() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %b = posit.constant dense<[96, 104, -32, 64]> : vector<4xi8> as !v
  %r = posit.add %a, %b : !v
  return %r : !v
}

// CHECK-LABEL: @sub(
// CHECK-NEXT: posit.constant dense<[-80, -113, 108, -128]>
func.func @sub() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %b = posit.constant dense<[96, 104, -32, 64]> : vector<4xi8> as !v
  %r = posit.sub %a, %b : !v
  return %r : !v
}

// CHECK-LABEL: @mul(
// CHECK-NEXT: posit.constant dense<[64, -113, -80, -128]>
func.func @mul() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %b = posit.constant dense<[96, 104, -32, 64]> : vector<4xi8> as !v
  %r = posit.mul %a, %b : !v
  return %r : !v
}

// CHECK-LABEL: @div(
// CHECK-NEXT: posit.constant dense<[16, -32, -116, -128]>
func.func @div() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %b = posit.constant dense<[96, 104, -32, 64]> : vector<4xi8> as !v
  %r = posit.div %a, %b : !v
  return %r : !v
}

// CHECK-LABEL: @pow(
// CHECK-NEXT: posit.constant dense<[16, -107, 37, -128]>
func.func @pow() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %b = posit.constant dense<[96, 104, -32, 64]> : vector<4xi8> as !v
  %r = posit.pow %a, %b : !v
  return %r : !v
}

// CHECK-LABEL: @min(
// CHECK-NEXT: posit.constant dense<[32, -80, -32, -128]>
func.func @min() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %b = posit.constant dense<[96, 104, -32, 64]> : vector<4xi8> as !v
  %r = posit.min %a, %b : !v
  return %r : !v
}

// CHECK-LABEL: @max(
// CHECK-NEXT: posit.constant dense<[96, 104, 104, 64]>
func.func @max() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %b = posit.constant dense<[96, 104, -32, 64]> : vector<4xi8> as !v
  %r = posit.max %a, %b : !v
  return %r : !v
}

// CHECK-LABEL: @fma(
// CHECK-NEXT: posit.constant dense<[96, -108, -64, -128]>
func.func @fma() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %b = posit.constant dense<[96, 104, -32, 64]> : vector<4xi8> as !v
  %c = posit.constant dense<[64, 64, 32, 64]> : vector<4xi8> as !v
  %r = posit.fma %a, %b, %c : !v
  return %r : !v
}

// CHECK-LABEL: @neg(
// CHECK-NEXT: posit.constant dense<[-32, 80, -104, -128]>
func.func @neg() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.neg %a : !v
  return %r : !v
}

// CHECK-LABEL: @abs(
// CHECK-NEXT: posit.constant dense<[32, 80, 104, -128]>
func.func @abs() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.abs %a : !v
  return %r : !v
}

// CHECK-LABEL: @sqrt(
// CHECK-NEXT: posit.constant dense<[45, -128, 87, -128]>
func.func @sqrt() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.sqrt %a : !v
  return %r : !v
}

// CHECK-LABEL: @floor(
// CHECK-NEXT: posit.constant dense<[0, -96, 104, -128]>
func.func @floor() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.floor %a : !v
  return %r : !v
}

// CHECK-LABEL: @ceil(
// CHECK-NEXT: posit.constant dense<[64, -64, 104, -128]>
func.func @ceil() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.ceil %a : !v
  return %r : !v
}

// CHECK-LABEL: @round_even(
// CHECK-NEXT: posit.constant dense<[0, -96, 104, -128]>
func.func @round_even() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.round_even %a : !v
  return %r : !v
}

// CHECK-LABEL: @exp(
// CHECK-NEXT: posit.constant dense<[85, 14, 125, -128]>
func.func @exp() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.exp %a : !v
  return %r : !v
}

// CHECK-LABEL: @log(
// CHECK-NEXT: posit.constant dense<[-44, -128, 67, -128]>
func.func @log() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.log %a : !v
  return %r : !v
}

// CHECK-LABEL: @tanh(
// CHECK-NEXT: posit.constant dense<[30, -58, 64, -128]>
func.func @tanh() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.tanh %a : !v
  return %r : !v
}

// CHECK-LABEL: @erf(
// CHECK-NEXT: posit.constant dense<[33, -62, 64, -128]>
func.func @erf() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.erf %a : !v
  return %r : !v
}

// CHECK-LABEL: @sin(
// CHECK-NEXT: posit.constant dense<[31, -64, 9, -128]>
func.func @sin() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.sin %a : !v
  return %r : !v
}

// CHECK-LABEL: @cos(
// CHECK-NEXT: posit.constant dense<[56, 5, -63, -128]>
func.func @cos() -> !v {
  %a = posit.constant dense<[32, -80, 104, -128]> : vector<4xi8> as !v
  %r = posit.cos %a : !v
  return %r : !v
}

// CHECK-LABEL: @scalar_truncates(
// CHECK-NEXT: posit.constant 95 : i8
// CHECK-NEXT: return
func.func @scalar_truncates() -> !posit<8, 0, truncate> {
  %two = posit.constant 96 : i8 as !posit<8, 0, truncate>
  %minpos = posit.constant 1 : i8 as !posit<8, 0, truncate>
  %r = posit.sub %two, %minpos : !posit<8, 0, truncate>
  return %r : !posit<8, 0, truncate>
}

// CHECK-LABEL: @splat(
// CHECK-NEXT: posit.constant dense<96> : tensor<1000x1000xi8>
// CHECK-NEXT: return
func.func @splat() -> tensor<1000x1000x!p> {
  %a = posit.constant dense<64> : tensor<1000x1000xi8> as tensor<1000x1000x!p>
  %r = posit.add %a, %a : tensor<1000x1000x!p>
  return %r : tensor<1000x1000x!p>
}

// CHECK-LABEL: @splat_and_dense(
// CHECK-NEXT: posit.constant dense<[64, 96, 104, 0]>
// CHECK-NEXT: return
func.func @splat_and_dense() -> !v {
  %a = posit.constant dense<64> : vector<4xi8> as !v
  %b = posit.constant dense<[0, 64, 96, -64]> : vector<4xi8> as !v
  %r = posit.add %a, %b : !v
  return %r : !v
}

// CHECK-LABEL: @sign_extends(
// CHECK-NEXT: posit.constant -16 : i8
// CHECK-NEXT: return
func.func @sign_extends() -> !posit<6, 1> {
  %a = posit.constant 16 : i8 as !posit<6, 1>
  %r = posit.neg %a : !posit<6, 1>
  return %r : !posit<6, 1>
}

// CHECK-LABEL: @compare_eq(
// CHECK-NEXT: arith.constant dense<[false, true, true, false]>
// CHECK-NEXT: return
func.func @compare_eq() -> vector<4xi1> {
  %a = posit.constant dense<[-128, -128, 64, 1]> : vector<4xi8> as !v
  %b = posit.constant dense<[-127, -128, 64, -1]> : vector<4xi8> as !v
  %r = posit.compare eq, %a, %b : !v
  return %r : vector<4xi1>
}

// CHECK-LABEL: @compare_ne(
// CHECK-NEXT: arith.constant dense<[true, false, false, true]>
// CHECK-NEXT: return
func.func @compare_ne() -> vector<4xi1> {
  %a = posit.constant dense<[-128, -128, 64, 1]> : vector<4xi8> as !v
  %b = posit.constant dense<[-127, -128, 64, -1]> : vector<4xi8> as !v
  %r = posit.compare ne, %a, %b : !v
  return %r : vector<4xi1>
}

// CHECK-LABEL: @compare_lt(
// CHECK-NEXT: arith.constant dense<[true, false, false, false]>
// CHECK-NEXT: return
func.func @compare_lt() -> vector<4xi1> {
  %a = posit.constant dense<[-128, -128, 64, 1]> : vector<4xi8> as !v
  %b = posit.constant dense<[-127, -128, 64, -1]> : vector<4xi8> as !v
  %r = posit.compare lt, %a, %b : !v
  return %r : vector<4xi1>
}

// CHECK-LABEL: @compare_le(
// CHECK-NEXT: arith.constant dense<[true, true, true, false]>
// CHECK-NEXT: return
func.func @compare_le() -> vector<4xi1> {
  %a = posit.constant dense<[-128, -128, 64, 1]> : vector<4xi8> as !v
  %b = posit.constant dense<[-127, -128, 64, -1]> : vector<4xi8> as !v
  %r = posit.compare le, %a, %b : !v
  return %r : vector<4xi1>
}

// CHECK-LABEL: @compare_gt(
// CHECK-NEXT: arith.constant dense<[false, false, false, true]>
// CHECK-NEXT: return
func.func @compare_gt() -> vector<4xi1> {
  %a = posit.constant dense<[-128, -128, 64, 1]> : vector<4xi8> as !v
  %b = posit.constant dense<[-127, -128, 64, -1]> : vector<4xi8> as !v
  %r = posit.compare gt, %a, %b : !v
  return %r : vector<4xi1>
}

// CHECK-LABEL: @compare_ge(
// CHECK-NEXT: arith.constant dense<[false, true, true, true]>
// CHECK-NEXT: return
func.func @compare_ge() -> vector<4xi1> {
  %a = posit.constant dense<[-128, -128, 64, 1]> : vector<4xi8> as !v
  %b = posit.constant dense<[-127, -128, 64, -1]> : vector<4xi8> as !v
  %r = posit.compare ge, %a, %b : !v
  return %r : vector<4xi1>
}

// CHECK-LABEL: @select(
// CHECK-NEXT: posit.constant dense<[1, 9, 9, 4]>
// CHECK-NEXT: return
func.func @select() -> !v {
  %c = arith.constant dense<[true, false, false, true]> : vector<4xi1>
  %a = posit.constant dense<[1, 2, 3, 4]> : vector<4xi8> as !v
  %b = posit.constant dense<9> : vector<4xi8> as !v
  %r = posit.select %c, %a, %b : vector<4xi1>, !v
  return %r : !v
}

// CHECK-LABEL: @bitcast_to_code(
// CHECK-NEXT: arith.constant -3 : i6
// CHECK-NEXT: return
func.func @bitcast_to_code() -> i6 {
  %a = posit.constant -3 : i8 as !posit<6, 1>
  %r = posit.bitcast %a : !posit<6, 1> to i6
  return %r : i6
}

// CHECK-LABEL: @bitcast_to_posit(
// CHECK-NEXT: posit.constant -3 : i8
// CHECK-NEXT: return
func.func @bitcast_to_posit() -> !posit<6, 1> {
  %a = arith.constant -3 : i6
  %r = posit.bitcast %a : i6 to !posit<6, 1>
  return %r : !posit<6, 1>
}

// CHECK-LABEL: @to_float(
// CHECK-NEXT: arith.constant dense<[0.000000e+00, -1.500000e+00, 6.400000e+01, 0x7E00]>
// CHECK-NEXT: return
func.func @to_float() -> vector<4xf16> {
  %a = posit.constant dense<[0, -80, 127, -128]> : vector<4xi8> as !v
  %r = posit.to_float %a : !v to vector<4xf16>
  return %r : vector<4xf16>
}

// CHECK-LABEL: @from_float(
// CHECK-NEXT: posit.constant dense<[65, -1, 127, -128]>
// CHECK-NEXT: return
func.func @from_float() -> !v {
  %x = arith.constant dense<[1.03, -0.0078125, 1.0e9, 0x7F800000]> : vector<4xf32>
  %r = posit.from_float %x : vector<4xf32> to !v
  return %r : !v
}

// CHECK-LABEL: @from_float_truncating(
// CHECK-NEXT: posit.constant dense<[64, -1, 127, -128]>
// CHECK-NEXT: return
func.func @from_float_truncating() -> !v {
  %x = arith.constant dense<[1.03, -0.0078125, 1.0e9, 0x7F800000]> : vector<4xf32>
  %r = posit.from_float %x rounding truncate : vector<4xf32> to !v
  return %r : !v
}

// CHECK-LABEL: @from_float_flushing(
// CHECK-NEXT: posit.constant dense<[65, 0, 127, -128]>
// CHECK-NEXT: return
func.func @from_float_flushing() -> !v {
  %x = arith.constant dense<[1.03, -0.0078125, 1.0e9, 0x7F800000]> : vector<4xf32>
  %r = posit.from_float %x flush : vector<4xf32> to !v
  return %r : !v
}

// CHECK-LABEL: @to_fixed(
// CHECK-NEXT: arith.constant dense<[1, -96, 4096, 0]>
// CHECK-NEXT: return
func.func @to_fixed() -> vector<4xi14> {
  %a = posit.constant dense<[1, -80, 127, -128]> : vector<4xi8> as !v
  %r = posit.to_fixed %a : !v to vector<4xi14>
  return %r : vector<4xi14>
}

// CHECK-LABEL: @to_wide_fixed(
// CHECK-NEXT: arith.constant -79228162514264337593543950336 : i128
// CHECK-NEXT: return
func.func @to_wide_fixed() -> i128 {
  %a = posit.constant -127 : i8 as !posit<8, 3>
  %r = posit.to_fixed %a : !posit<8, 3> to i128
  return %r : i128
}

// CHECK-LABEL: @convert(
// CHECK-NEXT: posit.constant 65 : i8
// CHECK-NEXT: return
func.func @convert() -> !p {
  %a = posit.constant 16639 : i16 as !posit<16, 0>
  %r = posit.convert %a : !posit<16, 0> to !p
  return %r : !p
}

// CHECK-LABEL: @convert_truncating(
// CHECK-NEXT: posit.constant 64 : i8
// CHECK-NEXT: return
func.func @convert_truncating() -> !p {
  %a = posit.constant 16639 : i16 as !posit<16, 0>
  %r = posit.convert %a rounding truncate : !posit<16, 0> to !p
  return %r : !p
}

// CHECK-LABEL: @from_signed(
// CHECK-NEXT: posit.constant dense<[0, 104, -64, -128]>
// CHECK-NEXT: return
func.func @from_signed() -> !v {
  %n = arith.constant dense<[0, 3, -1, -2147483648]> : vector<4xi32>
  %r = posit.from_signed %n : vector<4xi32> to !v
  return %r : !v
}

// CHECK-LABEL: @from_unsigned(
// CHECK-NEXT: posit.constant dense<[0, 104, 127, -128]>
// CHECK-NEXT: return
func.func @from_unsigned() -> !v {
  %n = arith.constant dense<[0, 3, -1, -2147483648]> : vector<4xi32>
  %r = posit.from_unsigned %n : vector<4xi32> to !v
  return %r : !v
}

// CHECK-LABEL: @from_signed_truncating(
// CHECK-NEXT: posit.constant 126 : i8
// CHECK-NEXT: return
func.func @from_signed_truncating() -> !p {
  %n = arith.constant 63 : i64
  %r = posit.from_signed %n rounding truncate : i64 to !p
  return %r : !p
}

// CHECK-LABEL: @to_signed(
// CHECK-NEXT: arith.constant dense<[0, 2, -3, -2147483648]>
// CHECK-NEXT: return
func.func @to_signed() -> vector<4xi32> {
  %a = posit.constant dense<[32, 80, -104, -128]> : vector<4xi8> as !v
  %r = posit.to_signed %a : !v to vector<4xi32>
  return %r : vector<4xi32>
}

// CHECK-LABEL: @to_unsigned(
// CHECK-NEXT: arith.constant dense<[0, 2, -2147483648, -2147483648]>
// CHECK-NEXT: return
func.func @to_unsigned() -> vector<4xi32> {
  %a = posit.constant dense<[-32, 80, -104, -128]> : vector<4xi8> as !v
  %r = posit.to_unsigned %a : !v to vector<4xi32>
  return %r : vector<4xi32>
}

// 64 * 64 + 0.5 * 0.5 - 64 * 64 + 1 * 1, and then 0.5 * 0.5 more, is 1.5.
// CHECK-LABEL: @quire(
// CHECK-NEXT: posit.constant 80 : i8
// CHECK-NEXT: return
func.func @quire() -> !p {
  %a = posit.constant dense<[127, 32, -127, 64]> : vector<4xi8> as !v
  %b = posit.constant dense<[127, 32, 127, 64]> : vector<4xi8> as !v
  %half = posit.constant 32 : i8 as !p
  %0 = posit.quire_clear : !posit.quire<8, 0>
  %1 = posit.quire_mul_add %0, %a, %b : !posit.quire<8, 0>, !v
  %2 = posit.quire_mul_add %1, %half, %half : !posit.quire<8, 0>, !p
  %r = posit.quire_round %2 : !posit.quire<8, 0> to !p
  return %r : !p
}

// CHECK-LABEL: @quire_of_splats(
// CHECK-NEXT: posit.constant 112 : i8
// CHECK-NEXT: return
func.func @quire_of_splats() -> !p {
  %a = posit.constant dense<64> : vector<4xi8> as !v
  %0 = posit.quire_clear : !posit.quire<8, 0>
  %1 = posit.quire_mul_add %0, %a, %a : !posit.quire<8, 0>, !v
  %r = posit.quire_round %1 : !posit.quire<8, 0> to !p
  return %r : !p
}

// CHECK-LABEL: @quire_with_an_unknown_term(
// CHECK: posit.quire_round
func.func @quire_with_an_unknown_term(%x: !p) -> !p {
  %one = posit.constant 64 : i8 as !p
  %0 = posit.quire_clear : !posit.quire<8, 0>
  %1 = posit.quire_mul_add %0, %x, %one : !posit.quire<8, 0>, !p
  %2 = posit.quire_mul_add %1, %one, %one : !posit.quire<8, 0>, !p
  %r = posit.quire_round %2 : !posit.quire<8, 0> to !p
  return %r : !p
}

// The folders of other dialects must not take codes for integers.
// CHECK-LABEL: @moves_of_constants(
// CHECK: vector.shuffle
// CHECK: vector.shape_cast
// CHECK: vector.broadcast
// CHECK: vector.from_elements
func.func @moves_of_constants() -> (vector<2x2x!p>, !v, vector<2x!p>) {
  %a = posit.constant dense<[1, 2, 3, 4]> : vector<4xi8> as !v
  %one = posit.constant 64 : i8 as !p
  %two = posit.constant 96 : i8 as !p
  %0 = vector.shuffle %a, %a [3, 2, 1, 4] : !v, !v
  %1 = vector.shape_cast %0 : !v to vector<2x2x!p>
  %2 = vector.broadcast %one : !p to !v
  %3 = vector.from_elements %one, %two : vector<2x!p>
  return %1, %2, %3 : vector<2x2x!p>, !v, vector<2x!p>
}

// CHECK-LABEL: @resource(
// CHECK-NEXT: posit.constant dense_resource<codes>
// CHECK-NEXT: posit.neg
func.func @resource() -> tensor<2x!p> {
  %a = posit.constant dense_resource<codes> : tensor<2xi8> as tensor<2x!p>
  %r = posit.neg %a : tensor<2x!p>
  return %r : tensor<2x!p>
}
{-# dialect_resources: {builtin: {codes: "0x010000000140"}} #-}
