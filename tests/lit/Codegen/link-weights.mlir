// RUN: posit-opt %s --posit-link-weights | FileCheck %s

// Weights come before their table, what is shared is placed once, and what is
// unused is dropped. The last bytes are there for a vector load to read.
// CHECK: program.constant @linked_weights align 64 overread 0 dense_resource<weights> : tensor<11xi8>
// CHECK-NOT: program.constant
// CHECK: program.address @linked_weights at 4
// CHECK: program.address @linked_weights at 0
// CHECK: program.dispatch {{.*}}weight_bytes = 11
// CHECK: program.dispatch
// CHECK-NOT: weight_bytes
// CHECK: weights: "0x400000000102030007070707000000"
program.constant @unused align 8 overread 0 dense<9> : tensor<8xi8>
program.constant @table align 4 overread 0 dense<7> : tensor<4xi8>
program.constant @w align 8 overread 8 dense<[1, 2, 3]> : tensor<3xi8>
func.func private @layer(!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
!b = memref<4xf32>
func.func @main(%y: !b {program.output}) {
  %t = program.address @table at 0
  %w = program.address @w at 0
  program.dispatch @layer(%t, %w) into %y : (!llvm.ptr, !llvm.ptr) -> !b
  program.dispatch @layer(%t, %w) into %y : (!llvm.ptr, !llvm.ptr) -> !b
  return
}
