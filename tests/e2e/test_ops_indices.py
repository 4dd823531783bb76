"""Ops that take, give or depend on positions."""

import numpy as np
from op_graph import op_test


@op_test(13)
def test_gathers(g):
    x = g.noise(2, 3, 4)
    g.op("GatherElements", x, g.input([[[3, -1, 0], [1, 1, 2]]]), axis=2)
    g.op("GatherElements", x, np.tile([3, 1], (2, 3, 1)), axis=2)
    g.op("Gather", x, [-1, 2, 1], axis=2)
    g.op("GatherND", x, g.input([[1, -1], [0, 1]]))
    g.op("GatherND", x, g.input([[[2]], [[0]]]), batch_dims=1)
    g.op("GatherND", x, g.input([[2, 3], [-3, 1]]), batch_dims=1)


@op_test(24)
def test_scatters(g):
    x = g.noise(2, 3, 4)
    g.op("ScatterElements", x, g.input([[[2, -4]]]), g.noise(1, 1, 2), axis=2)
    g.op("ScatterND", x, g.input([[1, -1], [0, 1]]), g.noise(2, 4))
    for how in ["add", "mul", "max", "min"]:
        g.op("ScatterND", x, g.input([[1], [1]]), g.noise(2, 3, 4), reduction=how)
    g.op("TensorScatter", x, g.noise(2, 2, 4), g.input([1, 0]))
    g.op("TensorScatter", x, g.noise(2, 2, 4), g.input([2, 4]), mode="circular")


@op_test(11, 13)
def test_ranking(g):
    ties = g.input([[2, -1, 2, -1], [-0.0, 0, -np.inf, -3]], np.float32)
    for x in [ties, g.noise(3, 20, 2), g.input([[5, -7, 5], [0, 1, -7]], np.int32)]:
        for op in ["ArgMax", "ArgMin"]:
            g.op(op, x, axis=1, keepdims=0)
            if g.opset > 11:
                g.op(op, x, axis=1, select_last_index=1)
        for largest in [0, 1]:
            g.op("TopK", x, [3], axis=1, largest=largest, outputs=2)
    g.op("Hardmax", g.noise(2, 3, 4), axis=1)
    g.expect(g.op("ArgMax", g.input([3, 200, 7], np.uint8)), [1])
    for op in ["ArgMax", "ArgMin"]:
        g.expect(g.op(op, g.input([3, np.nan, 7], np.float32)), [1])


@op_test(14)
def test_cumulative_sum(g):
    for exclusive, reverse in np.ndindex(2, 2):
        g.op("CumSum", g.noise(2, 5, 3), 1, exclusive=exclusive, reverse=reverse)
    g.op("CumSum", g.input([2**40, 1, -3]), -1)


@op_test(17)
def test_positional(g):
    x = g.noise(2, 3, 4)
    g.op("Trilu", x)
    g.op("Trilu", x, g.input(-1), upper=0)
    g.op("EyeLike", g.noise(3, 4), k=1, dtype=7)
    g.op("OneHot", g.input([[0, -1], [7, 2]]), 4, np.float32([-1, 3]), axis=1)
    g.op("ReverseSequence", x, g.input([2, 3]), batch_axis=0, time_axis=1)
    g.op("CastLike", g.noise(5, scale=9), np.int32(0))
    for window in ["HannWindow", "HammingWindow", "BlackmanWindow"]:
        g.op(window, 9)
        g.op(window, 8, periodic=0)
