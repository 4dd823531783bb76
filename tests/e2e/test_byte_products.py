"""Tensors in a byte window are rounded as NumPy says, and multiply exactly."""

import json
import re

import numpy as np
import pytest
from assembly import read_assembly
from harness import admit_non_finite, compile_model, make_model, quantize, refusal
from onnx.helper import make_node
from test_kernels_packed import posit_value

# What multiplies bytes there. The host may or may not have such an instruction.
MACHINES = {
    "host": ((), None),
    "host in posits": (("--arith", "posit"), None),
    "aarch64-dotprod": (("--target", "aarch64-dotprod"), r"sdot\s.*4b\["),
    "aarch64-i8mm": (("--target", "aarch64-i8mm"), r"smmla\s|sdot\s"),
    "cortex-m0plus": (("--target", "cortex-m0plus"), None),
    "cortex-m3": (("--target", "cortex-m3"), r"ldrsb"),
    "cortex-m4": (("--target", "cortex-m4"), r"smlad\s"),
    "cortex-m55": (("--target", "cortex-m55"), r"vmlava?\.s8"),
    "rv32imc": (("--target", "rv32imc"), r"\blb\s"),
}
WINDOWS = {"signed": (0, -2, 63 / 32), "relu": (1, -1, 2.875), "part": (0.5, -1.5, 1)}


def list_values(width, low, high):
    """The codes of a posit<width,0> in a window, and their values."""
    codes = np.arange(1 - 2 ** (width - 1), 2 ** (width - 1))
    values = np.array([posit_value(int(code), width, 0) for code in codes])
    inside = (low <= values) & (values <= high)
    return codes[inside], values[inside]


def round_into(x, low, high):
    """To the nearest posit<8,0> of the window, and to the even code at a tie."""
    codes, values = list_values(8, low, high)
    distances = abs(np.clip(x, low, high)[..., None].astype(float) - values)
    return values[np.argmin(distances + 1e-12 * (codes % 2), axis=-1)]


def build_by_hand(model, scratch, edits, *options):
    """Builds with every scale 1, and with `edits` to the plan's entries."""
    first = compile_model(admit_non_finite(model), scratch, "--format", "posit8e0")
    plan = first.plan
    for tensor in plan["tensors"]:
        tensor.update(scales=[1.0] * len(tensor["scales"]), offset=0)
        tensor.pop("shifts", None)
        tensor.update(edits.get(tensor["name"], {}))
    (scratch / "plan.json").write_text(json.dumps(plan))
    options = ("--plan", scratch / "plan.json", "--emit", "asm", *options)
    return quantize(first.folder.parent / "model.onnx", scratch / "edited", *options)


def convolve(x, weights):
    """Over the last axis, padded by one element at each end."""
    padded = np.pad(x.astype(float), [(0, 0)] * (x.ndim - 1) + [(1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, 3, axis=-1)
    return np.einsum("...ipt,oit->...op", windows, weights.astype(float))


def stored_then_convolved(weights, length):
    """The first layer is the identity, and only gets `x` stored."""
    channels = weights.shape[1]
    nodes = [
        make_node("Conv", ["x", "one"], ["stored"]),
        make_node("Conv", ["stored", "w"], ["y"], pads=[1, 1]),
    ]
    constants = {"one": np.eye(channels, dtype=np.float32)[..., None], "w": weights}
    return make_model(nodes, {"x": [1, channels, length]}, ["y"], constants)


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize(
    ("window", "width", "channels"),
    [("signed", 8, 16), ("relu", 8, 7), ("part", 6, 16), ("relu", 4, 16)],
)
def test_sums_are_exact(machine, window, width, channels, tmp_path):
    rng = np.random.default_rng(0)
    offset, low, high = WINDOWS[window]
    reach = 2.0 ** (9 - width)
    weights = rng.choice(list_values(width, -reach, reach * 0.99)[1], (37, channels, 3))
    edits = {
        "one": {"format": "fp32"},
        "stored": {"offset": offset, "window": [low, high]},
        "w": {"format": f"posit<{width},0>"},
    }
    options, instruction = MACHINES[machine]
    model = stored_then_convolved(weights.astype(np.float32), 29)
    build = build_by_hand(model, tmp_path, edits, *options)
    assert not instruction or re.search(instruction, read_assembly(build))

    # Quarters of minpos reach every code, every tie and both sides of it.
    x = rng.permutation(np.resize(np.arange(-1100, 1100), 12 * channels * 29)) / 256
    x = x.reshape(12, 1, channels, 29).astype(np.float32)
    expected = convolve(round_into(x - offset, low, high) + offset, weights)
    np.testing.assert_array_equal(build.run({"x": x})["y"], expected)


@pytest.mark.parametrize("machine", ["host", "host in posits", "aarch64-dotprod"])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_window_does_not_clip_what_is_no_number(machine, bad, tmp_path):
    model = stored_then_convolved(np.ones((20, 1, 3), np.float32), 40)
    edits = {"one": {"format": "fp32"}, "stored": {"window": [-2, 63 / 32]}}
    build = build_by_hand(model, tmp_path, edits, *MACHINES[machine][0])
    x = np.zeros((1, 1, 1, 40), np.float32)
    x[..., 17] = bad
    assert np.isnan(build.run({"x": x})["y"][..., 16:19]).all()


@pytest.mark.parametrize("target", ["host", "x86-64-v2", "aarch64-dotprod"])
@pytest.mark.parametrize("is_pointwise", [True, False])
def test_an_input_is_rounded_to_bytes_alike_on_every_row(
    target, is_pointwise, tmp_path
):
    rng = np.random.default_rng(0)
    weights = rng.choice(list_values(8, -2, 1.99)[1], (37, 5, 3)).astype(np.float32)
    taps = weights[..., 1:2] if is_pointwise else weights
    node = make_node("Conv", ["x", "w"], ["y"], pads=[1 - is_pointwise] * 2)
    model = make_model([node], {"x": [1, 5, 29]}, ["y"], {"w": taps})
    edits = {"w": {"rounds_input_to_bytes": True}}
    build = build_by_hand(model, tmp_path, edits, "--target", target)

    x = rng.normal(size=(3, 1, 5, 29)).astype(np.float32)
    unit = abs(x).max(axis=2 if is_pointwise else (2, 3), keepdims=True) / 127
    used = weights * [0, 1, 0] if is_pointwise else weights
    expected = convolve(np.round(x / unit) * unit, used)
    np.testing.assert_allclose(build.run({"x": x})["y"], expected, atol=1e-5)
    assert abs(expected - convolve(x, used)).max() > 1e-2


@pytest.mark.parametrize(
    ("edit", "largest"),
    [({}, 2.875), ({"format": "posit<4,0>"}, 2), ({"format": "posit<16,1>"}, 100)],
)
def test_a_window_follows_an_edit_of_its_format(edit, largest, tmp_path):
    weights = np.zeros((20, 1, 3), np.float32)
    weights[..., 1] = 1
    edits = {"one": {"format": "fp32"}, "stored": {"window": [-1, 2.875]} | edit}
    build = build_by_hand(stored_then_convolved(weights, 8), tmp_path, edits)
    x = np.full((1, 1, 1, 8), 100, np.float32)
    assert np.all(build.run({"x": x})["y"] == largest)


def test_a_window_must_hold_zero(tmp_path):
    model = stored_then_convolved(np.ones((20, 1, 3), np.float32), 8)
    first = compile_model(model, tmp_path, "--format", "posit8e0")
    plan = first.plan
    plan["tensors"][0]["window"] = [0.5, 2]
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    options = ("--plan", tmp_path / "plan.json", "-o", tmp_path / "out")
    assert "the window must" in refusal(first.folder.parent / "model.onnx", *options)
