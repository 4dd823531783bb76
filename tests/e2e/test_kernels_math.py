"""Functions without libm are right over the whole range of float32."""

import math

import numpy as np
import pytest
from harness import compile_model, make_model
from onnx import helper

FUNCTIONS = {
    "Sin": np.sin,
    "Cos": np.cos,
    "Tan": np.tan,
    "Log": np.log,
    "Exp": np.exp,
    "Tanh": np.tanh,
    "Atan": np.arctan,
    "Erf": np.vectorize(math.erf),
}
# MLIR's rational approximation is furthest off near 0.66.
TOLERANCES = {"Atan": 5e-6, "Exp": 3e-7, "Tanh": 5e-7, "Erf": 5e-7}


@pytest.mark.parametrize("target", ["host", "x86-64-v2"])
def test_every_magnitude(target, tmp_path):
    spans = np.geomspace(1e-44, 3e38, 2000), np.linspace(0.001, 90, 20000)
    magnitudes = np.concatenate(spans, dtype=np.float32)
    x = np.concatenate([magnitudes, -magnitudes, np.float32([0, np.inf, np.nan])])
    nodes = [helper.make_node(name, ["x"], [name]) for name in FUNCTIONS]
    model = make_model(nodes, {"x": [len(x)]}, list(FUNCTIONS))
    build = compile_model(model, tmp_path, "--format", "fp32", "--target", target)
    actual = build.run({"x": x[np.newaxis]})
    for name, function in FUNCTIONS.items():
        with np.errstate(all="ignore"):
            expected = function(x.astype(np.float64)).astype(np.float32)
        np.testing.assert_allclose(
            actual[name][0],
            expected,
            rtol=TOLERANCES.get(name, 2e-6),
            atol=2e-38,
            err_msg=name,
        )
    for name in ("Tanh", "Erf"):
        assert np.nanmax(abs(actual[name])) == 1
        assert (abs(actual[name][0, abs(x) > 10]) == 1).all()
    assert (actual["Exp"][0, x < -87] == 0).all()
