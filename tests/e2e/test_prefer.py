"""--prefer spends accuracy on byte products, and only what there is to spare."""

import networks
import numpy as np
import onnx
import pytest
from harness import quantize, refusal, run_reference

# A plan's windows follow its target, and not the machine that runs the tests.
TARGET = ("--target", "aarch64-dotprod")
SHAPE = (1, 3, 32, 32)


def pictures(count, seed):
    levels = np.random.default_rng(seed).integers(0, 256, (count, *SHAPE))
    return {"x": (levels / 128 - 1).astype(np.float32)}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefer")
    net = networks.Layers()
    x = net.conv_relu("x", 3, 48, 3)
    x = net.conv_relu(net.conv_relu(x, 48, 64, 3), 64, 64, 3)
    # Exponentials have the long tails in which a posit beats int8.
    x = net.conv(x, 64, 16, 1)
    net.op("Identity", net.conv(net.op("Exp", x), 16, 8, 1), output="y")
    onnx.save(net.model(SHAPE), folder / "model.onnx")
    np.savez(folder / "calib.npz", **pictures(40, 0))
    np.savez(folder / "few.npz", **pictures(6, 0))
    np.savez(folder / "test.npz", **pictures(4, 1))
    return folder


def build(home, output, *options, calibration="calib.npz"):
    data = ("--calib", home / calibration, "--eval", home / "test.npz")
    return quantize(home / "model.onnx", output, *data, *options)


def list_windows(built):
    return {tensor["name"] for tensor in built.plan["tensors"] if "window" in tensor}


def measure(built, home):
    samples = pictures(4, 1)
    expected = run_reference(home / "model.onnx", samples)["y"]
    noise = np.sum((built.run(samples)["y"] - expected) ** 2)
    return 10 * np.log10(np.sum(expected**2) / noise)


def test_each_preference_keeps_its_promise(home, tmp_path):
    balanced = build(home, tmp_path / "balanced", *TARGET, "--compare", "int8")
    accurate = build(home, tmp_path / "accuracy", *TARGET, "--prefer", "accuracy")
    fast = build(home, tmp_path / "speed", *TARGET, "--prefer", "speed")
    assert set() == list_windows(accurate) < list_windows(balanced)
    assert list_windows(balanced) <= list_windows(fast)
    (int8,) = balanced.report["baselines"]["simulated"]
    decibels = [measure(built, home) for built in (accurate, balanced, fast)]
    assert decibels[0] > decibels[1] > int8["outputs"][0]["sqnr_db"]
    assert decibels[2] > 25


@pytest.mark.parametrize(
    ("options", "calibration"),
    [
        (("--format", "8", *TARGET), "calib.npz"),
        (("--min-sqnr", "20", *TARGET), "calib.npz"),
        (("--target", "cortex-m4"), "calib.npz"),
        (TARGET, "few.npz"),
    ],
    ids=["a format", "a budget", "no such instruction", "too few samples"],
)
def test_where_tensors_keep_their_range(home, tmp_path, options, calibration):
    built = build(home, tmp_path / "out", *options, calibration=calibration)
    assert list_windows(built) == set()


@pytest.mark.parametrize("bits", [8, 4])
def test_a_named_format_may_prefer_speed(home, tmp_path, bits):
    options = ("--weights", bits, "--prefer", "speed", *TARGET)
    assert list_windows(build(home, tmp_path / "out", *options))


def test_one_plan_gives_the_same_bits_with_and_without_byte_products(home, tmp_path):
    options = ("--arith", "posit", "--prefer", "speed", *TARGET)
    first = build(home, tmp_path / "first", *options)
    assert list_windows(first)
    samples = pictures(1, 2)
    expected = first.run(samples)["y"].tobytes()
    for target in "host", "x86-64-v2", "cortex-m4":
        options = ("--plan", first.folder / "plan.json", "--arith", "posit")
        other = quantize(
            home / "model.onnx", tmp_path / target, *options, "--target", target
        )
        assert other.run(samples)["y"].tobytes() == expected, target


def test_a_signal_may_be_louder_than_its_calibration(tmp_path):
    """A picture's range is fixed, but that of other inputs is not."""
    net = networks.Layers()
    x = net.conv_relu(net.conv_relu("x", 2, 48, 3), 48, 64, 3)
    net.op("Identity", net.conv(x, 64, 8, 3), output="y")
    onnx.save(net.model((1, 2, 20, 20)), tmp_path / "model.onnx")
    x = np.random.default_rng(0).normal(size=(44, 1, 2, 20, 20)).astype(np.float32)
    np.savez(tmp_path / "calib.npz", x=x[:40])
    options = ("--calib", tmp_path / "calib.npz", "--prefer", "speed", *TARGET)
    built = quantize(tmp_path / "model.onnx", tmp_path / "out", *options)
    loud = {"x": 3 * x[40:]}
    expected = run_reference(tmp_path / "model.onnx", loud)["y"]
    noise = np.sum((built.run(loud)["y"] - expected) ** 2)
    assert 10 * np.log10(np.sum(expected**2) / noise) > 25


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--prefer", "size"), "accuracy, balanced or speed"),
        (("--prefer", "speed"), "needs --calib"),
        (("--prefer", "balanced", "--max-flash", "1M"), "a budget goes only with"),
        (("--prefer", "accuracy", "--plan", "plan.json"), "excludes --plan"),
    ],
)
def test_refusals(home, options, cause):
    assert cause in refusal(home / "model.onnx", *options, status=2)
