// RUN: posit-opt %s --split-input-file --posit-verify-boundaries --verify-diagnostics

!p = tensor<4x!posit<8, 0>>
!f = tensor<4xf32>
!s = tensor<1xf32>
func.func @converts_at_boundaries(%x: !p, %s: !s) -> !p {
  %y = nn.kernel "y"(%x, %s) nodes [] : (!p, !s) -> !p {
  ^bb0(%a: !p, %scale: !s):
    %0 = posit.dequantize %a, %scale : !p, !s to !f
    %1 = nn.softmax %0 axis 0 : (!f) -> !f
    %2 = posit.quantize %1, %scale : !f, !s to !p
    nn.yield %2 : !p
  }
  return %y : !p
}

// -----

!p = tensor<4x!posit<8, 0>>
!f = tensor<4xf32>
func.func @outside(%x: !f, %s: tensor<1xf32>) -> !f {
  // expected-error @+1 {{converts outside a kernel}}
  %0 = posit.quantize %x, %s : !f, tensor<1xf32> to !p
  // expected-error @+1 {{converts outside a kernel}}
  %1 = posit.to_float %0 : !p to !f
  return %1 : !f
}

// -----

!p = tensor<4x!posit<8, 0>>
!f = tensor<4xf32>
func.func @in_map(%x: !p) -> !f {
  %y = nn.kernel "y"(%x) nodes [] : (!p) -> !f {
  ^bb0(%a: !p):
    %0 = nn.map %a : (!p) -> !f {
    ^bb0(%e: !posit<8, 0>):
      // expected-error @+1 {{converts inside the body of a map}}
      %v = posit.to_float %e : !posit<8, 0> to f32
      nn.yield %v : f32
    }
    nn.yield %0 : !f
  }
  return %y : !f
}

// -----

!p = tensor<4x!posit<8, 0>>
!f = tensor<4xf32>
!s = tensor<1xf32>
func.func @rounds_twice(%x: !f, %s: !s) -> !p {
  %y = nn.kernel "y"(%x, %s) nodes [] : (!f, !s) -> !p {
  ^bb0(%a: !f, %scale: !s):
    // expected-error @+1 {{must give the value that its kernel yields}}
    %0 = posit.quantize %a, %scale : !f, !s to !p
    // expected-error @+1 {{a stored value is rounded once}}
    %1 = posit.dequantize %0, %scale : !p, !s to !f
    %2 = posit.quantize %1, %scale : !f, !s to !p
    nn.yield %2 : !p
  }
  return %y : !p
}

// -----

!p = tensor<4x!posit<8, 0>>
!f = tensor<4xf32>
!s = tensor<1xf32>
func.func @converts_late(%x: !p, %s: !s) -> !f {
  %y = nn.kernel "y"(%x, %s) nodes [] : (!p, !s) -> !f {
  ^bb0(%a: !p, %scale: !s):
    %0 = nn.slice %a from [3] by [-1] : (!p) -> !p
    // expected-error @+1 {{must convert an argument of its kernel}}
    %1 = posit.dequantize %0, %scale : !p, !s to !f
    nn.yield %1 : !f
  }
  return %y : !f
}

// -----

!p = tensor<4x!posit<8, 0>>
!f = tensor<4xf32>
!s = tensor<1xf32>
func.func @reads_twice(%x: !p, %s: !s) -> !f {
  %y = nn.kernel "y"(%x, %s) nodes [] : (!p, !s) -> !f {
  ^bb0(%a: !p, %scale: !s):
    %0 = nn.slice %a from [3] by [-1] : (!p) -> !p
    // expected-error @+1 {{must be the only reader of its argument}}
    %1 = posit.dequantize %a, %scale : !p, !s to !f
    nn.yield %1 : !f
  }
  return %y : !f
}
