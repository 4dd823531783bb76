"""Under --arith posit, each operation on reals is held to NumPy's float64."""

import math

import numpy as np
import pytest
from harness import compile_model, make_model
from onnx import TensorProto
from onnx.helper import make_node
from op_graph import BINARY

TINY = np.finfo(np.float32).smallest_subnormal
HUGE = np.finfo(np.float32).max
SPECIAL = [0, 1, 0.5, 1.5, 2, 2.5, 3, 88, 1e4, 2**29, TINY, 1e-39, HUGE, np.inf, np.nan]

# Each op's reference, and the units in the last place that it may be off by.
UNARY = {
    "Neg": (np.negative, 0),
    "Floor": (np.floor, 0),
    "Ceil": (np.ceil, 0),
    "Round": (np.rint, 0),
    "Sqrt": (np.sqrt, 0),
    "Exp": (np.exp, 1),
    "Log": (np.log, 1),
    "Tanh": (np.tanh, 1),
    "Erf": (np.vectorize(math.erf), 1),
    "Sin": (np.sin, 1),
    "Cos": (np.cos, 1),
    "Atan": (np.arctan, 1),
    "Asin": (np.arcsin, 1),
    "Acos": (np.arccos, 1),
    "Sinh": (np.sinh, 1),
    "Atanh": (np.arctanh, 1),
}


def build(nodes, inputs, scratch, target="host"):
    outputs = [node.output[0] for node in nodes]
    declared = {name: (x.dtype, x.shape) for name, x in inputs.items()}
    model = make_model(nodes, declared, outputs)
    built = compile_model(model, scratch, "--arith", "posit", "--target", target)
    results = built.run({name: x[None] for name, x in inputs.items()})
    return {name: y[0] for name, y in results.items()}


def draw_pairs():
    """Every pair of special values, any bits at all, and close neighbours."""
    rng = np.random.default_rng(0)
    special = np.array([*SPECIAL, *np.negative(SPECIAL)], np.float32)
    left, right = (grid.ravel() for grid in np.meshgrid(special, special))
    bits = rng.integers(0, 2**32, (2, 1000), np.uint32).view(np.float32)
    modest = rng.standard_normal((2, 2001)) * 2.0 ** rng.integers(-8, 4, (2, 2001))
    close = modest[0] * (1 + rng.integers(-9, 9, 2001) * 2.0**-23)
    return {
        "a": np.concatenate([left, bits[0], modest[0], modest[0]], dtype=np.float32),
        "b": np.concatenate([right, bits[1], modest[1], close], dtype=np.float32),
    }


def compute(target, scratch):
    nodes = [make_node(op, ["a"], [op]) for op in UNARY]
    for op in [*BINARY, "Pow"]:
        attributes = {"fmod": 1} if op == "Mod" else {}
        nodes.append(make_node(op, ["a", "b"], [op], **attributes))
    return build(nodes, draw_pairs(), scratch, target)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return compute("host", tmp_path_factory.mktemp("functions"))


def expect(function, *names):
    with np.errstate(all="ignore"):
        exact = function(*(draw_pairs()[name].astype(np.float64) for name in names))
        return exact if exact.dtype == bool else exact.astype(np.float32)


@pytest.mark.parametrize("op", UNARY)
def test_a_function_is_within_its_last_place(op, results):
    function, places = UNARY[op]
    np.testing.assert_allclose(
        results[op], expect(function, "a"), rtol=places * 2.0**-23, atol=places * TINY
    )


@pytest.mark.parametrize("op", BINARY)
def test_arithmetic_is_rounded_as_if_once(op, results):
    np.testing.assert_array_equal(results[op], expect(BINARY[op], "a", "b"))


def test_powers(results):
    finite = np.isfinite(draw_pairs()["a"]) & np.isfinite(draw_pairs()["b"])
    expected = expect(np.power, "a", "b")
    # A power of minus zero has no sign, as under --arith float.
    chosen = finite & (draw_pairs()["a"] != 0)
    np.testing.assert_allclose(
        results["Pow"][chosen], expected[chosen], rtol=2.0**-20, atol=TINY
    )


@pytest.mark.parametrize("target", ["x86-64-v2", "rv32imc"])
def test_other_targets_give_the_same_bits(target, results, tmp_path):
    for op, actual in compute(target, tmp_path).items():
        assert actual.tobytes() == results[op].tobytes(), op


@pytest.mark.parametrize("target", ["host", "cortex-m3"])
def test_every_type_crosses_the_boundary(target, tmp_path):
    rng = np.random.default_rng(1)
    with np.errstate(all="ignore"):
        floats = draw_pairs()["a"]
        inputs = {
            "f32": floats,
            "f16": np.arange(2**16, dtype=np.uint16).view(np.float16)[::7].copy(),
            "f64": floats.astype(np.float64) * rng.uniform(0.3, 3, len(floats)),
            "i64": rng.integers(-(2**63), 2**63, 999) >> rng.integers(0, 64, 999),
            "u8": np.arange(256, dtype=np.uint8),
            "small": rng.uniform(-(2**31), 2**31, 99).astype(np.float32) / 999,
        }
    casts = [
        ("f32", TensorProto.FLOAT16, np.float16),
        ("f32", TensorProto.DOUBLE, np.float64),
        ("f16", TensorProto.FLOAT, np.float32),
        ("f64", TensorProto.FLOAT, np.float32),
        ("i64", TensorProto.FLOAT, np.float32),
        ("i64", TensorProto.DOUBLE, np.float64),
        ("u8", TensorProto.FLOAT, np.float32),
        ("small", TensorProto.INT32, np.int32),
    ]
    nodes = [make_node("Cast", [x], [f"{x}.{to}"], to=to) for x, to, _ in casts]
    actual = build(nodes, inputs, tmp_path, target)
    for x, to, dtype in casts:
        with np.errstate(all="ignore"):
            expected = inputs[x].astype(dtype)
        np.testing.assert_array_equal(actual[f"{x}.{to}"], expected, f"{x} to {dtype}")


def test_a_sum_keeps_small_terms_and_infinities(tmp_path):
    x = np.full((6, 1001), 2.0**-10, np.float32)
    x[0, :2] = 2.0**30, -(2.0**30)
    x[1, 5] = np.inf
    x[2, 5:7] = -np.inf
    x[3, 5:8] = np.inf, np.inf, -np.inf
    x[4, 1000] = np.nan
    x[5] = 0
    nodes = [make_node("ReduceL1", ["x"], ["size"], axes=[1], keepdims=0)]
    nodes.append(make_node("ReduceMean", ["x"], ["mean"], axes=[1], keepdims=0))
    actual = build(nodes, {"x": x}, tmp_path)
    with np.errstate(invalid="ignore"):
        wide = x.astype(np.float64)
        np.testing.assert_allclose(actual["size"], abs(wide).sum(1), rtol=2.0**-23)
        np.testing.assert_allclose(actual["mean"], wide.mean(1), rtol=2.0**-22)


def test_a_step_to_a_whole_number_sees_an_f32(tmp_path):
    """Each exact product lies just beside a step, and its f32 on it."""
    a, b = np.float32([0.7, 0.1, -0.7, 0.35, 0.05]), np.full(5, 10, np.float32)
    steps = {"Floor": np.floor, "Ceil": np.ceil, "Round": np.rint, "Cast": np.int32}
    nodes = []
    for op in steps:
        attributes = {"to": TensorProto.INT32} if op == "Cast" else {}
        nodes.append(make_node("Mul", [f"{op}_a", "b"], [f"{op}_product"]))
        nodes.append(make_node(op, [f"{op}_product"], [op], **attributes))
    inputs = {"b": b, **{f"{op}_a": a for op in steps}}
    model = make_model(nodes, dict.fromkeys(inputs, a.shape), list(steps))
    built = compile_model(model, tmp_path, "--arith", "posit", "--format", "fp32")
    actual = built.run({name: x[None] for name, x in inputs.items()})
    for op, step in steps.items():
        assert not np.array_equal(step(a * b), step(a.astype(np.float64) * b))
        np.testing.assert_array_equal(actual[op][0], step(a * b))
