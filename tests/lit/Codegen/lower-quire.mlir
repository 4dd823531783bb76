// RUN: posit-opt %s --split-input-file --verify-diagnostics \
// RUN:   --posit-lower-quire=target=phee-p16 | FileCheck %s --check-prefix=XPOSIT
// RUN: posit-opt %s --split-input-file --verify-diagnostics \
// RUN:   --posit-lower-quire=target=rv32imc/hooks=16,2 | FileCheck %s --check-prefix=HOOKS

// A code is loaded straight into a posit register, unless its memory may have changed.
// XPOSIT: has_side_effects {{.*}}".insn r 43, 7, 38, x0, x0, x0 # qclr.s"
// XPOSIT: scf.for {{.*}} -> (!llvm.ptr)
// XPOSIT: pmv.w.x p0{{.*}}.insn i 43, 5, x1, $1 # plw p1{{.*}}qmadd.s p0, p1", "r,*m"
// XPOSIT: qround.s p0{{.*}}pmv.x.w p0", "=r"
// The sum is rounded again without maxpos, which is then put back.
// XPOSIT: qmadd.s
// XPOSIT: qround.s
// XPOSIT: qmadd.s
// HOOKS: %[[QUIRE:.*]] = llvm.alloca
// HOOKS: llvm.call @posit16e2_quire_clear(%[[QUIRE]])
// HOOKS: scf.for {{.*}} iter_args(%[[CARRIED:.*]] = %[[QUIRE]])
// HOOKS: llvm.call @posit16e2_quire_mul_add(%[[CARRIED]], {{.*}}) : (!llvm.ptr, i32, i32)
// HOOKS: llvm.call @posit16e2_quire_round
!p = !posit<16, 2>
!q = !posit.quire<16, 2>
func.func @sum(%a: !llvm.ptr, %b: !llvm.ptr, %one: i32, %count: i32) -> !p {
  %zero = posit.quire_clear : !q
  %sum = scf.for %i = %one to %count step %one iter_args(%q = %zero) -> !q : i32 {
    %x = llvm.load %a : !llvm.ptr -> i16
    llvm.store %x, %b : i16, !llvm.ptr
    %y = llvm.load %b : !llvm.ptr -> i16
    %left = posit.bitcast %x : i16 to !p
    %right = posit.bitcast %y : i16 to !p
    %next = posit.quire_mul_add %q, %left, %right : !q, !p
    scf.yield %next : !q
  }
  %rounded = posit.quire_round %sum : !q to !p
  return %rounded : !p
}

// -----

func.func @two_sums() -> !posit<16, 2> {
  %first = posit.quire_clear : !posit.quire<16, 2>
  %second = posit.quire_clear : !posit.quire<16, 2>
  // expected-error @+1 {{uses a sum that may have left the core's one quire}}
  %p = posit.quire_round %first : !posit.quire<16, 2> to !posit<16, 2>
  return %p : !posit<16, 2>
}

// -----

func.func @another_format() -> !posit<8, 2> {
  %q = posit.quire_clear : !posit.quire<8, 2>
  // expected-error @+1 {{uses a quire of another format than the core's}}
  %p = posit.quire_round %q : !posit.quire<8, 2> to !posit<8, 2>
  return %p : !posit<8, 2>
}

// -----

func.func @another_rounding() -> !posit<16, 2> {
  %q = posit.quire_clear : !posit.quire<16, 2>
  // expected-error @+1 {{rounds in another way than the core}}
  %p = posit.quire_round %q rounding truncate : !posit.quire<16, 2> to !posit<16, 2>
  return %p : !posit<16, 2>
}

// -----

func.func @vectors(%v: vector<4x!posit<16, 2>>) {
  %q = posit.quire_clear : !posit.quire<16, 2>
  // expected-error @+1 {{must be scalar for posit hardware}}
  %r = posit.quire_mul_add %q, %v, %v : !posit.quire<16, 2>, vector<4x!posit<16, 2>>
  return
}

// -----

// What a loop does not change is loaded once, and a sum in range is rounded once.
// XPOSIT-LABEL: @held
// XPOSIT: plw p2
// XPOSIT: scf.for
// XPOSIT: plw p0{{.*}}qmadd.s p0, p2", "*m"
// XPOSIT: qround.s
// XPOSIT-NOT: qround.s
!p = !posit<16, 2>
!q = !posit.quire<16, 2>
func.func @held(%a: !llvm.ptr, %b: !llvm.ptr, %one: i32, %count: i32) -> !p {
  %y = llvm.load %b : !llvm.ptr -> i16
  %zero = posit.quire_clear : !q
  %sum = scf.for %i = %one to %count step %one iter_args(%q = %zero) -> !q : i32 {
    %x = llvm.load %a : !llvm.ptr -> i16
    %left = posit.bitcast %x : i16 to !p
    %right = posit.bitcast %y : i16 to !p
    %next = posit.quire_mul_add %q, %left, %right : !q, !p
    scf.yield %next : !q
  }
  %rounded = posit.quire_round %sum {posit.in_range} : !q to !p
  return %rounded : !p
}
