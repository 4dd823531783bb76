"""The kernels of the kernel benchmark, each as ONNX ops and as a call of Eigen's."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from generated_models import Chain, Floats, draw_weights

WINDOW = 3


@dataclass(frozen=True)
class Case:
    """`peer` is a function of KernelPeers.cpp, and its arguments after x and y."""

    label: str
    shape: tuple[int, ...]
    add_ops: Callable[[Chain], None]
    peer: tuple[str, list[Floats | int]]
    # Multiply-adds, or else elements.
    work: int
    has_products: bool = True
    # Whether a call must read every weight from memory.
    streams_weights: bool = False


def matmul(rows: int, depth: int, columns: int) -> Case:
    weights = draw_weights((depth, columns), depth)
    return Case(
        f"Matmul, {rows} x {depth} x {columns}",
        (1, rows, depth),
        lambda chain: chain.add("MatMul", weights),
        ("multiply", [weights, rows, depth, columns])
        if rows > 1
        else ("multiplyRow", [weights.T, depth, columns]),
        rows * depth * columns,
        streams_weights=rows == 1,
    )


def convolution(side: int, channels: int, is_depthwise: bool) -> Case:
    size, depth = side + WINDOW - 1, 1 if is_depthwise else channels
    fan_in = WINDOW * WINDOW * depth
    weights = draw_weights((WINDOW, WINDOW, depth, channels), fan_in)

    def add_ops(chain: Chain) -> None:
        chain.add("Transpose", perm=[0, 3, 1, 2])
        chain.add("Conv", weights.transpose(3, 2, 0, 1), group=channels // depth)
        chain.add("Transpose", perm=[0, 2, 3, 1])

    patches = np.zeros((side * side, fan_in), np.float32)
    return Case(
        f"{'Depthwise' if is_depthwise else 'Convolution'} 3 x 3, "
        f"{side} x {side} x {channels}",
        (1, size, size, channels),
        add_ops,
        ("convolveDepthwise", [weights, size, channels])
        if is_depthwise
        else ("convolve", [weights, patches, size, channels]),
        side * side * fan_in * channels,
    )


def rowwise(
    label: str, op: str, function: str, shape: tuple[int, int], weights: int = 0
) -> Case:
    vectors = [draw_weights(shape[1:], 1, seed) for seed in range(weights)]
    return Case(
        f"{label}, {shape[0]} x {shape[1]}",
        (1, *shape),
        lambda chain: chain.add(op, *vectors),
        (function, [*vectors, *shape]),
        math.prod(shape),
        has_products=False,
    )


# Made on demand, since the largest has 268 MB of weights.
CASES: dict[str, Callable[[], Case]] = {
    "matmul": partial(matmul, 512, 1024, 1024),
    "small-matmul": partial(matmul, 196, 1152, 256),
    "one-row": partial(matmul, 1, 4096, 16384),
    "convolution": partial(convolution, 28, 128, is_depthwise=False),
    "depthwise": partial(convolution, 28, 128, is_depthwise=True),
    "softmax": partial(rowwise, "Softmax", "Softmax", "softmax", (256, 256)),
    "layer-norm": partial(
        rowwise, "Layer norm", "LayerNormalization", "normalize", (64, 768), weights=2
    ),
}
