"""A product may round a wide input to int16, where that loses next to nothing."""

import json

import numpy as np
import pytest
from harness import (
    admit_non_finite,
    assert_close,
    compile_model,
    decibels,
    make_model,
    normal,
    quantize,
    refusal,
    run_reference,
)
from onnx.helper import make_node
from test_kernels_packed import draw_posits

ROWS, DEPTH, COLUMNS = 13, 71, 83


def product(weights):
    nodes = [make_node("MatMul", ["x", "w"], ["y"])]
    return make_model(nodes, {"x": (ROWS, DEPTH)}, ["y"], {"w": weights})


def rounds_input(build):
    (weight,) = build.plan["tensors"]
    return weight.get("rounds_input", False)


@pytest.fixture(
    scope="module", params=["host", "x86-64-v2", "aarch64", "rv64gcv", "cortex-m4"]
)
def exact_weights(request, tmp_path_factory):
    """A build whose only error is the rounding of its input, and its weights."""
    scratch = tmp_path_factory.mktemp("rounding")
    weights = draw_posits(np.random.default_rng(0), (DEPTH, COLUMNS), 8, 0)
    weights = np.clip(weights, -4, 4)
    model = admit_non_finite(product(weights))
    first = compile_model(model, scratch, "--weights", "posit8e0")
    plan = first.plan
    plan.pop("rounded_weights", None)
    plan["tensors"][0].update(scales=[1.0] * COLUMNS, rounds_input=True)
    (scratch / "plan.json").write_text(json.dumps(plan))
    options = ("--plan", scratch / "plan.json", "--target", request.param)
    build = quantize(first.folder.parent / "model.onnx", scratch / "out", *options)
    assert rounds_input(build)
    return build, weights.astype(np.float64)


def test_each_row_has_a_unit_of_its_own(exact_weights):
    build, weights = exact_weights
    x = normal(ROWS, DEPTH) * np.logspace(-24, 24, ROWS, dtype=np.float32)[:, None]
    actual = build.run({"x": x[None]})["y"][0]
    for row, found in zip(x, actual, strict=True):
        assert 85 < decibels((row @ weights).astype(np.float32), found) < 110


def test_a_row_of_zeros_or_of_no_number_is_kept_to_itself(exact_weights):
    build, weights = exact_weights
    x = normal(ROWS, DEPTH)
    x[0], x[1, 5], x[2, -1], x[3, 0] = 0, np.nan, np.inf, -np.inf
    actual = build.run({"x": x[None]})["y"][0]
    assert (actual[0] == 0).all()
    assert np.isnan(actual[1:4]).all()
    assert decibels((x[4:] @ weights).astype(np.float32), actual[4:]) > 85


@pytest.mark.parametrize(
    ("options", "expected"), [((), True), (("--without", "input-rounding"), False)]
)
def test_it_is_chosen_by_default(options, expected, tmp_path):
    model, samples = product(normal(DEPTH, COLUMNS)), {"x": normal(8, ROWS, DEPTH)}
    options += ("--weights", "posit8e0")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    assert rounds_input(build) == expected
    assert_close(run_reference(model, samples), build.run(samples), 35)


@pytest.mark.parametrize("calibrated", [True, False])
def test_a_huge_input_that_counts_for_little_needs_a_shift(calibrated, tmp_path):
    weights, x = normal(DEPTH, COLUMNS), normal(8, ROWS, DEPTH, seed=1)
    weights[0] *= 1e-6
    x[..., 0] *= 1e6
    shifted, plain = (
        compile_model(
            *(product(weights), tmp_path, "--weights", "posit8e0", *options),
            calibration={"x": x} if calibrated else None,
        )
        for options in ((), ("--without", "shifts"))
    )
    assert not rounds_input(plain)
    assert rounds_input(shifted)
    assert decibels(x @ weights, shifted.run({"x": x})["y"]) > 35


def test_a_plan_cannot_ask_it_of_an_activation(small, tmp_path):
    model, _ = small
    plan = quantize(model, tmp_path / "first").plan
    activation = next(t for t in plan["tensors"] if t["kind"] == "activation")
    activation["rounds_input"] = True
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    message = refusal(model, "--plan", tmp_path / "plan.json", "-o", tmp_path / "out")
    assert '"rounds_input" is only for a weight' in message
