// RUN: posit-opt %s --posit-to-llvm | %jit | FileCheck %s --match-full-lines

// Half of minpos is 2^-7, or 0x2000 as an f16.
func.func @encode(%bits: vector<4xi16>) {
  %x = arith.bitcast %bits : vector<4xi16> to vector<4xf16>
  %p = posit.from_float %x flush : vector<4xf16> to vector<4x!posit<8, 0>>
  %codes = posit.bitcast %p : vector<4x!posit<8, 0>> to vector<4xi8>
  // CHECK: ( 0, 1, 0, -1 )
  vector.print %codes : vector<4xi8>

  // Here it is 2^-25, below the least f16.
  %least = arith.constant dense<[0, 1]> : vector<2xi16>
  %y = arith.bitcast %least : vector<2xi16> to vector<2xf16>
  %q = posit.from_float %y flush : vector<2xf16> to vector<2x!posit<8, 2>>
  %wide = posit.bitcast %q : vector<2x!posit<8, 2>> to vector<2xi8>
  // CHECK-NEXT: ( 0, 1 )
  vector.print %wide : vector<2xi8>
  return
}

func.func @main() {
  %bits = arith.constant dense<[0x2000, 0x2001, 0xA000, 0xA001]> : vector<4xi16>
  call @encode(%bits) : (vector<4xi16>) -> ()
  return
}
