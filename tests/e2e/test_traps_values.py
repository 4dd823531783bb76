"""Values that spoil a range: masks, zeros, outliers, and integers too large for floats."""

import numpy as np
import pytest
from harness import make_model, normal
from onnx.helper import make_node

LOWEST = np.finfo(np.float32).min


def check_attention(trap, masking, mask, hidden, weights=None):
    """The values of hidden keys are far larger, so any weight on them shows."""
    nodes = [
        make_node("MatMul", ["q", "k"], ["scores"]),
        masking,
        make_node("Softmax", ["logits"], ["p"]),
        make_node("MatMul", ["p", "v"], ["y"]),
    ]
    samples = {
        "q": normal(1, 5, 12, scale=0.4),
        "k": normal(1, 12, 50, seed=1),
        "v": normal(1, 50, 7, seed=2) + np.float32(3) * hidden.reshape(1, 50, 1),
        "mask": mask,
    }
    inputs = {name: (x.dtype, x.shape[1:]) for name, x in samples.items()}
    trap.check(make_model(nodes, inputs, ["y"], weights), samples)


@pytest.mark.parametrize("low", [-np.inf, LOWEST, -1e4])
def test_added_mask(trap, low):
    hidden = np.arange(50).reshape(1, 1, 50) >= 9
    masking = make_node("Add", ["scores", "mask"], ["logits"])
    check_attention(trap, masking, np.where(hidden, low, 0).astype("f4"), hidden)


@pytest.mark.parametrize("low", [-np.inf, LOWEST, -1e4])
def test_mask_written_with_where(trap, low):
    hidden = np.arange(50).reshape(1, 1, 50) % 5 != 0
    masking = make_node("Where", ["mask", "low", "scores"], ["logits"])
    check_attention(trap, masking, hidden, hidden, {"low": np.float32(low)})


def test_softmax_of_a_long_row_with_one_peak(trap):
    nodes = [make_node("Softmax", ["x"], ["p"]), make_node("MatMul", ["p", "v"], ["y"])]
    x = normal(1, 2, 5000)
    x[..., 77] = 18
    v = 1 + normal(5000, 3, scale=0.2)
    trap.check(make_model(nodes, {"x": (2, 5000)}, ["y"], {"v": v}), {"x": x})


def test_all_zero_input(trap):
    nodes = [
        make_node("MatMul", ["x", "w"], ["h"]),
        make_node("Tanh", ["h"], ["a"]),
        make_node("Gemm", ["a", "w", "b"], ["y"]),
    ]
    weights = {"w": normal(9, 9), "b": normal(9, seed=1)}
    model = make_model(nodes, {"x": (2, 9)}, ["y", "h"], weights)
    trap.check(model, {"x": np.zeros((1, 2, 9), np.float32)})


def test_dead_channels_keep_their_bias(trap):
    w = normal(4, 2, 3, 3) * np.float32([1, 0, 1e-30, 1e-42]).reshape(4, 1, 1, 1)
    b = np.float32([0.1, 0.75, -0.3, 2])
    nodes = [make_node("Conv", ["x", "w", "b"], ["y"])]
    model = make_model(nodes, {"x": (1, 2, 5, 5)}, ["y"], {"w": w, "b": b})
    _, actual = trap.check(model)
    for channel in (1, 2, 3):
        np.testing.assert_allclose(actual["y"][:, :, channel], b[channel], rtol=1e-3)


def test_scores_survive_beside_boxes(trap):
    nodes = [
        make_node("MatMul", ["x", "to_boxes"], ["boxes"]),
        make_node("MatMul", ["x", "to_scores"], ["logits"]),
        make_node("Sigmoid", ["logits"], ["scores"]),
        make_node("Concat", ["boxes", "scores"], ["rows"], axis=1),
        make_node("MatMul", ["rows", "pick_scores"], ["y"]),
    ]
    weights = {
        "to_boxes": normal(8, 4, scale=200),
        "to_scores": normal(8, 3, scale=0.3, seed=1),
        "pick_scores": np.eye(7, dtype=np.float32)[:, 4:],
    }
    trap.check(make_model(nodes, {"x": (6, 8)}, ["y"], weights))


def test_int64_stays_exact(trap):
    nodes = [
        make_node("Mul", ["x", "three"], ["tripled"]),
        make_node("Sub", ["tripled", "offset"], ["y"]),
        make_node("ReduceMax", ["y"], ["top"]),
    ]
    weights = {"three": np.int64(3), "offset": np.int64(2**53 + 1)}
    model = make_model(nodes, {"x": (np.int64, (3,))}, ["y", "top"], weights)
    x = np.array([[2**60 + 1, -(2**40) - 7, 2**24 + 1]])
    y = 3 * x - (2**53 + 1)
    trap.check(model, {"x": x}, {"y": y, "top": y.max(1, keepdims=True)})


def test_a_spelled_out_layer_norm_with_an_outlier_is_one_kernel(trap):
    nodes = [
        make_node("ReduceMean", ["x"], ["mean"], axes=[2]),
        make_node("Sub", ["x", "mean"], ["centred"]),
        make_node("Pow", ["centred", "two"], ["squares"]),
        make_node("ReduceMean", ["squares"], ["variance"], axes=[2]),
        make_node("Add", ["variance", "epsilon"], ["padded"]),
        make_node("Sqrt", ["padded"], ["deviation"]),
        make_node("Div", ["centred", "deviation"], ["unit"]),
        make_node("Mul", ["unit", "gain"], ["scaled"]),
        make_node("Add", ["scaled", "shift"], ["y"]),
    ]
    x, gain = normal(1, 1, 6, 48), 1 + normal(48, scale=0.1)
    x[..., 11] += 300
    gain[11] = 0.01
    weights = {"two": np.float32(2), "epsilon": np.float32(1e-5), "gain": gain}
    weights["shift"] = normal(48, scale=0.01)
    model = make_model(nodes, {"x": (1, 6, 48)}, ["y"], weights)
    build, _ = trap.check(model, {"x": x})
    assert len(build.report["comparison"]["layers"]) == 1


def test_already_int8(trap):
    nodes = [
        make_node("DequantizeLinear", ["codes", "steps"], ["w"], axis=1),
        make_node("QuantizeLinear", ["x", "step", "zero"], ["q"]),
        make_node("DequantizeLinear", ["q", "step", "zero"], ["rounded"]),
        make_node("MatMul", ["rounded", "w"], ["y"]),
    ]
    weights = {
        "codes": normal(8, 3, scale=40).astype(np.int8),
        "steps": np.float32([0.01, 0.02, 0.005]),
        "step": np.float32(0.5),
        "zero": np.uint8(3),
    }
    x = normal(2, 4, 8, seed=1)
    # Ties go to the even code, and the last saturates.
    x[0, 0, :4] = 0.25, 0.75, -0.25, -9
    model = make_model(nodes, {"x": (4, 8)}, ["y", "q"], weights, opset=19)
    trap.check(model, {"x": x})
