"""Doubles keep their digits until they are cast down or meet a layer of weights."""

import math

import numpy as np
import pytest
from harness import (
    assert_close,
    compile_model,
    make_model,
    normal,
    run_reference,
)
from onnx import TensorProto
from onnx.helper import make_node
from op_graph import BINARY, Graph

EPOCH = 1.7e9
MACHINES = {
    "fpu": ("--arith", "float"),
    "integers": ("--arith", "posit"),
    "single-precision fpu": ("--target", "cortex-m4"),
}
OTHER_MACHINES = {
    "no fpu": ("--target", "rv32imc"),
    "vectors of floats": ("--target", "cortex-m55"),
    "scalable vectors": ("--target", "rv64gcv"),
    "neon integers": ("--target", "aarch64", "--arith", "posit"),
    "folded": (),
}
EDGES = [0, 5e-324, 2.2e-308, 0.5, 1, 1.5, 2.5, 3, 2**52 + 1, 1.797e308, np.inf, np.nan]

EXACT = BINARY | {
    "Sqrt": np.sqrt,
    "Neg": np.negative,
    "Abs": np.abs,
    "Floor": np.floor,
    "Ceil": np.ceil,
    "Round": np.rint,
}
FUNCTIONS = {
    "Exp": np.exp,
    "Log": np.log,
    "Pow": np.power,
    "Tanh": np.tanh,
    "Erf": np.frompyfunc(math.erf, 1, 1),
    "Sin": np.sin,
    "Cos": np.cos,
    "Atan": np.arctan,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Asinh": np.arcsinh,
    "Atanh": np.arctanh,
}
OPERATIONS = EXACT | FUNCTIONS


def draw_pairs():
    """Edges, any bit patterns, neighbours that cancel, and everyday sizes."""
    rng = np.random.default_rng(0)
    edges = np.concatenate([EDGES, np.negative(EDGES)])
    patterns = rng.integers(-(2**63), 2**63, (2, 300))
    near = patterns[0] + [[0], [1]] * rng.integers(-9, 9, 300)
    everyday = rng.normal(size=(2, 600)) * 2.0 ** rng.integers(-6, 8, (2, 600))
    times = [[EPOCH], [3600]] * rng.uniform(-1, 1, (2, 100))
    parts = np.reshape(np.meshgrid(edges, edges), (2, -1)), everyday, times
    return np.concatenate([*parts, patterns.view(float), near.view(float)], axis=1)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The results of every operation, by machine."""
    a, b = draw_pairs()
    nodes = [
        make_node(op, ["a", "b"][: rule.nin], [op], fmod=1 if op == "Mod" else None)
        for op, rule in OPERATIONS.items()
    ]
    model = make_model(nodes, dict.fromkeys("ab", (np.float64, a.shape)), OPERATIONS)
    scratch = tmp_path_factory.mktemp("doubles")
    return {
        machine: compile_model(model, scratch, "--format", "fp32", *options).run(
            {"a": a[None], "b": b[None]}
        )
        for machine, options in MACHINES.items()
    }


def compute(op):
    with np.errstate(all="ignore"):
        return OPERATIONS[op](*draw_pairs()[: OPERATIONS[op].nin])


@pytest.mark.parametrize("op", EXACT)
def test_basic_operations_round_as_ieee_754_says(op, results):
    expected = compute(op)
    for machine, actual in results.items():
        np.testing.assert_array_equal(actual[op][0], expected, machine)
        if op not in ("Max", "Min"):
            zeros = expected == 0
            assert (np.signbit(actual[op][0]) == np.signbit(expected))[zeros].all()


@pytest.mark.parametrize("op", FUNCTIONS)
def test_functions_have_the_digits_of_a_double(op, results):
    first = results["fpu"][op][0]
    for machine, actual in results.items():
        np.testing.assert_array_equal(actual[op][0], first, machine)
    expected, size = compute(op).astype(float), abs(draw_pairs()[0])
    if op in ("Sin", "Cos"):
        assert np.nanmax(abs(first)) <= 1
        first, expected = (x[~(size > 1e15)] for x in (first, expected))
    # The error of a power grows with its logarithm.
    rtol = 1e-12 if op == "Pow" else 1e-14
    np.testing.assert_allclose(first, expected, rtol, atol=1e-320)


@pytest.mark.parametrize("machine", MACHINES | OTHER_MACHINES)
def test_timestamps_keep_their_digits(machine, tmp_path):
    g = Graph(18, folded=machine == "folded")
    t = g.input(EPOCH + np.random.default_rng(0).uniform(0, 50, (3, 7)))
    g.op("Cast", t, to=TensorProto.INT64)
    g.op("Cast", t, to=TensorProto.INT32)
    g.op("Cast", g.input([0.9, 2.0**63 + 2048, 2.0**53 - 1]), to=TensorProto.UINT64)
    wide = g.op("Cast", g.input([2**24 + 1, -(2**52) - 1]), to=TensorProto.DOUBLE)
    g.op("Cast", g.op("Add", wide, wide), to=TensorProto.INT64)
    g.op("Cast", g.op("Sub", t, EPOCH), to=TensorProto.FLOAT)
    g.op("Cast", g.op("Sub", t, EPOCH), to=TensorProto.FLOAT16)
    g.op("Floor", g.op("Div", g.op("Mod", t, 86400.0, fmod=1), 7.0))
    g.op("Sin", g.op("Mul", t, 2 * np.pi / 60))
    g.op("Greater", t, EPOCH + 25)
    g.op("ArgMax", t, axis=1)
    g.op("TopK", t, [3], outputs=2, largest=0)
    g.op("Softmax", t)
    g.op("Cast", g.input([7, 2**31 - 1], np.int32), to=TensorProto.DOUBLE)
    row = EPOCH + np.random.default_rng(1).uniform(0, 50, (2, 99))
    standard = g.op("LayerNormalization", g.input(row), np.ones(99))
    g.expect(standard, (row - row.mean(1)[:, None]) / row.std(1)[:, None])
    g.op("Sub", t, g.op("ReduceMean", t, [1]))
    g.op("Sub", t, g.op("ReduceMin", t, [0]))
    g.op("Sub", t, EPOCH + np.arange(21.0).reshape(3, 7))
    g.op("Mod", g.op("CumSum", t, 1), 100.0, fmod=1)
    g.op("Mod", g.op("MatMul", t, g.input(np.ones((7, 2)))), 100.0, fmod=1)
    g.op("Sub", g.op("Pad", t, [1, 0, 0, 2], EPOCH + 1), EPOCH)
    g.check(tmp_path, *(MACHINES | OTHER_MACHINES)[machine])


def test_constants_fold_in_double(tmp_path):
    g = Graph(17, folded=True)
    g.op("Range", 0.0, 0.1, 0.01)
    g.op("Sub", g.op("Range", EPOCH, EPOCH + 2, 0.25), EPOCH)
    g.op("Cast", g.op("Floor", g.op("Mul", 0.29, 100.0)), to=TensorProto.INT64)
    g.op("Div", g.op("Exp", -200.0), g.op("Exp", -201.0))
    g.check(tmp_path)


@pytest.mark.parametrize("arithmetic", ["float", "posit"])
def test_layers_between_timestamps_are_quantized(arithmetic, tmp_path):
    """The centred times are stored between kernels, as are the layers' results."""
    nodes = [
        make_node("ReduceMax", ["t"], ["last"], axes=[1]),
        make_node("Sub", ["t", "last"], ["ages"]),
        make_node("MatMul", ["ages", "w1"], ["product"]),
        make_node("Add", ["product", "bias"], ["biased"]),
        make_node("Tanh", ["biased"], ["hidden"]),
        make_node("Gemm", ["hidden", "w2"], ["wait"]),
        make_node("Add", ["wait", "last"], ["next"]),
        make_node("Add", ["wait", "epoch"], ["first"]),
    ]
    weights = {
        "w1": normal(16, 32, scale=0.1).astype(float),
        "bias": normal(32).astype(float),
        "w2": normal(32, 4, scale=0.3).astype(float),
        "epoch": EPOCH,
    }
    outputs = ["next", "first", "last"]
    model = make_model(nodes, {"t": (np.float64, [1, 16])}, outputs, weights)
    samples = {"t": EPOCH + normal(64, 1, 16).astype(float)}
    build = compile_model(model, tmp_path, "--arith", arithmetic, calibration=samples)
    expected, actual = run_reference(model, samples), build.run(samples)
    np.testing.assert_array_equal(actual["last"], expected["last"])
    offsets = ({k: x[k] - EPOCH for k in outputs} for x in (expected, actual))
    assert_close(*offsets, 25)
    planned = {tensor["name"] for tensor in build.plan["tensors"]}
    assert {"w1", "w2", "hidden"} <= planned and "last" not in planned


def test_every_layer_takes_doubles(tmp_path):
    """Each gives what it gives on floats, which ONNX Runtime can compute."""

    def fill(dtype):
        g = Graph(23, folded=False)

        def weights(*shape):
            return g.constant(normal(*shape, seed=len(g.weights)).astype(dtype))

        x, positive = g.input(normal(1, 2, 4, 4), dtype), np.ones(2, dtype)
        y = g.op("Conv", x, weights(2, 2, 3, 3), weights(2), pads=[1, 1, 1, 1])
        for z in x, y:
            g.op("BatchNormalization", z, weights(2), weights(2), weights(2), positive)
            g.op("AveragePool", z, kernel_shape=[3, 3], pads=[1, 1, 1, 1])
            g.op("MaxPool", z, kernel_shape=[2, 2])
            g.op("Resize", z, "", np.float32([1, 1, 1.5, 2]), mode="cubic")
            g.op("LogSoftmax", g.op("Gelu", z))
            g.op("Hardmax", z)
            g.op("ConvTranspose", z, weights(2, 1, 2, 2), strides=[2, 2])
            g.op("Einsum", z, x, equation="bcij,bckj->bcik")
        g.op("Concat", x, y, axis=1)
        g.op("Attention", x, y, y, is_causal=1)
        rows = g.op("Reshape", x, [8, 1, 4])
        g.op("LSTM", rows, weights(1, 8, 4), weights(1, 8, 2), hidden_size=2, outputs=2)
        return g.make_model(g.nodes, g.outputs), {"x0": g.inputs["x0"][None]}

    expected = run_reference(*fill(np.float32))
    model, samples = fill(np.float64)
    actual = compile_model(model, tmp_path, "--format", "fp32").run(samples)
    assert_close({name: y.astype(float) for name, y in expected.items()}, actual, 80)
