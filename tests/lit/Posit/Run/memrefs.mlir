// RUN: posit-opt %s --posit-to-llvm | %jit | FileCheck %s --match-full-lines

// Codes of 5 bits take a byte each, for scalar and vector access alike.
!p = !posit<5, 0>

memref.global "private" @buffer : memref<4x!p> = uninitialized

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %buffer = memref.get_global @buffer : memref<4x!p>
  scf.for %i = %c0 to %c4 step %c1 {
    %n = arith.index_cast %i : index to i32
    %p = posit.from_signed %n : i32 to !p
    memref.store %p, %buffer[%i] : memref<4x!p>
  }
  %all = vector.load %buffer[%c0] : memref<4x!p>, vector<4x!p>
  %negated = posit.neg %all : vector<4x!p>
  vector.transfer_write %negated, %buffer[%c0] : vector<4x!p>, memref<4x!p>
  // CHECK: 0
  // CHECK-NEXT: -1
  // CHECK-NEXT: -2
  // CHECK-NEXT: -3
  scf.for %i = %c0 to %c4 step %c1 {
    %p = memref.load %buffer[%i] : memref<4x!p>
    %n = posit.to_signed %p : !p to i64
    vector.print %n : i64
  }
  return
}
