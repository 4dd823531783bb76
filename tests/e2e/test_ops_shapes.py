"""Ops that move elements, and arithmetic on shapes."""

import numpy as np
from onnx import numpy_helper
from op_graph import op_test

LOWEST, HIGHEST = -(2**63), 2**63 - 1


@op_test(7, 11, 21)
def test_rearranging(g):
    x = g.noise(2, 1, 3, 4)
    for shape in [[-1], [0, -1, 2], [4, 0, 6]]:
        g.op("Reshape", x, shape)
    for axis in [0, 2, 4]:
        g.op("Flatten", x, axis=axis)
    g.op("Squeeze", x)
    g.moved(13, "Squeeze", x, axes=[1])
    g.moved(13, "Unsqueeze", x, axes=[5, 0] if g.opset == 7 else [-1, 2])
    g.op("Transpose", x)
    g.op("Transpose", x, perm=[2, 0, 3, 1])
    g.op("Identity", x)
    g.op("Dropout", x)
    g.op("Concat", x, g.noise(2, 1, 0, 4), g.noise(2, 1, 2, 4), x, axis=2)
    if g.opset == 21:
        g.op("Dropout", x, np.float32(0.5), False, outputs=2)
        g.op("Reshape", g.noise(0, 3), [3, 0], allowzero=1)
        g.op("Reshape", g.noise(1, 1), [])
        g.op("Expand", x, [3, 1, 5, 1, 1])
        g.op("Expand", g.input(7), [2, 3])


@op_test(9, 13)
def test_slice(g):
    x = g.noise(5, 6, 7)
    g.moved(10, "Slice", x, starts=[1, -4], ends=[3, HIGHEST])
    g.moved(10, "Slice", x, starts=[-100, 2], ends=[-1, 100], axes=[2, 0])
    g.moved(10, "Slice", x, starts=[4], ends=[2], axes=[1])
    if g.opset > 9:
        for start, end, step in [
            (0, 7, 3),
            (-1, LOWEST, -1),
            (100, 1, -2),
            (2, 5, -1),
            (1, HIGHEST, 2**40),
            (3, LOWEST, -(2**40)),
        ]:
            g.op("Slice", x, [start], [end], [-1], [step])
        g.op("Slice", x, np.int32([4, 0]), np.int32([0, 6]), "", np.int32([-2, 2]))


@op_test(11, 13, 18)
def test_split(g):
    x = g.noise(6, 7)
    g.moved(13, "Split", x, split=[2, 0, 5], outputs=3, keep={"axis": -1})
    if g.opset < 18:
        g.op("Split", x, outputs=3)
    else:
        g.op("Split", x, outputs=3, num_outputs=3, axis=1)


@op_test(7, 11, 19)
def test_pad(g):
    x = g.noise(2, 4, 5)
    for mode in ["constant", "reflect", "edge"] + ["wrap"] * (g.opset == 19):
        g.moved(11, "Pad", x, pads=[0, 1, 3, 0, 2, 0], keep={"mode": mode})
    g.moved(11, "Pad", x, pads=[0, -1, 1, 1, 2, -2])
    if g.opset == 7:
        g.op("Pad", x, pads=[1, 0, 0, 0, 0, 1], value=2.5)
    else:
        g.op("Pad", x, [1, 0, 0, 0, 0, 1], g.noise())
        g.op("Pad", g.input([1, 2]), [1, 2], -(2**62) - 1)
    if g.opset == 19:
        g.op("Pad", x, [1, 2], "", [-2])
        row = np.float32([1, 2, 3])
        for mode in ["reflect", "wrap"]:
            padded = g.op("Pad", g.input(row), [7, 8], mode=mode)
            g.expect(padded, np.pad(row, (7, 8), mode))


@op_test(13)
def test_gather(g):
    x = g.noise(4, 5, 3)
    for axis in [0, 1, -1]:
        for indices in [-1, [2], [[0, -3], [2, 2]], []]:
            g.op("Gather", x, indices, axis=axis)
        g.op("Gather", x, g.input([[1, -1, 0]], np.int32), axis=axis)
        g.op("Gather", x, g.input(2), axis=axis)


@op_test(17)
def test_constants_and_shape_arithmetic(g):
    x = g.noise(2, 3, 4)
    shape = g.op("Shape", x)
    g.op("Shape", x, start=-2, end=9)
    g.op("Shape", x, start=2, end=1)
    rows = g.op("Div", g.op("Size", x), g.op("Gather", shape, 2))
    target = g.op("Concat", g.op("Unsqueeze", rows, [0]), [-1], axis=0)
    g.op("Reshape", x, target)
    g.op("ConstantOfShape", shape)
    g.op("ConstantOfShape", [], value=numpy_helper.from_array(np.int32([7])))
    g.op("Range", 0, rows, 4)
    g.op("Range", 10, 3, -3)
    g.op("Range", 5, 5, 1)
    g.op("Range", *np.float32([0.5, 2, 0.4]))
    g.expect(g.op("Range", 2**62, 2**62 + 2, 1), [2**62, 2**62 + 1])
    g.op("Constant", value=numpy_helper.from_array(np.float16([1.5, -2])))
    g.op("Constant", value_float=1.5)
    g.op("Constant", value_floats=[1.5, 2.0])
    g.op("Constant", value_int=2**62 + 1)
    g.op("Constant", value_ints=[1, -2])


@op_test(13)
def test_the_largest_end_is_open_also_backward(g):
    for end in 2**31 - 1, 2**63 - 1:
        g.op("Slice", g.noise(5), [3], [end], [0], [-1])
