// RUN: posit-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{posit<2,0> is not a valid format: the width must be 3 to 32 bits}}
func.func private @f(!posit<2, 0>)

// -----

// expected-error @+1 {{posit<33,2> is not a valid format: the width must be 3 to 32 bits}}
func.func private @f(!posit<33, 2>)

// -----

// expected-error @+1 {{posit<8,5> is not a valid format: es must be 0 to 3}}
func.func private @f(!posit<8, 5>)

// -----

// expected-error @+1 {{posit<4,3> is not a valid format: es must be at most the width minus 2}}
func.func private @f(!posit<4, 3>)

// -----

// expected-error @+1 {{expected 'truncate'}}
func.func private @f(!posit<8, 1, up>)

// -----

// expected-error @+1 {{posit<8,5> is not a valid format: es must be 0 to 3}}
func.func private @f(!posit.quire<8, 5>)

// -----

// expected-error @+1 {{expected '>'}}
func.func private @f(!posit.quire<8, 1, truncate>)

// -----

// expected-error @+1 {{failed to verify 'elementType'}}
func.func private @f(vector<4x!posit.quire<8, 1>>)

// -----

func.func @f() {
  // expected-error @+1 {{expects codes of type 'i8', but found 'i16'}}
  %p = posit.constant 1 : i16 as !posit<8, 1>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has the code 32, which is not sign-extended from 6 bits}}
  %p = posit.constant 32 : i8 as !posit<6, 1>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has the code -2049, which is not sign-extended from 12 bits}}
  %p = posit.constant dense<[2047, -2048, -2049]> : vector<3xi16> as vector<3x!posit<12, 1>>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has the code 524288, which is not sign-extended from 20 bits}}
  %p = posit.constant dense<524288> : tensor<3xi32> as tensor<3x!posit<20, 1>>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{expects an integer, dense elements or a resource}}
  %p = posit.constant sparse<[[0]], [1]> : tensor<4xi8> as tensor<4x!posit<8, 1>>
  return
}

// -----

func.func @f(%p: !posit<8, 1>) {
  // expected-error @+1 {{expects a posit and an integer of the same width}}
  %c = posit.bitcast %p : !posit<8, 1> to i16
  return
}

// -----

func.func @f(%n: i8) {
  // expected-error @+1 {{expects a posit and an integer of the same width}}
  %c = posit.bitcast %n : i8 to i8
  return
}

// -----

func.func @f(%p: !posit<8, 1>) {
  // expected-error @+1 {{needs 26 bits to hold '!posit<8, 1>'}}
  %n = posit.to_fixed %p : !posit<8, 1> to i16
  return
}

// -----

func.func @f(%p: !posit<8, 1>) {
  // expected-error @+1 {{must be f16, bf16, f32 or f64 values}}
  %x = posit.to_float %p : !posit<8, 1> to f128
  return
}

// -----

func.func @f(%n: i8) {
  // expected-error @+1 {{must be i32 or i64 values}}
  %p = posit.from_signed %n : i8 to !posit<8, 1>
  return
}

// -----

func.func @f(%p: !posit<8, 1>) {
  // expected-error @+1 {{requires the same shape for all operands and results}}
  %q = posit.convert %p : !posit<8, 1> to vector<2x!posit<8, 1>>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{expected string or keyword containing one of the following enum values for attribute 'rounding'}}
  %p = posit.from_float %x rounding : f32 to !posit<8, 1>
  return
}

// -----

func.func @f(%p: tensor<4x!posit<8, 1>>, %s: tensor<f32>) {
  // expected-error @+1 {{expects a scale of rank 1}}
  %x = posit.dequantize %p, %s : tensor<4x!posit<8, 1>>, tensor<f32> to tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>, %s: tensor<3xf32>) {
  // expected-error @+1 {{cannot share 3 scales among 4 elements}}
  %p = posit.quantize %x, %s : tensor<4xf32>, tensor<3xf32> to tensor<4x!posit<8, 1>>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{must be posit-like}}
  %y = posit.add %x, %x : f32
  return
}

// -----

func.func @f(%p: !posit<8, 1>, %q: !posit<8, 1, truncate>) {
  // expected-error @+1 {{requires the same type for all operands and results}}
  %r = "posit.add"(%p, %q) : (!posit<8, 1>, !posit<8, 1, truncate>) -> !posit<8, 1>
  return
}

// -----

func.func @f(%p: !posit<8, 1>) {
  // expected-error @+1 {{the result is an i1 for each element}}
  %r = "posit.compare"(%p, %p) {predicate = 0 : i32} : (!posit<8, 1>, !posit<8, 1>) -> vector<2xi1>
  return
}

// -----

func.func @f(%c: vector<3xi1>, %p: vector<2x!posit<8, 1>>) {
  // expected-error @+1 {{all non-scalar operands/results must have the same shape}}
  %r = posit.select %c, %p, %p : vector<3xi1>, vector<2x!posit<8, 1>>
  return
}

// -----

func.func @f(%q: !posit.quire<8, 0>, %p: !posit<8, 1>) {
  // expected-error @+1 {{expects posits of the width and es of '!posit.quire<8, 0>', but found '!posit<8, 1>'}}
  %r = posit.quire_mul_add %q, %p, %p : !posit.quire<8, 0>, !posit<8, 1>
  return
}

// -----

func.func @f(%q: !posit.quire<9, 1>) {
  // expected-error @+1 {{expects posits of the width and es of '!posit.quire<9, 1>', but found '!posit<8, 1>'}}
  %r = posit.quire_round %q : !posit.quire<9, 1> to !posit<8, 1>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has the code 64, which is not sign-extended from 6 bits}}
  %p = posit.constant dense_resource<codes> : tensor<2xi8> as tensor<2x!posit<6, 1>>
  return
}
{-# dialect_resources: {builtin: {codes: "0x010000000140"}} #-}

// -----

func.func @window(%x: tensor<4xf32>, %s: tensor<1xf32>) {
  // expected-error @+1 {{expects a window of two values of '!posit<8, 0>', with 0 between them}}
  %p = posit.quantize %x, %s window [-1.0, 2.9]
      : tensor<4xf32>, tensor<1xf32> to tensor<4x!posit<8, 0>>
  return
}
