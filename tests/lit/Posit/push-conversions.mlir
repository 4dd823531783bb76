// RUN: posit-opt %s --posit-push-conversions | FileCheck %s

!p = !posit<8, 1>
!v = vector<4x!p>

// CHECK-LABEL: @toward_loads
// CHECK-NEXT: %[[LOADED:.*]] = vector.load
// CHECK-NEXT: posit.to_float %[[LOADED]]
// CHECK-NEXT: vector.shuffle {{.*}} : vector<4xf32>
// CHECK-NEXT: posit.to_float %arg2
// CHECK-NEXT: vector.broadcast {{.*}} : f32 to vector<4xf32>
// CHECK-NEXT: arith.select
// CHECK-NEXT: vector.extract {{.*}} : f32 from vector<4xf32>
// CHECK-NEXT: return
func.func @toward_loads(%data: memref<?x!p>, %i: index, %p: !p, %c: vector<4xi1>) -> f32 {
  %0 = vector.load %data[%i] : memref<?x!p>, !v
  %1 = vector.shuffle %0, %0 [3, 2, 1, 0] : !v, !v
  %2 = vector.broadcast %p : !p to !v
  %3 = posit.select %c, %1, %2 : vector<4xi1>, !v
  %4 = vector.extract %3[%i] : !p from !v
  %x = posit.to_float %4 : !p to f32
  return %x : f32
}

// CHECK-LABEL: @toward_stores
// CHECK-NEXT: arith.constant dense<1.000000e+00>
// CHECK-NEXT: vector.shuffle {{.*}} : vector<4xf32>
// CHECK-NEXT: arith.select
// CHECK-NEXT: %[[ROUNDED:.*]] = posit.from_float %{{.*}} rounding truncate flush
// CHECK-NEXT: vector.store %[[ROUNDED]]
func.func @toward_stores(%data: memref<?x!p>, %i: index, %x: vector<4xf32>, %y: vector<4xf32>, %c: vector<4xi1>) {
  %ones = posit.constant dense<64> : vector<4xi8> as !v
  %0 = posit.from_float %x rounding truncate flush : vector<4xf32> to !v
  %1 = posit.from_float %y rounding truncate flush : vector<4xf32> to !v
  %2 = vector.shuffle %0, %1 [0, 4, 1, 5] : !v, !v
  %3 = posit.select %c, %2, %ones : vector<4xi1>, !v
  vector.store %3, %data[%i] : memref<?x!p>, !v
  return
}

// CHECK-LABEL: @different_roundings_stay
// CHECK-COUNT-2: posit.from_float
// CHECK-NEXT: posit.select
func.func @different_roundings_stay(%x: f32, %y: f32, %c: i1) -> !p {
  %0 = posit.from_float %x rounding truncate : f32 to !p
  %1 = posit.from_float %y : f32 to !p
  %2 = posit.select %c, %0, %1 : i1, !p
  return %2 : !p
}

// CHECK-LABEL: @meeting_conversions_cancel
// CHECK-NEXT: posit.to_float
// CHECK-NEXT: posit.to_float
// CHECK-NEXT: arith.select
// CHECK-NEXT: return
func.func @meeting_conversions_cancel(%p: !p, %q: !p, %c: i1) -> f32 {
  %x = posit.to_float %p : !p to f32
  %0 = posit.from_float %x : f32 to !p
  %1 = posit.select %c, %0, %q : i1, !p
  %y = posit.to_float %1 : !p to f32
  return %y : f32
}

// The loop carries floats and converts nothing but what it loads.
// CHECK-LABEL: @running_maximum
// CHECK: %[[FIRST:.*]] = posit.to_float %arg2
// CHECK-NEXT: %[[BEST:.*]] = scf.for {{.*}} = %[[FIRST]]) -> (f32)
// CHECK-NEXT: memref.load
// CHECK-NEXT: posit.to_float
// CHECK-NEXT: arith.cmpf
// CHECK-NEXT: arith.select
// CHECK-NEXT: scf.yield
// CHECK: posit.from_float %[[BEST]]
func.func @running_maximum(%data: memref<?x!p>, %n: index, %first: !p) -> !p {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%best = %first) -> !p {
    %p = memref.load %data[%i] : memref<?x!p>
    %x = posit.to_float %p : !p to f32
    %y = posit.to_float %best : !p to f32
    %greater = arith.cmpf ogt, %x, %y : f32
    %next = posit.select %greater, %p, %best : i1, !p
    scf.yield %next : !p
  }
  return %r : !p
}

// CHECK-LABEL: @sum_still_rounds
// CHECK: %[[STEP:.*]] = posit.to_float %arg1
// CHECK: scf.for {{.*}} -> (f32)
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %{{.*}}, %[[STEP]]
// CHECK-NEXT: %[[ROUNDED:.*]] = posit.from_float %[[SUM]]
// CHECK-NEXT: %[[NEXT:.*]] = posit.to_float %[[ROUNDED]]
// CHECK-NEXT: scf.yield %[[NEXT]]
func.func @sum_still_rounds(%n: index, %step: !p, %first: !p) -> !p {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %first) -> !p {
    %x = posit.to_float %sum : !p to f32
    %y = posit.to_float %step : !p to f32
    %z = arith.addf %x, %y : f32
    %next = posit.from_float %z : f32 to !p
    scf.yield %next : !p
  }
  return %r : !p
}

// f32 cannot carry a posit<32,2> that is wanted back.
// CHECK-LABEL: @inexact_carrier
// CHECK: scf.for {{.*}} -> (!posit<32, 2>)
func.func @inexact_carrier(%n: index, %first: !posit<32, 2>) -> !posit<32, 2> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %first) -> !posit<32, 2> {
    %x = posit.to_float %p : !posit<32, 2> to f32
    %y = arith.mulf %x, %x : f32
    %next = posit.from_float %y : f32 to !posit<32, 2>
    scf.yield %next : !posit<32, 2>
  }
  return %r : !posit<32, 2>
}

// CHECK-LABEL: @rounding_stays_out_of_loops
// CHECK: posit.from_float
// CHECK-NEXT: scf.for
func.func @rounding_stays_out_of_loops(%data: memref<?x!p>, %n: index, %x: vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = posit.from_float %x : vector<4xf32> to !v
  scf.for %i = %c0 to %n step %c1 {
    %p = vector.extract %all[%i] : !p from !v
    memref.store %p, %data[%i] : memref<?x!p>
  }
  return
}

// CHECK-LABEL: @branches_and_whiles
// CHECK: scf.if %arg2 -> (f32)
// CHECK: scf.while {{.*}} : (f32) -> f32
// CHECK-NEXT: arith.cmpf
func.func @branches_and_whiles(%p: !p, %q: !p, %c: i1, %limit: f32) -> f32 {
  %first = scf.if %c -> !p {
    scf.yield %p : !p
  } else {
    scf.yield %q : !p
  }
  %last = scf.while (%value = %first) : (!p) -> !p {
    %x = posit.to_float %value : !p to f32
    %less = arith.cmpf olt, %x, %limit : f32
    scf.condition(%less) %value : !p
  } do {
  ^bb0(%value: !p):
    %x = posit.to_float %value : !p to f32
    %twice = arith.addf %x, %x : f32
    %next = posit.from_float %twice : f32 to !p
    scf.yield %next : !p
  }
  %y = posit.to_float %last : !p to f32
  return %y : f32
}
