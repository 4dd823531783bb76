"""The logarithm of a small probability is finite, however the model spells it."""

import numpy as np
import onnx
import pytest
from harness import assert_close, compile_model, make_model, normal, run_reference
from onnx.helper import make_node

X = np.float32([[0, -20, -90, -100], [-95, -99, -92, -101], [3, 1, -2, 0.5]])
WEIGHTS = np.float32([0.25, 0, 0.5, 0.25])


def softmax(x):
    return np.exp(x) / np.exp(x).sum(1, keepdims=True)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


# The nodes that compute p, and the same in NumPy.
SPELLINGS = {
    "softmax": ("p = Softmax(x)", softmax),
    "sigmoid": ("p = Sigmoid(x)", sigmoid),
    "softplus": ("p = Softplus(x)", lambda x: np.log1p(np.exp(x))),
    "viewed": (
        "s = Softmax(x) t = Transpose(s) p = Gather(t, some)",
        lambda x: softmax(x).T[[3, 2]],
    ),
    "spelled out": ("e = Exp(x) s = ReduceSum(e, last) p = Div(e, s)", softmax),
    "mixture": (
        "e = Exp(x) m = Mul(e, weights) p = ReduceSum(m, last)",
        lambda x: (np.exp(x) * WEIGHTS).sum(1, keepdims=True),
    ),
    "sum": (
        "e = Exp(x) s = Sigmoid(x) p = Add(e, s)",
        lambda x: np.exp(x) + sigmoid(x),
    ),
    "mean": (
        "s = Softmax(x) p = ReduceMean<axes = [0]>(s)",
        lambda x: softmax(x).mean(0, keepdims=True),
    ),
    "floored": ("s = Softmax(x) p = Add(s, tiny)", lambda x: softmax(x) + 1e-7),
    "negative factors": (
        "e = Exp(x) m = Mul(e, signs) s = ReduceSum(m, last) t = Mul(s, s) p = Add(t, tiny)",
        lambda x: (np.exp(x) @ [[1], [-1], [1], [-1]]) ** 2 + 1e-7,
    ),
}


@pytest.mark.parametrize("arithmetic", ["float", "posit"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_log_does_not_underflow(spelling, arithmetic, tmp_path):
    nodes, function = SPELLINGS[spelling]
    model = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["": 17]>
        g (float[3, 4] x) => (float[M, N] y)
        <int64[1] last = {{1}}, int64[2] some = {{3, 2}}, float tiny = {{1e-7}},
         float[4] weights = {{0.25, 0, 0.5, 0.25}}, float[4] signs = {{1, -1, 1, -1}}>
        {{ {nodes} y = Log(p) }}""")
    build = compile_model(model, tmp_path, "--format", "fp32", "--arith", arithmetic)
    expected = np.log(function(X.astype(np.float64)))
    actual = build.run({"x": X[None]})["y"][0]
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)


def test_a_mask_within_a_mixture_sets_no_scale(tmp_path):
    nodes = [
        make_node("MatMul", ["x", "w"], ["scores"]),
        make_node("Add", ["scores", "mask"], ["logits"]),
        make_node("Softmax", ["logits"], ["shares"]),
        make_node("Mul", ["shares", "weights"], ["terms"]),
        make_node("ReduceLogSum", ["terms"], ["y"], axes=[1]),
    ]
    mask = np.float32([0, 0, -1e9, 0])
    weights = {"w": normal(16, 4, scale=0.4), "mask": mask, "weights": WEIGHTS}
    model = make_model(nodes, {"x": [8, 16]}, ["y"], weights)
    samples = {"x": normal(32, 8, 16)}
    build = compile_model(model, tmp_path, calibration=samples)
    assert_close(run_reference(model, samples), build.run(samples), 35)
