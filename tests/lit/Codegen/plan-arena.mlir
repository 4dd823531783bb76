// RUN: posit-opt %s --posit-plan-arena | FileCheck %s

// The second result is written over the first. The third cannot be, as the last
// dispatch reads both.
// CHECK: #program.arena<bytes = 512, lower_bound = 512,
// CHECK: program.buffer at 256
// CHECK: program.buffer at 256
// CHECK: program.buffer at 384
// CHECK: program.scratch 100 at 0 stride 128
!b = memref<32xf32>
func.func private @unary(!llvm.ptr, !llvm.ptr) -> i32
func.func private @threaded(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, i64, i64) -> i32
func.func @main(%x: !b, %y: !b {program.output}) {
  %a = program.buffer : !b
  program.dispatch @unary(%x) into %a {in_place = array<i64: 0>} : (!b) -> !b
  %b = program.buffer : !b
  program.dispatch @unary(%a) into %b {in_place = array<i64: 0>} : (!b) -> !b
  %c = program.buffer : !b
  program.dispatch @unary(%b) into %c {in_place = array<i64: 0>} : (!b) -> !b
  %s = program.scratch 100
  program.dispatch @threaded(%b, %c, %s) into %y {threads = 2}
      : (!b, !b, !llvm.ptr) -> !b
  return
}
