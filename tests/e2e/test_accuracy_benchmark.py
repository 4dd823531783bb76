"""The accuracy benchmark, with the bundled model standing in for one that it names."""

import math
import shutil
import subprocess
import sys

import networks
import numpy as np
import pytest
from harness import (
    BIN,
    ROOT,
    decibels,
    execute,
    make_model,
    normal,
    quantize,
    run_reference,
    save_model,
    save_samples,
)
from onnx import load
from onnx.helper import make_node

sys.path.append(str(ROOT / "eval/benchmarks"))

import goals
import posit_side
import tasks
from scoring import Subject
from work_folder import WorkFolder


def command(*arguments):
    script = (sys.executable, ROOT / "eval/benchmarks/accuracy.py")
    return [
        str(word) for word in (*script, "--tool", BIN / "posit-quantize", *arguments)
    ]


def benchmark(*arguments, status=0):
    return execute(*command(*arguments), status=status)


def rows(printed, label):
    lines = [line.strip("| ").split(" | ") for line in printed.splitlines()]
    return [cells for cells in lines if cells[0] == label]


def first(path, count):
    return {name: array[:count] for name, array in np.load(path).items()}


@pytest.fixture
def stand_in(tmp_path):
    folder = tmp_path / "models/resnet8"
    folder.mkdir(parents=True)
    shutil.copy(networks.FASHION, folder / "model.onnx")
    save_samples(first(networks.FASHION_CALIB, 16), folder / "calib.npz")
    save_samples(first(networks.FASHION_TEST, 40), folder / "test.npz")
    return folder


def test_figures_are_the_librarys_and_are_kept(stand_in, tmp_path):
    arguments = (stand_in.parent, "--work", tmp_path / "work", "--jobs", 2)
    arguments += ("--only", "resnet8", "eight-bits", "posit8")
    peer = benchmark(*arguments, "--peer-only")
    assert peer.stderr.count(" dB") == 4
    result = subprocess.run(
        command(*arguments), capture_output=True, text=True, check=False
    )
    assert result.returncode == ("**no**" in result.stdout), result.stderr
    assert " dB" not in result.stderr
    eight_bits, posit8 = rows(result.stdout, "resnet8")

    test = first(stand_in / "test.npz", 40)
    labels, test = test["labels"], {"image": test["image"][:, None]}
    [(name, expected)] = run_reference(load(networks.FASHION), test).items()
    options = ("--calib", stand_in / "calib.npz", "--format", "8")
    actual = quantize(networks.FASHION, tmp_path / "out", *options).run(test)[name]
    trials = [line.split()[-2] for line in peer.stderr.splitlines() if " dB" in line]
    assert eight_bits[1] == max(trials, key=float)
    assert 20 < float(eight_bits[1]) < 60
    assert float(eight_bits[3]) == pytest.approx(decibels(expected, actual), abs=0.06)
    correct = expected.reshape(40, -1).argmax(axis=1) == labels
    assert posit8[1] == f"top-1 {100 * correct.mean():.2f}%"

    save_samples(first(networks.FASHION_CALIB, 8), stand_in / "calib.npz")
    assert benchmark(*arguments, "--peer-only").stderr.count(" dB") == 4


def test_a_wrong_case_and_a_missing_model_are_missed_goals(tmp_path):
    model = make_model([make_node("Neg", ["x"], ["y"])], {"x": (1, 9)}, ["y"])
    x = normal(1, 1, 9)
    for name, y in (("right", -x), ("wrong", x)):
        (tmp_path / name).mkdir()
        save_model(model, tmp_path / name / "model.onnx")
        save_samples({"x": x}, tmp_path / name / "input.npz")
        save_samples({"y": y}, tmp_path / name / "expected.npz")
    only = ("--only", "right", "wrong", "mnist")
    printed = benchmark(tmp_path, "--cases", tmp_path, *only, status=1).stdout
    assert rows(printed, "right")[0][-1] == "yes"
    assert rows(printed, "wrong") == [["wrong", "-6.0", "≥ 22", "**no**"]]
    assert rows(printed, "mnist")[0][1] == "not measured"
    assert "1 of 3 goals" in printed
    assert "typo is no" in benchmark(tmp_path, "--only", "typo", status=2).stderr
    assert "--cases must" in benchmark(tmp_path, status=2).stderr


def test_an_interrupted_measurement_is_not_kept(tmp_path):
    work = WorkFolder(tmp_path)
    with pytest.raises(ZeroDivisionError):
        work.value("a", "key", lambda _: 1 / 0)
    assert work.value("a", "key", lambda _: 1) == 1
    assert work.value("a", "key", lambda _: 2) == 1
    assert work.value("a", "other", lambda _: 3) == 3


def test_bits_count_scales_and_only_weights():
    tensors = [
        {"kind": "weight", "shape": [2, 8], "format": "posit<4,1>", "scales": [1, 1]},
        {"kind": "weight", "shape": [4], "format": "fp32", "scales": [1]},
        {"kind": "activation", "shape": [9], "format": "posit<16,1>", "scales": [1]},
    ]
    assert posit_side.bits_per_weight({"tensors": tensors}) == (64 + 32 + 128) / 20


def test_samples_are_repeated(tmp_path):
    x = normal(3, 2)
    np.savez_compressed(tmp_path / "a.npz", x=x)
    posit_side.repeat_samples(tmp_path / "a.npz", 4, tmp_path / "b.npz")
    np.testing.assert_array_equal(np.load(tmp_path / "b.npz")["x"], np.tile(x, (4, 1)))


def test_the_interval_covers_the_true_difference():
    # Of all samples, 3% are lost and 1% gained.
    draws = np.random.default_rng(0).random((2000, 1000))
    intervals = [tasks.paired_interval(d > 0.99, d < 0.03) for d in draws]
    assert 0.93 < np.mean([low <= -2 <= high for low, high in intervals]) < 0.97


def test_spearman_pools_unmasked_tokens_and_shares_tied_ranks(tmp_path):
    task, sample = tasks.Spearman(), {"attention_mask": np.array([[1, 1, 0]])}
    vectors = [(1, 0), (0, 1), (1, 0), (5, 5), (1, 0), (2, 0)]
    readings = [task.read(sample, np.array([[v, v, (9, -9)]])) for v in vectors]
    cosines = task.observe(np.array(readings), tmp_path)
    assert cosines == pytest.approx([0, math.sqrt(0.5), 1])
    np.save(tmp_path / "scores.npy", [1, 4, 4])
    assert task.figure(cosines, tmp_path) == pytest.approx(math.sqrt(3) / 2)


def test_perplexity_predicts_the_following_token(tmp_path):
    task = tasks.Perplexity()
    logits = 1000 + np.log([[[0.5, 0.5], [0.125, 0.875], [0.9, 0.1]]])
    reading = task.read({"input_ids": np.array([[1, 1, 0]])}, logits)
    assert task.figure(
        task.observe(reading[None], tmp_path), tmp_path
    ) == pytest.approx(4)
    assert task.change(103, 100) == pytest.approx(-3)


@pytest.mark.parametrize(
    ("lost", "bits", "met"), [(3, 8.5, True), (4, 8.5, False), (0, 8.6, False)]
)
def test_a_goal_limits_both_loss_and_bits(tmp_path, lost, bits, met):
    side = {"fp32": [1] * 1000, "observations": [0] * lost + [1] * (1000 - lost)}
    side |= {"bits": bits, "decibels": 30, "recipe": ""}
    assert goals.judge_loss(Subject(tmp_path / "vit"), 0.3, 8.5, side, side)[1] == met
