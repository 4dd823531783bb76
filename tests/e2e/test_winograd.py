"""Winograd's tiles give the very sums that plain tiles do."""

import json
import re

import networks
import numpy as np
import pytest
from harness import (
    BIN,
    admit_non_finite,
    compile_model,
    decibels,
    execute,
    make_model,
    quantize,
    random_samples,
)
from onnx.helper import make_node
from test_byte_products import list_values

# The side of the tile that each range of the input allows, with its offset.
RANGES = {"whole": (2, 0, -64, 64), "relu": (4, 1, -1, 8), "signed": (4, 0, -5, 5)}
MACHINES = {
    "host": (),
    "AVX2 in posits": ("--target", "x86-64-v3", "--arith", "posit"),
    "aarch64": ("--target", "aarch64"),
    "armv7-neon": ("--target", "armv7-neon"),
    "rv64gcv": ("--target", "rv64gcv"),
    "three threads": ("--target", "x86-64-v3", "--threads", "3"),
}


def convolve(x, weights, pad):
    padded = np.pad(x.astype(float), [(0, 0), (pad, pad), (pad, pad)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    return np.einsum("iyxab,oiab->oyx", windows, weights.astype(float), optimize=True)


def build(scratch, weights, size, name, *options, pad=1, scales=(1,)):
    """Stores a share of the channels of `x` in each scale, and convolves them."""
    channels = weights.shape[1]
    identity = np.eye(channels, dtype=np.float32)[..., None, None]
    shares = np.split(identity, len(scales))
    constants = {f"one{i}": share for i, share in enumerate(shares)}
    stored = [f"stored{i}" for i in range(len(scales))]
    nodes = [make_node("Conv", ["x", f"one{i}"], [y]) for i, y in enumerate(stored)]
    nodes.append(make_node("Concat", stored, ["all"], axis=1))
    nodes.append(make_node("Conv", ["all", "w"], ["y"], pads=[pad] * 4))
    constants["w"] = weights.astype(np.float32)
    model = make_model(nodes, {"x": [1, channels, *size]}, ["y"], constants)
    first = compile_model(admit_non_finite(model), scratch, "--format", "posit8e0")

    _, offset, low, high = RANGES[name]
    plan = first.plan
    for tensor in (t for t in plan["tensors"] if t["format"] != "fp32"):
        tensor.update(scales=[1.0] * len(tensor["scales"]), offset=0)
        tensor.pop("shifts", None)
        if tensor["name"].startswith("one"):
            tensor.update(format="fp32")
        elif tensor["name"] in (*stored, "all"):
            scale = scales[stored.index(tensor["name"])] if len(scales) > 1 else 1
            tensor.update(scales=[scale], offset=offset, window=[low, high])
    (scratch / "plan.json").write_text(json.dumps(plan))
    options = ("--plan", scratch / "plan.json", "--emit", "quantized", *options)
    return quantize(first.folder.parent / "model.onnx", scratch / "edited", *options)


def find_tiles(built):
    """The side of the tile and the parts, for the layer that has them."""
    target = json.loads((built.folder / "manifest.json").read_text())["target"]["spec"]
    passes = f"--posit-plan-contractions=target={target}"
    text = execute(BIN / "posit-opt", built.folder / "model.quantized.mlir", passes)
    found = re.search(r"winograd = (\d)(?:, parts = (\d+))?", text.stdout)
    return found and (int(found[1]), int(found[2] or 1))


def draw(rng, low, high, shape):
    return rng.choice(list_values(8, low, high)[1], shape)


def check(built, x, weights, pad=1):
    """Each sum is exact until it is rounded to an f32."""
    y = built.run({"x": x[None, None].astype(np.float32)})["y"][0, 0]
    np.testing.assert_array_equal(y, convolve(x, weights, pad).astype(np.float32))


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("name", RANGES)
def test_sums_are_exact(machine, name, tmp_path):
    rng = np.random.default_rng(0)
    side, offset, low, high = RANGES[name]
    weights = draw(rng, -0.4, 0.4, (25, 64, 3, 3))
    weights[::5, ::7, 1, 2] = 16
    built = build(tmp_path, weights, (29, 31), name, *MACHINES[machine])
    assert find_tiles(built) == (side, 1)
    check(built, draw(rng, low, high, (64, 29, 31)) + offset, weights)


@pytest.mark.parametrize("name", RANGES)
def test_the_worst_inputs_do_not_overflow(name, tmp_path):
    """Signs that follow the weights make the largest sums, and patterns of both
    ends of the range the largest transforms."""
    rng = np.random.default_rng(1)
    side, offset, low, high = RANGES[name]
    weights = rng.choice([-1.5, 1.5], (32, 192, 3, 3))
    weights[0] = 1.5
    built = build(tmp_path, weights, (42, 42), name, "--target", "x86-64-v3", pad=0)
    found, parts = find_tiles(built)
    assert found == side and parts > 1
    ends = np.array([low, high]) + offset
    lines = rng.choice([-1, 1], (2, 192, 42))
    for signs in (
        np.ones((192, 42, 42)),
        -np.ones((192, 42, 42)),
        np.tile(weights[1], (1, 14, 14)),
        lines[0][:, :, None] * lines[1][:, None, :],
    ):
        check(built, ends[(signs > 0).astype(int)], weights, pad=0)


def test_weights_whose_transform_would_overflow_take_other_tiles(tmp_path):
    rng = np.random.default_rng(2)
    weights = draw(rng, -0.2, 0.2, (32, 64, 3, 3))
    weights[3, 5, 2, 2] = 32
    weights[4, 6] = 64
    x = draw(rng, -4, 4, (64, 28, 28))
    for count, expected in (4, (2, 1)), (32, None):
        some = np.resize(weights[:count], weights.shape)
        (scratch := tmp_path / str(count)).mkdir()
        built = build(scratch, some, (28, 28), "signed", "--target", "x86-64-v3")
        assert find_tiles(built) == expected
        check(built, x, some)


def test_parts_of_the_input_may_differ_in_scale(tmp_path):
    rng = np.random.default_rng(3)
    weights = draw(rng, -0.2, 0.2, (48, 128, 3, 3))
    options = ("--target", "x86-64-v3")
    built = build(tmp_path, weights, (27, 30), "signed", *options, scales=(1, 2))
    assert find_tiles(built)
    x = draw(rng, -2, 2, (128, 27, 30))
    x[64:] *= 2
    check(built, x, weights)


def test_a_nan_is_not_lost(tmp_path):
    built = build(tmp_path, np.full((32, 64, 3, 3), 1 / 64), (28, 28), "relu")
    assert find_tiles(built)
    x = np.zeros((1, 1, 64, 28, 28), np.float32)
    x[..., 9, 13, 17] = np.nan
    assert np.isnan(built.run({"x": x})["y"][..., 12:15, 16:19]).all()


@pytest.mark.parametrize("seed", range(8))
def test_layers_of_any_shape_give_the_bits_of_a_core_with_plain_tiles(seed, tmp_path):
    rng = np.random.default_rng(seed)
    groups, batch = rng.integers(1, 3, 2).tolist()
    inputs = groups * int(rng.choice([32, 46, 48, 64]))
    outputs = groups * int(rng.integers(17, 50))
    net = networks.Layers()
    x = net.conv_relu("x", 2, inputs, 1)
    pads = rng.integers(0, 3, 4).tolist()
    x = net.conv_relu(x, inputs, outputs, 3, group=groups, pads=pads)
    x = net.op("Relu", net.op("Add", net.conv(x, outputs, outputs, 3), x))
    net.op("Identity", net.conv(x, outputs, 2, 1), output="y")
    model = net.model((batch, 2, *rng.integers(9, 19, 2).tolist()))
    samples = random_samples(model, 1)
    options = ("--format", "posit8e0", "--without", "compensation", "--arith", "posit")
    first = compile_model(model, tmp_path, *options, calibration=samples)
    plan = first.plan
    for tensor in plan["tensors"]:
        if tensor["kind"] == "activation" and seed % 3:
            tensor["window"] = [-4, 4]
    plan.pop("rounded_weights", None)
    (tmp_path / "plan.json").write_text(json.dumps(plan))

    def rebuild(name, *machine):
        home = first.folder.parent
        options = ("--plan", tmp_path / "plan.json", "--eval", home / "calib.npz")
        return quantize(home / "model.onnx", tmp_path / name, *options, *machine)

    threads = ("--threads", 1 + seed % 2 * 2)
    tiled = rebuild("tiled", "--arith", "posit", "--emit", "quantized", *threads)
    assert find_tiles(tiled)
    tiled.check_guard_pages(samples)
    expected = rebuild("plain", "--target", "rv32imc").run(samples)["y"]
    np.testing.assert_array_equal(tiled.run(samples)["y"], expected)
    assert decibels(expected, rebuild("floats").run(samples)["y"]) > 35
