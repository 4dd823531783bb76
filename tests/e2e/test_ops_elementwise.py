"""Elementwise ops, activations and casts."""

import numpy as np
from harness import normal
from onnx import TensorProto, helper
from op_graph import op_test

f32 = np.float32


@op_test(22)
def test_functions(g):
    x = g.noise(3, 37, scale=2)
    for op in ["Abs", "Neg", "Ceil", "Floor", "Sign", "Exp", "Erf", "Tanh", "Sin"]:
        g.op(op, x)
    for op in ["Cos", "Atan", "Sinh", "Cosh", "Asinh", "Reciprocal"]:
        g.op(op, x)
    unit = g.input(np.linspace(-0.99, 0.99, 41), f32)
    for op in ["Asin", "Acos", "Atanh", "Tan"]:
        g.op(op, unit)
    wide = g.input([1, 1.001, 2, 77, 9e3, 2e4, 1e20, 3e38], f32)
    for op in ["Log", "Sqrt", "Acosh", "Asinh"]:
        g.op(op, wide)
    tiny = g.noise(9, scale=1e-6)
    for op in ["Sinh", "Asinh", "Atanh"]:
        g.op(op, tiny)
    g.op("Round", g.input([-2.5, -1.5, -0.4, 0.5, 1.5, 2.5, 2.51, 1e10], f32))


@op_test(7, 22)
def test_activations(g):
    x = g.noise(2, 3, 19, scale=3)
    for op in ["Relu", "Sigmoid", "Softplus", "Softsign"]:
        g.op(op, x)
    for op in ["Elu", "Selu", "LeakyRelu", "HardSigmoid"]:
        g.op(op, x)
        g.op(op, x, alpha=0.3)
    g.op("PRelu", x, normal(3, 1))
    if g.opset == 7:
        g.op("Clip", x, min=-1.0, max=2.0)
        g.op("Clip", x, max=0.5)
        return
    for op in ["HardSwish", "Mish", "Gelu", "Celu", "ThresholdedRelu", "Shrink"]:
        g.op(op, x)
    g.op("Gelu", x, approximate="tanh")
    g.op("Celu", x, alpha=2.0)
    g.op("Shrink", x, bias=0.5, lambd=1.5)
    g.op("Clip", x)
    g.op("Clip", x, f32(0), f32(6))
    g.op("Clip", x, "", g.input(0.5, f32))
    g.op("Clip", x, f32(2), f32(1))


@op_test(22)
def test_activations_of_huge_inputs(g):
    values = f32([-3e38, -1e20, -200, 200, 1e20, 3e38])
    x = g.input(values)
    for op in ["Softplus", "Mish", "Gelu", "HardSwish"]:
        g.expect(g.op(op, x), np.maximum(values, 0))
    g.expect(g.op("Gelu", x, approximate="tanh"), np.maximum(values, 0))
    g.expect(g.op("Sigmoid", x), f32(values > 0))
    g.expect(g.op("Elu", x), np.maximum(values, -1))


@op_test(17)
def test_nan_and_infinity(g):
    values = f32([np.nan, -np.inf, np.inf, -1, 0, 2])
    x = g.input(values)
    g.op("IsNaN", x)
    g.op("IsInf", x)
    g.op("IsInf", x, detect_negative=0)
    g.op("IsInf", x, detect_positive=0)
    for op in ["Equal", "Less", "GreaterOrEqual"]:
        g.op(op, x, f32(0))
    g.expect(g.op("Relu", x), np.maximum(values, 0))
    g.expect(g.op("Min", f32(1), x), np.minimum(values, 1))
    g.expect(g.op("Clip", x, f32(0), f32(1)), np.clip(values, 0, 1))


@op_test(8, 17)
def test_broadcasting(g):
    x = g.noise(2, 3, 4, 5)
    for other in [g.noise(), g.noise(5), g.noise(3, 1, 1), g.noise(6, 1, 1, 4, 1)]:
        for op in ["Add", "Sub", "Mul", "Div", "Greater"]:
            g.op(op, other, x)
    for op in ["Sum", "Mean", "Max", "Min"]:
        g.op(op, x)
        g.op(op, g.noise(4, 1), x, normal(5))
    g.op("Add", g.noise(), g.noise())
    g.op("Add", g.noise(0, 3), g.noise(1, 3))


@op_test(17)
def test_powers(g):
    signed = g.noise(4, 9)
    positive = g.input(np.linspace(0.1, 4, 9), f32)
    for exponent in [0, 1, 2, 3, 7, -1, -2, 11]:
        g.op("Pow", signed, f32(exponent))
    for exponent in [0.5, -0.5, 1.7]:
        g.op("Pow", positive, f32([[exponent]]))
    g.op("Pow", positive, signed)
    g.op("Pow", signed, g.input(np.arange(-4, 5)))
    bases, exponents = np.array([3, -2, 7, -1, 0]), np.array([39, 5, 0, 101, 70])
    g.expect(g.op("Pow", g.input(bases), g.input(exponents)), bases**exponents)
    g.op("Pow", g.input([2, 3, 10], np.int32), g.input([3, 4, 0.5], f32))


@op_test(18)
def test_integers(g):
    for dtype in [np.int8, np.int32, np.int64, np.uint8, np.uint32, np.uint64]:
        top = np.iinfo(dtype).max
        x = g.input(np.array([7, -7, 7, -7, 0, 100]).astype(dtype))
        y = g.input(np.array([2, 2, -2, -1, 5, 3]).astype(dtype))
        for op in ["Add", "Sub", "Mul", "Div", "Mod", "Max", "Min", "Less", "Equal"]:
            g.op(op, x, y)
        for op in ["BitwiseAnd", "BitwiseOr", "BitwiseXor"]:
            g.op(op, x, y)
        for op in ["Abs", "Sign", "BitwiseNot"]:
            g.op(op, x)
        g.op("Sub", g.input([top], dtype), dtype(1))
    lowest = np.int32([-(2**31)])
    g.expect(g.op("Div", g.input(lowest), g.input([-1], np.int32)), lowest)
    g.op("Mod", g.input([7, -7, 7]), g.input([3, 3, -3]), fmod=1)
    bits, counts = g.input([1, 200, 255], np.uint8), g.input([0, 3, 7], np.uint8)
    for direction in ["LEFT", "RIGHT"]:
        g.op("BitShift", bits, counts, direction=direction)
        g.expect(
            g.op("BitShift", bits, np.uint8(8), direction=direction),
            np.zeros(3, np.uint8),
        )


@op_test(17)
def test_remainder_of_floats(g):
    g.op("Mod", g.noise(20, scale=9), g.noise(20), fmod=1)


@op_test(17)
def test_logic(g):
    p, q = g.input([[True], [False]]), g.input([True, False, True])
    for op in ["And", "Or", "Xor", "Equal"]:
        g.op(op, p, q)
    g.op("Where", g.op("Not", p), g.noise(3), g.noise(4, 1, 1))
    g.op("Where", q, g.input([2**62 + 1, 2, 3]), -1)


@op_test(17)
def test_casts(g):
    sources = [
        g.input([0, 0.7, 1.5, 99.99, 127], f32),
        g.input([0, 1.5, 100], np.float16),
        g.input([0, 2.25, 100], np.float64),
        g.input([0, -1, 300, -129], np.int64),
        g.input([0, -1, 127], np.int8),
        g.input([0, 1, 255], np.uint8),
        g.input([True, False]),
    ]
    for x in sources:
        for target in ["f4", "f2", "f8", "i1", "u2", "i4", "i8", "?"]:
            g.op("Cast", x, to=helper.np_dtype_to_tensor_dtype(np.dtype(target)))
    g.op("Cast", g.input([-0.9, -7.5], f32), to=helper.TensorProto.INT32)


@op_test(17)
def test_a_cast_to_half_rounds(g):
    values = f32([1 + 2**-11, 1 + 3 * 2**-11, 65519, 65520, 2**-25, 3 * 2**-25, -0.1])
    for value in values:
        half = g.op("Cast", g.input(value), to=helper.TensorProto.FLOAT16)
        back = g.op("Cast", half, to=helper.TensorProto.FLOAT)
        with np.errstate(over="ignore"):
            g.expect(back, f32(np.float16(value)))


@op_test(18)
def test_whole_results_are_whole(g):
    bases = g.input([[2], [3], [10], [-7]], np.float32)
    g.op(
        "Cast", g.op("Pow", bases, g.input(range(8), np.float32)), to=TensorProto.INT64
    )
    power = g.op("Pow", g.input([2, -3], np.float32), np.float32(13))
    g.op("Cast", power, to=TensorProto.INT64)
    g.op("Pow", g.input([49, 10**14, 10**14 - 10**6]), np.float32(0.5))
    g.op("ReduceL2", g.input([[30000001, 0], [-3, -4]]), [1])
    ones = g.input(np.ones(41), np.float32)
    g.op("Equal", g.op("ReduceMean", ones), np.float32(1))
