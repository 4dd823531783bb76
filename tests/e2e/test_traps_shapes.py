"""Shapes, axes and attributes whose meaning is easy to mistake."""

import itertools

import numpy as np
from harness import make_model, normal
from onnx.helper import make_node


def test_softmax_flattens_before_opset_13(trap):
    x = normal(2, 2, 3, 4)
    powers = np.exp(x)
    expected = {"y": powers / powers.sum((2, 3), keepdims=True)}
    nodes = [make_node("Softmax", ["x"], ["y"])]
    model = make_model(nodes, {"x": (2, 3, 4)}, ["y"], opset=11)
    trap.check(model, {"x": x}, expected)


def test_rank_0_activation(trap):
    nodes = [
        make_node("MatMul", ["x", "w"], ["dot"]),
        make_node("ReduceMax", ["x"], ["top"], keepdims=0),
        make_node("Mul", ["dot", "top"], ["both"]),
        make_node("Mul", ["x", "both"], ["y"]),
    ]
    model = make_model(nodes, {"x": (7,)}, ["y", "both"], {"w": 1 + normal(7) ** 2})
    trap.check(model, {"x": 1 + normal(2, 7) ** 2})


def test_empty_tensors(trap):
    nodes = [
        make_node("Slice", ["x", "two", "two", "one"], ["nothing"]),
        make_node("Concat", ["none", "x", "nothing"], ["joined"], axis=1),
        make_node("MatMul", ["joined", "w"], ["y"]),
    ]
    weights = {"none": normal(3, 0), "one": [1], "two": [2], "w": normal(5, 4)}
    trap.check(make_model(nodes, {"x": (3, 5)}, ["y", "nothing"], weights))


def test_shape_arithmetic_on_an_open_batch(trap):
    nodes = [
        make_node("Shape", ["x"], ["shape"]),
        make_node("Gather", ["shape", "zero"], ["batch"]),
        make_node("Unsqueeze", ["batch", "axes"], ["sizes"]),
        make_node("Concat", ["sizes", "rest"], ["flat"], axis=0),
        make_node("Reshape", ["x", "flat"], ["rows"]),
        make_node("MatMul", ["rows", "w"], ["y"]),
    ]
    weights = {"zero": 0, "axes": [0], "rest": [-1], "w": normal(12, 5)}
    model = make_model(nodes, {"x": ("N", 3, 4)}, ["y"], weights)
    trap.check(model, {"x": normal(2, 3, 3, 4)})


def test_same_upper_and_same_lower_pad_opposite_ends(trap):
    modes = ["SAME_UPPER", "SAME_LOWER"]
    nodes = [
        make_node("Conv", ["x", "w"], [mode], auto_pad=mode, strides=[1, 2])
        for mode in modes
    ]
    trap.check(make_model(nodes, {"x": (1, 2, 5, 6)}, modes, {"w": normal(3, 2, 2, 3)}))


def test_ceil_mode_drops_a_window_that_starts_in_the_padding(trap):
    window = {"kernel_shape": [2], "strides": [2], "pads": [1, 1], "ceil_mode": 1}
    nodes = [
        make_node("MaxPool", ["x"], ["top"], **window),
        make_node("AveragePool", ["x"], ["mean"], **window),
    ]
    x = normal(2, 1, 3, 5)
    windows = [x[..., :1], x[..., 1:3], x[..., 3:]]
    expected = {
        "top": np.stack([part.max(-1) for part in windows], -1),
        "mean": np.stack([part.mean(-1) for part in windows], -1),
    }
    model = make_model(nodes, {"x": (1, 3, 5)}, ["top", "mean"], opset=22)
    trap.check(model, {"x": x}, expected)


def test_clip_with_an_input_left_empty(trap):
    nodes = [
        make_node("MatMul", ["x", "w"], ["h"]),
        make_node("Clip", ["h", "", "bound"], ["below"]),
        make_node("Clip", ["h", "bound", ""], ["above"]),
    ]
    weights = {"w": normal(6, 6), "bound": np.float32(0.5)}
    trap.check(make_model(nodes, {"x": (3, 6)}, ["below", "above"], weights))


def test_conv_transpose_has_its_output_channels_on_axis_1(trap):
    # With as many channels in as out, the wrong axis has the right size.
    nodes = [
        make_node("ConvTranspose", ["x", "w"], ["h"], strides=[2, 1]),
        make_node("Mul", ["h", "gain"], ["y"]),
    ]
    gain = np.float32([0.2, 1, -3]).reshape(3, 1, 1)
    weights = {"w": normal(3, 3, 3, 2), "gain": gain}
    trap.check(make_model(nodes, {"x": (1, 3, 4, 5)}, ["y"], weights))


def test_resize_modes_with_an_empty_roi(trap):
    places = ["half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel"]
    roundings = ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]
    methods = [{"mode": "nearest", "nearest_mode": name} for name in roundings]
    variants = itertools.product(places, [*methods, {"mode": "linear"}])
    nodes = [
        make_node(
            "Resize",
            ["x", "roi", "scales"],
            [f"y{index}"],
            coordinate_transformation_mode=place,
            **method,
        )
        for index, (place, method) in enumerate(variants)
    ]
    weights = {"roi": normal(0), "scales": np.float32([1, 1, 2, 0.5])}
    outputs = [node.output[0] for node in nodes]
    trap.check(make_model(nodes, {"x": (1, 2, 3, 6)}, outputs, weights, opset=11))
