// RUN: posit-opt %s --posit-to-llvm | %jit | FileCheck %s --match-full-lines

// From the self-checking programs of the PERCIVAL and PHEE cores. Operands pass
// through calls, so that nothing is folded.

!p8 = !posit<8, 2>
!p32 = !posit<32, 2>

func.func @show8(%p: !p8) {
  %code = posit.bitcast %p : !p8 to i8
  %wide = arith.extui %code : i8 to i64
  vector.print %wide : i64
  return
}

func.func @show32(%p: !p32) {
  %code = posit.bitcast %p : !p32 to i32
  %wide = arith.extui %code : i32 to i64
  vector.print %wide : i64
  return
}

func.func @add8(%a: !p8, %b: !p8) {
  %r = posit.add %a, %b : !p8
  call @show8(%r) : (!p8) -> ()
  return
}

func.func @sub8(%a: !p8, %b: !p8) {
  %r = posit.sub %a, %b : !p8
  call @show8(%r) : (!p8) -> ()
  return
}

func.func @mul8(%a: !p8, %b: !p8) {
  %r = posit.mul %a, %b : !p8
  call @show8(%r) : (!p8) -> ()
  return
}

func.func @div8(%a: !p8, %b: !p8) {
  %r = posit.div %a, %b : !p8
  call @show8(%r) : (!p8) -> ()
  return
}

func.func @from_integer8(%n: i32) {
  %r = posit.from_signed %n : i32 to !p8
  call @show8(%r) : (!p8) -> ()
  return
}

// 1 * 1 + 3 * 3 - 1 * 3, and its negative.
func.func @quire8(%a: i32, %b: i32) {
  %one = posit.from_signed %a : i32 to !p8
  %three = posit.from_signed %b : i32 to !p8
  %minus_one = posit.neg %one : !p8
  %q0 = posit.quire_clear : !posit.quire<8, 2>
  %q1 = posit.quire_mul_add %q0, %one, %one : !posit.quire<8, 2>, !p8
  %q2 = posit.quire_mul_add %q1, %three, %three : !posit.quire<8, 2>, !p8
  %q3 = posit.quire_mul_add %q2, %minus_one, %three : !posit.quire<8, 2>, !p8
  %sum = posit.quire_round %q3 : !posit.quire<8, 2> to !p8
  %negated = posit.neg %sum : !p8
  call @show8(%sum) : (!p8) -> ()
  call @show8(%negated) : (!p8) -> ()
  return
}

func.func @add32(%a: !p32, %b: !p32) {
  %r = posit.add %a, %b : !p32
  call @show32(%r) : (!p32) -> ()
  return
}

func.func @mul32(%a: !p32, %b: !p32) {
  %r = posit.mul %a, %b : !p32
  call @show32(%r) : (!p32) -> ()
  return
}

func.func @div32(%a: !p32, %b: !p32) {
  %r = posit.div %a, %b : !p32
  call @show32(%r) : (!p32) -> ()
  return
}

func.func @from_integer32(%n: i32) {
  %r = posit.from_signed %n : i32 to !p32
  call @show32(%r) : (!p32) -> ()
  return
}

// 1 * 1 + 3 * 3 - 1 * 3, and its negative.
func.func @quire32(%a: i32, %b: i32) {
  %one = posit.from_signed %a : i32 to !p32
  %three = posit.from_signed %b : i32 to !p32
  %minus_one = posit.neg %one : !p32
  %q0 = posit.quire_clear : !posit.quire<32, 2>
  %q1 = posit.quire_mul_add %q0, %one, %one : !posit.quire<32, 2>, !p32
  %q2 = posit.quire_mul_add %q1, %three, %three : !posit.quire<32, 2>, !p32
  %q3 = posit.quire_mul_add %q2, %minus_one, %three : !posit.quire<32, 2>, !p32
  %sum = posit.quire_round %q3 : !posit.quire<32, 2> to !p32
  %negated = posit.neg %sum : !p32
  call @show32(%sum) : (!p32) -> ()
  call @show32(%negated) : (!p32) -> ()
  return
}

func.func @main() {
  %x7F939D17 = posit.constant 0x7F939D17 : i32 as !p32
  %x7F6EC2BF = posit.constant 0x7F6EC2BF : i32 as !p32
  // CHECK: [[#%u,0x7F99756F]]
  call @add32(%x7F939D17, %x7F6EC2BF) : (!p32, !p32) -> ()
  %x6F10A532 = posit.constant 0x6F10A532 : i32 as !p32
  %x7B9B7665 = posit.constant 0x7B9B7665 : i32 as !p32
  // CHECK-NEXT: [[#%u,0x7EDAD7ED]]
  call @mul32(%x6F10A532, %x7B9B7665) : (!p32, !p32) -> ()
  // CHECK-NEXT: [[#%u,0x1065495C]]
  call @div32(%x6F10A532, %x7B9B7665) : (!p32, !p32) -> ()
  %x56 = posit.constant 0x56 : i8 as !p8
  %x45 = posit.constant 0x45 : i8 as !p8
  // CHECK-NEXT: [[#%u,0x59]]
  call @add8(%x56, %x45) : (!p8, !p8) -> ()
  // CHECK-NEXT: [[#%u,0x53]]
  call @sub8(%x56, %x45) : (!p8, !p8) -> ()
  %x6F = posit.constant 0x6F : i8 as !p8
  %x78 = posit.constant 0x78 : i8 as !p8
  // CHECK-NEXT: [[#%u,0x7E]]
  call @mul8(%x6F, %x78) : (!p8, !p8) -> ()
  %x8E = posit.constant 0x8E : i8 as !p8
  // CHECK-NEXT: [[#%u,0x84]]
  call @mul8(%x6F, %x8E) : (!p8, !p8) -> ()
  // CHECK-NEXT: [[#%u,0x1F]]
  call @div8(%x6F, %x78) : (!p8, !p8) -> ()
  // CHECK-NEXT: [[#%u,0x61]]
  call @div8(%x78, %x6F) : (!p8, !p8) -> ()
  %n658124290 = arith.constant 658124290 : i32
  // CHECK-NEXT: [[#%u,0x7F939D17]]
  call @from_integer32(%n658124290) : (i32) -> ()
  %n65890 = arith.constant 65890 : i32
  // CHECK-NEXT: [[#%u,0x7C]]
  call @from_integer8(%n65890) : (i32) -> ()
  %n198700 = arith.constant 198700 : i32
  // CHECK-NEXT: [[#%u,0x7D]]
  call @from_integer8(%n198700) : (i32) -> ()
  %n3458897 = arith.constant 3458897 : i32
  // CHECK-NEXT: [[#%u,0x7E]]
  call @from_integer8(%n3458897) : (i32) -> ()
  %n1 = arith.constant 1 : i32
  %n3 = arith.constant 3 : i32
  // CHECK-NEXT: [[#%u,0x56000000]]
  // CHECK-NEXT: [[#%u,0xAA000000]]
  call @quire32(%n1, %n3) : (i32, i32) -> ()
  // CHECK-NEXT: [[#%u,0x56]]
  // CHECK-NEXT: [[#%u,0xAA]]
  call @quire8(%n1, %n3) : (i32, i32) -> ()
  return
}
