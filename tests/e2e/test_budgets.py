"""The real library confirms each budget, and a miss loses nothing."""

import networks
import numpy as np
import pytest
from harness import (
    Build,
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
    snapshot,
    tool,
)
from onnx.helper import make_node


def budgets(report):
    return {entry.pop("option"): entry for entry in report["budgets"]}


@pytest.mark.parametrize(
    ("text", "limit"),
    [("70000", 70_000), ("64k", 65_536), ("1.5MiB", 1_572_864), ("4.1MB", 4_100_000)],
)
def test_sizes_are_measured_and_suffixes_read(text, limit, small, tmp_path):
    options = ("--max-flash", text, "--max-ram", text)
    build = quantize(small[0], tmp_path / "out", *options)
    memory, checks = build.report["memory"], budgets(build.report)
    for option, field in ("--max-flash", "flash_bytes"), ("--max-ram", "arena_bytes"):
        assert checks[option] == {
            "unit": "bytes",
            "limit": limit,
            "measured": memory[field],
            "is_bound": False,
            "met": True,
        }
    assert f"{limit:,} bytes" in build.stdout


def test_a_plan_is_checked_to_the_byte_and_a_miss_goes_beside(small, tmp_path):
    model, data = small
    first = quantize(model, tmp_path / "out", "--calib", data)
    flash = first.report["memory"]["flash_bytes"]
    plan = ("--plan", first.folder / "plan.json")
    quantize(model, tmp_path / "exact", *plan, "--max-flash", flash)

    before = snapshot(first.folder)
    options = (*plan, "--max-flash", flash - 1, "--max-ram", "1M", "--json")
    missed = tool(model, "-o", f"{first.folder}/", *options, status=1)
    assert snapshot(first.folder) == before
    nearest = Build(tmp_path / "out.nearest")
    assert parse_json(missed.stdout) == nearest.report
    assert [entry["met"] for entry in nearest.report["budgets"]] == [False, True]
    assert (
        f"--max-flash is {flash - 1:,} bytes, but the library reaches {flash:,} bytes"
        in missed.stderr
    )
    assert f"'{nearest.folder}'" in missed.stderr
    samples = {"x": normal(2, 1, 24)}
    np.testing.assert_array_equal(nearest.run(samples)["y"], first.run(samples)["y"])
    assert not list(tmp_path.glob(".posit-quantize*"))


def test_a_search_that_misses_makes_no_output_folder(small, tmp_path):
    model, data = small
    options = ("--calib", data, "--format", "8", "--min-sqnr", 90)
    missed = tool(model, "-o", tmp_path / "out", *options, status=1)
    assert not (tmp_path / "out").exists()
    assert "MISSED" in missed.stdout
    nearest = Build(tmp_path / "out.nearest")
    samples = dict(np.load(data))
    reached = decibels(run_reference(model, samples)["y"], nearest.run(samples)["y"])
    assert budgets(nearest.report)["--min-sqnr"]["measured"] == pytest.approx(
        reached, abs=0.01
    )
    assert "--min-sqnr is 90 dB" in missed.stderr


def test_the_drop_comes_from_labels_or_else_is_bounded(small, tmp_path):
    model, _ = small
    coarse = quantize(model, tmp_path / "coarse", "--format", "posit8e3")
    samples = random_samples(networks.perceptron(), 200)
    expected = run_reference(model, samples)["y"].argmax(-1).ravel()
    actual = coarse.run(samples)["y"].argmax(-1).ravel()
    disagreeing = np.flatnonzero(expected != actual)
    labels = expected.copy()
    labels[disagreeing[0]] = actual[disagreeing[0]]
    drop, bound = (len(disagreeing) - 2) / 2, len(disagreeing) / 2

    options = ("--plan", coarse.folder / "plan.json", "--max-drop", drop)
    labelled = save_samples({**samples, "labels": labels}, tmp_path / "labelled.npz")
    for role in ("--eval", "--calib"):
        build = quantize(model, tmp_path / "out", *options, role, labelled)
        check = budgets(build.report)["--max-drop"]
        assert (check["measured"], check["is_bound"]) == (drop, False)

    bare = save_samples(samples, tmp_path / "bare.npz")
    missed = tool(model, "-o", tmp_path / "out", *options, "--eval", bare, status=1)
    check = budgets(Build(tmp_path / "out.nearest").report)["--max-drop"]
    assert (check["measured"], check["is_bound"]) == (bound, True)
    assert "With no labels" in missed.stdout


def test_a_drop_needs_a_class(tmp_path):
    model = make_model([make_node("Relu", ["x"], ["y"])], {"x": (1, 3, 3)}, ["y"])
    path = save_model(model, tmp_path / "map.onnx")
    data = save_samples(random_samples(model), tmp_path / "x.npz")
    options = ("-o", tmp_path / "out", "--calib", data, "--max-drop", 1)
    assert "use --min-sqnr" in refusal(path, *options)
    assert set(snapshot(tmp_path)) == {"map.onnx", "x.npz"}
