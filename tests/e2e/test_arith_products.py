"""Under --arith posit, a dot product is exact and is rounded once."""

import bisect
import functools
import json
from fractions import Fraction

import numpy as np
import pytest
from harness import admit_non_finite, compile_model, make_model, quantize
from onnx.helper import make_node
from test_kernels_packed import draw_posits, posit_value


def store(name):
    """A node whose result is a stored copy of an input of shape (1, 1, M, N)."""
    return make_node("Conv", [name, "one"], [f"stored_{name}"])


def build_unscaled(model, scratch, number_format, *options, **changes):
    """Builds with every scale 1. `changes` has fields for tensors, by name."""
    first = compile_model(
        model,
        scratch,
        "--format",
        number_format,
        "--compare",
        "none",
        "--without",
        "shifts",
    )
    plan = first.plan
    plan.pop("rounded_weights", None)
    for tensor in plan["tensors"]:
        # What goes to a Floor or a Sin would stay fp32.
        if tensor["format"] == "fp32":
            tensor.update(format=number_format, scales=[1.0])
        tensor.update(scales=[1.0] * len(tensor["scales"]), offset=0)
        tensor.update(changes.get(tensor["name"], {}))
    (scratch / "plan.json").write_text(json.dumps(plan))
    options += ("--plan", scratch / "plan.json", "--arith", "posit")
    return quantize(first.folder.parent / "model.onnx", scratch / "out", *options)


def make_stored_model(nodes, inputs, weights):
    weights["one"] = np.ones((1, 1, 1, 1), np.float32)
    return make_model([*map(store, inputs), *nodes], inputs, ["y"], weights)


def as_fractions(array):
    return np.vectorize(lambda x: Fraction(float(x)), [object])(array)


def nearest_float32(exact):
    """Going through a float64 would round twice."""
    guess = np.float32(float(exact))
    near = [guess, *np.nextafter(guess, np.float32([-np.inf, np.inf]))]
    return min(near, key=lambda x: (abs(Fraction(float(x)) - exact), x.view("u4") & 1))


def draw_cancelling(width, es, rows, columns):
    """Factors of any size, whose products all cancel but for the last few."""
    rng = np.random.default_rng(width + es)
    left = draw_posits(rng, (rows, 40), width, es)
    right = draw_posits(rng, (40, columns), width, es)
    maxpos = min(2.0 ** ((width - 2) << es), 2.0**120)
    left[:, 0], right[0] = maxpos, maxpos
    left[:, -1], right[-1] = 1 / maxpos, 3 if es else 1
    left = np.concatenate([left, left[:, :37]], axis=1)
    return left, np.concatenate([right, -right[:37]])


@pytest.mark.parametrize(
    ("width", "es", "target"),
    [
        (8, 0, "host"),
        (8, 1, "host"),
        (8, 2, "rv32imc"),
        (11, 0, "host"),
        (16, 1, "cortex-m3"),
        (16, 2, "host"),
        (32, 2, "host"),
    ],
)
@pytest.mark.parametrize("operand", ["weights", "activations"])
def test_cancellation_equals_rational_arithmetic(width, es, target, operand, tmp_path):
    x, w = draw_cancelling(width, es, 7, 11)
    samples = {"x": x[None, None]}
    if operand == "activations":
        samples["w"] = w[None, None]
    right = "w" if operand == "weights" else "stored_w"
    model = make_stored_model(
        [make_node("MatMul", ["stored_x", right], ["y"])],
        {name: array.shape for name, array in samples.items()},
        {"w": w} if operand == "weights" else {},
    )
    build = build_unscaled(model, tmp_path, f"posit{width}e{es}", "--target", target)
    actual = build.run({name: array[None] for name, array in samples.items()})["y"]
    exact = as_fractions(x) @ as_fractions(w)
    np.testing.assert_array_equal(actual[0, 0, 0], np.vectorize(nearest_float32)(exact))


@pytest.mark.parametrize(("width", "target"), [(4, "host"), (5, "rv32imc")])
def test_packed_weights_with_group_scales_and_shifts(width, target, tmp_path):
    rng = np.random.default_rng(0)
    shifts = rng.integers(-3, 4, 48)
    x = draw_posits(rng, (1, 1, 5, 48), 8, 0) * 4
    scales = rng.integers(128, 256, (3, 11)) * 2.0 ** rng.integers(-12, 0, (3, 11))
    w = draw_posits(rng, (48, 11), width, 0) * np.float32(scales.repeat(16, axis=0))
    w *= np.float32(2.0 ** shifts[:, None])
    nodes = [make_node("MatMul", ["stored_x", "w"], ["y"])]
    model = make_stored_model(nodes, {"x": x.shape}, {"w": w})
    grouped = {"scale_shape": [3, 11], "scales": scales.ravel().tolist()}
    grouped.update(shifts=shifts.tolist(), shift_axis=0)
    build = build_unscaled(
        model,
        tmp_path,
        "posit16e1",
        *("--target", target),
        w={"format": f"posit<{width},0>", **grouped},
        stored_x={"format": "posit<8,0>", "shifts": [2]},
    )
    exact = np.vectorize(nearest_float32)(as_fractions(x[0, 0]) @ as_fractions(w))
    np.testing.assert_array_equal(build.run({"x": x[None]})["y"][0, 0, 0], exact)


def test_a_depthwise_sum_is_exact(tmp_path):
    rng = np.random.default_rng(0)
    x = draw_posits(rng, (1, 1, 6, 11), 16, 1)
    x[0, 0, 2] = x[0, 0, 0]
    w = draw_posits(rng, (11, 1, 3), 16, 1)
    w[:, 0, 2] = -w[:, 0, 0]
    nodes = [
        make_node("Reshape", ["stored_x", "shape"], ["rows"]),
        make_node("Transpose", ["rows"], ["channels"], perm=[0, 2, 1]),
        make_node("Conv", ["channels", "w"], ["y"], group=11, pads=[1, 1]),
    ]
    weights = {"w": w, "shape": np.array([1, 6, 11])}
    model = make_stored_model(nodes, {"x": x.shape}, weights)
    actual = build_unscaled(model, tmp_path, "posit16e1").run({"x": x[None]})["y"]
    padded = as_fractions(np.pad(x[0, 0].T, [(0, 0), (1, 1)]))
    exact = sum(
        padded[:, tap : tap + 6] * as_fractions(w[..., tap]) for tap in range(3)
    )
    np.testing.assert_array_equal(actual[0, 0], np.vectorize(nearest_float32)(exact))


@functools.cache
def round_to_posit(value, width, es, rounding, flush):
    """Ties lie on the posits that are one bit wider."""
    finer = range(2**width)
    place = bisect.bisect(
        finer, abs(value), key=lambda c: posit_value(c, width + 1, es)
    )
    code, is_past_half = divmod(place - 1, 2)
    is_tie = posit_value(place - 1, width + 1, es) == abs(value)
    if rounding == "nearest" and is_past_half and not (is_tie and code % 2 == 0):
        code += 1
    code = min(max(code, 1), 2 ** (width - 1) - 1)
    if abs(value) <= (posit_value(1, width, es) / 2 if flush else 0):
        code = 0
    return np.copysign(posit_value(code, width, es), value)


@pytest.mark.parametrize(
    ("width", "es", "rounding", "flush", "offset", "target"),
    [
        (8, 0, "nearest", True, 1, "host"),
        (8, 0, "nearest", False, 0, "rv32imc"),
        (8, 0, "truncate", False, 0, "host"),
        (5, 0, "truncate", True, -0.5, "host"),
        (8, 2, "nearest", True, 1, "host"),
        (16, 1, "truncate", False, 0, "host"),
    ],
)
def test_a_layer_is_rounded_once(width, es, rounding, flush, offset, target, tmp_path):
    """A product, a bias, a residual and a clip, which the next layer only copies."""
    rng = np.random.default_rng(0)
    x = draw_posits(rng, (1, 1, 300, 3), 8, 0)
    residual = draw_posits(rng, (1, 1, 300, 19), 8, 0)
    x[..., :100, :] = rng.integers(-9, 9, (100, 3)) / 64
    residual[..., :100, :] = 0
    w = draw_posits(rng, (3, 19), 8, 0)
    bias = (rng.integers(-4, 5, 19) / 256).astype(np.float32)
    nodes = [
        make_node("MatMul", ["stored_x", "w"], ["product"]),
        make_node("Add", ["product", "bias"], ["biased"]),
        make_node("Add", ["biased", "stored_r"], ["total"]),
        make_node("Clip", ["total", "low"], ["layer"]),
        make_node("Conv", ["layer", "one"], ["y"]),
    ]
    weights = {"w": w, "bias": bias, "low": np.float32(-37.3)}
    model = make_stored_model(nodes, {"r": residual.shape, "x": x.shape}, weights)
    entry = {"format": f"posit<{width},{es}>", "scales": [2.0], "offset": offset}
    entry.update(rounding=rounding, flush=flush)
    build = build_unscaled(model, tmp_path, "posit8e0", "--target", target, layer=entry)
    actual = build.run({"x": x[None], "r": residual[None]})["y"][0]

    exact = np.maximum(x.astype(np.float64) @ w + bias + residual, weights["low"])
    rounded = np.vectorize(round_to_posit)(
        exact / 2 - offset, width, es, rounding, flush
    )
    np.testing.assert_array_equal(actual, ((rounded + offset) * 2).astype(np.float32))


@pytest.mark.parametrize(
    ("width", "rounding", "flush", "target"),
    [
        (8, "nearest", True, "host"),
        (8, "nearest", False, "x86-64-v3"),
        (8, "truncate", True, "x86-64-v2"),
        (8, "nearest", True, "aarch64"),
        (7, "nearest", True, "host"),
        (3, "nearest", False, "host"),
    ],
)
def test_every_sum_finds_its_code(width, rounding, flush, target, tmp_path):
    """The sums step through each quarter of minpos, from -maxpos to maxpos."""
    whole = np.arange(-256, 256)
    digits = [whole >> 6, whole >> 4 & 3, whole >> 2 & 3, whole & 3, whole * 0 + 1]
    x = np.stack(digits, 1, dtype=np.float32)[None, None]
    w = np.float32([[64], [16], [4], [1], [0]]).repeat(64, 1)
    w[-1] = np.arange(64) / 64
    nodes = [
        make_node("MatMul", ["stored_x", "w"], ["layer"]),
        make_node("Conv", ["layer", "one"], ["y"]),
    ]
    model = make_stored_model(nodes, {"x": x.shape}, {"w": w})
    entry = {"format": f"posit<{width},0>", "scales": [4.0]}
    entry.update(rounding=rounding, flush=flush)
    build = build_unscaled(model, tmp_path, "posit8e0", "--target", target, layer=entry)
    exact = x.astype(np.float64) @ w / 4
    assert len(np.unique(exact)) == 2**15
    rounded = np.vectorize(round_to_posit)(exact, width, 0, rounding, flush)
    np.testing.assert_array_equal(build.run({"x": x[None]})["y"][0], rounded * 4)


@pytest.mark.parametrize("target", ["host", "rv32imc"])
def test_parts_with_their_own_scales_are_rounded_once(target, tmp_path):
    rng = np.random.default_rng(0)
    scales = {"a": 1.0, "b": 0.375, "c": 2.0**-5}
    parts = {
        name: draw_posits(rng, (1, 1, 90, 6), 8, 0) * np.float32(scale)
        for name, scale in scales.items()
    }
    w = draw_posits(rng, (18, 37), 8, 0)
    nodes = [
        make_node("Concat", [f"stored_{name}" for name in parts], ["all"], axis=3),
        make_node("MatMul", ["all", "w"], ["layer"]),
        make_node("Conv", ["layer", "one"], ["y"]),
    ]
    model = make_stored_model(nodes, dict.fromkeys(parts, (1, 1, 90, 6)), {"w": w})
    entries = {f"stored_{name}": {"scales": [scale]} for name, scale in scales.items()}
    options = ("--target", target)
    build = build_unscaled(model, tmp_path, "posit8e0", *options, **entries)
    actual = build.run({name: part[None] for name, part in parts.items()})["y"][0]
    exact = np.concatenate(list(parts.values()), 3, dtype=np.float64) @ w
    rounded = np.vectorize(round_to_posit)(exact, 8, 0, "nearest", True)
    np.testing.assert_array_equal(actual, rounded)


@pytest.mark.parametrize("number_format", ["posit8e0", "posit16e1"])
def test_nan_is_not_lost(number_format, tmp_path):
    nodes = [make_node("MatMul", ["stored_x", "w"], ["y"])]
    w = np.arange(40, dtype=np.float32).reshape(10, 4) / 64
    x = np.ones((3, 1, 1, 2, 10), np.float32)
    x[0, ..., 1, 3], x[1, ..., 1, 9] = np.nan, np.inf
    model = make_stored_model(nodes, {"x": x.shape[1:]}, {"w": w})
    model = admit_non_finite(model)
    actual = build_unscaled(model, tmp_path, number_format).run({"x": x})["y"]
    assert np.isnan(actual[:2, ..., 1, :]).all()
    np.testing.assert_array_equal(actual[2], x[2] @ w)


ACTIVATIONS = {
    "HardSwish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "LeakyRelu": lambda x: np.where(x < 0, x * np.float32(0.01), x),
    "Tanh": np.tanh,
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Floor": np.floor,
}


@pytest.mark.parametrize("op", ACTIVATIONS)
def test_an_activation_from_a_table_is_close(op, tmp_path):
    """Floor jumps, and this leak is still in range where a table's argument ends."""
    rng = np.random.default_rng(0)
    x, w = draw_posits(rng, (1, 1, 300, 2), 8, 0), draw_posits(rng, (2, 19), 8, 0)
    nodes = [
        make_node("MatMul", ["stored_x", "w"], ["product"]),
        make_node(op, ["product"], ["layer"]),
        make_node("Conv", ["layer", "one"], ["y"]),
    ]
    model = make_stored_model(nodes, {"x": x.shape}, {"w": w})
    build = build_unscaled(model, tmp_path, "posit8e0", "--emit", "asm")
    (assembly,) = build.folder.glob("*.s")
    assert ("real.to_p8e0" in assembly.read_text()) == (op in ("Floor", "LeakyRelu"))

    exact = ACTIVATIONS[op](x.astype(np.float64) @ w)
    lowest, highest = (
        np.vectorize(round_to_posit)(exact + error, 8, 0, "nearest", True)
        for error in (-(2.0**-10), 2.0**-10)
    )
    actual = build.run({"x": x[None]})["y"][0]
    assert ((lowest <= actual) & (actual <= highest)).all()


def test_a_function_of_codes_is_a_table(tmp_path):
    x = draw_posits(np.random.default_rng(0), (1, 1, 50, 41), 8, 0)
    nodes = [
        make_node("Sin", ["stored_x"], ["y"]),
        make_node("Exp", ["stored_x"], ["layer"]),
        make_node("MaxPool", ["layer"], ["z"], kernel_shape=[2, 2]),
    ]
    weights = {"one": np.ones((1, 1, 1, 1), np.float32)}
    model = make_model([store("x"), *nodes], {"x": x.shape}, ["y", "z"], weights)
    build = build_unscaled(model, tmp_path, "posit8e0", "--emit", "asm")
    (assembly,) = build.folder.glob("*.s")
    assert "real.sin" not in assembly.read_text()
    assert "real.exp" not in assembly.read_text()

    actual = build.run({"x": x[None]})
    wide = x.astype(np.float64)
    np.testing.assert_array_equal(actual["y"][0], np.sin(wide).astype(np.float32))
    stored = np.vectorize(round_to_posit)(np.exp(wide), 8, 0, "nearest", True)
    windows = np.lib.stride_tricks.sliding_window_view(stored, (2, 2), (2, 3))
    np.testing.assert_array_equal(actual["z"][0], windows.max((-1, -2)))
