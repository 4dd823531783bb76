// RUN: posit-opt %s --split-input-file --verify-diagnostics \
// RUN:   --posit-form-entry-points --posit-emit-kernels=target=x86-64-v3 \
// RUN:   | FileCheck %s

// CHECK: program.constant @table.0 align 4 overread 0 dense<[0, 0, 0, 63]>
// CHECK-LABEL: func.func private @copy_8_p8e1.0
// CHECK: llvm.load {{.*}} -> vector<8xf32>
// CHECK-LABEL: func.func private @copy_8_f32.1

// Only the kernel that reads the input has a second form, in whole vectors.
// CHECK-LABEL: func.func private @copy_8_p8e1.2
// CHECK: llvm.load {{.*}} -> vector<8xi16>
// CHECK: posit.to_float {{.*}}program.boundary
// CHECK-NOT: func.func private

// CHECK-LABEL: func.func @main(%arg0: memref<8xf32>, %arg1: memref<8xf32> {program.output})
// CHECK: %[[A:.*]] = program.buffer : memref<8x!posit<8, 1>>
// CHECK: %[[TABLE:.*]] = program.address @table.0 at 0
// CHECK: program.dispatch @copy_8_p8e1.0(%arg0, %[[TABLE]]) into %[[A]]
// CHECK: program.dispatch @copy_8_f32.1(%[[A]], %{{.*}}) into %arg1
// CHECK-LABEL: func.func @invoke_raw(%arg0: memref<8x!posit<16, 1>>,
// CHECK: program.address @table.0
// CHECK: program.dispatch @copy_8_p8e1.2
// CHECK: program.dispatch @copy_8_f32.1
program.entry "invoke_raw"
    [#program.raw<type = !posit<16, 1>, scale = 1.0 : f32>, unit]
!t = tensor<8xf32>
!s = tensor<1xf32>
!codes = tensor<8x!posit<8, 1>>
func.func @main(%x: !t) -> !t {
  %two = nn.constant "two" dense<2.0> : !s
  %a = nn.kernel "a"(%x, %two) nodes [] : (!t, !s) -> !codes {
  ^bb0(%v: !t, %s: !s):
    %q = posit.quantize %v, %s : !t, !s to !codes
    nn.yield %q : !codes
  }
  %b = nn.kernel "b"(%a, %two) nodes [] : (!codes, !s) -> !t {
  ^bb0(%c: !codes, %s: !s):
    %v = posit.dequantize %c, %s : !codes, !s to !t
    nn.yield %v : !t
  }
  return %b : !t
}

// -----

#plan = #program.tiles<dot = "fma", rows = 2, columns = 8, band_rows = 2,
    rounds_input = false segments [<channels = 2, repeats = 1, unit = 1.0 : f32>]>
!t = tensor<2x2xf32>
func.func @unpacked(%x: !t) -> !t {
  %w = nn.constant "w" dense<1.0> : !t
  %y = nn.kernel "y"(%x, %w) nodes [] : (!t, !t) -> !t {
  ^bb0(%a: !t, %b: !t):
    // expected-error @+1 {{is not packed; run --posit-pack-weights first}}
    %p = nn.matmul %a, %b {program.plan = #plan} : (!t, !t) -> !t
    nn.yield %p : !t
  }
  return %y : !t
}
