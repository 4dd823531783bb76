// RUN: posit-opt %s --posit-retype='width=16 es=1' --posit-to-llvm | %link -I %runtime_headers %S/Inputs/norm.c -o %t
// RUN: %t | FileCheck %s --match-full-lines

// CHECK: 13
func.func @norm(%a: f32, %b: f32, %c: f32) -> f32 {
  %v = vector.from_elements %a, %b, %c : vector<3xf32>
  %squares = arith.mulf %v, %v : vector<3xf32>
  %sum = vector.reduction <add>, %squares : vector<3xf32> into f32
  %root = math.sqrt %sum : f32
  return %root : f32
}
