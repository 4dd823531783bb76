// RUN: posit-opt %s --posit-retype --split-input-file --verify-diagnostics

func.func @f(%x: f32) {
  // expected-error @+1 {{'math.atan' op has no posit form}}
  %y = math.atan %x : f32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{'arith.bitcast' op has no posit form}}
  %y = arith.bitcast %x : f32 to i32
  return
}

// -----

// expected-error @+1 {{'memref.global' op has no posit form}}
memref.global @table : memref<2xf32> = dense<1.0>

// -----

// expected-error @+1 {{has floats in its signature, and no body to retype}}
func.func private @f(f32)

// -----

// expected-error @+1 {{has complex numbers, which have no posit form}}
func.func @f(%z: complex<f32>) {
  return
}

// -----

func.func @f(%x: tensor<?xf32>) {
  // expected-error @+1 {{needs static shapes to become posit ops}}
  %y = math.rsqrt %x : tensor<?xf32>
  return
}

// -----

func.func @f(%x: vector<[4]xf32>) {
  // expected-error @+1 {{needs static shapes to become posit ops}}
  %y = vector.reduction <add>, %x : vector<[4]xf32> into f32
  return
}

// -----

func.func @f(%n: i128) {
  // expected-error @+1 {{has no posit form for integers above 64 bits}}
  %y = arith.sitofp %n : i128 to f32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{is infinite, and no posit is}}
  %y = arith.constant 0xFF800000 : f32
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{is infinite, and no posit is}}
  %y = arith.constant dense<[1.0, 0x7F800000]> : vector<2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{can become a posit constant only as a scalar or as dense elements}}
  %y = arith.constant dense_resource<weights> : tensor<2xf32>
  return
}
