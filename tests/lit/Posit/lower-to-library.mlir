// RUN: posit-opt %s --posit-lower-to-library --split-input-file | FileCheck %s --implicit-check-not='!posit' --implicit-check-not=llvm.call

// CHECK: llvm.func @__posit_add_i8(i32, i8 {llvm.zeroext}, i8 {llvm.zeroext}) -> i8
// CHECK: func.func @scalar(%[[A:.*]]: i8, %[[B:.*]]: i8) -> i8
// CHECK: %[[FORMAT:.*]] = llvm.mlir.constant([[#%u,0x10108]] : i32)
// CHECK: %[[SUM:.*]] = llvm.call @__posit_add_i8(%[[FORMAT]], %[[A]], %[[B]])
// CHECK: return %[[SUM]]
func.func @scalar(%a: !posit<8, 1, truncate>, %b: !posit<8, 1, truncate>) -> !posit<8, 1, truncate> {
  %r = posit.add %a, %b : !posit<8, 1, truncate>
  return %r : !posit<8, 1, truncate>
}

// -----

// CHECK-LABEL: func.func @one_call_for_all_lanes
// CHECK: llvm.call @[[WRAPPER:.*]](%{{.*}}) : (vector<32xi16>) -> vector<32xi16>
// CHECK: llvm.func internal @[[WRAPPER]](
// CHECK: %[[COUNT:.*]] = llvm.mlir.constant(32 : i64)
// CHECK: llvm.call @__posit_exp_array_i16({{.*}}, %[[COUNT]])
func.func @one_call_for_all_lanes(%a: vector<4x8x!posit<12, 1>>) -> vector<4x8x!posit<12, 1>> {
  %r = posit.exp %a : vector<4x8x!posit<12, 1>>
  return %r : vector<4x8x!posit<12, 1>>
}

// -----

!v = vector<8x!posit<8, 1>>

// CHECK-LABEL: func.func @no_call
// CHECK: arith.maxsi {{.*}} : vector<8xi8>
// CHECK: arith.cmpi sle, {{.*}} : vector<8xi8>
func.func @no_call(%x: vector<8xf32>) -> vector<8xf32> {
  %a = posit.from_float %x : vector<8xf32> to !v
  %b = posit.neg %a : !v
  %c = posit.max %a, %b : !v
  %d = posit.compare le, %a, %c : !v
  %e = posit.select %d, %a, %b : vector<8xi1>, !v
  %y = posit.to_float %e : !v to vector<8xf32>
  return %y : vector<8xf32>
}

// -----

// CHECK: func.func private @types(memref<?xi32>, tensor<2xi8>, vector<4xi32>)
func.func private @types(memref<?x!posit<17, 0>>, tensor<2x!posit<3, 0>>, !posit.quire<8, 2>)
