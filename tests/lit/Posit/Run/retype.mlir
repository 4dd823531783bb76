// RUN: posit-opt %s --posit-retype='width=8 es=0' --posit-to-llvm | %jit | FileCheck %s --match-full-lines --check-prefix=NEAREST
// RUN: posit-opt %s --posit-retype='width=8 es=0' --posit-lower-to-float --posit-to-llvm | %jit | FileCheck %s --match-full-lines --check-prefix=NEAREST
// RUN: posit-opt %s --posit-retype='width=8 es=0 rounding=truncate' --posit-to-llvm | %jit | FileCheck %s --match-full-lines --check-prefix=TRUNCATE
// RUN: posit-opt %s --posit-retype='width=32 es=2' --posit-to-llvm | %jit | FileCheck %s --match-full-lines --check-prefix=WIDE

// Adds 0.75 twelve times. In posit<8,0> the step is 0.5 from 4 to 8, where ties
// go to even: ... 3.75, 4.5, 5, 6, 7, 8. Truncation gains 0.5 each time.
// NEAREST: 8
// TRUNCATE: 7
// WIDE: 9
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  %zero = arith.constant 0.0 : f32
  %term = arith.constant 0.75 : f32
  %sum = scf.for %i = %c0 to %c12 step %c1 iter_args(%s = %zero) -> f32 {
    %next = arith.addf %s, %term : f32
    scf.yield %next : f32
  }
  %n = arith.fptosi %sum : f32 to i32
  vector.print %n : i32
  return
}
