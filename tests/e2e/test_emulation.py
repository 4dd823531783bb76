"""Builds for other machines, as the commands run them in QEMU."""

import os
import subprocess

import networks
import pytest
from firmware import macro
from harness import (
    BIN,
    assert_close,
    compile_model,
    make_model,
    normal,
    parse_json,
    random_samples,
    run_reference,
    snapshot,
    tool,
)
from onnx.helper import make_node

TARGETS = ["aarch64", "rv64gcv", "rv32imc", "cortex-m0plus", "cortex-m4", "cortex-m55"]


@pytest.mark.parametrize("target", TARGETS)
def test_commands_run_a_cross_build(tmp_path, target):
    model = networks.separable()
    samples = random_samples(model, 3)
    build = compile_model(
        model, tmp_path, "--target", target, "--format", "16", calibration=samples
    )
    assert_close(run_reference(model, samples), build.run(samples), 55)
    has_os = target in ("aarch64", "rv64gcv")
    assert (build.folder / "libmodel.so").exists() == has_os

    built = build.report["comparison"]
    assert built["latency"] is None
    assert "latency" not in build.stdout
    assert built["emulation"]["program"] in build.stdout
    data = build.folder.parent / "calib.npz"
    evaluated = parse_json(tool("eval", build.folder, "--data", data, "--json").stdout)
    assert evaluated["comparison"]["emulation"]["samples"] == 3
    assert evaluated["comparison"]["layers"] == built["layers"]
    assert evaluated["memory"] == build.report["memory"]

    counted = parse_json(tool("bench", build.folder, "--json").stdout)
    assert counted["latency"] is None
    assert counted["instructions"] > 10_000
    assert f"{counted['instructions']:,}" in tool("bench", build.folder).stdout
    stated = build.report["memory"]["stack_bytes"]
    if target == "rv64gcv":
        assert stated is macro(build, "STACK_BYTES") is None
    else:
        assert macro(build, "STACK_BYTES") == str(stated)
        # NAME_run, and what the untaken branches would have used, make up the rest.
        assert 0.7 * stated <= counted["stack_bytes_used"] <= stated


def test_a_host_build_stands_in_for_software_posits(small, tmp_path):
    printed = tool(
        *(small[0], "--calib", small[1], "-o", tmp_path / "out"),
        *("--target", "rv32imc", "--json"),
    )
    comparison = parse_json(printed.stdout)["comparison"]
    assert comparison["samples"] == 16
    assert comparison["emulation"]["host_stands_in"]
    assert comparison["emulation"]["samples"] == 4


def test_the_comparison_is_bounded_by_work(tmp_path):
    nodes = [
        make_node("Add", ["x", "column"], ["sums"]),
        make_node("ReduceMax", ["sums"], ["y"], axes=[0]),
    ]
    model = make_model(nodes, {"x": (1, 640)}, ["y"], {"column": normal(640, 1)})
    samples = random_samples(model, 120)
    build = compile_model(model, tmp_path, "--target", "aarch64", calibration=samples)
    comparison = build.report["comparison"]
    assert comparison["emulation"]["available_samples"] == 120
    assert 1 < comparison["samples"] == comparison["emulation"]["samples"] < 120
    assert "only some of" in build.stdout


def test_a_status_comes_back(tmp_path):
    build = compile_model(networks.quotient(), tmp_path, "--target", "cortex-m4")
    assert "divided by zero" in build.report["why_skipped"]


def test_a_model_too_large_for_the_board_still_builds(tmp_path):
    model = make_model([make_node("Relu", ["x"], ["y"])], {"x": (1, 3 << 20)}, ["y"])
    build = compile_model(model, tmp_path, "--target", "cortex-m4")
    assert "does not fit the emulated board" in build.stderr
    assert build.report["comparison"] is None


@pytest.mark.parametrize(
    ("target", "package"),
    [
        ("aarch64", "qemu-user"),
        ("rv32imc", "qemu-system-misc"),
        ("cortex-m4", "qemu-system-arm"),
    ],
)
def test_a_missing_qemu_is_named(small, tmp_path, monkeypatch, target, package):
    monkeypatch.setenv("PATH", str(tmp_path))
    built = tool(small[0], "--target", target, "-o", tmp_path / "out")
    assert "warning: the comparison with FP32 is skipped" in built.stderr
    assert f"Debian package {package}" in built.stderr
    assert package in tool("bench", tmp_path / "out", status=1).stderr


def test_nothing_is_left_behind(small, tmp_path, monkeypatch):
    tool(small[0], "--target", "cortex-m4", "-o", tmp_path / "out")
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    before = snapshot(tmp_path)
    command = [BIN / "posit-quantize", "bench", "out"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.DEVNULL, start_new_session=True
    ) as bench:
        assert bench.wait() == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(bench.pid, 0)
    assert snapshot(tmp_path) == before
