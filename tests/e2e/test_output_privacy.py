"""What is written may be handed on: it holds no sample, and no place on this machine."""

import json
import os
import shutil

import numpy as np
import pytest
from echo import Echo
from harness import ROOT, normal, quantize, refusal, save_samples, snapshot, tool


def summarize(home, samples):
    """What the manifest and the plan keep of a calibration set."""
    home.mkdir()
    np.save(home / "calib.npy", samples)
    echo = Echo({"x": [1, samples.shape[1]]}, home, "--calib", home / "calib.npy")
    manifest = json.loads((echo.folder / "manifest.json").read_text())
    for key in ("files", "checksum", "model"):
        del manifest[key]
    return manifest, echo.build.plan


@pytest.mark.parametrize("width", [1, 4])
def test_other_samples_of_the_same_spread_leave_the_same_record(tmp_path, width):
    a, b = np.random.default_rng(0).uniform(100.3, 106.6, (2, 300, width))
    manifest, plan = summarize(tmp_path / "a", a)
    assert (manifest, plan) == summarize(tmp_path / "b", b)
    assert plan["model"]["ranges"] == {"x": [100, 107]}


@pytest.mark.parametrize(
    "samples",
    [
        np.array([[7.25]]),
        np.array([[3.0], [7.25]]),
        1234.5 + normal(1, 64, scale=0.01),
        np.repeat([[1234.5], [1234.51]], 50, axis=0),
    ],
)
def test_a_range_that_would_be_the_samples_is_not_kept(tmp_path, samples):
    manifest, plan = summarize(tmp_path / "a", samples)
    assert manifest["calibration"]["ranges"] == {}
    assert "ranges" not in plan["model"]


def test_the_page_has_no_value_and_no_histogram_of_a_sample(small, tmp_path):
    x = normal(1, 24).repeat(8, axis=0)
    x[:, 3] = 8765.25
    data = save_samples({"x": x}, tmp_path / "test.npz")
    build = quantize(small[0], tmp_path / "out", "--calib", small[1], "--eval", data)
    page = (build.folder / "report.html").read_text()
    assert "8765.25" in build.stderr
    assert "8765.2" not in page
    assert "far outside the calibrated range" in page
    assert '"histogram":null' in page


def test_the_selftest_says_what_it_stores(small, tmp_path):
    build = quantize(small[0], tmp_path / "out", "--calib", small[1], "--selftest")
    assert f"warning: --selftest stores the first sample of {small[1]}" in build.stderr


@pytest.mark.parametrize(
    "options", [("--threads", 2), ("--target", "cortex-m4"), ("--target", "phee-p16")]
)
def test_no_file_says_where_anything_lies(small, tmp_path, options):
    model, data = small
    folder = tmp_path / "out"
    samples = ("--calib", data, "--eval", os.path.relpath(data))
    quantize(model, folder, *samples, "--emit", "all", "--selftest", *options)
    for name in ("sweep.html", "sweep.json"):
        tool("sweep", model, "--formats", 16, *samples, "-o", folder / name)
    for name, content in snapshot(folder).items():
        assert tmp_path.name.encode() not in content, name
        assert os.fsencode(ROOT) not in content, name


def test_eval_finds_a_model_in_the_users_home(small, tmp_path, monkeypatch):
    (home := tmp_path / "alice").mkdir()
    monkeypatch.setenv("HOME", str(home))
    model = shutil.move(small[0], home)
    typed = ("alice/small.onnx", "-o", "out")
    tool(*typed, cwd=tmp_path)
    assert not any(b"alice" in file for file in snapshot(tmp_path / "out").values())
    (tmp_path / "far").mkdir()
    folder = (tmp_path / "out").rename(tmp_path / "far/out")
    tool("eval", folder, "--data", small[1])
    os.remove(model)
    assert "--model" in refusal("eval", folder, "--data", small[1])


def test_eval_finds_a_model_that_moved_with_the_folder(small, tmp_path):
    (project := tmp_path / "project").mkdir()
    quantize(shutil.move(small[0], project), project / "build/out")
    moved = project.rename(tmp_path / "moved")
    tool("eval", moved / "build/out", "--data", small[1])
