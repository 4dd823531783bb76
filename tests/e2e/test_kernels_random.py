"""Random networks agree with ONNX Runtime on every path through the kernels."""

import os

import networks
import numpy as np
import pytest
from harness import assert_close, compile_model, random_samples, run_reference
from random_graph import RandomGraph
from test_posit_hardware import CORES
from test_targets import CROSS, WITH_FPU

SEEDS = int(os.environ.get("PQ_RANDOM_GRAPHS", "12"))
TURNS = int(os.environ.get("PQ_RANDOM_GRAPHS_PER_TARGET", "1"))
TARGETS = [*dict.fromkeys(WITH_FPU + CROSS), *CORES]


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


@pytest.mark.parametrize("turn", range(TURNS))
@pytest.mark.parametrize("target", TARGETS)
def test_random_graph_on_every_target(target, turn, tmp_path):
    seed = 1000 + turn * len(TARGETS) + TARGETS.index(target)
    if target in CORES:
        options = ("--format", CORES[target][0])
        floor = {"phee-p8": 12}.get(target, 50)
    else:
        number_format, floor = [("posit8e0", 18), ("16", 55), ("fp32", 80)][turn % 3]
        arithmetic = "float" if target in WITH_FPU and turn % 2 == 0 else "posit"
        options = ("--format", number_format, "--arith", arithmetic)
    # Each posit instruction is a trap, and so slow.
    model = RandomGraph(seed, steps=5 if target in CORES else 14).model
    samples = random_samples(model)
    options += ("--target", target, "--compare", "none")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    first = {"x": samples["x"][:1]}
    assert_close(run_reference(model, first), build.run(first), floor)


def test_bytes_that_are_interleaved_on_aarch64(tmp_path):
    """LLVM crashes on some shuffles of words that were narrowed to bytes."""
    net = networks.Layers()
    pooled = net.op("MaxPool", "x", kernel_shape=[2, 2])
    net.op("Pad", pooled, net.constant(np.int64([0, 0, 1, 1] * 2)), output="y")
    model = net.model((1, 3, 8, 10))
    samples = random_samples(model)
    options = ("--target", "aarch64", "--format", "posit8e0")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    assert_close(run_reference(model, samples), build.run(samples), 30)


@pytest.mark.parametrize(
    ("target", "number_format", "seed", "steps"),
    [("aarch64", "posit8e1", 5082, 14), ("x86-64-v2", "12", 5096, 14)],
)
def test_graphs_that_tempt_llvm_to_use_floats(
    target, number_format, seed, steps, tmp_path
):
    """One has the constant 2^31 in 64-bit lanes, and one shifts five lanes."""
    model = RandomGraph(seed, steps).model
    samples = random_samples(model)
    options = ("--target", target, "--format", number_format, "--arith", "posit")
    build = compile_model(
        model, tmp_path, *options, "--compare", "none", calibration=samples
    )
    assert_close(run_reference(model, samples), build.run(samples), 20)
