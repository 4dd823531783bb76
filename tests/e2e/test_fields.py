"""Default builds of models from many fields, judged on data unlike the calibration's."""

import functools

import fields_signals
import fields_tables
import fields_vision
import numpy as np
import pytest
from harness import compile_model

MODELS = fields_tables.MODELS + fields_vision.MODELS + fields_signals.MODELS


@functools.cache
def load_case(generate, seed=0):
    case = generate(np.random.default_rng(seed))
    return case, case.reference()


def check(case, expected, scratch, arith="float", calibrated=True):
    build = compile_model(
        case.model,
        scratch,
        *("--arith", arith, "--compare", "none", *case.options),
        calibration=case.calibration if calibrated else None,
    )
    figures = case.judge(expected, build.run(case.test))
    missed = [str(figure) for figure in figures if not figure.met]
    assert not missed, f"{missed}\n{build.stdout}"


@pytest.mark.parametrize("arith", ["float", "posit"])
@pytest.mark.parametrize("generate", MODELS)
def test_calibrated(generate, arith, tmp_path):
    check(*load_case(generate), tmp_path, arith)


@pytest.mark.parametrize("generate", MODELS)
def test_without_data(generate, tmp_path):
    check(*load_case(generate), tmp_path, calibrated=False)


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(
    "generate", [fields_vision.yolo_anchors, fields_vision.camera_pose]
)
def test_other_draws(generate, seed, tmp_path):
    """Which tensors of these get 8 bits, and what that costs, varies with the draw."""
    check(*load_case(generate, seed), tmp_path)
