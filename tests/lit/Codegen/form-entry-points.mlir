// RUN: posit-opt %s --split-input-file --verify-diagnostics \
// RUN:   --posit-form-entry-points | FileCheck %s

// CHECK-NOT: program.entry
// CHECK-LABEL: func.func @main(%arg0: tensor<4xf32>)
// CHECK-NOT: program.decode

// The network reads its first output again, so a copy of it is encoded.
// CHECK-LABEL: func.func @invoke_raw(%arg0: tensor<4x!posit<8, 0>>)
// CHECK-SAME: -> (tensor<4x!posit<8, 0>>, tensor<4x!posit<8, 0>>)
// CHECK: %[[X:.*]] = program.decode(%arg0, #program.raw
// CHECK: %[[A:.*]] = nn.kernel "a"(%[[X]])
// CHECK: %[[B:.*]] = nn.kernel "b"(%[[A]])
// CHECK: %[[COPY:.*]] = nn.kernel "output"(%[[A]])
// CHECK: %[[FIRST:.*]] = program.encode(%[[COPY]],
// CHECK: %[[SECOND:.*]] = program.encode(%[[B]],
// CHECK: return %[[FIRST]], %[[SECOND]]

// CHECK-LABEL: func.func @selftest(%arg0: tensor<4xi8>) attributes {program.samples = [@sample]}
// CHECK: program.decode(%arg0, #program.bytes<table = @table
// CHECK: return{{$}}
#raw = #program.raw<type = !posit<8, 0>, scale = 4.0 : f32>
#bytes = #program.bytes<table = @table, channels = 1, stride = 1>
program.entry "invoke_raw" [#raw, #raw, #raw]
program.entry "selftest" [#bytes, unit, unit] samples [@sample]
!t = tensor<4xf32>
func.func @main(%x: !t) -> (!t, !t) {
  %a = nn.kernel "a"(%x) nodes [] : (!t) -> !t {
  ^bb0(%v: !t):
    nn.yield %v : !t
  }
  %b = nn.kernel "b"(%a) nodes [] : (!t) -> !t {
  ^bb0(%v: !t):
    nn.yield %v : !t
  }
  return %a, %b : !t, !t
}

// -----

// expected-error @+1 {{needs 2 codings}}
program.entry "invoke_raw" [unit]
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

// -----

// expected-error @+1 {{cannot convert tensor 0}}
program.entry "invoke_raw" [#program.raw<type = !posit<8, 0>, scale = 1.0 : f32>]
func.func @main(%x: tensor<4xi32>) {
  return
}

// -----

// expected-error @+1 {{needs a sample for each input}}
program.entry "selftest" [unit] samples []
func.func @main(%x: tensor<4xf32>) {
  return
}

// -----

// expected-error @+1 {{needs a network of one block}}
program.entry "selftest" []
