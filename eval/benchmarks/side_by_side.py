"""Runs a built library beside ONNX Runtime, and measures their difference."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from library import BoundModel, Tensors
from numpy.typing import NDArray
from onnxruntime import InferenceSession, SessionOptions


def make_session_options(threads: int = 1) -> Any:
    options = SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    # Its idle threads would otherwise spin on, during another side's turn.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    return options


def open_session(model: Path, threads: int = 1) -> Any:
    return InferenceSession(
        str(model), make_session_options(threads), providers=["CPUExecutionProvider"]
    )


class Session(BoundModel):
    """ONNX Runtime, with buffers bound once, as those of the library in `folder` are."""

    def __init__(self, model: Path, folder: Path, threads: int = 1) -> None:
        super().__init__(folder)
        self._session = open_session(model, threads)
        self._binding = self._session.io_binding()
        for bind, tensors in (
            (self._binding.bind_input, self.inputs),
            (self._binding.bind_output, self.outputs),
        ):
            for name, array in tensors.items():
                bind(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)

    def __call__(self) -> None:
        self._session.run_with_iobinding(self._binding)


@dataclass
class ErrorMeter:
    signal: float = 0
    noise: float = 0

    def add(self, expected: NDArray[Any], actual: NDArray[Any]) -> None:
        """An infinity that both sides share counts for neither sum."""
        counted = ~(np.isinf(expected) & (expected == actual))
        wide = expected[counted].astype(np.float64)
        self.signal += float(np.sum(wide**2))
        self.noise += float(np.sum((wide - actual[counted]) ** 2))

    @property
    def decibels(self) -> float:
        if self.noise == 0:
            return math.inf
        with np.errstate(divide="ignore"):
            return float(10 * np.log10(self.signal / self.noise))


def worst_decibels(meters: Iterable[ErrorMeter]) -> float:
    """NaN if any of them is."""
    return float(np.min([meter.decibels for meter in meters]))


def compare(
    reference: BoundModel, sides: list[BoundModel], samples: list[Tensors]
) -> list[float]:
    """For each side, the dB of its worst output; NaN if it has one."""
    meters = [{name: ErrorMeter() for name in reference.outputs} for _ in sides]
    for sample in samples:
        expected = reference.run(sample)
        for side, own in zip(sides, meters, strict=True):
            for name, actual in side.run(sample).items():
                own[name].add(expected[name], actual)
    return [worst_decibels(own.values()) for own in meters]
