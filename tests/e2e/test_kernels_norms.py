"""A norm's statistics are never stored, whatever its spelling and its reader."""

import numpy as np
import pytest
from harness import check_model, make_model, normal
from onnx import helper

node = helper.make_node

NORMS = {
    "whole": [node("LayerNormalization", ["x", "gain"], ["normed"])],
    # As JAX exports it. Rounding either mean would ruin their difference.
    "moments": [
        node("ReduceMean", ["x"], ["mean"], axes=[-1], keepdims=0),
        node("Mul", ["x", "x"], ["squares"]),
        node("ReduceMean", ["squares"], ["power"], axes=[-1], keepdims=0),
        node("Mul", ["mean", "mean"], ["offset"]),
        node("Sub", ["power", "offset"], ["variance"]),
        node("Unsqueeze", ["variance", "last"], ["column"]),
        node("Sqrt", ["column"], ["deviation"]),
        node("Div", ["gain", "deviation"], ["factor"]),
        node("Unsqueeze", ["mean", "last"], ["center"]),
        node("Sub", ["x", "center"], ["centered"]),
        node("Mul", ["centered", "factor"], ["normed"]),
    ],
}
READERS = {
    "product": node("MatMul", ["normed", "w"], ["y"]),
    "transpose": node("Transpose", ["normed"], ["y"], perm=[2, 0, 1]),
    "map": node("Relu", ["normed"], ["y"]),
}


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("width", [13, 77])
def test_one_kernel(width, norm, reader, tmp_path):
    constants = {"gain": normal(width), "w": normal(width, 20, seed=1), "last": [-1]}
    nodes = [node("Abs", ["given"], ["x"]), *NORMS[norm], READERS[reader]]
    model = make_model(nodes, {"given": [2, 9, width]}, ["y"], constants)
    samples = {"given": normal(4, 2, 9, width) + np.float32(6)}
    build = check_model(model, tmp_path, "8", 35, samples)
    assert all(tensor["kind"] == "weight" for tensor in build.plan["tensors"])
