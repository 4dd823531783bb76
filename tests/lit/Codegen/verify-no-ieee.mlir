// RUN: not posit-opt %s --split-input-file --posit-verify-no-ieee -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=error:

func.func @integers(%a: vector<4xi32>) -> vector<4xi32> {
  %sum = arith.addi %a, %a : vector<4xi32>
  return %sum : vector<4xi32>
}

// -----

// CHECK: error: {{.*}}node 'attention' (Softmax) needs the IEEE operation 'arith.addf', which posit arithmetic rules out
func.func @sum(%p: !llvm.ptr) {
  %a = llvm.load %p : !llvm.ptr -> vector<4xf32>
  %sum = arith.addf %a, %a : vector<4xf32> loc("y"("attention"("Softmax")))
  return
}

// -----

// CHECK: error: code of no ONNX node needs the IEEE operation 'arith.sitofp'
func.func @conversion(%n: i32) {
  %x = arith.sitofp %n : i32 to f16
  return
}
