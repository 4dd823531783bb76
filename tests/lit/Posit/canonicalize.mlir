// RUN: posit-opt %s --canonicalize --cse | FileCheck %s

!p = !posit<8, 1>

// CHECK-LABEL: @exact_round_trip(
// CHECK-NEXT: return %arg0
func.func @exact_round_trip(%p: !p) -> !p {
  %x = posit.to_float %p : !p to f16
  %q = posit.from_float %x rounding truncate flush : f16 to !p
  return %q : !p
}

// CHECK-LABEL: @round_trip_loses_precision(
// CHECK-NEXT: posit.to_float
// CHECK-NEXT: posit.from_float
func.func @round_trip_loses_precision(%p: !posit<27, 0>) -> !posit<27, 0> {
  %x = posit.to_float %p : !posit<27, 0> to f32
  %q = posit.from_float %x : f32 to !posit<27, 0>
  return %q : !posit<27, 0>
}

// CHECK-LABEL: @round_trip_overflows(
// CHECK-NEXT: posit.to_float
// CHECK-NEXT: posit.from_float
func.func @round_trip_overflows(%p: !posit<10, 1>) -> !posit<10, 1> {
  %x = posit.to_float %p : !posit<10, 1> to f16
  %q = posit.from_float %x : f16 to !posit<10, 1>
  return %q : !posit<10, 1>
}

// CHECK-LABEL: @rounding_stays(
// CHECK-NEXT: posit.from_float
// CHECK-NEXT: posit.to_float
func.func @rounding_stays(%x: f16) -> f16 {
  %p = posit.from_float %x : f16 to !posit<32, 2>
  %y = posit.to_float %p : !posit<32, 2> to f16
  return %y : f16
}

// CHECK-LABEL: @widening(
// CHECK-NEXT: %[[X:.*]] = posit.to_float %arg0 : !posit<8, 1> to f32
// CHECK-NEXT: return %arg0, %[[X]]
func.func @widening(%p: !p) -> (!p, f32) {
  %wide = posit.convert %p : !p to !posit<9, 2>
  %q = posit.convert %wide : !posit<9, 2> to !p
  %x = posit.to_float %wide : !posit<9, 2> to f32
  return %q, %x : !p, f32
}

// posit<12,0> has more bits than posit<8,1>, but less range.
// CHECK-LABEL: @no_widening(
// CHECK-COUNT-4: posit.convert
func.func @no_widening(%p: !p) -> (!p, !p) {
  %0 = posit.convert %p : !p to !posit<12, 0>
  %1 = posit.convert %0 : !posit<12, 0> to !p
  %2 = posit.convert %p : !p to !posit<8, 2>
  %3 = posit.convert %2 : !posit<8, 2> to !p
  return %1, %3 : !p, !p
}

// CHECK-LABEL: @equal_roundings_merge(
// CHECK-NEXT: %[[NEAREST:.*]] = posit.from_float %arg0 :
// CHECK-NEXT: %[[TRUNCATED:.*]] = posit.from_float %arg0 rounding truncate :
// CHECK-NEXT: return %[[NEAREST]], %[[NEAREST]], %[[TRUNCATED]]
func.func @equal_roundings_merge(%x: f32) -> (!p, !p, !p) {
  %0 = posit.from_float %x : f32 to !p
  %1 = posit.from_float %x rounding nearest : f32 to !p
  %2 = posit.from_float %x rounding truncate : f32 to !p
  return %0, %1, %2 : !p, !p, !p
}

// CHECK-LABEL: @identities(
// CHECK-NEXT: %[[ABS:.*]] = posit.abs %arg0
// CHECK-NEXT: return %[[ABS]]
func.func @identities(%p: !p, %other: !p, %c: i1) -> !p {
  %true = arith.constant true
  %false = arith.constant false
  %0 = posit.bitcast %p : !p to i8
  %1 = posit.bitcast %0 : i8 to !p
  %2 = posit.neg %1 : !p
  %3 = posit.neg %2 : !p
  %4 = posit.select %c, %3, %p : i1, !p
  %5 = posit.select %true, %4, %other : i1, !p
  %6 = posit.select %false, %other, %5 : i1, !p
  %7 = posit.abs %6 : !p
  %8 = posit.abs %7 : !p
  return %8 : !p
}
