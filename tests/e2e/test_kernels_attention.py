"""Attention as exporters spell it keeps its mask out of every rounded tensor."""

import numpy as np
import pytest
from harness import check_model, make_model, normal
from onnx import helper

SOFTMAX = {
    "whole": [helper.make_node("Softmax", ["masked"], ["weights"], axis=-1)],
    "pieces": [
        helper.make_node("ReduceMax", ["masked"], ["top"], axes=[-1]),
        helper.make_node("Sub", ["masked", "top"], ["shifted"]),
        helper.make_node("Exp", ["shifted"], ["raised"]),
        helper.make_node("ReduceSum", ["raised", "last"], ["total"]),
        helper.make_node("Div", ["raised", "total"], ["weights"]),
    ],
}


@pytest.mark.parametrize("spelling", SOFTMAX)
@pytest.mark.parametrize(("number_format", "floor"), [("16", 55), ("8", 22)])
def test_padding_mask(spelling, number_format, floor, tmp_path):
    nodes = [
        helper.make_node("Sub", ["one", "keep"], ["drop"]),
        helper.make_node("Mul", ["drop", "lowest"], ["mask"]),
        helper.make_node("Transpose", ["x"], ["keys"], perm=[0, 2, 1]),
        helper.make_node("MatMul", ["x", "keys"], ["scores"]),
        helper.make_node("Add", ["scores", "mask"], ["masked"]),
        *SOFTMAX[spelling],
        helper.make_node("MatMul", ["weights", "x"], ["y"]),
    ]
    constants = {"one": np.float32(1), "lowest": np.finfo("f").min, "last": [-1]}
    model = make_model(nodes, {"x": [2, 19, 8], "keep": [1, 1, 19]}, ["y"], constants)
    keep = np.arange(19) < np.reshape([19, 11, 3], (3, 1, 1, 1))
    samples = {"x": normal(3, 2, 19, 8, scale=0.5), "keep": keep.astype("f")}
    build = check_model(model, tmp_path, number_format, floor, samples)
    rounded = [t["name"] for t in build.plan["tensors"] if t["format"] != "fp32"]
    assert rounded == ["scores", "weights"]
