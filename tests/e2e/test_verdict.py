"""The verdict goes by what an output's user would feel."""

import numpy as np
import pytest
from harness import normal, refusal, run_reference, save_model, save_samples, tool
from judging import Graph, about_mean, build, measure
from onnx import TensorProto

SAMPLES = {"x": normal(120, 1, 16)}
COARSE = ("--weights", "3", "--activations", "16")


def head(finish, outputs=4):
    net = Graph()
    net.op("Identity", finish(net, net.perceptron("x", 16, 32, outputs)), output="y")
    return net.finish(x=(1, 16))


def get_fidelity(built):
    return built.report["comparison"]["outputs"][0]["fidelity"]


def has_fallen(built):
    fell = built.report["diagnosis"] is not None
    assert ("warning: accuracy fell" in built.stderr) == fell
    assert ("Accuracy fell" in (built.folder / "report.html").read_text()) == fell
    return fell


def test_a_mean_hides_no_ruin(tmp_path):
    model = head(lambda net, y: net.op("Add", y, net.real([3000, 290, 5000, 1000])))
    built = build(model, tmp_path, *COARSE, calibration=SAMPLES)
    comparison = built.report["comparison"]
    assert comparison["outputs"][0]["sqnr_db"] > 60
    columns = about_mean(run_reference(model, SAMPLES)["y"], built.run(SAMPLES)["y"])
    assert get_fidelity(built)["quantities"] == {
        "db": pytest.approx(columns.min(), abs=0.1),
        "about_mean": True,
        "axis": 1,
        "index": columns.argmin(),
    }
    assert has_fallen(built)
    assert comparison["top1"] is None


@pytest.mark.parametrize("columns", [4, 40])
def test_a_large_column_hides_no_ruin(columns, tmp_path):
    net = Graph()
    large = net.op(
        "Mul",
        net.op("Slice", "x", net.whole(0), net.whole(2), net.whole(1)),
        net.real(1e3),
    )
    net.op("Concat", large, net.perceptron("x", 16, 32, columns), axis=1, output="y")
    built = build(net.finish(x=(1, 16)), tmp_path, *COARSE, calibration=SAMPLES)
    assert built.report["comparison"]["outputs"][0]["sqnr_db"] > 50
    assert get_fidelity(built)["quantities"]["index"] >= 2
    assert has_fallen(built)


def test_a_budget_in_decibels_is_not_met_by_a_mean(tmp_path):
    model = head(lambda net, y: net.op("Add", y, net.real(3000)))
    built = build(model, tmp_path, "--min-sqnr", "30", calibration=SAMPLES)
    assert measure(built, model, SAMPLES) > 14
    assert not has_fallen(built)


def test_an_output_that_does_not_vary_is_judged_by_its_size(tmp_path):
    net = Graph()
    net.perceptron("x", 16, 32, 4, output="y")
    net.op("Add", net.op("Mul", "y", net.real(1e-7)), net.real(5), output="still")
    built = build(net.finish(("still", "y"), x=(1, 16)), tmp_path, calibration=SAMPLES)
    assert not get_fidelity(built)["quantities"]["about_mean"]
    assert not has_fallen(built)
    assert built.report["memory"]["bits_per_weight"] == 8


def test_one_sample_shows_a_ruin_but_no_success(tmp_path):
    model = head(lambda net, y: y)
    one = (
        "--eval",
        save_samples({"x": normal(1, 1, 16, seed=5)}, tmp_path / "one.npz"),
    )
    built = build(model, tmp_path, *one, calibration=SAMPLES)
    assert not has_fallen(built)
    assert "One sample is too few" in (built.folder / "report.html").read_text()
    assert has_fallen(build(model, tmp_path, *one, *COARSE, calibration=SAMPLES))


@pytest.mark.parametrize("function", ["Softmax", "Sigmoid"])
def test_probabilities_are_judged_by_their_decisions(function, tmp_path):
    def classify(net, y):
        rare = net.real([0, 0, -12, -12])
        return net.op(
            function, net.op("Add", net.op("Mul", y, net.real([9, 9, 1, 1])), rare)
        )

    model = head(classify)
    built = build(
        model, tmp_path, "--weights", "7", "--activations", "16", calibration=SAMPLES
    )
    assert get_fidelity(built)["quantities"] is None
    assert not has_fallen(built)

    built = build(
        model, tmp_path, *COARSE, "--without", "compensation", calibration=SAMPLES
    )
    assert get_fidelity(built)["decisions"]["changed_percent"] > 0.5
    assert has_fallen(built)


def test_a_sigmoid_that_gives_coordinates_is_a_quantity(tmp_path):
    model = head(lambda net, y: net.op("Sigmoid", net.op("Mul", y, net.real(0.1))))
    built = build(model, tmp_path, *COARSE, calibration=SAMPLES)
    assert get_fidelity(built)["decisions"] is None
    assert has_fallen(built)


def test_integers_are_judged_by_the_share_that_is_equal(tmp_path):
    def count(net, y):
        return net.op(
            "Cast",
            net.op("Add", net.op("Mul", y, net.real(5)), net.real(9000)),
            to=TensorProto.INT32,
        )

    model = head(count)
    expected = run_reference(model, SAMPLES)["y"]
    built = build(model, tmp_path, "--format", "8", calibration=SAMPLES)
    share = np.mean(built.run(SAMPLES)["y"] == expected)
    assert get_fidelity(built)["equal_percent"] == pytest.approx(100 * share, abs=0.5)
    assert has_fallen(built)

    built = build(model, tmp_path, calibration=SAMPLES)
    assert np.mean(built.run(SAMPLES)["y"] == expected) >= 0.99


def test_a_language_model_is_judged_by_divergence(tmp_path):
    net = Graph()
    x = net.op("Gather", net.random(60, 24, scale=1), "ids")
    net.op("MatMul", net.op("Tanh", x), net.random(24, 60, scale=0.4), output="y")
    model = net.finish(ids=(np.int64, (1, 12)))
    ids = {"ids": np.random.default_rng(0).integers(0, 60, (40, 1, 12))}
    built = build(model, tmp_path, "--weights", "5", calibration=ids)
    comparison = built.report["comparison"]
    assert comparison["outputs"][0]["sqnr_db"] < 25
    assert get_fidelity(built)["kl_nats"] == comparison["kl_divergence"]["nats"] < 0.02
    assert not has_fallen(built)
    assert has_fallen(build(model, tmp_path, "--format", "3", calibration=ids))


def test_anchors_are_no_classes(tmp_path):
    net = Graph()
    scores = net.op("Sigmoid", net.conv(net.conv_relu("x", 3, 8, 3), 8, 2, 1))
    net.op(
        "Reshape",
        net.op("Transpose", scores, perm=[0, 2, 3, 1]),
        net.whole(1, 72),
        output="y",
    )
    model = net.finish(x=(1, 3, 6, 6))
    samples = {"x": normal(20, 1, 3, 6, 6)}
    built = build(model, tmp_path, calibration=samples)
    assert built.report["comparison"]["top1"] is None
    assert "agreement" not in built.stdout
    data = save_samples(samples, tmp_path / "calib.npz")
    path = save_model(model, tmp_path / "anchors.onnx")
    message = refusal(path, "-o", tmp_path / "out", "--calib", data, "--max-drop", "1")
    assert "no output is one row of class scores" in message


def test_synthetic_inputs_give_no_verdict(tmp_path):
    built = build(head(lambda net, y: y), tmp_path, *COARSE)
    assert built.report["comparison"]["outputs"][0]["sqnr_db"] < 20
    assert not has_fallen(built)
    assert "Accuracy holds" not in (built.folder / "report.html").read_text()


def test_advice_comes_from_the_data_that_fell(tmp_path):
    net = Graph()
    calm = net.op("Relu", net.dense("x", 16, 32))
    gusty = net.op("Relu", net.dense("wind", 16, 32), output="gusty")
    net.op("Add", net.dense(calm, 32, 4), net.dense(gusty, 32, 4), output="y")
    model = net.finish(x=(1, 16), wind=(1, 16))
    wind = normal(120, 1, 16, seed=1)
    storm = save_samples(SAMPLES | {"wind": 100 * wind}, tmp_path / "storm.npz")
    calibration = SAMPLES | {"wind": wind / 10}
    built = build(
        model, tmp_path, "--format", "8", "--eval", storm, calibration=calibration
    )
    assert has_fallen(built)
    assert built.report["diagnosis"]["culprits"][0]["tensor"] == "gusty"

    again = tool("eval", built.folder, "--data", storm)
    assert "warning: accuracy fell" in again.stderr


def test_nan_in_one_output_hides_no_ruin_of_another(tmp_path):
    net = Graph()
    net.perceptron("x", 16, 32, 4, output="y")
    net.op("Sqrt", "x", output="roots")
    data = ("--eval", save_samples(SAMPLES, tmp_path / "test.npz"))
    assert has_fallen(
        build(net.finish(("y", "roots"), x=(1, 16)), tmp_path, *COARSE, *data)
    )
