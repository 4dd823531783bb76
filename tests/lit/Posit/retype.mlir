// RUN: posit-opt %s --posit-retype="width=8 es=0" | FileCheck %s --implicit-check-not=f32 --implicit-check-not=f64
// RUN: posit-opt %s --posit-retype="width=8 es=0" --canonicalize | FileCheck %s --check-prefix=VALUE
// RUN: posit-opt %s --posit-retype="width=12 es=1 rounding=truncate" | FileCheck %s --check-prefix=TRUNCATE
// RUN: not posit-opt %s --posit-retype="width=8 es=5" 2>&1 | FileCheck %s --check-prefix=ILLEGAL

// ILLEGAL: error: posit<8,5> is not a valid format: es must be 0 to 3

// CHECK-LABEL: @elementwise(%arg0: !posit<8, 0>, %arg1: i1) -> !posit<8, 0>
// TRUNCATE: @elementwise(%arg0: !posit<12, 1, truncate>
func.func @elementwise(%x: f32, %c: i1) -> f64 {
  // CHECK-NEXT: posit.constant 80 : i8
  %k = arith.constant 1.5 : f32
  // CHECK-NEXT: posit.add
  %0 = arith.addf %k, %x : f32
  // CHECK-NEXT: posit.sub
  %1 = arith.subf %0, %x : f32
  // CHECK-NEXT: posit.mul
  %2 = arith.mulf %1, %x : f32
  // CHECK-NEXT: posit.div
  %3 = arith.divf %2, %x : f32
  // CHECK-NEXT: posit.max
  %4 = arith.maxnumf %3, %x : f32
  // CHECK-NEXT: posit.min
  %5 = arith.minimumf %4, %x : f32
  // CHECK-NEXT: posit.pow
  %6 = math.powf %5, %x : f32
  // CHECK-NEXT: posit.fma
  %7 = math.fma %6, %x, %x : f32
  // CHECK-NEXT: posit.neg
  %8 = arith.negf %7 : f32
  // CHECK-NEXT: posit.abs
  %9 = math.absf %8 : f32
  // CHECK-NEXT: posit.round_even
  %10 = math.roundeven %9 : f32
  // CHECK-NEXT: posit.sqrt
  %11 = math.sqrt %10 : f32
  // CHECK-NEXT: posit.floor
  %12 = math.floor %11 : f32
  // CHECK-NEXT: posit.ceil
  %13 = math.ceil %12 : f32
  // CHECK-NEXT: posit.exp
  %14 = math.exp %13 : f32
  // CHECK-NEXT: posit.log
  %15 = math.log %14 : f32
  // CHECK-NEXT: posit.tanh
  %16 = math.tanh %15 : f32
  // CHECK-NEXT: posit.erf
  %17 = math.erf %16 : f32
  // CHECK-NEXT: posit.sin
  %18 = math.sin %17 : f32
  // CHECK-NEXT: posit.cos
  %19 = math.cos %18 : f32
  // CHECK-NEXT: %[[CHOSEN:.*]] = posit.select
  %chosen = arith.select %c, %19, %x : f32
  // CHECK-NEXT: return %[[CHOSEN]]
  %wide = arith.extf %chosen : f32 to f64
  return %wide : f64
}

// CHECK-LABEL: @structure(%arg0: memref<?x!posit<8, 0>>, %arg1: index, %arg2: i1)
func.func @structure(%data: memref<?xf32>, %n: index, %c: i1) -> f64 {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  // CHECK: scf.for {{.*}} -> (vector<4x!posit<8, 0>>)
  %sums = scf.for %i = %c0 to %n step %c4 iter_args(%sum = %zeros) -> vector<4xf32> {
    // CHECK-NEXT: vector.load
    %v = vector.load %data[%i] : memref<?xf32>, vector<4xf32>
    // CHECK-NEXT: posit.fma
    %next = vector.fma %v, %v, %sum : vector<4xf32>
    scf.yield %next : vector<4xf32>
  }
  // CHECK-COUNT-3: posit.add
  %total = vector.reduction <add>, %sums : vector<4xf32> into f32
  // CHECK-NEXT: call @elementwise
  %result = func.call @elementwise(%total, %c) : (f32, i1) -> f64
  cf.br ^exit(%result : f64)
  // CHECK: ^bb1(%{{.*}}: !posit<8, 0>)
^exit(%value: f64):
  return %value : f64
}

// CHECK-LABEL: @contractions
func.func @contractions(%m: vector<2x2xf32>, %v: vector<2xf32>) -> (vector<2xf32>, vector<2xf32>, vector<2x2xf32>) {
  // CHECK: posit.mul
  // CHECK: posit.add
  %product = vector.contract {
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
      iterator_types = ["parallel", "reduction"]} %m, %v, %v
      : vector<2x2xf32>, vector<2xf32> into vector<2xf32>
  // CHECK: posit.max
  %largest = vector.multi_reduction <maxnumf>, %m, %v [0] : vector<2x2xf32> to vector<2xf32>
  // CHECK: posit.fma
  %outer = vector.outerproduct %v, %v, %m : vector<2xf32>, vector<2xf32>
  return %product, %largest, %outer : vector<2xf32>, vector<2xf32>, vector<2x2xf32>
}

// The rest are checked by value. 1 is the code 64, 2 is 96 and NaR is -128.

// VALUE-LABEL: @nan
// VALUE-DAG: %[[OLT:.*]] = arith.constant dense<[true, false, false]>
// VALUE-DAG: %[[UGT:.*]] = arith.constant dense<[false, true, true]>
// VALUE-DAG: %[[NAN:.*]] = arith.constant dense<[false, true, false]>
// VALUE-DAG: %[[MAXIMUM:.*]] = posit.constant dense<[96, -128, -128]>
// VALUE-DAG: %[[MINNUM:.*]] = posit.constant dense<[64, 96, 64]>
// VALUE: return %[[OLT]], %[[UGT]], %[[OLT]], %[[NAN]], %[[MAXIMUM]], %[[MINNUM]]
func.func @nan() -> (vector<3xi1>, vector<3xi1>, vector<3xi1>, vector<3xi1>, vector<3xf32>, vector<3xf32>) {
  %a = arith.constant dense<[1.0, 0x7FC00000, 1.0]> : vector<3xf32>
  %b = arith.constant dense<[2.0, 2.0, 0x7FC00000]> : vector<3xf32>
  %0 = arith.cmpf olt, %a, %b : vector<3xf32>
  %1 = arith.cmpf ugt, %a, %b : vector<3xf32>
  %2 = arith.cmpf ord, %a, %b : vector<3xf32>
  %3 = math.isnan %a : vector<3xf32>
  %4 = arith.maximumf %a, %b : vector<3xf32>
  %5 = arith.minnumf %a, %b : vector<3xf32>
  return %0, %1, %2, %3, %4, %5 : vector<3xi1>, vector<3xi1>, vector<3xi1>, vector<3xi1>, vector<3xf32>, vector<3xf32>
}

// VALUE-LABEL: @integers
// VALUE-DAG: %[[TOWARD_ZERO:.*]] = arith.constant dense<[1, -1]> : vector<2xi16>
// VALUE-DAG: %[[LOWEST:.*]] = posit.constant -127 : i8
// VALUE-DAG: %[[HIGH:.*]] = posit.constant 127 : i8
// VALUE: return %[[TOWARD_ZERO]], %[[LOWEST]], %[[LOWEST]], %[[HIGH]]
func.func @integers() -> (vector<2xi16>, f32, f32, f32) {
  %x = arith.constant dense<[1.75, -1.75]> : vector<2xf32>
  %top32 = arith.constant 0x80000000 : i32
  %top64 = arith.constant 0x8000000000000000 : i64
  %0 = arith.fptosi %x : vector<2xf32> to vector<2xi16>
  %1 = arith.sitofp %top32 : i32 to f32
  %2 = arith.sitofp %top64 : i64 to f32
  %3 = arith.uitofp %top64 : i64 to f32
  return %0, %1, %2, %3 : vector<2xi16>, f32, f32, f32
}

// VALUE-LABEL: @rsqrt
// VALUE-NEXT: posit.constant 32 : i8
func.func @rsqrt() -> f32 {
  %four = arith.constant 4.0 : f32
  %r = math.rsqrt %four : f32
  return %r : f32
}

// VALUE-LABEL: @tensor_of_constants
// VALUE-DAG: %[[ZERO:.*]] = arith.constant 0 : index
// VALUE-DAG: %[[ONE:.*]] = arith.constant 1 : index
// VALUE-DAG: %[[FIRST:.*]] = posit.constant 64 : i8
// VALUE-DAG: %[[SECOND:.*]] = posit.constant 96 : i8
// VALUE: tensor.insert %[[FIRST]] into %{{.*}}[%[[ZERO]], %[[ZERO]]]
// VALUE: tensor.insert %[[SECOND]] into %{{.*}}[%[[ONE]], %[[ZERO]]]
func.func @tensor_of_constants() -> tensor<2x1xf32> {
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32
  %r = tensor.from_elements %one, %two : tensor<2x1xf32>
  return %r : tensor<2x1xf32>
}
