// RUN: posit-opt %s --split-input-file --posit-lower-to-integers=target=x86-64-v3 \
// RUN:   | FileCheck %s

// Twelve lanes are two calls of the routine for one register.
// CHECK-LABEL: func.func @square
// CHECK: llvm.load %{{.*}} -> vector<12xi32>
// CHECK-COUNT-2: call @real.from_f32.x8
// CHECK-COUNT-2: call @real.multiply.x8
// CHECK-COUNT-2: call @real.to_f32.x8
// CHECK: llvm.store %{{.*}} : vector<12xi32>
// CHECK-NOT: xf32
func.func @square(%p: !llvm.ptr) {
  %x = llvm.load %p : !llvm.ptr -> vector<12xf32>
  %y = arith.mulf %x, %x : vector<12xf32>
  llvm.store %y, %p : vector<12xf32>, !llvm.ptr
  return
}

// -----

// A float that is only moved stays a bit pattern.
// CHECK-LABEL: func.func @choose
// CHECK-NOT: call
// CHECK: arith.select %{{.*}} : i32
// CHECK-NOT: call
// CHECK: return
func.func @choose(%p: !llvm.ptr, %keeps: i1) {
  %x = llvm.load %p : !llvm.ptr -> f32
  %mask = arith.constant 0xFF800000 : f32
  %y = arith.select %keeps, %x, %mask : f32
  llvm.store %y, %p : f32, !llvm.ptr
  return
}

// -----

// An op with no integer form is left for the check.
// CHECK-LABEL: func.func @unknown
// CHECK: math.cbrt
func.func @unknown(%p: !llvm.ptr) {
  %x = llvm.load %p : !llvm.ptr -> f32
  %y = math.cbrt %x : f32
  llvm.store %y, %p : f32, !llvm.ptr
  return
}
