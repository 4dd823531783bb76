"""The simulated formats, each tensor's sensitivity, and the higher effort."""

import ml_dtypes
import networks
import numpy as np
import posit_quantize as pq
import pytest
from harness import (
    compile_model,
    decibels,
    make_model,
    normal,
    parse_json,
    quantize,
    random_samples,
    refusal,
    run_reference,
    save_model,
    save_samples,
    tool,
)
from onnx.helper import make_node
from scipy.stats import norm

ELEMENTS = {
    "fp8-e4m3": ml_dtypes.float8_e4m3fn,
    "fp8-e5m2": ml_dtypes.float8_e5m2,
    "mxfp8": ml_dtypes.float8_e4m3fn,
    "mxfp8-e5m2": ml_dtypes.float8_e5m2,
    "mxfp6": ml_dtypes.float6_e2m3fn,
    "mxfp6-e3m2": ml_dtypes.float6_e3m2fn,
    "mxfp4": ml_dtypes.float4_e2m1fn,
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
}
# Every bfloat16 of a middling size, which takes in the ties of narrower formats.
POSITIVE = (np.arange(100 << 7, 150 << 7, dtype=np.uint32) << 16).view(np.float32)
VALUES = np.concatenate([POSITIVE, -POSITIVE, normal(5000), [np.float32(0)]])


@pytest.mark.parametrize("name", ELEMENTS)
def test_a_float_rounds_as_ml_dtypes_does(name):
    largest = float(ml_dtypes.finfo(ELEMENTS[name]).max)
    expected = VALUES.clip(-largest, largest).astype(ELEMENTS[name]).astype("f4")
    np.testing.assert_array_equal(pq.round_baseline(VALUES, name), expected)


def test_the_integers_have_their_ranges():
    limits = ml_dtypes.iinfo(ml_dtypes.int4)
    ranges = {"int4": (limits.min, limits.max), "int7": (-64, 63), "int8": (-127, 127)}
    for name, ends in ranges.items():
        np.testing.assert_array_equal(
            pq.round_baseline(VALUES, name), np.rint(VALUES).clip(*ends)
        )
    expected = np.rint(VALUES * 64).clip(-127, 127) / 64
    np.testing.assert_array_equal(pq.round_baseline(VALUES, "mxint8"), expected)
    with pytest.raises(pq.UsageError, match="int9"):
        pq.round_baseline(VALUES, "int9")


def test_nf4_is_the_quantiles_of_a_normal_distribution():
    last = 1 - (1 / 30 + 1 / 32) / 2
    above, below = (norm.ppf(np.linspace(last, 0.5, count)) for count in (9, 8))
    levels = np.unique([*above, *-below]) / above[0]
    np.testing.assert_allclose(
        np.unique(pq.round_baseline(VALUES, "nf4")), levels, atol=1e-6
    )


def sweep(model, samples, scratch, *options):
    files = (
        save_model(model, scratch / "m.onnx"),
        "--calib",
        save_samples(samples, scratch / "c.npz"),
    )
    result = tool("sweep", *files, "--formats", "8", "--json", *options)
    return {row["format"]: row for row in parse_json(result.stdout)["rows"]}


def test_scales_count_toward_size_and_bits_buy_accuracy(tmp_path):
    # A row has two whole blocks of 32, and part of a third.
    weights = {"w": normal(80, 24)}
    model = make_model(
        [make_node("MatMul", ["x", "w"], ["y"])], {"x": (4, 80)}, ["y"], weights
    )
    options = "--without", "groups,bias-correction"
    rows = sweep(model, random_samples(model, 200), tmp_path, *options)
    for name, bits, scale_bytes in [
        ("int4", 4, 2),
        ("int7", 7, 2),
        ("fp8-e5m2", 8, 2),
        ("nf4", 4, 2 * 2),
        ("mxfp4", 4, 3),
        ("mxfp6", 6, 3),
        ("mxint8", 8, 3),
        ("bf16", 16, 0),
    ]:
        stored = (
            rows[name]["memory"]["weight_bytes"]
            - rows["bf16"]["memory"]["weight_bytes"]
        )
        assert stored == 24 * (80 * (bits - 16) // 8 + scale_bytes), name
    db = {name: row["worst_sqnr_db"] for name, row in rows.items()}
    steps = np.diff([db[f"int{bits}"] for bits in range(4, 9)])
    assert np.all((steps > 4.5) & (steps < 7)), steps
    assert db["mxfp4"] < db["nf4"] < db["mxfp6-e3m2"] < db["mxfp6"] < db["mxint8"]
    assert db["fp8-e4m3"] - db["fp8-e5m2"] == pytest.approx(6, abs=1.5)


def test_one_offset_serves_channels_of_different_means(tmp_path):
    means = np.exp2(np.arange(32) % 3).astype("f4")
    nodes = [
        make_node("MatMul", ["x", "spread"], ["noise"]),
        make_node("Add", ["noise", "means"], ["hidden"]),
        make_node("MatMul", ["hidden", "w"], ["y"]),
    ]
    # These weights are exact, so only the hidden values are rounded.
    weights = {
        "spread": np.eye(32, dtype="f4") / 16,
        "means": means,
        "w": np.sign(normal(32, 24)),
    }
    model = make_model(nodes, {"x": (4, 32)}, ["y"], weights)
    options = "--formats", "posit8", "--compare", "fp8-e4m3"
    rows = sweep(model, random_samples(model, 200), tmp_path, *options)
    # Three bits of fraction give 32 dB about zero.
    for name in "posit8", "fp8-e4m3":
        assert rows[name]["worst_sqnr_db"] > 50, name


def test_microscaling_scales_each_block_of_an_activation(tmp_path):
    model = networks.relay(1, 96)
    x = normal(50, 3, 32) * np.exp2(normal(50, 3, 1, seed=1))
    options = "--compare", "fp16/mxfp4", "--without", "shifts"
    rows = sweep(model, {"x": x.reshape(50, 1, 96)}, tmp_path, *options)
    scale = np.exp2(np.floor(np.log2(np.abs(x).max(-1, keepdims=True))) - 2)
    errors = [
        ((x / each).clip(-6, 6).astype(ml_dtypes.float4_e2m1fn).astype("f4") * each - x)
        ** 2
        for each in (scale, 2 * scale)
    ]
    expected = 10 * np.log10((x**2).sum() / np.sum(errors, -1).min(0).sum())
    assert rows["fp16/mxfp4"]["worst_sqnr_db"] == pytest.approx(expected, abs=0.01)
    assert "mxfp6" in refusal("m.onnx", "--compare", "int4/nf4", status=2)


def test_every_tensor_has_its_sensitivity_though_accuracy_holds(fashion, tmp_path):
    build = fashion()
    rows = build.report["sensitivity"]
    assert build.report["diagnosis"] is None
    assert [(row["tensor"], row["kind"], row["format"]) for row in rows] == [
        (tensor["name"], tensor["kind"], tensor["format"])
        for tensor in build.plan["tensors"]
    ]
    assert sum(row["error_share"] for row in rows) == pytest.approx(1)
    options = "--plan", build.folder / "plan.json", "--eval", networks.FASHION_TEST
    assert (
        quantize(networks.FASHION, tmp_path / "out", *options).report["sensitivity"]
        == rows
    )


def test_sensitivity_names_the_coarse_tensor(tmp_path):
    model = networks.perceptron()
    samples = random_samples(model, 32)
    coarse = model.graph.initializer[0].name
    options = "--format", "16", "--override", f"{coarse}=7"
    build = compile_model(model, tmp_path, *options, calibration=samples)
    worst = max(build.report["sensitivity"], key=lambda row: row["error_share"])
    assert worst["tensor"] == coarse
    assert worst["error_share"] > 0.99
    measured = decibels(run_reference(model, samples)["y"], build.run(samples)["y"])
    assert worst["alone_db"] == pytest.approx(measured, abs=4)


def test_high_effort_is_closer_on_other_data_for_posits_and_baselines(fashion):
    narrow = "--weights", "3", "--activations", "8", "--compare", "int4"
    usual, high = (
        fashion(*narrow, *more).report for more in ((), ("--effort", "high"))
    )
    assert high["memory"]["weight_bytes"] == usual["memory"]["weight_bytes"]
    for pick in (lambda r: r["comparison"], lambda r: r["baselines"]["simulated"][0]):
        before, after = (
            pick(report)["outputs"][0]["sqnr_db"] for report in (usual, high)
        )
        assert after > before + 0.5
