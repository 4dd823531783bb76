// RUN: posit-opt %s --nn-reassemble-softmax | FileCheck %s

!rows = tensor<4x8xf32>
!one = tensor<4x1xf32>

// CHECK-LABEL: @with_maximum
// CHECK-NEXT: nn.softmax %arg0 axis 1
// CHECK-NEXT: return
func.func @with_maximum(%x: !rows) -> !rows {
  %max = nn.reduce max %x axes [1] : (!rows) -> !one
  %d = nn.map %x, %max : (!rows, !one) -> !rows {
  ^bb0(%a: f32, %b: f32):
    %c = arith.subf %a, %b : f32
    nn.yield %c : f32
  }
  %e = nn.map %d : (!rows) -> !rows {
  ^bb0(%a: f32):
    %c = math.exp %a : f32
    nn.yield %c : f32
  }
  %sum = nn.reduce sum %e axes [1] : (!rows) -> !one
  %y = nn.map %e, %sum : (!rows, !one) -> !rows {
  ^bb0(%a: f32, %b: f32):
    %c = arith.divf %a, %b : f32
    nn.yield %c : f32
  }
  return %y : !rows
}

// CHECK-LABEL: @logarithm_and_a_near_miss
// CHECK: %[[LOG:.*]] = nn.softmax log %arg0 axis 1
// CHECK-NOT: nn.softmax
// CHECK: return %[[LOG]],
func.func @logarithm_and_a_near_miss(%x: !rows) -> (!rows, !rows) {
  %e = nn.map %x : (!rows) -> !rows {
  ^bb0(%a: f32):
    %c = math.exp %a : f32
    nn.yield %c : f32
  }
  %sum = nn.reduce sum %e axes [1] : (!rows) -> !one
  %log = nn.map %sum : (!one) -> !one {
  ^bb0(%a: f32):
    %c = math.log %a : f32
    nn.yield %c : f32
  }
  %y = nn.map %x, %log : (!rows, !one) -> !rows {
  ^bb0(%a: f32, %b: f32):
    %c = arith.subf %a, %b : f32
    nn.yield %c : f32
  }
  %z = nn.map %x, %sum : (!rows, !one) -> !rows {
  ^bb0(%a: f32, %b: f32):
    %c = arith.divf %a, %b : f32
    nn.yield %c : f32
  }
  return %y, %z : !rows, !rows
}
