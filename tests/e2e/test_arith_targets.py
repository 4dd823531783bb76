"""One plan under --arith posit gives the same bits on every target."""

import networks
import numpy as np
import pytest
from harness import (
    admit_non_finite,
    assert_close,
    compile_model,
    make_model,
    normal,
    quantize,
    random_samples,
    run_reference,
)
from onnx.helper import make_node

TARGETS = [
    "x86-64-v3",
    "x86-64-v2",
    "aarch64",
    "armv7-neon",
    "rv64gcv-zvl512b",
    "rv64gcv",
    "rv32imc",
    "c99",
    "cortex-m0plus",
    "cortex-m3",
    "cortex-m4",
    "cortex-m55",
]


def convolutional():
    """A residual, a depthwise layer, a hard swish and a concatenation."""
    net = networks.Layers()
    x = net.conv_relu("x", 3, 38, 3, strides=[2, 1])
    branch = net.conv(net.conv_relu(x, 38, 38, 3, group=38), 38, 38, 1)
    x = net.op("Relu", net.op("Add", x, branch))
    sides = net.op("HardSwish", net.conv(x, 38, 5, 1)), net.conv_relu(x, 38, 6, 3)
    x = net.conv_relu(net.op("Concat", *sides, axis=1), 11, 9, 1)
    net.pooled_head(x, 9)
    return net.model((1, 3, 23, 9))


def transformer():
    tokens, width = 7, 20
    net = networks.Layers()

    def norm(x):
        return net.op("LayerNormalization", x, net.random(width, scale=1))

    def split_heads(x, order):
        x = net.dense(x, width, width)
        x = net.op("Reshape", x, net.constant(np.array([tokens, 2, width // 2])))
        return net.op("Transpose", x, perm=order)

    x = norm("x")
    scores = net.op("MatMul", split_heads(x, [1, 0, 2]), split_heads(x, [1, 2, 0]))
    scores = net.op("Mul", scores, net.constant(np.float32(0.1)))
    mask = np.triu(np.full((tokens, tokens), -np.inf, np.float32), 1)
    weights = net.op("Softmax", net.op("Add", scores, net.constant(mask)))
    x = net.op("MatMul", weights, split_heads(x, [1, 0, 2]))
    x = net.op("Transpose", x, perm=[1, 0, 2])
    x = net.op("Reshape", x, net.constant(np.array([tokens, width])))
    x = net.op("Add", "x", net.dense(x, width, width))
    hidden = net.dense(norm(x), width, 33)
    hidden = net.op("Mul", hidden, net.op("Sigmoid", hidden))
    net.op("Add", x, net.dense(hidden, 33, width), output="y")
    return net.model((tokens, width))


@pytest.fixture(
    scope="module",
    params=[(convolutional, "8", 22), (transformer, "8", 22), (transformer, "16", 60)],
    ids=["convolutional-8", "transformer-8", "transformer-16"],
)
def on_host(request, tmp_path_factory):
    """The host's build, some samples and its outputs, which are near the reference."""
    make, number_format, floor = request.param
    model = admit_non_finite(make())
    samples = random_samples(model, 8)
    options = ("--format", number_format, "--arith", "posit", "--compare", "none")
    scratch = tmp_path_factory.mktemp("host")
    build = compile_model(model, scratch, *options, calibration=samples)
    assert_close(run_reference(model, samples), build.run(samples), floor)

    samples["x"][0].flat[-1] = np.nan
    samples["x"][1] *= 1e6
    samples["x"][2] *= 1e-6
    return build, samples, build.run(samples)["y"]


@pytest.mark.parametrize("target", TARGETS)
def test_a_target_gives_the_bits_of_the_host(target, on_host, tmp_path):
    host, samples, expected = on_host
    options = ("--plan", host.folder / "plan.json", "--arith", "posit")
    model = host.folder.parent / "model.onnx"
    build = quantize(model, tmp_path / "out", *options, "--target", target)
    assert build.run(samples)["y"].tobytes() == expected.tobytes()


@pytest.mark.parametrize("number_format", ["8", "16"])
def test_softmax_on_a_core_with_no_fpu(number_format, tmp_path):
    """Logits whose exp overflows, thousands of small terms, and a mask."""
    length = 4096
    mask = np.zeros((3, length), np.float32)
    mask[0, ::2], mask[1, 1::2] = -np.inf, np.finfo(np.float32).min
    nodes = [
        make_node("Add", ["x", "mask"], ["masked"]),
        make_node("Softmax", ["masked"], ["y"]),
    ]
    model = make_model(nodes, {"x": mask.shape, "mask": mask.shape}, ["y"])
    x = normal(3, length) + np.float32([[3000], [-3000], [0]])
    x[0, 0], x[2, 0] = 1e6, 9
    samples = {"x": x[None], "mask": mask[None]}
    options = ("--format", number_format, "--target", "rv32imc", "--compare", "none")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    actual = build.run(samples)["y"][0]

    logits = x.astype(np.float64) + mask
    weights = np.exp(logits - logits.max(1, keepdims=True))
    np.testing.assert_allclose(actual, weights / weights.sum(1, keepdims=True), 1e-6)
    assert (actual[mask < 0] == 0).all()
