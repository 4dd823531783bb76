"""Calibration makes nothing worse than it would be with no data."""

import numpy as np
import pytest
from harness import normal, run_reference, save_samples
from judging import ARITHMETICS, Graph, build, list_formats, measure


def regression():
    """It is too large to have all its activations wide."""
    net = Graph()
    net.perceptron("x", 20, 512, 400, 3, output="y")
    return net.finish(x=(1, 20))


def draw(count=100, scale=1.0, seed=0):
    return {"x": normal(count, 1, 20, scale=scale, seed=seed)}


@pytest.mark.parametrize("arithmetic", ARITHMETICS, ids=lambda words: words[1])
@pytest.mark.parametrize("options", [(), ("--format", "16")])
@pytest.mark.parametrize("function", ["square", "Exp"])
def test_what_the_graph_does_not_bound_has_room(
    function, options, arithmetic, tmp_path
):
    net = Graph()
    z = net.dense("x", 20, 16)
    steep = net.op("Mul", z, z) if function == "square" else net.op("Exp", z)
    net.op("ReduceMean", steep, axes=[1], output="y")
    model = net.finish(x=(1, 20))
    built = build(model, tmp_path, *options, *arithmetic, calibration=draw(scale=0.05))
    unseen = draw(scale=30 if function == "square" else 1.5, seed=1)
    assert measure(built, model, unseen) >= 25


def test_a_regression_holds_on_louder_quieter_and_drifted_inputs(tmp_path):
    built = build(regression(), tmp_path, calibration=draw())
    for gain, drift in [(0.34, 0), (3, 0), (1, 2)]:
        unseen = {"x": draw(scale=gain, seed=1)["x"] + drift}
        assert measure(built, regression(), unseen) >= 25


def test_a_tiny_regression_keeps_all_its_range(tmp_path):
    net = Graph()
    net.perceptron("x", 20, 48, 32, 3, output="y")
    model = net.finish(x=(1, 20))
    built = build(model, tmp_path, calibration=draw())
    assert measure(built, model, draw(scale=1000, seed=1)) >= 25
    assert built.report["memory"]["bits_per_weight"] == 8


def test_a_widened_tensor_has_the_range_that_it_has_with_no_data(tmp_path):
    model, options = regression(), ("--weights", "16")
    # One sample widens every activation.
    fitted = build(model, tmp_path, *options, calibration=draw(1))
    blind = build(model, tmp_path, *options)
    unseen = draw(scale=1e7, seed=1)
    assert measure(fitted, model, unseen) > measure(blind, model, unseen) - 3


@pytest.mark.parametrize("options", [(), ("--format", "8")])
def test_outliers_are_named_and_set_no_scale(options, tmp_path):
    samples = draw()
    samples["x"][17, 0, 3] = 9999
    samples["x"][60] *= 400
    built = build(regression(), tmp_path, *options, calibration=samples)
    assert built.stderr.count("is an outlier") == 2
    assert "sample 17 is an outlier" in built.stderr
    assert "sample 60 is an outlier" in built.stderr
    assert built.report["comparison"]["samples"] == 98
    assert measure(built, regression(), draw(seed=1)) >= 30


def test_samples_of_unlike_sizes_are_no_outliers(tmp_path):
    samples = draw()
    samples["x"] *= np.geomspace(0.1, 10, 100, dtype=np.float32)[:, None, None]
    assert "outlier" not in build(regression(), tmp_path, calibration=samples).stderr


@pytest.mark.parametrize("count", [1, 50])
def test_constant_inputs_are_no_data(count, tmp_path):
    zeros = {"x": 0 * draw(count)["x"]}
    built = build(regression(), tmp_path, calibration=zeros)
    assert "constant over the samples" in built.stderr
    assert built.plan["tensors"] == build(regression(), tmp_path).plan["tensors"]
    assert "Accuracy holds" not in (built.folder / "report.html").read_text()


def test_one_constant_input_is_no_evidence_for_what_it_reaches(tmp_path):
    net = Graph()
    seen = net.op("Relu", net.dense("x", 20, 32))
    unseen = net.op("Relu", net.dense("state", 8, 32))
    net.perceptron(net.op("Concat", seen, unseen, axis=1), 64, 4000, 3, output="y")
    model = net.finish(x=(1, 20), state=(1, 8))
    zeros = np.zeros((100, 1, 8), np.float32)
    built = build(model, tmp_path, calibration=draw() | {"state": zeros})
    assert "input 'state' is constant" in built.stderr
    assert list_formats(built, "activation")[1:] == ["posit<16,2>"] * 2
    real = draw(seed=1) | {"state": normal(100, 1, 8, scale=50)}
    assert measure(built, model, real) >= 30


def test_a_mask_that_hides_nothing_is_no_reason_for_doubt(tmp_path):
    net = Graph()
    scores = net.op("Softmax", net.op("Add", net.dense("x", 20, 16), "mask"))
    net.perceptron(scores, 16, 16, 3, output="y")
    mask = np.zeros((100, 1, 16), np.float32)
    model = net.finish(x=(1, 20), mask=(1, 16))
    assert (
        "constant"
        not in build(model, tmp_path, calibration=draw() | {"mask": mask}).stderr
    )


def test_the_real_library_is_checked(tmp_path):
    """Only posit arithmetic rounds this input to int16, which its mean then fills."""
    net = Graph()
    weights = normal(20, 24, scale=0.3)
    bias = net.real(-20_000 * weights.sum(0, dtype=np.float64))
    net.perceptron(
        net.op("Tanh", net.op("Gemm", "x", net.real(weights), bias)), 24, 3, output="y"
    )
    model = net.finish(x=(1, 20))
    calibration, unseen = ({"x": 20_000 + draw(seed=seed)["x"]} for seed in (0, 1))
    built = build(model, tmp_path, "--arith", "posit", calibration=calibration)
    assert measure(built, model, unseen) >= 25


@pytest.mark.parametrize("emit", [(), ("--emit", "all", "--selftest")])
def test_a_fall_on_evaluation_data_is_mended_and_told(emit, tmp_path):
    # Whole numbers are taken to have a fixed range, and so are not probed.
    calibration = {"x": draw(scale=3)["x"].round()}
    model, loud = regression(), draw(scale=600, seed=1)
    data = ("--eval", save_samples(loud, tmp_path / "loud.npz"))
    assert measure(build(model, tmp_path, calibration=calibration), model, loud) < 20

    built = build(model, tmp_path, *data, *emit, calibration=calibration)
    assert measure(built, model, draw(scale=600, seed=2)) >= 25
    assert built.report["diagnosis"] is None
    assert built.report["comparison"]["data_chose_widths"]
    assert "not wholly held out" in built.stdout
    if emit:
        assert (built.folder / "model.quantized.mlir").read_text().count(
            "func.func"
        ) == 1
        assert "posit<16" in (built.folder / "model.quantized.mlir").read_text()


def test_a_massive_first_token_spoils_no_other(tmp_path):
    net = Graph()
    table = normal(50, 32)
    table[0, 5] = 60_000
    x = net.op("Gather", net.real(table), "ids")
    for _ in range(2):
        scale = net.real(np.ones(32))
        normed = net.op("LayerNormalization", x, scale)
        hidden = net.op("Relu", net.op("MatMul", normed, net.random(32, 48, scale=0.2)))
        x = net.op("Add", x, net.op("MatMul", hidden, net.random(48, 32, scale=0.2)))
    net.op("Identity", x, output="y")
    model = net.finish(ids=(np.int64, (1, 10)))
    ids = np.random.default_rng(0).integers(1, 50, (2, 60, 1, 10))
    ids[..., 0] = 0
    built = build(model, tmp_path, calibration={"ids": ids[0]})
    expected = run_reference(model, {"ids": ids[1]})["y"][:, :, 1:]
    error = built.run({"ids": ids[1]})["y"][:, :, 1:] - expected
    assert 10 * np.log10(expected.var() / np.mean(error**2)) >= 25


@pytest.mark.parametrize(("count", "glitches"), [(4, 1), (30, 2), (64, 12)])
def test_outliers_do_not_hide_each_other(count, glitches, tmp_path):
    samples = draw(count)
    samples["x"][:glitches, 0, 3] = -9999
    built = build(regression(), tmp_path, calibration=samples)
    assert "sample 0 is an outlier" in built.stderr
    assert measure(built, regression(), draw(seed=1)) >= 25


def test_near_pairs_keep_their_distance(tmp_path):
    net = Graph()
    first, second = net.random(20, 512, scale=0.3), net.random(512, 256, scale=0.05)
    left, right = (
        net.op("MatMul", net.op("Relu", net.op("MatMul", x, first)), second)
        for x in ("x", "other")
    )
    net.op("ReduceL2", net.op("Sub", left, right), axes=[1], output="y")
    model = net.finish(x=(1, 20), other=(1, 20))
    built = build(model, tmp_path, calibration=draw() | {"other": draw(seed=1)["x"]})
    near = draw(seed=2)
    near["other"] = near["x"] + draw(scale=0.03, seed=3)["x"]
    assert measure(built, model, near) >= 25


@pytest.mark.parametrize("count", [1, 2, 4])
def test_scores_that_are_small_by_chance_are_no_fall(count, tmp_path):
    net = Graph()
    net.perceptron("x", 20, 512, 1000, output="y")
    data = save_samples(draw(count, seed=1), tmp_path / "few.npz")
    built = build(net.finish(x=(1, 20)), tmp_path, "--eval", data, calibration=draw())
    assert not built.report["comparison"]["data_chose_widths"]
    assert "accuracy fell" not in built.stderr
