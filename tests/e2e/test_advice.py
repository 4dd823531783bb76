"""What the report sets beside a library: other formats, and the mend for a fall."""

import re

import networks
import numpy as np
import pytest
from harness import (
    BIN,
    Build,
    compile_model,
    decibels,
    execute,
    make_model,
    normal,
    quantize,
    random_samples,
    run_reference,
    save_samples,
)
from onnx.helper import make_node


def worst_decibels(figures):
    return min(output["sqnr_db"] for output in figures["outputs"])


def follow_advice(build, *options):
    """Pastes the printed suggestion into a shell, after the original options."""
    (line,) = re.findall(r"add:\n(.*)\n", build.stdout)
    home = build.folder.parent
    command = (BIN / "posit-quantize", home / "model.onnx", "-o", home / "mended")
    data = ("--calib", home / "calib.npz")
    execute("sh", "-c", f'"$@" {line}', "sh", *command, *data, *options)
    return Build(home / "mended")


def measure(build, model, samples):
    return decibels(run_reference(model, samples)["y"], build.run(samples)["y"])


def chain(depth, names=None):
    nodes, weights, x = [], {}, "x"
    for index, name in enumerate(names or [f"w{i}" for i in range(depth)]):
        weights[name] = normal(32, 32, scale=32**-0.5, seed=index)
        nodes.append(make_node("MatMul", [x, name], [f"m{index}"]))
        x = f"t{index}" if index + 1 < depth else "y"
        nodes.append(make_node("Tanh", [f"m{index}"], [x]))
    return make_model(nodes, {"x": (1, 32)}, ["y"], weights)


def test_the_suggested_override_mends_one_bad_layer(tmp_path):
    # Unescaped, the name would match its neighbour, and not itself.
    awkward = "it's $HOME w[0]*="
    model = chain(3, ["it's $HOME w0=", awkward, "last"])
    samples = random_samples(model, 64)
    options = ("--format", "8", "--override", r"*\[0\]*=3")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    (culprit,) = build.report["diagnosis"]["culprits"]
    assert (culprit["tensor"], culprit["kind"]) == (awkward, "weight")
    assert measure(build, model, samples) < 20

    mended = follow_advice(build, *options)
    assert measure(mended, model, samples) > 30
    assert mended.report["diagnosis"] is None


@pytest.mark.parametrize(
    ("options", "suggestion"),
    [
        (("--weights", "4"), ["--weights", "8"]),
        (("--weights", "16", "--activations", "posit8e3"), ["--activations", "16"]),
    ],
)
def test_many_culprits_of_one_kind_widen_the_kind(options, suggestion, tmp_path):
    model = chain(14)
    samples = random_samples(model, 64)
    build = compile_model(model, tmp_path, *options, calibration=samples)
    assert build.report["diagnosis"]["options"] == suggestion
    mended = follow_advice(build, *options)
    assert measure(mended, model, samples) > measure(build, model, samples) + 12


def test_with_no_calibration_the_advice_comes_from_the_evaluation_data(tmp_path):
    model = chain(4)
    data = save_samples(random_samples(model, 32), tmp_path / "test.npz")
    build = compile_model(model, tmp_path, "--weights", "4", "--eval", data)
    culprits = build.report["diagnosis"]["culprits"]
    assert {culprit["tensor"] for culprit in culprits} == {"w0", "w1", "w2", "w3"}
    assert build.report["baselines"] is None


def test_baselines_are_marked_and_fp16_matches_numpy(tmp_path):
    model = chain(2)
    samples = random_samples(model, 32)
    build = compile_model(model, tmp_path, "--format", "16", calibration=samples)
    baselines = build.report["baselines"]
    rows = {row["format"]: row for row in baselines["simulated"]}
    assert list(rows) == ["int8", "fp8-e4m3", "fp16", "bf16"]
    for name, row in rows.items():
        assert (row["simulated"], row["samples"]) == (True, 32)
        assert re.search(
            rf"{name} \(simulated\) +[\d,]+ +{worst_decibels(row):.1f} ", build.stdout
        )
    assert baselines["library"]["outputs"] == build.report["comparison"]["outputs"]
    assert not baselines["int8_wins"]
    assert "int8 wins" not in build.stdout

    def half(values):
        return values.astype(np.float16).astype(np.float32)

    first, second = (half(normal(32, 32, scale=32**-0.5, seed=i)) for i in range(2))
    rounded = np.tanh(half(np.tanh(samples["x"] @ first)) @ second)
    plain = decibels(run_reference(model, samples)["y"], rounded)
    # Calibration may add to what plain rounding gives.
    assert plain - 1 < worst_decibels(rows["fp16"]) < plain + 5


def test_it_says_when_int8_wins(tmp_path):
    model = chain(2)
    samples = random_samples(model, 32)
    options = ("--format", "posit8e3", "--compare", "int8")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    (int8,) = build.report["baselines"]["simulated"]
    assert worst_decibels(int8) > measure(build, model, samples) + 3
    assert build.report["baselines"]["int8_wins"]
    assert "Simulated int8 wins" in build.stdout


@pytest.mark.parametrize("options", [("--compare", "none"), ("--format", "fp32")])
def test_no_baselines(options, small, tmp_path):
    build = quantize(small[0], tmp_path / "out", "--calib", small[1], *options)
    assert build.report["baselines"] is None
    assert "simulated" not in build.stdout


def test_bits_a_weight_match_the_plan(tmp_path):
    model = networks.perceptron()
    options = ("--weights", "5", "--override", "w2=16", "--compare", "none")
    samples = random_samples(model, 16)
    build = compile_model(model, tmp_path, *options, calibration=samples)
    memory = build.report["memory"]
    codes, weights = 5 * 24 * 40 + 16 * 40 * 5, 24 * 40 + 40 * 5
    assert memory["bits_per_weight"] == pytest.approx(codes / weights)
    scales = np.float32(
        [s for t in build.plan["tensors"] if t["kind"] == "weight" for s in t["scales"]]
    )
    extra = np.where(scales.view(np.uint32) % 2**16, 32, 16).sum()
    assert memory["bits_per_weight_with_scales"] == pytest.approx(
        (codes + extra) / weights
    )
