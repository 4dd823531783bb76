"""No rebuild loses an edit, and no command writes over its inputs."""

import json
import os
import shutil

import numpy as np
import pytest
from harness import Build, normal, quantize, refusal, snapshot, tool
from test_external_data import save_external
from test_plan_rounded import FILE, Project

TEMPLATES = ["Makefile", "example.c", "link.ld", "startup.c"]


def append(path):
    path.write_bytes(edited := path.read_bytes() + b"\n\n")
    return edited


def test_edited_templates_stay_in_place(small, tmp_path):
    board = ("--target", "cortex-m4")
    folder = quantize(small[0], tmp_path / "out", *board).folder
    names = set(os.listdir(folder))
    edits = {name: append(folder / name) for name in TEMPLATES}

    def rebuild(*options):
        stderr = quantize(small[0], folder, *options).stderr
        assert {name: (folder / name).read_bytes() for name in edits} == edits
        return stderr

    assert "your edited link.ld is kept" in rebuild(*board)
    assert set(os.listdir(folder)) == names
    rebuild("--target", "host")
    fresh = quantize(small[0], tmp_path / "fresh", "--target", "rv32imc").folder
    for _ in range(2):
        assert "link.ld.new'" in rebuild("--target", "rv32imc")
        assert (folder / "link.ld.new").read_text() == (fresh / "link.ld").read_text()

    (folder / "link.ld.new").rename(folder / "link.ld")
    del edits["link.ld"]
    assert "link.ld" not in rebuild(*board)
    assert (folder / "link.ld").read_text() != (fresh / "link.ld").read_text()


@pytest.mark.parametrize("misses", [False, True])
def test_other_edited_files_are_set_aside(small, tmp_path, misses):
    command = (small[0], "-o", tmp_path / "out", "--max-flash", 1 if misses else "1M")
    folder = tmp_path / ("out.nearest" if misses else "out")
    tool(*command, status=misses)
    for number in (1, 2):
        edits = {name: append(folder / name) for name in ("plan.json", "small.h")}
        assert f"edited-{number}'" in tool(*command, status=misses).stderr
        assert snapshot(folder / f"edited-{number}") == edits
    tool("eval", folder, "--data", small[1])


def test_a_plan_that_was_obeyed_in_place_is_still_the_users(tmp_path):
    project = Project(tmp_path)
    build = Build(project.build().folder)
    path, plan = build.folder / "plan.json", build.plan
    plan["tensors"][0]["note"] = "mine"
    path.write_text(json.dumps(plan))
    for _ in range(2):
        quantize(project.model, build.folder, "--plan", path)
        assert build.plan["tensors"][0]["note"] == "mine"
    assert not (build.folder / "edited-1").exists()

    quantize(project.model, build.folder, "--format", "16")
    saved = build.folder / "edited-1/plan.json"
    again = quantize(project.model, tmp_path / "again", "--plan", saved)
    assert again.plan == plan


def test_a_build_spares_the_codes_of_a_plan_under_another_name(tmp_path):
    project = Project(tmp_path)
    build = project.build()
    codes, plan = (build.folder / FILE).read_bytes(), build.plan
    mine = shutil.copy(build.folder / "plan.json", build.folder / "mine.json")
    quantize(project.model, build.folder, "--plan", mine)
    plan["tensors"][0]["format"] = "posit<16,1>"
    mine.write_text(json.dumps(plan))
    quantize(project.model, build.folder, "--plan", mine)
    assert (build.folder / FILE).read_bytes() == codes


def test_a_build_spares_data_under_one_of_its_names(small, tmp_path):
    folder = quantize(small[0], tmp_path / "out").folder
    data = shutil.copy(small[1], folder / "report.json")
    before = snapshot(tmp_path)
    assert "is an input" in refusal(small[0], "--calib", data, "-o", folder)
    assert snapshot(tmp_path) == before


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("inputs")
    save_external(home / "model.onnx", home / "weights")
    (home / "data/deep").mkdir(parents=True)
    (home / "data/deep/circle").symlink_to("..")
    np.savez(home / "data/a.npz", x=normal(2, 64))
    np.savez(home / "b.npz", x=normal(2, 64))
    (home / "data/b.npz").symlink_to("../b.npz")
    (home / "labels.txt").write_text("0\n1\n2\n3\n")
    for name in ("out", "other"):
        quantize(home / "model.onnx", home / name)
    return home


def list_spellings(path, scratch):
    (scratch / "soft.npz").symlink_to(path)
    (scratch / "hard.npz").hardlink_to(path)
    return path, scratch / "soft.npz", scratch / "hard.npz"


INPUTS = ["model.onnx", "weights", "data/a.npz", "b.npz"]


@pytest.mark.parametrize("name", [*INPUTS, "out/libmodel.so", "out/manifest.json"])
def test_run_refuses(home, tmp_path, name):
    before = snapshot(home)
    for output in list_spellings(home / name, tmp_path):
        command = ("run", home / "out", "--input", home / "data", "--output", output)
        assert "would be overwritten" in refusal(*command)
    assert snapshot(home) == before


@pytest.mark.parametrize("name", ["y.csv", "y.NPY", "y.npz.json"])
def test_run_refuses_the_ending_of_another_format(home, tmp_path, name):
    run = ("run", home / "out", "--input", home / "b.npz", "--output")
    before = snapshot(tmp_path)
    message = refusal(*run, tmp_path / name)
    assert f"name it '{(tmp_path / name).with_suffix('.npz')}'" in message
    assert snapshot(tmp_path) == before
    tool(*run, tmp_path / "y.v2")


def test_a_sweep_writes_into_a_folder_with_a_percent_sign(home, tmp_path):
    folder = tmp_path / "100%"
    folder.mkdir()
    tool("sweep", home / "model.onnx", "--formats", 16, "-o", folder / "sweep.json")
    assert list(snapshot(folder)) == ["sweep.json"]


@pytest.mark.parametrize("name", [*INPUTS, "labels.txt"])
def test_sweep_refuses(home, tmp_path, name):
    data = ("--eval", home / "data", "--labels", home / "labels.txt")
    for output in list_spellings(home / name, tmp_path):
        command = ("sweep", home / "model.onnx", "--formats", 16, *data, "-o", output)
        assert "is an input" in refusal(*command)


def test_an_earlier_result_is_replaced_and_a_build_is_not(home):
    run = ("run", home / "out", "--input", home / "b.npz", "--output")
    for _ in range(2):
        tool(*run, home / "out/y.npz")
    assert "is an input" in refusal(*run, home / "b.npz")
    sweep = ("sweep", home / "model.onnx", "--formats", 16, "-o")
    assert "belongs to a build" in refusal(*sweep, home / "other/report.json")
