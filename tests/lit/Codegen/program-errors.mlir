// RUN: posit-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{cannot have this "program.plan"}}
module attributes {program.plan = 1} {}

// -----

// expected-error @+1 {{a tile and a band need a row and a column}}
#plan = #program.tiles<dot = "fma", rows = 0, columns = 8, band_rows = 1, rounds_input = false segments [<channels = 1, repeats = 1, unit = 1.0 : f32>]>

// -----

// expected-error @+1 {{a segment needs channels, and one repeat or more}}
#plan = #program.tiles<dot = "fma", rows = 1, columns = 8, band_rows = 1, rounds_input = false segments [<channels = 1, repeats = 0, unit = 1.0 : f32>]>

// -----

// expected-error @+1 {{bytes need a channel, and a positive stride}}
#bytes = #program.bytes<table = @table, channels = 3, stride = 0>

// -----

#slot = #program.slot<offset = 64, bytes = 64, first = 0, last = 0, scratch = false>
// expected-error @+1 {{lies outside the arena}}
#arena = #program.arena<bytes = 64, lower_bound = 0, input_offset = 0, input_bytes = 0 slots [#slot]>

// -----

#early = #program.slot<offset = 0, bytes = 64, first = 0, last = 1, scratch = false>
#late = #program.slot<offset = 32, bytes = 64, first = 1, last = 2, scratch = false>
// expected-error @+1 {{overlaps}}
#arena = #program.arena<bytes = 128, lower_bound = 0, input_offset = 0, input_bytes = 0 slots [#early, #late]>

// -----

#raw = #program.raw<type = !posit<8, 0>, scale = 1.0 : f32>
func.func @codes(%x: tensor<4xi8>) {
  // expected-error @+1 {{expects codes of '!posit<8, 0>'}}
  %y = program.decode(%x, #raw) : tensor<4xi8> to tensor<4xf32>
  return
}

// -----

#bytes = #program.bytes<table = @table, channels = 1, stride = 1>
func.func @inner() {
  %x = nn.constant "x" dense<1> : tensor<4xi8>
  // expected-error @+1 {{must read an input of its function}}
  %y = program.decode(%x, #bytes) : tensor<4xi8> to tensor<4xf32>
  return
}

// -----

#raw = #program.raw<type = !posit<8, 0>, scale = 1.0 : f32>
func.func @unfused(%x: tensor<4xf32>) {
  // expected-error @+1 {{must be the only user of a kernel}}
  %y = program.encode(%x, #raw) : tensor<4xf32> to tensor<4x!posit<8, 0>>
  return
}

// -----

func.func @address() {
  // expected-error @+1 {{names no program.constant}}
  %w = program.address @missing at 0
  return
}

// -----

func.func private @layer(!llvm.ptr) -> i32
func.func @threads(%y: memref<4xf32>) {
  // expected-error @+1 {{needs a function of 3 parameters}}
  program.dispatch @layer() into %y {threads = 2} : memref<4xf32>
  return
}

// -----

func.func private @layer(!llvm.ptr) -> i32
func.func @in_place(%y: memref<4xf32>) {
  // expected-error @+1 {{has no tensor 0 to update in place}}
  program.dispatch @layer() into %y {in_place = array<i64: 0>} : memref<4xf32>
  return
}

// -----

// expected-error @+1 {{an input is rounded to 8 or to 16 bits}}
#plan = #program.tiles<dot = "fma", rows = 1, columns = 8, band_rows = 1, rounds_input = true, input_bits = 4 segments [<channels = 1, repeats = 1, unit = 1.0 : f32>]>
