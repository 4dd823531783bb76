"""Operators and networks at sizes that vary, against ONNX Runtime."""

import numpy as np
import pytest
from harness import assert_close, compile_model
from op_graph import agree
from ragged import VaryingGraph, run_each, run_feeds, save_feeds

F = np.float32


def elementwise(g):
    x, row = g.noise("n", "m", 5), g.noise("m", 1)
    g.op("Gelu" if g.opset >= 20 else "Erf", g.op("Mul", x, row))
    g.op("Where", g.op("Less", x, row), x, g.weight(5))
    g.op("Cast", g.op("Mul", x, F(9)), to=6)


def reductions(g):
    x = g.noise("n", 3, "m")
    for axes in ([0], [1], [2], [0, 2], [0, 1, 2]):
        g.op("ReduceMean", x, axes)
        g.op("ReduceMax", x, axes, keepdims=0)
    for axis in range(3):
        g.op("Softmax", x, axis=axis)
        g.op("ArgMax", x, axis=axis)
        g.op("CumSum", x, np.int64(axis))
    g.op("LogSoftmax", x)
    g.op("InstanceNormalization", x, g.weight(3), g.weight(3))


def shapes(g):
    x, y = g.noise("n", "m", 6), g.noise("n", 2, 6)
    g.op("Transpose", x, perm=[2, 0, 1])
    g.op("Reshape", x, [-1, 6])
    g.op("Reshape", x, [0, -1])
    g.op("Reshape", x, [0, 0, 2, 3])
    g.op("Reshape", x, [0, -1, 3])
    g.op("Flatten", x, axis=0)
    joined = g.op("Concat", x, y, x, axis=1)
    g.op("Slice", joined, [1], [-1], [1])
    g.op("Slice", joined, [-2], [1 << 40], [1])
    g.op("Slice", joined, [0], [1 << 40], [1], [2])
    g.op("Slice", x, [-1], [-(1 << 40)], [1], [-1])
    g.op("Gather", x, np.int64(-1), axis=1)
    g.op("Gather", x, [5, 0], axis=2)
    g.op("Pad", x, [0, 1, 0, 1, 2, 0])
    g.op("Tile", x, [1, 2, 1])
    g.op("Split", x, outputs=2, axis=2, num_outputs=2)
    g.op("Trilu", g.op("Transpose", x, perm=[2, 0, 1]))


def computed_shapes(g):
    x = g.noise("n", "m", 4)
    shape = g.op("Shape", x)
    length = g.op("Gather", shape, np.int64(1))
    positions = g.op("Range", np.int64(0), length, np.int64(1))
    g.op("Add", x, g.op("Gather", g.weight(40, 4), positions))
    g.op("Div", x, g.op("Cast", length, to=1))
    g.op("Expand", g.weight(4), shape)
    g.op("ConstantOfShape", shape)
    g.op("Slice", g.weight(40, 4), [0], g.op("Unsqueeze", length, [0]), [0])
    g.op("Reshape", x, g.op("Concat", g.op("Slice", shape, [0], [2]), [2, 2], axis=0))


def products(g):
    x, y = g.noise("n", "m", 24), g.noise("n", 24)
    g.op("MatMul", x, g.weight(24, 37))
    g.op("Gemm", y, g.weight(24, 9), g.weight(9))
    scores = g.op("MatMul", x, g.op("Transpose", x, perm=[0, 2, 1]))
    g.op("MatMul", scores, x)
    g.op("MatMul", g.weight(7, 24), g.op("Transpose", y))
    g.op("Einsum", x, y, equation="bij,bj->bi")


def windows(g):
    x = g.noise(1, 8, "n", "m")
    same = {"pads": [1] * 4}
    g.op("Conv", x, g.weight(20, 8, 3, 3), g.weight(20), **same)
    g.op("Conv", x, g.weight(6, 8, 3, 3), strides=[2, 2], **same)
    g.op("Conv", x, g.weight(8, 1, 3, 3), group=8, **same)
    g.op("Conv", x, g.weight(16, 8, 1, 1))
    g.op("ConvTranspose", x, g.weight(8, 4, 2, 2), strides=[2, 2])
    g.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], **same)
    g.op("AveragePool", x, kernel_shape=[3, 3], **same)
    g.op("GlobalAveragePool", x)
    g.op("Resize", x, "", F([1, 1, 2, 2]))
    g.op("Resize", x, "", F([1, 1, 2, 2]), mode="linear")


def recurrences(g):
    x = g.noise("m", "n", 6)
    for op, gates in (("LSTM", 4), ("GRU", 3)):
        weights = g.weight(2, gates * 5, 6), g.weight(2, gates * 5, 5)
        g.op(op, x, *weights, outputs=2, hidden_size=5, direction="bidirectional")


PAIRS = [(1, 1), (1, 37), (5, 1), (2, 16), (3, 19), (5, 37)]
BOUNDS = ("--dim", "n=1..5", "--dim", "m=1..37")


@pytest.mark.parametrize(
    "fill",
    [elementwise, reductions, shapes, computed_shapes, products, windows, recurrences],
)
def test_operators(fill, tmp_path):
    graph = VaryingGraph()
    fill(graph)
    model = graph.build()
    feeds = [graph.feed(n=n, m=m) for n, m in PAIRS]
    build = compile_model(model, tmp_path, "--format", "fp32", *BOUNDS)
    exact = run_each(model, feeds)
    results = {
        "library": run_feeds(build.folder, feeds),
        "export": run_each(build.export(), feeds),
    }
    faults = [
        (source, name, pair)
        for source, outputs in results.items()
        for pair, expected, actual in zip(PAIRS, exact, outputs, strict=True)
        for name in expected
        if not agree(expected[name], actual[name])
    ]
    assert not faults


def encoder(g):
    x = g.noise("n", "m", 32)
    normed = g.op("LayerNormalization", x, np.ones(32, F), g.weight(32))

    def split(perm):
        heads = g.op("Reshape", g.op("MatMul", normed, g.weight(32, 32)), [0, 0, 2, 16])
        return g.op("Transpose", heads, perm=perm)

    scores = g.op("MatMul", split([0, 2, 1, 3]), split([0, 2, 3, 1]))
    weights = g.op("Softmax", g.op("Mul", scores, F(0.25)))
    mixed = g.op("MatMul", weights, split([0, 2, 1, 3]))
    mixed = g.op("Reshape", g.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, 32])
    wide = g.op("Relu", g.op("MatMul", g.op("Add", x, mixed), g.weight(32, 80)))
    return g.op("MatMul", wide, g.weight(80, 32))


def convolutions(g):
    x = g.noise(1, 3, "n", "m")
    same = {"pads": [1] * 4}
    x = g.op("Relu", g.op("Conv", x, g.weight(16, 3, 3, 3), g.weight(16), **same))
    y = g.op("Relu", g.op("Conv", x, g.weight(16, 1, 3, 3), group=16, **same))
    x = g.op("Add", x, g.op("Conv", y, g.weight(16, 16, 1, 1)))
    x = g.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], **same)
    return g.op("Conv", x, g.weight(20, 16, 3, 3), **same)


def prepare(network, tmp_path):
    graph = VaryingGraph()
    model = graph.build([network(graph)])
    seen = [graph.feed(1 + i, n=n, m=m) for i, (n, m) in enumerate(PAIRS * 3)]
    # Unless it is named, a first axis would count samples.
    calibration = ("--calib", save_feeds(seen, tmp_path / "calib"), "--dim", "n=1..5")
    return model, calibration, [graph.feed(n=n, m=m) for n, m in PAIRS]


@pytest.mark.parametrize("network", [encoder, convolutions])
@pytest.mark.parametrize(
    ("options", "floor"),
    [
        ("", 20),
        ("--prefer speed", 20),
        ("--format 16 --threads 2", 60),
        ("--weights 4 --activations 8", 10),
        ("--target x86-64-v2", 20),
        ("--target aarch64-i8mm", 20),
        ("--target cortex-m55", 20),
        ("--target phee-p16 --format posit16", 60),
    ],
)
def test_a_network_takes_its_bounds_from_the_data(network, options, floor, tmp_path):
    model, calibration, feeds = prepare(network, tmp_path)
    build = compile_model(model, tmp_path, *calibration, *options.split())
    assert build.plan["model"]["varying_dims"] == {"n": [1, 5], "m": [1, 37]}
    actual = run_feeds(build.folder, feeds)
    for expected, result in zip(run_each(model, feeds), actual, strict=True):
        assert_close(expected, result, floor)


@pytest.mark.parametrize("network", [encoder, convolutions])
def test_posit_arithmetic_gives_the_same_bits_on_every_target(network, tmp_path):
    model, calibration, feeds = prepare(network, tmp_path)
    host = compile_model(model, tmp_path, *calibration, "--arith", "posit")
    expected = run_feeds(host.folder, feeds)
    for reference, result in zip(run_each(model, feeds), expected, strict=True):
        assert_close(reference, result, 20)
    for target in ("rv32imc", "cortex-m4", "rv64gcv", "c99"):
        plan = ("--plan", host.folder / "plan.json", "--arith", "posit")
        build = compile_model(model, tmp_path, *plan, "--target", target)
        np.testing.assert_equal(run_feeds(build.folder, feeds), expected)
