"""Convolution, pooling, matrix products, normalization, softmax and reductions."""

import numpy as np
from harness import normal
from op_graph import op_test


@op_test(7, 22)
def test_conv(g):
    x = g.noise(2, 6, 9, 8)
    w = normal(4, 6, 3, 2)
    g.op("Conv", x, w, normal(4), kernel_shape=[3, 2])
    g.op("Conv", x, w, pads=[2, 0, 1, 3], strides=[2, 1], dilations=[1, 3])
    for auto_pad in ["SAME_UPPER", "SAME_LOWER", "VALID"]:
        g.op("Conv", x, w, auto_pad=auto_pad, strides=[2, 3])
    g.op("Conv", x, normal(4, 3, 3, 3), group=2)
    g.op("Conv", x, normal(12, 1, 3, 3), normal(12), group=6, pads=[1, 1, 1, 1])
    g.op("Conv", x, g.noise(5, 6, 1, 1), g.noise(5))
    g.op("Conv", g.noise(1, 3, 11), normal(2, 3, 4), strides=[2], pads=[1, 2])
    g.op("Conv", g.noise(1, 2, 4, 5, 6), normal(3, 2, 2, 3, 1), pads=[1, 0, 0] * 2)


@op_test(19)
def test_same_padding_counts_the_dilation(g):
    x = g.input([[[1, 2, 3, 4, 5]]], np.float32)
    w = np.float32([[[1, 10]]])
    upper = g.op("Conv", x, w, auto_pad="SAME_UPPER", dilations=[3])
    g.expect(upper, np.float32([[[30, 41, 52, 3, 4]]]))
    lower = g.op("Conv", x, w, auto_pad="SAME_LOWER", dilations=[3])
    g.expect(lower, np.float32([[[20, 30, 41, 52, 3]]]))


@op_test(7, 22)
def test_pools(g):
    x = g.noise(2, 3, 8, 7)
    variants = [
        {},
        {"strides": [2, 2], "pads": [1, 0, 2, 1]},
        {"pads": [0, 1, 0, 1]},
        {"strides": [2, 2], "auto_pad": "SAME_UPPER"},
        {"strides": [2, 2], "auto_pad": "SAME_LOWER"},
    ]
    if g.opset > 7:
        variants += [
            {"strides": [2, 2], "ceil_mode": 1},
            {"strides": [3, 2], "ceil_mode": 1, "pads": [1, 1, 1, 1]},
            {"dilations": [2, 3], "pads": [2, 1, 1, 1]},
        ]
    for variant in variants:
        g.op("MaxPool", x, kernel_shape=[3, 2], **variant)
        for counted in [0, 1]:
            g.op(
                "AveragePool",
                x,
                kernel_shape=[3, 2],
                count_include_pad=counted,
                **variant,
            )
    for y, rank in [(g.noise(1, 2, 9), 1), (x, 2), (g.noise(1, 2, 4, 5, 3), 3)]:
        for op in ["MaxPool", "AveragePool"]:
            g.op(op, y, kernel_shape=[2] * rank, pads=[1] * 2 * rank)
            g.op("Global" + op, y)
    if g.opset == 7:
        g.op("GlobalLpPool", x, p=3)
    else:
        for dtype in [np.int8, np.uint8]:
            codes = g.input(np.array([[[3, -100, 100, -1, -5]]]).astype(dtype))
            g.op("MaxPool", codes, kernel_shape=[2], pads=[1, 1])


@op_test(13)
def test_gemm(g):
    x = g.noise(3, 5)
    for addend in [(), (1,), (4,), (1, 4), (3, 1), (3, 4)]:
        g.op("Gemm", x, normal(5, 4), normal(*addend), beta=0.5)
    g.op("Gemm", x, normal(4, 5), g.noise(4), transB=1)
    g.op("Gemm", x, g.noise(3, 2), normal(2), transA=1, alpha=-2.0)
    g.op("Gemm", x, x, transB=1)
    empty = g.op("Gemm", g.noise(2, 0), normal(0, 3), np.float32([1, 2, 3]))
    g.expect(empty, np.float32([[1, 2, 3]] * 2))


@op_test(13)
def test_matmul(g):
    for left, right in [
        ((3, 5), (5, 4)),
        ((5,), (5,)),
        ((5,), (2, 5, 4)),
        ((2, 3, 5), (5,)),
        ((2, 2, 3, 5), (5, 4)),
        ((3, 5), (2, 5, 4)),
        ((2, 1, 3, 5), (3, 5, 4)),
        ((0, 5), (5, 4)),
        ((3, 0), (0, 4)),
    ]:
        g.op("MatMul", g.noise(*left), g.noise(*right))
        g.op("MatMul", g.noise(*left), normal(*right))


@op_test(7, 15)
def test_normalization(g):
    def parameters(*shape):
        return [normal(*shape, seed=i) for i in range(3)] + [normal(*shape) ** 2]

    for shape in [(2, 5), (2, 5, 7), (2, 5, 3, 4)]:
        g.op("BatchNormalization", g.noise(*shape), *parameters(5), epsilon=0.01)
    x = g.noise(2, 5, 3, 4, scale=9)
    g.op("BatchNormalization", x, *map(g.input, parameters(5)), momentum=0.5)
    if g.opset == 7:
        g.op("BatchNormalization", x, *parameters(5, 3, 4), spatial=0)
    g.op("LRN", x, size=3)
    g.op("LRN", x, size=5, alpha=0.1, beta=0.5, bias=2.0)


@op_test(11, 13)
def test_softmax(g):
    for x in [g.noise(2, 3, 4, scale=3), g.noise(2, 7, 1)]:
        for op in ["Softmax", "LogSoftmax"]:
            g.op(op, x)
            for axis in [0, 1, -1]:
                g.op(op, x, axis=axis)


@op_test(11, 13, 18)
def test_reductions(g):
    x = g.input(np.abs(normal(3, 4, 5)) + np.float32(0.5))
    integers = g.input(np.arange(-5, 7).reshape(3, 4), np.int32)
    exact = ["Sum", "Mean", "Max", "Min", "Prod", "L1", "SumSquare"]
    for name in [*exact, "L2", "LogSum", "LogSumExp"]:
        op, since = "Reduce" + name, 13 if name == "Sum" else 18
        g.op(op, x, keepdims=0)
        g.moved(since, op, x, axes=[-1, 0])
        g.moved(since, op, x, axes=[1], keep={"keepdims": 0})
        if name in exact:
            g.moved(since, op, integers, axes=[1])


@op_test(20)
def test_reductions_at_the_edges(g):
    g.op("ReduceSum", g.noise(2, 3), [], noop_with_empty_axes=1)
    g.op("ReduceSum", g.noise())
    for op in ["ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin"]:
        g.op(op, g.noise(2, 0), [1])
    for op in ["ReduceMax", "ReduceMin"]:
        g.op(op, g.input([[1, 200, 7]], np.uint8), [1])
        g.op(op, g.input([[True, False], [True, True]]), [1])
    g.expect(g.op("ReduceMin", g.input(np.zeros(0, bool))), [True])
    huge = g.input([[1000, 1000], [-np.inf, -np.inf]], np.float32)
    g.expect(g.op("ReduceLogSumExp", huge, [1]), np.float32([[1000.6931], [-np.inf]]))


@op_test(19)
def test_valid_padding_heeds_ceil_mode(g):
    for op in "MaxPool", "AveragePool":
        window = {"kernel_shape": [3], "strides": [2], "ceil_mode": 1}
        g.op(op, g.noise(1, 2, 6), auto_pad="VALID", **window)
