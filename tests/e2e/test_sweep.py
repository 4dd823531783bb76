"""Each row of a sweep is what a build of that format would be."""

import re

import networks
import numpy as np
import pytest
from harness import (
    decibels,
    make_model,
    normal,
    parse_json,
    quantize,
    refusal,
    run_reference,
    save_model,
    save_samples,
    snapshot,
    tool,
)

BUILDS = {
    "posit<8,1>": ("--format", "posit<8,1>"),
    "4/posit<8,0>": ("--weights", "4", "--activations", "posit<8,0>"),
    "auto": (),
    "16": ("--format", "16"),
}


def test_rows_match_separate_builds(small, tmp_path):
    model, calibration = small
    samples = {"x": normal(40, 1, 24, seed=5)}
    labelled = {**samples, "labels": np.arange(40) % 5}
    data = (
        "--calib",
        calibration,
        "--eval",
        save_samples(labelled, tmp_path / "t.npz"),
    )
    before = set(snapshot(tmp_path))
    options = ("--formats", ",".join(BUILDS), "-o", "sweep.json")
    table = tool("sweep", model, *data, *options, cwd=tmp_path).stdout
    assert set(snapshot(tmp_path)) == before | {"sweep.json"}
    result = parse_json((tmp_path / "sweep.json").read_text())
    assert (result["data"], result["samples"]) == ("evaluation", 40)
    rows = {row["format"]: row for row in result["rows"]}
    assert list(rows)[:9] == ["FP32", *BUILDS, "int8", "fp8-e4m3", "fp16", "bf16"]
    assert [row["simulated"] for row in rows.values()] == [False] * 5 + [True] * 16

    expected = run_reference(model, samples)["y"]
    for name, options in BUILDS.items():
        build = quantize(model, tmp_path / "out", *data, *options, "--compare", "none")
        row = rows[name]
        assert row["worst_sqnr_db"] == pytest.approx(
            decibels(expected, build.run(samples)["y"]), abs=0.1
        )
        assert row["top1"] == build.report["comparison"]["top1"]
        for field in ("weight_bytes", "arena_bytes", "bits_per_weight"):
            assert row["memory"][field] == build.report["memory"][field]

    points = {
        name: (-row["memory"]["weight_bytes"], row["worst_sqnr_db"] or np.inf)
        for name, row in rows.items()
    }
    for name, point in points.items():
        beaten = any(
            other != point and other[0] >= point[0] and other[1] >= point[1]
            for other in points.values()
        )
        assert rows[name]["unbeaten"] != beaten
        assert bool(re.search(rf"\* {re.escape(name)} ", table)) != beaten
    assert not all(row["unbeaten"] for row in rows.values())


def test_a_sweep_needs_no_data_and_takes_a_cut(small):
    options = ("--formats", "8/16,fp32", "--outputs", "relu1_out", "--json")
    result = parse_json(tool("sweep", small[0], *options).stdout)
    assert result["data"] == "synthetic"
    assert [row["format"] for row in result["rows"]] == ["FP32", "8/16", "fp32"]
    outputs = [row["outputs"][0] for row in result["rows"]]
    assert {output["name"] for output in outputs} == {"relu1_out"}
    assert [output["exact"] for output in outputs] == [True, False, True]


def test_every_row_starts_its_state_afresh(tmp_path):
    net = networks.Layers()
    mixed = net.op("Add", net.dense("x", 8, 8), net.dense("h", 8, 8))
    net.dense(net.op("Tanh", mixed, output="next"), 8, 3, output="y")
    inputs = {"x": (1, 8), "h": (1, 8)}
    model = make_model(net.nodes, inputs, ["y", "next"], net.weights)
    path = save_model(model, tmp_path / "cell.onnx")
    data = save_samples({"x": normal(12, 8)}, tmp_path / "steps.npz")
    options = ("--calib", data, "--state", "next=h", "--compare", "none", "--json")
    rows = parse_json(tool("sweep", path, "--formats", "8,8", *options).stdout)["rows"]
    build = quantize(path, tmp_path / "out", "--format", "8", *options)
    assert rows[1] == rows[2]
    assert rows[1]["outputs"] == build.report["comparison"]["outputs"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--formats is required"),
        ("--formats 8,,16", "'' is not a format"),
        ("--formats posit<8,1", "'posit<8,1' is not a format"),
        ("--formats 4/8/16", "'8/16' is not a format"),
        ("--formats 8 --compare int9", "found 'int9'"),
        ("--formats 8 --compare int8", "--compare needs --calib"),
        ("--formats 8 --max-ram 1K", "--max-ram"),
    ],
)
def test_wrong_usage(options, message):
    assert message in refusal("sweep", "absent.onnx", *options.split(), status=2)


def test_a_bad_output_path_is_refused(small, tmp_path):
    command = ("sweep", small[0], "--formats", "8", "-o")
    assert "cannot write" in refusal(*command, tmp_path / "absent/sweep.json")
    assert "is an input" in refusal(*command, small[0])
