// RUN: posit-opt %s --posit-choose-nan-checks | FileCheck %s

// The first input reaches the layer as it is, the second through a clip, and
// the third not at all. A cast would hide the layer's NaN, so it is guarded.
// CHECK: %arg0: tensor<2x2xf32> {program.check = #program.check<nan_and_infinity>}
// CHECK-SAME: %arg1: tensor<2x2xf32> {program.check = #program.check<nan>}
// CHECK-SAME: %arg2: tensor<2x2xf32>)
// CHECK: nn.matmul
// CHECK: nn.guard {{.*}}not_finite
// CHECK: arith.fptosi
!t = tensor<2x2xf32>
!i = tensor<2x2xi32>
func.func @main(%plain: !t, %clipped: !t, %late: !t) -> !i {
  %w = nn.constant "w" dense<1.0> : !t
  %c = nn.map %clipped, %w : (!t, !t) -> !t {
  ^bb0(%a: f32, %b: f32):
    %least = arith.minimumf %a, %b : f32
    nn.yield %least : f32
  }
  %x = nn.map %plain, %c : (!t, !t) -> !t {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    nn.yield %sum : f32
  }
  %p = nn.matmul %x, %w : (!t, !t) -> !t
  %y = nn.map %p, %late : (!t, !t) -> !i {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    %whole = arith.fptosi %sum : f32 to i32
    nn.yield %whole : i32
  }
  return %y : !i
}
