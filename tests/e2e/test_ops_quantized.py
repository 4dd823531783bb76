"""ONNX's quantized ops, integer products, and integers that pass through doubles."""

import numpy as np
from harness import compile_model, make_model
from onnx import TensorProto
from onnx.helper import make_node
from op_graph import op_test


def codes(dtype, *shape, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max, shape, dtype)


def scales(*shape):
    return np.random.default_rng(1).uniform(0.01, 0.05, shape).astype(np.float32)


@op_test(21)
def test_quantize_and_dequantize(g):
    x = g.noise(4, 7, scale=3)
    layouts = [((), {}), ((4,), {"axis": 0}), ((4, 3), {"axis": -1, "block_size": 3})]
    for dtype in (np.uint8, np.int8, np.uint16, np.int16):
        for shape, layout in layouts:
            parameters = scales(*shape), codes(dtype, *shape)
            q = g.op("QuantizeLinear", x, *parameters, **layout)
            g.op("DequantizeLinear", q, *parameters, **layout)
    g.op("QuantizeLinear", g.input([0.5, 1.5, 2.5, -1, 1e9], np.float32), np.float32(1))
    g.op("DequantizeLinear", g.input(codes(np.int32, 5)), scales())


@op_test(11)
def test_dynamic_quantize(g):
    for x in (
        g.noise(3, 9),
        g.input([1, 2.5], np.float32),
        g.input([0, 0], np.float32),
    ):
        g.op("DynamicQuantizeLinear", x, outputs=3)


@op_test(17)
def test_integer_matrix_products(g):
    a, b = (
        codes(np.int32, 2, 3, 5).astype(np.int64),
        codes(np.int16, 5, 4).astype(np.int64),
    )
    g.op("MatMul", g.input(a), b)
    g.op("MatMul", g.input(a[0, 0]), b)
    gemm = g.op("Gemm", g.input(a[0]), b.T, b[0], transB=1, alpha=2.0, beta=-3.0)
    g.expect(gemm, 2 * a[0] @ b - 3 * b[0])

    x, w = g.input(codes(np.uint8, 2, 3, 40)), codes(np.uint8, 40, 4, seed=1)
    g.op("MatMulInteger", x, w)
    g.op("MatMulInteger", x, w, np.uint8(9), codes(np.uint8, 4))
    left, result = (scales(), np.uint8(120)), (np.float32(0.7), np.uint8(128))
    g.op("QLinearMatMul", x, *left, w, scales(4), codes(np.uint8, 4), *result)


@op_test(17)
def test_integer_convolutions(g):
    x, w = g.input(codes(np.uint8, 2, 4, 7, 6)), codes(np.uint8, 6, 2, 3, 2, seed=1)
    bias = codes(np.int16, 6).astype(np.int32)
    for window in (
        {"pads": [1, 0, 2, 1], "strides": [2, 1], "dilations": [1, 2]},
        {"auto_pad": "SAME_LOWER", "strides": [2, 2]},
    ):
        g.op("ConvInteger", x, w, np.uint8(9), np.uint8(77), group=2, **window)
        operands = x, scales(), np.uint8(120), w, scales(6), np.full(6, 99, np.uint8)
        result = np.float32(0.7), np.uint8(128)
        g.op("QLinearConv", *operands, *result, bias, group=2, **window)


def through_double(*middle, outputs=("y",)):
    nodes = [
        make_node("Cast", ["x"], ["d"], to=TensorProto.DOUBLE),
        *middle,
        make_node(
            "Cast", ["e" if middle else "d"], ["y"], "back", to=TensorProto.INT64
        ),
    ]
    return make_model(nodes, {"x": (np.int64, [2])}, outputs)


def test_integers_keep_their_digits_through_a_double(tmp_path):
    x = np.array([[2**24 + 1, -(2**52) - 1]])
    model = through_double(outputs=("y", "d"))
    actual = compile_model(model, tmp_path, "--format", "fp32").run({"x": x})
    assert actual["y"].tolist() == actual["d"].tolist() == x.tolist()


def test_a_cast_to_float_still_rounds(tmp_path):
    model = through_double(make_node("Cast", ["d"], ["e"], to=TensorProto.DOUBLE))
    model.graph.node[0].attribute[0].i = TensorProto.FLOAT
    build = compile_model(model, tmp_path, "--format", "fp32")
    assert build.run({"x": np.array([[2**24 + 1, 3]])})["y"].tolist() == [[2**24, 3]]
