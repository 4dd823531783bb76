"""NaN or infinity in an input never passes for an answer."""

import ctypes

import guard_pages
import networks
import numpy as np
import pytest
from harness import (
    assert_close,
    compile_model,
    make_model,
    normal,
    random_samples,
    refusal,
    run_reference,
    save_samples,
    tool,
)
from onnx import TensorProto
from onnx.helper import make_node
from test_targets import MODES

NOT_FINITE = 254
WIDTH = 37


def classifier(head="Softmax", prefix=lambda net: "x"):
    """Its tanh would make a finite number of an infinity."""
    net = networks.Layers()
    hidden = net.op("Tanh", net.dense(prefix(net), WIDTH, 8))
    net.op(head, net.dense(hidden, 8, 3), axis=1, output="y")
    return net.model((1, WIDTH))


def spoil(value):
    """Sample i has `value` in place i, and the last sample is clean."""
    x = normal(WIDTH + 1, 1, WIDTH)
    x[range(WIDTH), 0, range(WIDTH)] = value
    return x


def get_refused(build, number=0):
    header = (build.folder / "model.h").read_text()
    return [
        kind
        for kind in ("NAN", "INFINITY")
        if f"_INPUT{number}_REFUSES_{kind} 1" in header
    ]


@pytest.mark.parametrize(
    "options",
    [
        "--format fp32",
        "--format 8",
        "--format posit16 --threads 2",
        "--arith posit",
        "--arith posit --target x86-64-v2",
        "--target cortex-m4",
        "--target cortex-m55 --arith posit",
        "--target aarch64 --arith posit",
        "--target rv64gcv --arith posit",
        "--target rv32imc",
        "--target phee-p16",
    ],
)
def test_every_output_is_nan(options, tmp_path):
    model = classifier()
    samples = random_samples(model, 16)
    build = compile_model(model, tmp_path, *options.split(), calibration=samples)
    assert get_refused(build) == ["NAN", "INFINITY"]
    x = np.stack([spoil(value) for value in (np.nan, -np.nan, np.inf, -np.inf)])
    y = build.run({"x": x.reshape(-1, 1, WIDTH)})["y"].reshape(4, -1, 3)
    assert np.isnan(y[:, :-1]).all()
    np.testing.assert_allclose(y[:, -1].sum(-1), 1, atol=1e-4)


@pytest.mark.parametrize("arithmetic", ["float", "posit"])
@pytest.mark.parametrize("kind", ["float16", "bfloat16", "float32", "float64"])
def test_the_status_for_each_type(arithmetic, kind, tmp_path):
    model = classifier("ArgMax", lambda net: net.op("Cast", "x", to=TensorProto.FLOAT))
    name = {"float32": "FLOAT", "float64": "DOUBLE"}.get(kind, kind.upper())
    model.graph.input[0].type.tensor_type.elem_type = getattr(TensorProto, name)
    folder = compile_model(model, tmp_path, "--arith", arithmetic).folder
    for value, status in (np.nan, NOT_FINITE), (-np.inf, NOT_FINITE), (-6e4, 0):
        for x in spoil(value)[[0, WIDTH - 1]]:
            assert guard_pages.get_status(folder, {"x": x}) == status


def test_nar_among_raw_posits(tmp_path):
    raw = ("--raw", "x=posit12e1", "--raw", "y=posit8e0")
    build = compile_model(classifier(), tmp_path, *raw)
    library = ctypes.CDLL(str(build.folder / "libmodel.so"))
    memory = np.empty(library.model_arena_bytes() + 64, np.uint8)
    x, y = np.full(WIDTH, -2047, np.int16), np.zeros(3, np.int8)
    lists = [(ctypes.c_void_p * 1)(array.ctypes.data) for array in (x, y)]
    arena = memory[-memory.ctypes.data % 64 :].ctypes
    assert library.model_invoke_raw(arena, *lists) == 0
    assert (y > 0).all()
    x[-1] = -2048
    assert library.model_invoke_raw(arena, *lists) == NOT_FINITE
    assert (y == -128).all()


def test_run_warns_or_refuses(tmp_path):
    x = normal(4, 1, WIDTH)
    x[2:, 0, 5] = np.inf
    data = ("--input", save_samples({"x": x}, tmp_path / "x.npz"))
    data += ("--output", tmp_path / "y.npz")
    scores = compile_model(classifier(), tmp_path).folder
    assert "in 2 samples, first in sample 2" in tool("run", scores, *data).stderr
    classes = compile_model(classifier("ArgMax"), tmp_path).folder
    assert "sample 2: the model rejects it: an input holds NaN" in refusal(
        "run", classes, *data
    )


def impute(net):
    return net.op("Where", net.op("IsNaN", "x"), net.constant(np.float32(0)), "x")


def clip(net):
    return net.op("Clip", "x", *map(net.constant, np.float32([-3, 3])))


@pytest.mark.parametrize(
    ("prefix", "value", "refused"), [(impute, np.nan, []), (clip, np.inf, ["NAN"])]
)
def test_a_model_may_deal_with_them_itself(prefix, value, refused, tmp_path):
    model, samples = classifier(prefix=prefix), {"x": spoil(value)}
    build = compile_model(model, tmp_path, "--format", "16")
    assert get_refused(build) == refused
    assert_close(run_reference(model, samples), build.run(samples), 50)


@pytest.mark.parametrize("arithmetic", ["float", "posit"])
@pytest.mark.parametrize("prefix", [clip, lambda net: net.op("LeakyRelu", "x")])
def test_nan_does_not_pass_an_activation_to_become_a_class(
    prefix, arithmetic, tmp_path
):
    folder = compile_model(
        classifier("ArgMax", prefix), tmp_path, "--arith", arithmetic
    ).folder
    for value, status in (np.nan, NOT_FINITE), (-np.nan, NOT_FINITE), (-3e38, 0):
        for x in spoil(value)[[0, WIDTH - 1]]:
            assert guard_pages.get_status(folder, {"x": x}) == status


def test_a_mask_may_hold_infinity(tmp_path):
    nodes = [
        make_node("MatMul", ["x", "w"], ["scores"]),
        make_node("Add", ["scores", "mask"], ["masked"]),
        make_node("Softmax", ["masked"], ["weights"]),
        make_node("MatMul", ["weights", "w"], ["y"]),
    ]
    inputs = {"x": (1, 8), "mask": (1, 8)}
    model = make_model(nodes, inputs, ["y"], {"w": normal(8, 8)})
    samples = random_samples(model)
    samples["mask"][..., 3:] = -np.inf
    build = compile_model(model, tmp_path, "--format", "16", calibration=samples)
    assert get_refused(build) == ["NAN", "INFINITY"]
    assert get_refused(build, 1) == ["NAN"]
    assert_close(run_reference(model, samples), build.run(samples), 50)


def clamp_by_where(net):
    limit = net.constant(np.float32(50))
    return net.op("Where", net.op("Greater", "x", limit), limit, "x")


def make_nan(net):
    """The input is finite, and its root is not."""
    return net.op("Sqrt", net.op("Add", "x", net.constant(np.float32(9))))


def is_positive(net, scores):
    return net.op("Greater", scores, net.constant(np.float32(0)))


# Each would make a plausible number of a NaN.
HEADS = {
    "class": lambda net, scores: net.op("ArgMax", net.op("Softmax", scores), axis=1),
    "flag": is_positive,
    "count": lambda net, scores: net.op("Cast", scores, to=TensorProto.INT32),
    "marks": lambda net, scores: net.op("Hardmax", scores),
    "gate": lambda net, scores: net.op(
        "Where", is_positive(net, scores), scores, net.constant(np.float32(0))
    ),
}


def decider(prefix, head, rows=1):
    net = networks.Layers()
    hidden = net.op("Relu", net.dense(prefix(net), WIDTH, 64))
    net.op("Identity", HEADS[head](net, net.dense(hidden, 64, 19)), output="y")
    return net.model((rows, WIDTH))


@pytest.mark.parametrize("arithmetic", ["float", "posit"])
@pytest.mark.parametrize(
    ("prefix", "value", "head"),
    [(clamp_by_where, np.nan, head) for head in HEADS] + [(make_nan, -10, "class")],
)
def test_nan_that_leaves_a_layer_decides_nothing(
    prefix, value, head, arithmetic, tmp_path
):
    model = decider(prefix, head)
    options = ("--format", "8", "--arith", arithmetic)
    samples = random_samples(model, 16)
    build = compile_model(model, tmp_path, *options, calibration=samples)
    statuses = [
        guard_pages.get_status(build.folder, {"x": x})
        for x in spoil(value)[[0, WIDTH - 1, WIDTH]]
    ]
    assert statuses == [NOT_FINITE, NOT_FINITE, 0]


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ("--format fp32", 1),
        ("--threads 2", 512),
        ("--target cortex-m4 --arith posit", 1),
        ("--target phee-p16", 1),
    ],
)
def test_nan_that_leaves_a_layer_fills_the_outputs(options, rows, tmp_path):
    model = decider(clamp_by_where, "gate", rows)
    samples = random_samples(model, 3)
    build = compile_model(model, tmp_path, *options.split(), calibration=samples)
    samples["x"][1, -1, 5] = np.nan
    y = build.run(samples)["y"]
    assert np.isnan(y[1]).all()
    expected = run_reference(model, samples)["y"]
    assert_close({"y": expected[::2]}, {"y": y[::2]}, 20)


def test_an_observer_sees_every_kernel_after_a_nan(tmp_path):
    net = networks.Layers()
    gate = HEADS["gate"](net, net.dense(clamp_by_where(net), WIDTH, 8))
    net.dense(net.op("Tanh", net.dense(gate, 8, 8)), 8, 3, output="y")
    model = net.model((1, WIDTH))
    build = compile_model(model, tmp_path, calibration=random_samples(model))
    library = ctypes.CDLL(str(build.folder / "libmodel.so"))
    memory = np.empty(library.model_arena_bytes() + 64, np.uint8)
    x, y, seen = spoil(np.nan)[0], np.zeros(3, np.float32), []
    lists = [(ctypes.c_void_p * 1)(array.ctypes.data) for array in (x, y)]
    observer = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
        lambda context, kernel, result: seen.append(kernel)
    )
    arena = memory[-memory.ctypes.data % 64 :].ctypes
    assert library.model_trace(arena, *lists, observer, None) == NOT_FINITE
    assert seen == list(range(len(build.report["comparison"]["layers"])))
    assert np.isnan(y).all()


@pytest.mark.parametrize(("target", "arithmetic"), MODES)
def test_nan_is_compared_as_in_ieee_754(target, arithmetic, tmp_path):
    """With a zero, a constant, a broadcast and a vector, on either side."""
    net = networks.Layers()
    x = normal(1, 2, 16)
    x[..., ::3] = np.nan, -np.nan, np.inf, -np.inf, 0, 6
    samples = {"x": x, "one": normal(1, 2, 1), "many": np.roll(x, 3)}
    samples["one"][0, 1] = np.nan
    others = {net.constant(np.float32(value)): value for value in (0, 6)} | samples
    functions = {"Max": np.maximum, "Min": np.minimum, "Less": np.less}
    functions |= {"GreaterOrEqual": np.greater_equal, "Equal": np.equal}
    expected = {net.op("IsNaN", "x"): np.isnan(x)}
    for kind, function in functions.items():
        for name, other in others.items():
            expected[net.op(kind, "x", name)] = function(x, other)
            expected[net.op(kind, name, "x")] = function(other, x)
    shapes = {name: array.shape[1:] for name, array in samples.items()}
    model = make_model(net.nodes, shapes, list(expected), net.weights)
    options = ("--format", "fp32", "--target", target, "--arith", arithmetic)
    build = compile_model(model, tmp_path, *options, "--compare", "none")
    for name, actual in build.run(samples).items():
        np.testing.assert_array_equal(actual, expected[name], err_msg=name)
