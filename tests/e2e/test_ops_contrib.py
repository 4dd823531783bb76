"""ONNX Runtime's own operators, in the domain com.microsoft."""

import numpy as np
import pytest
from harness import compile_model, decibels, normal
from op_graph import agree
from ragged import VaryingGraph, run_each, run_feeds

DOMAIN = {"domain": "com.microsoft"}


def activations(g):
    x, bias = g.noise(2, "n", 16), g.weight(16)
    g.op("FastGelu", x, **DOMAIN)
    g.op("FastGelu", x, bias, **DOMAIN)
    g.op("BiasGelu", x, bias, **DOMAIN)
    g.op("QuickGelu", x, alpha=1.5, **DOMAIN)


def norms(g):
    x, skip = g.noise(2, "n", 16), g.noise(2, "n", 16)
    gain, shift, bias = (g.weight(16) for _ in range(3))
    g.op("SimplifiedLayerNormalization", x, gain, epsilon=1e-3)
    g.op("SkipLayerNormalization", x, skip, gain, shift, bias, **DOMAIN)
    g.op("SkipSimplifiedLayerNormalization", x, skip, gain, bias, **DOMAIN)
    # The fourth output is the sum.
    g.op("SkipSimplifiedLayerNormalization", x, skip, gain, outputs=4, **DOMAIN)
    for place in (1, 2):
        g.outputs.remove(g.nodes[-1].output[place])
        g.nodes[-1].output[place] = ""


def attention(g):
    x, other = g.noise(2, "n", 16), g.noise(2, 5, 16)
    heads = {"num_heads": 2, **DOMAIN}
    mask = np.int32([[1, 1, 1, 0, 0], [1, 1, 1, 1, 1]])
    g.op("MultiHeadAttention", x, other, other, g.weight(48), **heads)
    g.op("MultiHeadAttention", x, other, other, "", mask, scale=0.7, **heads)
    g.op("MultiHeadAttention", x, x, x, unidirectional=1, **heads)
    g.op("Attention", x, g.weight(16, 48), g.weight(48), unidirectional=1, **heads)
    g.op("Attention", other, g.weight(16, 48), g.weight(48), mask, **heads)
    g.op("Attention", other, g.weight(16, 48), g.weight(48), np.int32([2, 4]), **heads)


def rotations(g):
    cos, sin = normal(12, 4), normal(12, 4, seed=1)
    for x in (g.noise(2, "n", 16), g.noise(2, 3, "n", 8)):
        for interleaved in (0, 1):
            g.op("RotaryEmbedding", x, [2], cos, sin, interleaved=interleaved, **DOMAIN)


def blocks(g):
    x = g.noise("n", 40)
    random = np.random.default_rng(0)
    for bits in (4, 8):
        codes = random.integers(0, 256, (6, 3, 2 * bits), np.uint8)
        zeros = random.integers(0, 256, 6 * -(-3 * bits // 8), np.uint8)
        sizes = {"K": 40, "N": 6, "bits": bits, "block_size": 16, **DOMAIN}
        g.op("MatMulNBits", x, codes, g.weight(18), **sizes)
        g.op("MatMulNBits", x, codes, g.weight(18), zeros, "", g.weight(6), **sizes)
        table = codes.reshape(6, -1), np.int64([[5, 0, -2]]), g.weight(6, 3)
        g.op("GatherBlockQuantized", *table, bits=bits, block_size=16, **DOMAIN)


@pytest.mark.parametrize("fill", [activations, norms, attention, rotations, blocks])
@pytest.mark.parametrize(("size", "lengths"), [("7", [7]), ("1..9", [1, 4, 9])])
def test_operators(fill, size, lengths, tmp_path):
    graph = VaryingGraph()
    fill(graph)
    model, feeds = graph.build(), [graph.feed(n=n) for n in lengths]
    build = compile_model(model, tmp_path, "--format", "fp32", "--dim", f"n={size}")
    results = zip(run_each(model, feeds), run_feeds(build.folder, feeds), strict=True)
    for expected, actual in results:
        assert not [
            name for name in expected if not agree(expected[name], actual[name])
        ]


@pytest.mark.parametrize("scales", [(2,), (2, 24)])
def test_an_lstm_with_bytes_for_weights(scales, tmp_path):
    random = np.random.default_rng(0)
    graph = VaryingGraph()
    x = graph.noise("n", 1, 5)
    w, r = (random.integers(-60, 60, (2, rows, 24), np.int8) for rows in (5, 6))
    steps = [np.float32(random.uniform(0.005, 0.02, scales)) for _ in range(2)]
    zero = np.zeros(scales, np.int8)
    graph.op(
        "DynamicQuantizeLSTM",
        *(x, w, r, graph.weight(2, 48), "", "", "", "", steps[0], zero, steps[1], zero),
        direction="bidirectional",
        hidden_size=6,
        **DOMAIN,
    )
    model, feeds = graph.build(), [graph.feed(n=7)]
    build = compile_model(model, tmp_path, "--format", "fp32", "--dim", "n=7")
    (expected,), (actual,) = run_each(model, feeds), run_feeds(build.folder, feeds)
    # ONNX Runtime also rounds the activations to bytes.
    assert all(decibels(expected[name], actual[name]) > 30 for name in expected)
