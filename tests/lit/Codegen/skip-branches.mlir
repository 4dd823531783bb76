// RUN: posit-opt %s --posit-skip-branches | FileCheck %s

// CHECK: nn.kernel "shared"(%arg0) nodes [] :
// CHECK: nn.kernel "hidden"(%{{.*}}, %arg1) nodes [] {program.only_if = array<i1: true>}
// CHECK: nn.kernel "y"({{.*}}, %arg1, %arg1) nodes [] {program.product_only_if = array<i1: true>}
!t = tensor<2x2xf32>
!c = tensor<1x1xi8>
func.func @main(%x: !t, %c: !c) -> !t {
  %shared = nn.kernel "shared"(%x) nodes [] : (!t) -> !t {
  ^bb0(%a: !t):
    %p = nn.matmul %a, %a : (!t, !t) -> !t
    nn.yield %p : !t
  }
  %hidden = nn.kernel "hidden"(%shared) nodes [] : (!t) -> !t {
  ^bb0(%a: !t):
    %p = nn.matmul %a, %a : (!t, !t) -> !t
    nn.yield %p : !t
  }
  %y = nn.kernel "y"(%hidden, %shared, %c) nodes [] : (!t, !t, !c) -> !t {
  ^bb0(%a: !t, %b: !t, %condition: !c):
    %p = nn.matmul %a, %a : (!t, !t) -> !t
    %chosen = nn.map %condition, %p, %b : (!c, !t, !t) -> !t {
    ^bb0(%flag: i8, %first: f32, %second: f32):
      %zero = arith.constant 0 : i8
      %holds = arith.cmpi ne, %flag, %zero : i8
      %result = arith.select %holds, %first, %second : f32
      nn.yield %result : f32
    }
    nn.yield %chosen : !t
  }
  return %y : !t
}
