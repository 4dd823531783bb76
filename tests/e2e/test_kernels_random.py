"""Random networks agree with ONNX Runtime on every path through the kernels."""

import os

import pytest
from harness import assert_close, compile_model, random_samples, run_reference
from random_graph import RandomGraph

SEEDS = int(os.environ.get("PQ_RANDOM_GRAPHS", "12"))


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize(
    ("number_format", "floor"), [("fp32", 80), ("16", 55), ("posit8e0", 18)]
)
def test_random_graph(seed, number_format, floor, tmp_path):
    model = RandomGraph(seed).model
    samples = random_samples(model)
    target = "x86-64-v2" if seed % 4 == 3 else "host"
    build = compile_model(
        model,
        tmp_path,
        *("--format", number_format, "--target", target),
        calibration=samples,
    )
    assert_close(run_reference(model, samples), build.run(samples), floor)
