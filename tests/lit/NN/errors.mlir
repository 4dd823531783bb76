// RUN: posit-opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{expects an integer result}}
  %r = nn.iota axis 0 : () -> tensor<4xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has no axis 1 at rank 1}}
  %r = nn.iota axis 1 : () -> tensor<4xi64>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{changes the number of elements}}
  %r = nn.reshape %a : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{expects a permutation of 2 axes}}
  %r = nn.transpose %a [0, 0] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{expects a result of shape [3, 2]}}
  %r = nn.transpose %a [1, 0] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{expects a start, a step and a size for each axis}}
  %r = nn.slice %a from [0] by [1] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{reads outside axis 1}}
  %r = nn.slice %a from [0, 1] by [1, 2] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{expects inputs that differ only along the axis}}
  %r = nn.concat %a, %b axis 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{expects a result of shape [4, 3]}}
  %r = nn.concat %a, %b axis 0 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<5x3xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<3xi64>) {
  // expected-error @+1 {{cannot broadcast [3] to [2]}}
  %r = nn.gather %a at %b axis 0 : (tensor<4xf32>, tensor<3xi64>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast [3] to [4]}}
  %r = nn.map %a : (tensor<3xf32>) -> tensor<4xf32> {
  ^bb0(%x: f32):
    nn.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects a body that takes ('f32')}}
  %r = nn.map %a : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%x: i32):
    nn.yield %x : i32
  }
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects a body that yields 'i32'}}
  %r = nn.map %a : (tensor<4xf32>) -> tensor<4xi32> {
  ^bb0(%x: f32):
    nn.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{expects ascending axes of its input}}
  %r = nn.reduce sum %a axes [1, 0] : (tensor<2x3xf32>) -> tensor<1x1xf32>
  return
}

// -----

func.func @f(%a: tensor<4x3xf32>) {
  // expected-error @+1 {{expects (batch, spatial axes..., channels) for both input and result}}
  %r = nn.pool max %a window [2] strides [1] dilations [1] pads [0] : (tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x3xf32>) {
  // expected-error @+1 {{expects 1 positive window sizes, strides and dilations}}
  %r = nn.pool max %a window [2] strides [0] dilations [1] pads [0] : (tensor<1x4x3xf32>) -> tensor<1x3x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x3xf32>) {
  // expected-error @+1 {{expects 1 pads}}
  %r = nn.pool max %a window [2] strides [1] dilations [1] pads [0, 0] : (tensor<1x4x3xf32>) -> tensor<1x3x3xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x3xf32>) {
  // expected-error @+1 {{changes the number of channels}}
  %r = nn.pool max %a window [2] strides [1] dilations [1] pads [0] : (tensor<1x4x3xf32>) -> tensor<1x3x2xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x3xf32>, %b: tensor<2x3xf32>) {
  // expected-error @+1 {{expects a filter of rank 3 or more}}
  %r = nn.conv %a, %b strides [1] dilations [1] pads [0] groups 1 : (tensor<1x4x3xf32>, tensor<2x3xf32>) -> tensor<1x4x2xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x3xf32>, %b: tensor<2x3x1xf32>) {
  // expected-error @+1 {{has channels that do not fit its filter and groups}}
  %r = nn.conv %a, %b strides [1] dilations [1] pads [0] groups 2 : (tensor<1x4x3xf32>, tensor<2x3x1xf32>) -> tensor<1x4x2xf32>
  return
}

// -----

func.func @f(%a: tensor<1x4x3xf32>, %b: tensor<2x3x1xf32>, %c: tensor<3xf32>) {
  // expected-error @+1 {{expects a bias of shape [2]}}
  %r = nn.conv %a, %b bias %c strides [1] dilations [1] pads [0] groups 1 : (tensor<1x4x3xf32>, tensor<2x3x1xf32>, tensor<3xf32>) -> tensor<1x4x2xf32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>, %b: tensor<3x2xf32>) {
  // expected-error @+1 {{expects matrices, or batches of the result's rank}}
  %r = nn.matmul %a, %b : (tensor<3xf32>, tensor<3x2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<4x2xf32>) {
  // expected-error @+1 {{expects (M, K) times (K, N) to give (M, N)}}
  %r = nn.matmul %a, %b : (tensor<2x3xf32>, tensor<4x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{has no axis 2 at rank 2}}
  %r = nn.softmax %a axis 2 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>) {
  // expected-error @+1 {{has no axis -1 at rank 1}}
  %r = nn.scan sum %a axis -1 : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<4xi32>) {
  // expected-error @+1 {{expects an i64 result}}
  %r = nn.top_k %a axis 0 : (tensor<4xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @f(%a: tensor<4xi32>) {
  // expected-error @+1 {{expects a result of shape [4]}}
  %r = nn.top_k %a axis 0 : (tensor<4xi32>) -> tensor<5xi64>
  return
}

// -----

func.func @f(%a: tensor<1x4xf32>, %b: tensor<2x3xf32>, %c: tensor<1x4xi64>) {
  // expected-error @+1 {{has updates that do not fit its input}}
  %r = nn.scatter %a into %b at %c axis 0 : (tensor<1x4xf32>, tensor<2x3xf32>, tensor<1x4xi64>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects a body that yields 'tensor<5xf32>'}}
  %r = nn.kernel "k"(%a) nodes [] : (tensor<4xf32>) -> tensor<5xf32> {
  ^bb0(%x: tensor<4xf32>):
    nn.yield %x : tensor<4xf32>
  }
  return
}

// -----

func.func @f(%a: tensor<3x4xf32>, %b: tensor<4xf32>) {
  %r = nn.kernel "k"(%a, %b) nodes [] : (tensor<3x4xf32>, tensor<4xf32>) -> tensor<3x4xi32> {
  ^bb0(%sequence: tensor<3x4xf32>, %initial: tensor<4xf32>):
    // expected-error @+1 {{expects a sequence, and a state of the result's type}}
    %states = nn.recur %sequence from %initial : (tensor<3x4xf32>, tensor<4xf32>) -> tensor<3x4xi32> {
    ^bb0(%x: tensor<4xf32>, %state: tensor<4xf32>):
      nn.yield %state : tensor<4xf32>
    }
    nn.yield %states : tensor<3x4xi32>
  }
  return
}

// -----

func.func @f(%a: tensor<3x4xf32>, %b: tensor<4xf32>) {
  %r = nn.kernel "k"(%a, %b) nodes [] : (tensor<3x4xf32>, tensor<4xf32>) -> tensor<2x4xf32> {
  ^bb0(%sequence: tensor<3x4xf32>, %initial: tensor<4xf32>):
    // expected-error @+1 {{expects a result of shape [3, 4]}}
    %states = nn.recur %sequence from %initial : (tensor<3x4xf32>, tensor<4xf32>) -> tensor<2x4xf32> {
    ^bb0(%x: tensor<4xf32>, %state: tensor<4xf32>):
      nn.yield %state : tensor<4xf32>
    }
    nn.yield %states : tensor<2x4xf32>
  }
  return
}
