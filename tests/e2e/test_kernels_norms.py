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
}


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("reader", READERS)
def test_one_kernel(norm, reader, tmp_path):
    constants = {"gain": normal(37), "w": normal(37, 20, seed=1), "last": [-1]}
    model = make_model(
        [*NORMS[norm], READERS[reader]], {"x": [2, 9, 37]}, ["y"], constants
    )
    samples = {"x": normal(4, 2, 9, 37) + np.float32(6)}
    build = check_model(model, tmp_path, "8", 35, samples)
    assert all(tensor["kind"] == "weight" for tensor in build.plan["tensors"])
