// RUN: posit-opt %s --posit-merge-kernels | FileCheck %s

// CHECK: func.func private @map.0
// CHECK: func.func private @map.1
// CHECK-NEXT: arith.constant 1
// CHECK-NOT: func.func private
// CHECK: program.dispatch @map.0
// CHECK-NEXT: program.dispatch @map.0
// CHECK-NEXT: program.dispatch @map.1
func.func private @map.0(%y: !llvm.ptr) -> i32 {
  %status = arith.constant 0 : i32
  return %status : i32
}
func.func private @map.1(%y: !llvm.ptr) -> i32 {
  %status = arith.constant 0 : i32
  return %status : i32
}
func.func private @map.2(%y: !llvm.ptr) -> i32 {
  %status = arith.constant 1 : i32
  return %status : i32
}
func.func @main(%y: memref<4xf32> {program.output}) {
  program.dispatch @map.0() into %y : memref<4xf32>
  program.dispatch @map.1() into %y : memref<4xf32>
  program.dispatch @map.2() into %y : memref<4xf32>
  return
}
