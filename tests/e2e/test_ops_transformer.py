"""Norms, attention, rotary embeddings and Einstein sums."""

import numpy as np
from harness import normal
from op_graph import op_test


@op_test(18, 23)
def test_norms(g):
    x = g.noise(2, 6, 3, 5)
    g.op("LayerNormalization", x, normal(5), normal(5, seed=1), outputs=3)
    g.op("LayerNormalization", x, normal(3, 5), axis=2, epsilon=0.1)
    g.op("InstanceNormalization", x, normal(6), normal(6, seed=1))
    count = 3 if g.opset < 21 else 6
    g.op("GroupNormalization", x, normal(count), normal(count, seed=1), num_groups=3)
    g.op("LpNormalization", x, p=1, axis=1)
    g.op("LpNormalization", g.input([[3, 4], [0, 0]], np.float32))
    g.op("MeanVarianceNormalization", x)
    if g.opset >= 23:
        g.op("RMSNormalization", x, normal(3, 5), axis=-2)


@op_test(23)
def test_attention(g):
    q, k, v = g.noise(2, 4, 3, 8), g.noise(2, 2, 3, 8), g.noise(2, 2, 3, 5)
    g.op("Attention", q, k, v, is_causal=1)
    g.op("Attention", q, k, v, g.noise(3, 3), scale=0.2)
    g.op("Attention", q, k, v, softcap=1.5)
    g.op("Attention", q, k, v, g.input(np.tri(3, dtype=bool).T))
    past = g.noise(2, 2, 4, 8), g.noise(2, 2, 4, 5)
    mask = g.noise(2, 1, 3, 7)
    g.op("Attention", q, k, v, mask, *past, outputs=4, qk_matmul_output_mode=3)
    flat = g.noise(2, 3, 16), g.noise(2, 5, 8), g.noise(2, 5, 6)
    g.op("Attention", *flat, q_num_heads=4, kv_num_heads=2)
    hidden = g.op("Attention", q, k, v, g.input(np.zeros((3, 3), bool)))
    g.expect(hidden, np.zeros((2, 4, 3, 5), np.float32))


@op_test(24)
def test_softcap_comes_before_the_mask(g):
    """ONNX Runtime caps the masked scores, against the specification."""
    q, k, v, mask = (normal(1, 1, 3, 3, seed=seed) for seed in range(4))
    operands = (g.input(x) for x in (q, k, v, mask))
    y = g.op("Attention", *operands, scale=1.0, softcap=2.0)
    weights = np.exp(2 * np.tanh(q @ k.swapaxes(2, 3) / 2) + mask)
    g.expect(y, weights / weights.sum(3, keepdims=True) @ v)


def attend(q, k, v, visible):
    weights = np.exp(q @ k.swapaxes(2, 3)) * visible
    return weights / np.maximum(weights.sum(3, keepdims=True), 1e-30) @ v


@op_test(24)
def test_queries_are_the_last_of_a_static_cache(g):
    q, k, v = normal(3, 2, 2, 4), normal(3, 1, 8, 4, seed=1), normal(3, 1, 8, 4, seed=2)
    filled = np.array([5, 8, 1])
    operands = *(g.input(x) for x in (q, k, v)), "", "", "", g.input(filled)
    ends = filled.reshape(3, 1, 1, 1)
    y = g.op("Attention", *operands, scale=1.0, is_causal=1)
    g.expect(y, attend(q, k, v, np.arange(8) < ends + [[-1], [0]]))
    y = g.op("Attention", *operands, scale=1.0)
    g.expect(y, attend(q, k, v, np.arange(8) < ends))


@op_test(23, 24)
def test_a_mask_of_one_key_broadcasts(g):
    q, k, v = (normal(1, 1, 3, 4, seed=seed) for seed in range(3))
    mask = np.array([[True], [False], [True]])
    y = g.op("Attention", *(g.input(x) for x in (q, k, v, mask)), scale=1.0)
    g.expect(y, attend(q, k, v, mask))


@op_test(23)
def test_rotary_embedding(g):
    x, ids = g.noise(2, 2, 3, 8), g.input([[0, 4, 2], [6, 1, 1]])
    for interleaved in [0, 1]:
        tables = normal(7, 4), normal(7, 4, seed=1)
        g.op("RotaryEmbedding", x, *tables, ids, interleaved=interleaved)
        g.op(
            "RotaryEmbedding",
            *(g.noise(2, 3, 16), g.noise(2, 3, 2), g.noise(2, 3, 2)),
            interleaved=interleaved,
            num_heads=2,
            rotary_embedding_dim=4,
        )


@op_test(12)
def test_einsum(g):
    for equation, *shapes in [
        ("bhqd,bhkd->bhqk", (2, 3, 4, 5), (2, 3, 6, 5)),
        ("...ij, ...jk", (2, 1, 3, 4), (1, 5, 4, 2)),
        ("ij,jk,kl->li", (2, 3), (3, 4), (4, 5)),
        ("abc,cbd->d", (2, 3, 4), (4, 3, 5)),
        ("iji->ji", (3, 2, 3)),
        ("i,j", (3,), (4,)),
        ("i,i", (3,), (3,)),
        ("ba", (2, 3)),
    ]:
        g.op("Einsum", *(g.noise(*shape) for shape in shapes), equation=equation)
    whole = g.input(np.arange(9).reshape(3, 3) + 2**26)
    g.op("Einsum", whole, whole, equation="ij,jk")


@op_test(13)
def test_losses(g):
    x, labels = g.noise(2, 4, 3), g.input([[0, 3, 1], [2, 1, 1]])
    for op in ["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"]:
        g.op(op, x, labels, np.float32([1, 2, 3, 4]), ignore_index=1)
        for reduction in ["none", "sum", "mean"]:
            g.op(op, x, labels, reduction=reduction)
