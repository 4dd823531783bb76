// RUN: posit-opt %s --split-input-file --verify-diagnostics \
// RUN:   --posit-emit-entry-points="target=cortex-m4 name=net" | FileCheck %s

// CHECK: program.weights = dense<5> : tensor<4xi8>
// CHECK: llvm.mlir.global external constant @net_weights
// CHECK-LABEL: func.func @net_trace
// CHECK-LABEL: func.func @net_invoke(
// CHECK: call @find_highest_rank.4.7fc00000
// CHECK: llvm.mlir.addressof @net_weights
// CHECK: call @layer
// CHECK: call @fill_with_nan.4.7fc00000
// CHECK-LABEL: func.func @net_invoke_raw
// CHECK: call @find_highest_rank.4.80
// CHECK: call @fill_with_nan.4.80
// CHECK-LABEL: func.func @net_run
// CHECK-LABEL: func.func @net_arena_bytes() -> i32
// CHECK-NEXT: llvm.mlir.constant(64 : i32)
#arena = #program.arena<bytes = 64, lower_bound = 64, input_offset = 0, input_bytes = 0>
#check = #program.check<nan>
!f = memref<4xf32>
!p = memref<4x!posit<8, 0>>
module attributes {program.arena = #arena} {
  program.constant @all align 64 overread 0 dense<5> : tensor<4xi8>
  func.func private @layer(!llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  func.func @main(%x: !f {program.check = #check}, %y: !f {program.output}) {
    %w = program.address @all at 0
    program.dispatch @layer(%x, %w) into %y : (!f, !llvm.ptr) -> !f
    return
  }
  func.func @invoke_raw(%x: !p {program.check = #check}, %y: !p {program.output}) {
    %w = program.address @all at 0
    program.dispatch @layer(%x, %w) into %y : (!p, !llvm.ptr) -> !p
    return
  }
}

// -----

// expected-error @+1 {{has no arena; run --posit-plan-arena first}}
module {
  func.func @main() {
    return
  }
}

// -----

#arena = #program.arena<bytes = 0, lower_bound = 0, input_offset = 0, input_bytes = 0>
// expected-error @+1 {{needs one constant; run --posit-link-weights first}}
module attributes {program.arena = #arena} {
  func.func @main() {
    return
  }
}

// -----

#arena = #program.arena<bytes = 2147483647, lower_bound = 0, input_offset = 0, input_bytes = 0>
// expected-error @+1 {{take 2147483651 bytes, too many for the 32-bit offsets of cortex-m4}}
module attributes {program.arena = #arena} {
  program.constant @all align 64 overread 0 dense<5> : tensor<4xi8>
  func.func @main() {
    return
  }
}
