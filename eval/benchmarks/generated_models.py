"""ONNX models with random weights, for what no trained model isolates."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Floats = NDArray[np.float32]

OPSET, IR_VERSION = 17, 8


def draw_weights(shape: Sequence[int], fan_in: int, seed: int = 0) -> Floats:
    """They keep the variance of a sum of `fan_in` inputs."""
    noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
    return noise * np.float32(fan_in**-0.5)


class Chain:
    """A model from `x`, in which each op takes the result of the one before."""

    def __init__(self, shape: Sequence[int]) -> None:
        source = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)
        self._model = helper.make_model(
            helper.make_graph([], "chain", [source], []),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        self._last = "x"

    def add(self, kind: str, *weights: Floats, **attributes: Any) -> None:
        graph, inputs = self._model.graph, [self._last]
        for weight in weights:
            inputs.append(f"w{len(graph.initializer)}")
            graph.initializer.append(numpy_helper.from_array(weight, inputs[-1]))
        self._last = f"{kind}{len(graph.node)}"
        graph.node.append(helper.make_node(kind, inputs, [self._last], **attributes))

    def save(self, path: Path) -> None:
        del self._model.graph.output[:]
        self._model.graph.output.append(helper.make_empty_tensor_value_info(self._last))
        onnx.save(self._model, path)


def save_perceptron(rows: int, widths: list[int], activation: str, path: Path) -> None:
    chain = Chain([rows, widths[0]])
    for layer, fan_in in enumerate(widths[:-1]):
        chain.add("MatMul", draw_weights((fan_in, widths[layer + 1]), fan_in, layer))
        chain.add(activation)
    chain.save(path)
