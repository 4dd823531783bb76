// RUN: posit-opt %s  --posit-to-llvm | %link -I %runtime_headers %S/Inputs/scalars.c -o %t
// RUN: %t | FileCheck %s --match-full-lines

// C passes codes with any bits above their width, and gets them sign-extended.
!p = !posit<6, 1>

// CHECK: -1 * 2 = -20
func.func @multiply(%a: !p, %b: !p) -> !p {
  %r = posit.mul %a, %b : !p
  return %r : !p
}

// CHECK-NEXT: min(-1, 2) = -16
func.func @lesser(%a: !p, %b: !p) -> !p {
  %r = posit.min %a, %b : !p
  return %r : !p
}

// CHECK-NEXT: widened -1 = -16384
func.func @widen(%a: !p) -> !posit<16, 2> {
  %r = posit.convert %a : !p to !posit<16, 2>
  return %r : !posit<16, 2>
}
