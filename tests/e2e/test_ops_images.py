"""Ops that change the size of an image."""

import itertools

import numpy as np
from harness import normal
from op_graph import op_test


@op_test(11)
def test_conv_transpose(g):
    line = g.noise(2, 4, 5)
    for stride, dilation, size in [
        (1, 2, 3),
        (2, 1, 4),
        (3, 2, 3),
        (2, 4, 2),
        (3, 1, 1),
    ]:
        weights = normal(4, 3, size), normal(6)
        window = {"strides": [stride], "dilations": [dilation], "group": 2}
        g.op("ConvTranspose", line, *weights, pads=[3, 1], **window)
    x, w = g.noise(1, 3, 4, 5), normal(3, 2, 3, 3)
    g.op(
        "ConvTranspose", x, w, strides=[2, 3], pads=[1, 0, 1, 2], output_padding=[1, 2]
    )
    g.op("ConvTranspose", x, w, strides=[2, 2], output_shape=[8, 9])
    for mode in ["SAME_UPPER", "SAME_LOWER", "VALID"]:
        g.op("ConvTranspose", x, w, strides=[2, 2], auto_pad=mode)
    g.op("ConvTranspose", x, g.noise(3, 1, 2, 2), strides=[2, 2], group=3)
    g.op(
        "ConvTranspose",
        g.noise(1, 2, 2, 3, 2),
        normal(2, 3, 2, 3, 2),
        strides=[2, 1, 2],
    )


@op_test(19)
def test_resize(g):
    x = g.noise(1, 2, 6, 8)
    for mode, coordinates in itertools.product(
        ["nearest", "linear", "cubic"],
        ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"],
    ):
        how = {"mode": mode, "coordinate_transformation_mode": coordinates}
        g.op("Resize", x, "", "", [1, 2, 12, 5], **how)
    scales = np.float32([1, 1, 0.6, 1.7])
    for rounding in ["round_prefer_ceil", "floor", "ceil"]:
        g.op("Resize", x, "", scales, nearest_mode=rounding)
    for mode in ["linear", "cubic"]:
        g.op("Resize", x, "", "", [1, 2, 2, 3], mode=mode, antialias=1)
    g.op("Resize", x, "", scales, mode="cubic", exclude_outside=1, cubic_coeff_a=-0.5)
    symmetric = {"coordinate_transformation_mode": "half_pixel_symmetric"}
    g.op("Resize", x, "", scales, mode="linear", **symmetric)
    for policy in ["not_larger", "not_smaller"]:
        g.op("Resize", x, "", "", [12, 4], axes=[2, 3], keep_aspect_ratio_policy=policy)
    g.op(
        "Resize",
        *(x, np.float32([0, 0, 0.2, -0.3, 1, 1, 1.3, 0.8]), "", [1, 2, 4, 5]),
        mode="linear",
        coordinate_transformation_mode="tf_crop_and_resize",
        extrapolation_value=7.0,
    )


@op_test(19)
def test_resize_to_lengths_that_are_not_whole(g):
    x = g.noise(1, 2, 7, 5)
    for mode, scales in itertools.product(
        ["nearest", "linear", "cubic"], [[0.5, 1.5], [0.2, 0.7], [1.1, 1.1], [1.1, 2]]
    ):
        for coordinates in "align_corners", "half_pixel":
            how = {"mode": mode, "coordinate_transformation_mode": coordinates}
            g.op("Resize", x, "", np.float32([1, 1, *scales]), **how)
    g.op("Resize", x, "", np.float32([1, 1, 1.1, 0.5]), mode="linear", antialias=1)
    g.op(
        "Resize",
        *(x, np.float32([0, 0, 0.2, 0.1, 1, 1, 0.7, 0.9]), np.float32([1, 1, 2, 0.8])),
        mode="linear",
        coordinate_transformation_mode="tf_crop_and_resize",
    )


@op_test(7, 9, 10)
def test_upsample(g):
    x = g.noise(1, 2, 5, 4)
    for mode in ["nearest", "linear"]:
        if g.opset == 7:
            g.op("Upsample", x, scales=[1.0, 1.0, 2.0, 1.5], mode=mode)
        elif g.opset == 9:
            g.op("Upsample", x, np.float32([1, 1, 2, 1.5]), mode=mode)
        else:
            g.op("Resize", x, np.float32([1, 1, 0.6, 3]), mode=mode)


@op_test(18)
def test_blocks(g):
    x = g.noise(2, 8, 2, 4)
    g.op("DepthToSpace", x, blocksize=2)
    g.op("DepthToSpace", x, blocksize=2, mode="CRD")
    g.op("SpaceToDepth", x, blocksize=2)
    g.op("Tile", x, [1, 2, 1, 3])
    g.op("Tile", x, [1, 0, 1, 2])
    g.op("CenterCropPad", x, [3, 7], axes=[1, -1])
    g.op("LpPool", x, kernel_shape=[2, 2], p=3, pads=[1, 0, 0, 1])
