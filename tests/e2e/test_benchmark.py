"""The benchmarks run and check their outputs. Their times are not tested."""

import re
import sys

import networks
import pytest
from harness import (
    BIN,
    ROOT,
    compile_model,
    decibels,
    execute,
    make_model,
    normal,
    random_samples,
    run_reference,
    save_model,
    save_samples,
)
from onnx.helper import make_node


def benchmark(*arguments, status=0):
    script = (sys.executable, ROOT / "eval/benchmarks/speed.py", "--rounds", 2)
    return execute(*script, "--tool", BIN / "posit-quantize", *arguments, status=status)


def test_outputs_are_checked(small):
    printed = benchmark(small[0], "--format", "16", "--min-db", 60).stdout
    assert re.search(r"^small( +[\d.]+){4} to", printed, re.MULTILINE)
    failed = benchmark(small[0], "--format", "8", "--min-db", 60, status=1)
    assert "under 60.0 dB" in failed.stderr


def fidelity(*arguments, status=0):
    script = (sys.executable, ROOT / "eval/benchmarks/fidelity.py")
    return execute(*script, "--tool", BIN / "posit-quantize", *arguments, status=status)


def test_fidelity_measures_the_first_test_samples(tmp_path):
    model = networks.perceptron()
    calibration, test = random_samples(model, 4), random_samples(model, 4, seed=1)
    build = compile_model(model, tmp_path, "--format", "8", calibration=calibration)
    folder = build.folder.parent
    save_samples(random_samples(model, 9, seed=1), folder / "test.npz")
    [(name, expected)] = run_reference(model, test).items()
    printed = fidelity(folder, "--samples", 4).stdout
    assert float(printed.split()[-1]) == pytest.approx(
        decibels(expected, build.run(test)[name]), abs=0.06
    )
    failed = fidelity(folder, "--floors", "fp32=80", "8=60", status=1).stderr
    assert "at 8" in failed and "fp32" not in failed


def test_fidelity_fails_on_nan_with_no_floor(tmp_path):
    model = make_model([make_node("Sqrt", ["x"], ["y"])], {"x": (1, 9)}, ["y"])
    save_model(model, tmp_path / "model.onnx")
    save_samples({"x": normal(2, 1, 9)}, tmp_path / "calib.npz")
    assert "NaN" in fidelity(tmp_path, "--floors", "8", status=1).stderr
