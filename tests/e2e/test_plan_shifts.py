"""A plan's shifts and group scales compute what they say, mostly at no cost."""

import json
import os
import re

import networks
import numpy as np
import pytest
from assembly import INTEGER_PRODUCT
from harness import (
    assert_close,
    compile_model,
    normal,
    quantize,
    random_samples,
    run_reference,
)
from networks import Layers
from random_graph import RandomGraph

SEEDS = int(os.environ.get("PQ_RANDOM_GRAPHS", "6"))


def start_plan(model, scratch, number_format):
    """Returns a plan with no shifts or codes, and a function that builds from it."""
    first = compile_model(model, scratch, "--format", number_format)
    plan = first.plan
    plan.pop("rounded_weights", None)
    for tensor in plan["tensors"]:
        tensor.pop("shifts", None)

    def build(*options):
        (scratch / "plan.json").write_text(json.dumps(plan))
        path = first.folder.parent / "model.onnx"
        return quantize(
            path, scratch / "out", "--plan", scratch / "plan.json", *options
        )

    return plan, build


def find_input_axes(model):
    """For each weight that may have shifts, the axis of its input channels."""
    axes = {}
    for node in model.graph.node:
        attributes = {attribute.name: attribute.i for attribute in node.attribute}
        if node.op_type == "Conv" and attributes.get("group", 1) == 1:
            axes[node.input[1]] = 1
        elif node.op_type in ("Gemm", "MatMul"):
            axes[node.input[1]] = attributes.get("transB", 0)
    return axes


def shuffled():
    """A split, a residual that its convolution also reads, a shuffle and a flattening."""
    net = Layers()
    x = net.op("LeakyRelu", net.conv("x", 3, 12, 3))
    x = net.op("Add", x, net.conv(x, 12, 12, 3))
    left, right = (
        net.op("Slice", x, *(net.constant(np.array([v])) for v in (start, end, 1)))
        for start, end in ((0, 6), (6, 12))
    )
    right = net.op("PRelu", net.conv(right, 6, 6, 1), net.random(6, 1, 1, scale=1))
    x = net.op("Concat", left, right, axis=1)
    x = net.op("Reshape", x, net.constant(np.array([1, 2, 6, 4, 4])))
    x = net.op("Transpose", x, perm=[0, 2, 1, 3, 4])
    x = net.op("Reshape", x, net.constant(np.array([1, 12, 4, 4])))
    x = net.conv_relu(net.conv_relu(x, 12, 24, 3, group=12), 24, 8, 1, group=2)
    net.dense(net.op("Flatten", net.op("Tanh", net.conv(x, 8, 5, 1))), 80, 7, "y")
    return net.model((1, 3, 4, 4))


MODELS = {
    "residual": networks.residual,
    "separable": networks.separable,
    "fire": networks.fire,
    "shuffled": shuffled,
} | {f"random{seed}": lambda s=seed: RandomGraph(s).model for seed in range(SEEDS)}


@pytest.mark.parametrize("name", MODELS)
def test_any_shifts_keep_the_function(name, tmp_path):
    model = MODELS[name]()
    plan, build = start_plan(model, tmp_path, "posit32")
    axes, rng = find_input_axes(model), np.random.default_rng(0)
    for tensor in plan["tensors"]:
        shape = tensor["shape"]
        is_weight = tensor["kind"] == "weight"
        axis = axes.get(tensor["name"]) if is_weight else len(shape) - 1
        if axis is not None:
            # Half of the tensors of one width agree, so that some pools keep codes.
            source = np.random.default_rng(1) if rng.random() < 0.5 else rng
            shifts = source.integers(-4, 5, shape[axis]).tolist()
            tensor.update(shifts=shifts, shift_axis=axis)
    samples = random_samples(model)
    assert_close(run_reference(model, samples), build().run(samples), 90)


def build_uneven(shifts, scratch):
    """One function for any `shifts`, with hidden channels of sizes 2^shifts."""
    net = Layers()
    net.dense(net.op("Relu", net.dense("x", 24, 40)), 40, 9, output="y")
    powers = np.exp2(shifts).astype(np.float32)
    net.weights["w0"] *= powers[:, None]
    net.weights["w1"] *= powers
    net.weights["w2"] /= powers
    scratch.mkdir()
    plan, build = start_plan(net.model((3, 24)), scratch, "posit8e0")
    tensors = {tensor["name"]: tensor for tensor in plan["tensors"]}
    tensors["w0"].update(scales=(powers / 4).tolist(), scale_shape=[40, 1])
    tensors["relu1_out"].update(scales=[1], offset=0, shifts=shifts.tolist())
    tensors["w2"].update(scales=[0.25], scale_shape=[1, 1])
    tensors["w2"].update(shifts=(-shifts).tolist(), shift_axis=1)
    return build("--emit", "quantized", "--emit", "asm")


def test_shifts_that_cancel_save_small_channels_for_nothing(tmp_path):
    even = build_uneven(np.zeros(40, int), tmp_path / "even")
    result = build_uneven(np.arange(-20, 20), tmp_path / "uneven")
    samples = {"x": normal(4, 3, 24)}
    np.testing.assert_array_equal(result.run(samples)["y"], even.run(samples)["y"])
    (ir,) = result.folder.glob("*quantized*")
    assert len(re.findall(r"nn\.map", ir.read_text())) == 1, "more than the ReLU"
    (assembly,) = result.folder.glob("*.s")
    assert INTEGER_PRODUCT.search(assembly.read_text())


def test_group_scales_save_small_weights(tmp_path):
    net = Layers()
    net.dense("x", 64, 5, output="y")
    powers = np.exp2([0, -12, 12, -6]).astype(np.float32)
    net.weights["w0"] *= powers.repeat(16)
    model = net.model((1, 64))
    plan, build = start_plan(model, tmp_path, "posit8e0")
    (weight,) = plan["tensors"]
    weight.update(scales=(powers / 4).tolist() * 5, scale_shape=[5, 4])
    samples = {"x": random_samples(model)["x"] / powers.repeat(16)}
    assert_close(run_reference(model, samples), build().run(samples), 36)
