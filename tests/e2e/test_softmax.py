"""Softmax stays a distribution, in every format, on inputs that break naive ones."""

import numpy as np
import pytest
from harness import assert_close, compile_model, make_model, normal, run_reference
from onnx.helper import make_node

pytestmark = pytest.mark.parametrize(
    "number_format", ["fp32", "16", "8", "posit8e0", "posit8e1", "posit8"]
)


def run_both(model, samples, tmp_path, number_format):
    build = compile_model(
        model, tmp_path, "--format", number_format, calibration=samples
    )
    return run_reference(model, samples), build.run(samples)


def test_huge_logits(tmp_path, number_format):
    model = make_model([make_node("Softmax", ["x"], ["y"])], {"x": (4, 19)}, ["y"])
    x = normal(2, 4, 19) * np.array([[1], [1e3], [1e20], [5e37]], np.float32)
    x[1, 0] += 5000
    x[1, 1] = np.finfo(np.float32).min
    x[1, 2, :2] = np.finfo(np.float32).min, np.finfo(np.float32).max
    assert_close(*run_both(model, {"x": x}, tmp_path, number_format), 80)


def test_logits_far_beyond_the_calibrated_range(tmp_path, number_format):
    nodes = [
        make_node("MatMul", ["x", "w"], ["logits"]),
        make_node("Softmax", ["logits"], ["y"]),
    ]
    model = make_model(nodes, {"x": (1, 16)}, ["y"], {"w": normal(16, 10)})
    x = normal(8, 1, 16, seed=1)
    build = compile_model(
        model, tmp_path, "--format", number_format, calibration={"x": x}
    )
    y = build.run({"x": x * np.float32(1e30)})["y"]
    assert (y >= 0).all()
    np.testing.assert_allclose(y.sum(-1), 1, atol=1e-5)


@pytest.mark.parametrize("masked", [-np.inf, np.finfo(np.float32).min, -1e4])
def test_masked_positions_get_exactly_zero_weight(tmp_path, number_format, masked):
    # The last product shows each stored probability, through a matrix that posits hold exactly.
    nodes = [
        make_node("MatMul", ["x", "w"], ["scores"]),
        make_node("Add", ["scores", "mask"], ["logits"]),
        make_node("Softmax", ["logits"], ["p"]),
        make_node("MatMul", ["p", "identity"], ["y"]),
    ]
    weights = {"w": normal(8, 21, scale=0.3), "identity": np.eye(21, dtype=np.float32)}
    model = make_model(nodes, {"x": (6, 8), "mask": (6, 21)}, ["y"], weights)
    hidden = normal(8, 6, 21, seed=2) > 0
    hidden[..., 0] = False
    samples = {
        "x": normal(8, 6, 8, seed=1),
        "mask": np.where(hidden, masked, 0).astype("f4"),
    }
    expected, actual = run_both(model, samples, tmp_path, number_format)
    assert (actual["y"][hidden] == 0).all()
    assert_close(expected, actual, 20)


def test_tiny_probabilities_do_not_add_up(tmp_path, number_format):
    # One position takes all the weight, and the output sums the weights of the 4,095 others.
    nodes = [
        make_node("Softmax", ["x"], ["p"]),
        make_node("MatMul", ["p", "others"], ["y"]),
    ]
    others = np.ones((4096, 1), np.float32)
    others[0] = 0
    model = make_model(nodes, {"x": (1, 4096)}, ["y"], {"others": others})
    x = normal(4, 1, 4096)
    x[..., 0] = 30
    expected, actual = run_both(model, {"x": x}, tmp_path, number_format)
    np.testing.assert_allclose(actual["y"], expected["y"], atol=1e-6)


def test_a_long_flat_row_keeps_its_sum(tmp_path, number_format):
    nodes = [
        make_node("Softmax", ["x"], ["p"]),
        make_node("MatMul", ["p", "ones"], ["y"]),
    ]
    model = make_model(
        nodes, {"x": (1, 4099)}, ["y"], {"ones": np.ones((4099, 1), np.float32)}
    )
    _, actual = run_both(model, {"x": normal(4, 1, 4099)}, tmp_path, number_format)
    np.testing.assert_allclose(actual["y"], 1, atol=0.02)
