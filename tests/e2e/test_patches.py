"""Under --max-ram, layers run patch by patch, and give the same bits."""

import os

import networks
import numpy as np
import pytest
from firmware import make
from harness import (
    Build,
    admit_non_finite,
    compile_model,
    random_samples,
    tool,
)
from random_graph import RandomGraph

SEEDS = int(os.environ.get("PQ_RANDOM_GRAPHS", "6"))


def funnel():
    """Large early layers, with a stride, a residual and a pool."""
    net = networks.Layers()
    x = net.conv_relu("x", 3, 8, 3)
    wide = net.conv_relu(net.conv_relu(x, 8, 24, 1), 24, 24, 3, group=24)
    x = net.op("Add", x, net.conv(wide, 24, 8, 1))
    x = net.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    net.pooled_head(net.conv_relu(x, 8, 12, 3, strides=[2, 2]), 12)
    return admit_non_finite(net.model((1, 3, 45, 20)))


def get_arena(build):
    return build.report["memory"]["arena_bytes"]


@pytest.mark.parametrize(
    "machine",
    ["host", "host --arith posit", "cortex-m4", "cortex-m55", "rv32imc", "c99"],
)
def test_half_the_arena_costs_no_accuracy(machine, tmp_path):
    model, options = funnel(), ("--target", *machine.split(), "--compare", "none")
    samples = random_samples(model, 4)
    whole = compile_model(model, tmp_path, *options, "--format", 8, calibration=samples)
    limit = ("--max-ram", get_arena(whole) // 2)
    plan = ("--plan", whole.folder / "plan.json")
    patched = compile_model(model, tmp_path, *options, *plan, *limit, "--selftest")
    assert get_arena(patched) <= limit[1]
    samples["x"][1, 0, 0, -1, 3] = samples["x"][2, 0, 2, 0, 0] = np.nan
    expected = whole.run(samples)["y"]
    assert np.isnan(expected).any(axis=(1, 2)).tolist() == [False, True, True, False]
    np.testing.assert_array_equal(patched.run(samples)["y"], expected)
    if (patched.folder / "Makefile").exists():
        assert make(patched.folder, "run").startswith("selftest: passed")


def test_patches_come_before_narrower_formats(tmp_path):
    model, options = funnel(), ("--target", "cortex-m4", "--compare", "none")
    samples = random_samples(model, 4)
    whole = compile_model(model, tmp_path, *options, calibration=samples)
    limit = ("--max-ram", get_arena(whole) // 2)
    fitted = compile_model(model, tmp_path, *options, *limit, calibration=samples)
    assert get_arena(fitted) <= limit[1]
    assert fitted.plan["tensors"] == whole.plan["tensors"]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_smallest_arena_of_a_random_graph_changes_no_bit(seed, tmp_path):
    graph = RandomGraph(4000 + seed, steps=10, spatial=True)
    samples = random_samples(graph.model)
    options = ("--target", ["x86-64-v2", "rv32imc"][seed % 2], "--arith", "posit")
    options += ("--compare", "none")
    whole = compile_model(
        graph.model, tmp_path, *options, "--format", 8, calibration=samples
    )
    path, plan = whole.folder.parent / "model.onnx", whole.folder / "plan.json"
    options += ("--plan", plan, "--max-ram", 64)
    tool(path, "-o", tmp_path / "out", *options, status=1)
    nearest = Build(tmp_path / "out.nearest")
    assert get_arena(nearest) <= get_arena(whole)
    np.testing.assert_equal(nearest.run(samples), whole.run(samples))
