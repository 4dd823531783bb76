"""Dead channels go, channels that only look dead stay, and the function is kept."""

import json
import os

import numpy as np
import pytest
from harness import (
    assert_close,
    check_model,
    quantize,
    random_samples,
    run_reference,
    tool,
)
from networks import Layers
from onnx import numpy_helper
from random_graph import RandomGraph

SEEDS = int(os.environ.get("PQ_RANDOM_GRAPHS", "6"))
TINY = np.float32(1e-33)


def parameters(net):
    """The weights and the bias of the latest layer, to be changed in place."""
    return [net.weights[name] for name in net.nodes[-1].input[1:3]]


def kill(net, channels, bias):
    weights, biases = parameters(net)
    weights[channels] *= TINY
    biases[channels] = bias


def check(net, shape, scratch, outputs=("y",), samples=None):
    """Holds the network to ONNX Runtime, and returns each weight's shape."""
    build = check_model(net.model(shape, outputs), scratch, floor=100, samples=samples)
    return [t["shape"] for t in build.plan["tensors"] if t["kind"] == "weight"]


def test_a_constant_goes_into_the_next_bias(tmp_path):
    net = Layers()
    x = net.dense("x", 6, 9)
    kill(net, [0, 4, 5], [2, -3, 0])
    net.op("MatMul", net.op("Sigmoid", x), net.random(9, 4, scale=1), output="y")
    assert check(net, (3, 6), tmp_path) == [[6, 6], [6, 4]]


@pytest.mark.parametrize(("pad", "kept"), [(0, 4), (1, 5)])
def test_only_zero_is_constant_under_padding(pad, kept, tmp_path):
    net = Layers()
    x = net.conv("x", 2, 6, 1)
    kill(net, [1, 3], [2, -2])
    x = net.conv(net.op("Relu", x), 6, 6, 3, group=6, pads=[0, 0, pad, 0])
    net.op("Identity", net.conv(net.op("Tanh", x), 6, 3, 1), output="y")
    shapes = check(net, (1, 2, 5, 5), tmp_path)
    assert sorted(shapes) == sorted([[kept, 2, 1, 1], [kept, 1, 3, 3], [3, kept, 1, 1]])


@pytest.mark.parametrize(
    ("kind", "attributes", "kept"),
    [
        ("MaxPool", {"pads": [1] * 4}, 4),
        ("AveragePool", {}, 4),
        ("AveragePool", {"pads": [1] * 4, "count_include_pad": 1}, 5),
    ],
)
def test_channels_are_followed_through_a_pool_and_a_flattening(
    kind, attributes, kept, tmp_path
):
    net = Layers()
    x = net.conv("x", 2, 5, 3)
    kill(net, [2], -1.5)
    x = net.op("PRelu", x, net.random(5, 1, 1, scale=1))
    x = net.op(kind, x, kernel_shape=[3, 3], **attributes)
    area = 16 if attributes else 4
    net.dense(net.op("Flatten", x), 5 * area, 3, output="y")
    assert check(net, (1, 2, 4, 4), tmp_path) == [[kept, 2, 3, 3], [3, kept * area]]


def test_what_only_dead_channels_read_goes_too(tmp_path):
    net = Layers()
    x = net.op("Relu", net.dense("x", 4, 6))
    x = net.dense(x, 6, 5)
    parameters(net)[0][:4, 0] = 0
    net.dense(net.op("Relu", x), 5, 3, output="y")
    parameters(net)[0][:, 4] *= TINY
    assert check(net, (1, 4), tmp_path) == [[5, 4], [4, 5], [3, 4]]


def test_a_residual_channel_goes_only_if_dead_on_both_sides(tmp_path):
    net = Layers()
    x = net.dense("x", 4, 7)
    kill(net, [0, 1], 1)
    branch = net.dense(net.op("Relu", x), 7, 7)
    kill(net, [1, 2], 0.5)
    net.dense(net.op("Relu", net.op("Add", x, branch)), 7, 3, output="y")
    assert check(net, (1, 4), tmp_path) == [[6, 4], [6, 6], [3, 6]]


@pytest.mark.parametrize("factor", [1e-20, 1e20])
@pytest.mark.parametrize("between", ["Relu", "Concat"])
def test_a_scale_that_a_later_layer_undoes_is_not_death(factor, between, tmp_path):
    net = Layers()
    x = net.dense("x", 4, 6)
    for array in parameters(net):
        array[:3] *= factor
    x = net.op("Relu", x) if between == "Relu" else net.op("Concat", x, "x", axis=1)
    width = 6 if between == "Relu" else 10
    x = net.dense(x, width, 5)
    weights, _ = parameters(net)
    weights[:, :3] /= factor
    weights[0, 3:] = 0
    net.dense(net.op("Relu", x), 5, 2, output="y")
    assert check(net, (1, 4), tmp_path) == [[6, 4], [5, width], [2, 5]]


def test_small_weights_may_meet_large_inputs(tmp_path):
    net = Layers()
    x = net.dense("x", 4, 6)
    parameters(net)[0][:] *= 1e-12
    net.dense(net.op("Relu", x), 6, 2, output="y")
    samples = {"x": random_samples(net.model((1, 4)))["x"] * 1e12}
    assert check(net, (1, 4), tmp_path, samples=samples) == [[6, 4], [2, 6]]


def test_an_output_keeps_its_shape(tmp_path):
    net = Layers()
    x = net.dense("x", 4, 6, output="features")
    kill(net, [0, 1], 1)
    net.dense(x, 6, 2, output="y")
    assert check(net, (1, 4), tmp_path, ("y", "features")) == [[6, 4], [2, 6]]


@pytest.mark.parametrize(("dead", "kept"), [(18, 24), (21, 19), (40, 1)])
def test_spare_channels_round_a_count_up(dead, kept, tmp_path):
    net = Layers()
    x = net.dense("x", 4, 40)
    kill(net, slice(dead), 1)
    net.dense(net.op("Relu", x), 40, 2, output="y")
    assert check(net, (1, 4), tmp_path) == [[kept, 4], [2, kept]]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_graph_with_dead_lines_keeps_its_function(seed, tmp_path):
    model, rng = RandomGraph(seed).model, np.random.default_rng(seed)
    names = {n.input[1] for n in model.graph.node if n.op_type in ("Conv", "MatMul")}
    for tensor in model.graph.initializer:
        if tensor.name in names:
            weights = numpy_helper.to_array(tensor).copy()
            weights[1:][rng.random(len(weights) - 1) < 0.4] *= TINY
            weights[:, 1:][:, rng.random(weights.shape[1] - 1) < 0.3] = 0
            tensor.CopyFrom(numpy_helper.from_array(weights, tensor.name))
    check_model(model, tmp_path)


@pytest.mark.parametrize("version", [3, 4])
def test_a_plan_that_kept_dead_channels_keeps_what_fits(version, tmp_path):
    net = Layers()
    x = net.dense("x", 4, 6)
    kill(net, [0, 1], 1)
    hidden = net.dense(x, 6, 3)
    net.dense(hidden, 3, 2, output="y")
    model = net.model((1, 4))
    build = check_model(model, tmp_path)
    given = sum(array.nbytes for array in net.weights.values())
    assert build.report["memory"]["fp32_weight_bytes"] == given

    posits = {"format": "posit<16,1>", "rounding": "nearest", "scales": [1]}
    old = {
        "version": version,
        "name": "old",
        "model": build.plan["model"] | {"keep_dead_channels": True},
        "tensors": [
            {"name": "w0", "kind": "weight", "shape": [6, 4]} | posits,
            {"name": "w2", "kind": "weight", "shape": [3, 6]} | posits,
            {"name": "w4", "kind": "weight", "shape": [2, 3]} | posits,
            {"name": x, "kind": "activation", "shape": [1, 6]} | posits,
        ],
    }
    (tmp_path / "plan.json").write_text(json.dumps(old))
    samples = random_samples(model)
    path = build.folder.with_name("model.onnx")
    for plan in (tmp_path / "plan.json", tmp_path / "old/plan.json"):
        build = quantize(path, tmp_path / "old", "--plan", plan)
        assert ("other kernels" in build.stderr) == (plan.parent == tmp_path)
        assert "keep_dead_channels" not in build.plan["model"]
        kept = [t["name"] for t in build.plan["tensors"] if t["format"] != "fp32"]
        assert kept == ["w4"]
        assert_close(run_reference(model, samples), build.run(samples), 70)
    np.savez(tmp_path / "data.npz", **samples)
    tool("eval", build.folder, "--data", tmp_path / "data.npz")
