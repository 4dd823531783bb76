"""The extension module's functions, as objects that keep alive what they share."""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from . import _native

if TYPE_CHECKING:
    from ._call import Call
    from ._workers import TaskQueue

VERSION = _native.get_version()
list_external_files = _native.list_external_files
_native.recover_from_crashes()


class ValueType(Enum):
    FLAG = 0
    YES_OR_NO = 1
    PATH = 2
    SIZES = 3
    TEXT = 4


class Format:
    def __init__(self, text: str, rounding: str) -> None:
        handle, self.width, self.storage_width, self.max_exponent = (
            _native.parse_format(text, rounding)
        )
        self.encode = partial(_native.encode, handle)
        self.decode = partial(_native.decode, handle)


class Library:
    def __init__(self, handle: "_native.Library") -> None:
        self.inputs, self.outputs, self.context = _native.describe_library(handle)
        self.run = partial(_native.run, handle)
        self.restart = partial(_native.restart, handle)
        self.step = partial(_native.step, handle)
        self.take_warnings = partial(_native.take_warnings, handle)


class ShardWorker:
    def __init__(self, folder: bytes, model: bytes) -> None:
        self._handle = _native.start_shard_worker(folder, model)

    def answer(self, task: bytes) -> bytes:
        return bytes(_native.answer_shard(self._handle, task))


class Command:
    def __init__(self, words: Sequence[bytes]) -> None:
        self._handle = _native.parse_command(words)
        self._shared: list[object] = []

    def list_inputs(self) -> dict[str, list[int | None] | None]:
        return dict(_native.list_inputs(self._handle))

    def add_array(
        self,
        alias: str,
        name: str,
        dtype: str,
        shape: Sequence[int],
        data: NDArray[np.uint8],
        sample_shapes: Sequence[Sequence[int]],
    ) -> None:
        self._shared.append(data)
        _native.add_array(self._handle, alias, name, dtype, shape, data, sample_shapes)

    def set_metric(self, score: Callable[[Library], float], limit: float) -> None:
        def score_handle(handle: "_native.Library") -> float:
            return score(Library(handle))

        self._shared.append(score_handle)
        _native.set_metric(self._handle, score_handle, limit)

    def execute(
        self, call: "Call", queue: "TaskQueue | None"
    ) -> tuple[str, str, str, str]:
        return _native.execute(self._handle, call, queue)

    def answer_sweep_task(self, task: bytes) -> bytes:
        return bytes(_native.answer_sweep_task(self._handle, task))


def open_library(folder: bytes) -> Library:
    return Library(_native.open_library(folder))


def round_baseline(name: str, values: NDArray[np.float32]) -> bool:
    return bool(_native.round_baseline(name, values))


def find_model(folder: bytes) -> bytes:
    return bytes(_native.find_model(folder))


def list_options(command: str) -> list[tuple[str, str, ValueType, bool]]:
    return [
        (name, value, ValueType(kind), bool(repeats))
        for name, value, kind, repeats in _native.list_options(command)
    ]
