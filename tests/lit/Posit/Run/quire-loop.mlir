// RUN: posit-opt %s --posit-to-llvm | %jit | FileCheck %s --match-full-lines

!p = !posit<16, 1>
!q = !posit.quire<16, 1>

// Rounding at each step would stall long before 2^20. So many iterations also
// show that the calls leave nothing on the stack.
func.func @count(%one: !p, %steps: index) -> !q {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = posit.quire_clear : !q
  %sum = scf.for %i = %c0 to %steps step %c1 iter_args(%q = %zero) -> !q {
    %next = posit.quire_mul_add %q, %one, %one : !q, !p
    scf.yield %next : !q
  }
  return %sum : !q
}

func.func @main() {
  %one = posit.constant 0x4000 : i16 as !p
  %steps = arith.constant 1048576 : index
  %sum = call @count(%one, %steps) : (!p, index) -> !q
  %p = posit.quire_round %sum : !q to !p
  %n = posit.to_signed %p : !p to i32
  // CHECK: 1048576
  vector.print %n : i32
  return
}
