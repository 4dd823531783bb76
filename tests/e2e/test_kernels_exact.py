"""The integer path of posit<8,0> is exact, cannot overflow, and keeps NaN."""

import json

import numpy as np
import pytest
from assembly import INTEGER_PRODUCT
from harness import admit_non_finite, compile_model, make_model, quantize
from onnx import helper


def posit8e0_values():
    """The positive values, from the definition: a regime, and then a fraction."""
    values = [code / 64 for code in range(1, 64)]
    for power in range(6):
        steps = 2 ** (5 - power)
        values += [2**power * (1 + step / steps) for step in range(steps)]
    return np.array([*values, 64], np.float32)


def build_product(weights, rows, scratch):
    """Compiles x @ I @ weights, with every scale 1. The identity gets x stored."""
    depth = len(weights)
    nodes = [
        helper.make_node("Conv", ["x", "one"], ["stored"]),
        helper.make_node("MatMul", ["stored", "w"], ["y"]),
    ]
    constants = {"one": np.ones((1, 1, 1, 1), np.float32), "w": weights}
    model = make_model(nodes, {"x": [1, 1, rows, depth]}, ["y"], constants)
    first = compile_model(admit_non_finite(model), scratch, "--format", "posit8e0")
    plan = first.plan
    for tensor in plan["tensors"]:
        tensor.update(scales=[1.0] * len(tensor["scales"]), offset=0)
    (scratch / "plan.json").write_text(json.dumps(plan))
    options = ("--plan", scratch / "plan.json", "--emit", "asm")
    build = quantize(first.folder.parent / "model.onnx", scratch / "exact", *options)
    (assembly,) = build.folder.glob("*.s")
    assert INTEGER_PRODUCT.search(assembly.read_text())
    assert "gather" not in assembly.read_text()
    return build


@pytest.mark.parametrize("rows", [1, 5, 23])
def test_every_product_is_exact(rows, tmp_path):
    positive = posit8e0_values()
    values = np.concatenate([-positive, [0], positive]).astype(np.float32)
    weights = np.stack([values, np.roll(values, 1), np.zeros_like(values)])
    x = np.random.default_rng(0).choice(values, (40, 1, 1, rows, 3))
    actual = build_product(weights, rows, tmp_path).run({"x": x})["y"]
    exact = x.astype(np.float64) @ weights.astype(np.float64)
    np.testing.assert_array_equal(actual, exact.astype(np.float32))


def test_a_sum_past_int32_is_split(tmp_path):
    weights = np.full((700, 9), 64, np.float32)
    weights[0, 0] = -64
    x = np.full((1, 1, 1, 8, 700), 64, np.float32)
    actual = build_product(weights, 8, tmp_path).run({"x": x})["y"]
    np.testing.assert_array_equal(actual, x @ weights)


def test_nan_reaches_the_output(tmp_path):
    weights = np.arange(40, dtype=np.float32).reshape(10, 4) / 64
    x = np.ones((2, 1, 1, 1, 10), np.float32)
    x[0, ..., 3] = np.nan
    actual = build_product(weights, 1, tmp_path).run({"x": x})["y"]
    assert np.isnan(actual[0]).all()
    np.testing.assert_array_equal(actual[1], x[1] @ weights)
