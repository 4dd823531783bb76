// RUN: posit-opt %s --posit-to-llvm | %jit | FileCheck %s --match-full-lines

!p = !posit<20, 2>

// The first power of two that reaches `limit`, or `limit` if that is NaR.
func.func @power_above(%x: f64) {
  %limit = posit.from_float %x : f64 to !p
  %one = posit.constant 0x40000 : i32 as !p
  cf.br ^test(%one : !p)
^test(%power: !p):
  %below = posit.compare lt, %power, %limit : !p
  %doubled = posit.add %power, %power : !p
  cf.cond_br %below, ^test(%doubled : !p), ^done
^done:
  %nar = posit.constant -524288 : i32 as !p
  %is_nar = posit.compare eq, %limit, %nar : !p
  %result = arith.select %is_nar, %limit, %power : !p
  %y = posit.to_float %result : !p to f64
  vector.print %y : f64
  return
}

func.func @main() {
  // CHECK: 1024
  %thousand = arith.constant 1000.0 : f64
  call @power_above(%thousand) : (f64) -> ()
  // CHECK-NEXT: nan
  %infinity = arith.constant 0x7FF0000000000000 : f64
  call @power_above(%infinity) : (f64) -> ()
  return
}
