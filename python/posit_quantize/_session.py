"""Runs a compiled model as ONNX Runtime's InferenceSession does."""

import itertools
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._data import describe_input
from ._decoder import Decoder
from ._errors import Error, QuantizeWarning

_ONNX_TYPE_NAMES = {"float32": "float", "float64": "double"}
_SEED = "random_seed"


@dataclass(frozen=True)
class TensorInfo:
    """An input or an output, with the fields of ONNX Runtime's NodeArg."""

    name: str
    shape: list[int | str]
    """With a name, or a formula in names, for a length that varies."""
    type: str
    """As in "tensor(float)"."""
    dtype: np.dtype[Any]
    """float32 for bfloat16, which NumPy lacks."""


def _describe(name: str, element: str, shape: list[int | str]) -> TensorInfo:
    onnx_type = f"tensor({_ONNX_TYPE_NAMES.get(element, element)})"
    dtype = np.dtype("float32" if element == "bfloat16" else element)
    return TensorInfo(name, list(shape), onnx_type, dtype)


def _check_names(kind: str, names: Sequence[str], known: list[TensorInfo]) -> None:
    choices = [tensor.name for tensor in known]
    for name in names:
        if name not in choices:
            raise Error(f"there is no {kind} {name!r}; the {kind}s are {choices}")


class Session(Decoder):
    """The library in an output folder, run natively or else in QEMU.

    It holds its own copy of the library. Calls from several threads take turns.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        tokenizer: str | os.PathLike[str] | None = None,
    ) -> None:
        self._folder = Path(folder).absolute()
        self._tokenizer_path = tokenizer
        self._attach(_core.open_library(os.fsencode(folder)))

    @classmethod
    def _of(cls, library: _core.Library) -> Self:
        session = cls.__new__(cls)
        session._attach(library)
        return session

    def _attach(self, library: _core.Library) -> None:
        self._library = library
        self._inputs = [_describe(*tensor) for tensor in library.inputs]
        self._outputs = [_describe(*tensor) for tensor in library.outputs]
        self._takes_seed = [tensor.name for tensor in self._inputs[-1:]] == [_SEED]
        self._samples_run = itertools.count()

    def get_inputs(self) -> list[TensorInfo]:
        return [_describe(*tensor) for tensor in self._library.inputs]

    def get_outputs(self) -> list[TensorInfo]:
        return [_describe(*tensor) for tensor in self._library.outputs]

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, ArrayLike]
    ) -> list[NDArray[Any]]:
        """Returns the named outputs, or all of them for None.

        If every input and output has a first size of 1, the feed may be a batch,
        whose samples are run one by one.
        """
        _check_names("output", output_names or (), self._outputs)
        _check_names("input", list(input_feed), self._inputs)
        if self._takes_seed and _SEED not in input_feed:
            input_feed = {**input_feed, _SEED: np.uint64(next(self._samples_run))}
        for tensor in self._inputs:
            if tensor.name not in input_feed:
                raise Error(f"the feed lacks input {tensor.name!r}")
        arrays = [np.asarray(input_feed[tensor.name]) for tensor in self._inputs]

        samples = self._count_samples(arrays)
        if samples == 1:
            outputs = self._run_sample(arrays, 0)
        else:
            results = [
                self._run_sample([array[index : index + 1] for array in arrays], index)
                for index in range(samples)
            ]
            outputs = [np.concatenate(parts) for parts in zip(*results, strict=True)]
        for message in self._library.take_warnings():
            warnings.warn(message, QuantizeWarning, stacklevel=2)
        named = {t.name: array for t, array in zip(self._outputs, outputs, strict=True)}
        return [named[name] for name in output_names] if output_names else outputs

    def _count_samples(self, arrays: list[NDArray[Any]]) -> int:
        takes_batch = all(t.shape[:1] == [1] for t in self._inputs + self._outputs)
        samples = 1
        if takes_batch and arrays and arrays[0].ndim == len(self._inputs[0].shape):
            samples = max(1, len(arrays[0]))
        for tensor, array in zip(self._inputs, arrays, strict=True):
            shape = (samples, *tensor.shape[1:]) if takes_batch else tuple(tensor.shape)
            if len(shape) != array.ndim or any(
                isinstance(size, int) and size != given
                for size, given in zip(shape, array.shape, strict=True)
            ):
                raise Error(
                    f"input {tensor.name!r} has shape {array.shape}, "
                    f"but the library takes {shape}"
                )
        return samples

    def _run_sample(self, arrays: list[NDArray[Any]], index: int) -> list[NDArray[Any]]:
        outputs = self._library.run(list(map(describe_input, arrays)), index)
        if self._library.context:
            self._position = arrays[-1].size
        return [
            np.frombuffer(output, tensor.dtype).reshape(shape)
            for tensor, (shape, output) in zip(self._outputs, outputs, strict=True)
        ]
