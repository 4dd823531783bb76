"""Turns samples from Python into arrays, which the library reads in place.

An iterable is read once, into a temporary file that is then mapped, so only one of its
items is in memory at a time.
"""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import Error


class DataReader(Protocol):
    """ONNX Runtime's CalibrationDataReader."""

    def get_next(self) -> Mapping[str, Any] | None: ...


Data: TypeAlias = (
    str
    | os.PathLike[str]
    | NDArray[Any]
    | Mapping[str, Any]
    | DataReader
    | Iterable[Any]
)
Arrays: TypeAlias = dict[str, NDArray[Any]]
# The inputs that data feeds, with None for what is open.
Shapes: TypeAlias = Mapping[str, list[int | None] | None]


@dataclass(frozen=True)
class Stored:
    """An array as the library reads it."""

    elements: NDArray[Any]
    shape: tuple[int, ...]
    """With the bounds of the samples' shapes, if those differ."""
    sample_shapes: tuple[tuple[int, ...], ...] = ()


StoredArrays: TypeAlias = dict[str, Stored]

_LABELS = "labels"
_UNNAMED = "data"


def _is_inputs(value: object) -> bool:
    is_array = hasattr(value, "__array__") and not isinstance(value, np.generic)
    return is_array or isinstance(value, Mapping)


def _to_array(name: str, value: Any) -> NDArray[Any]:
    array = np.asarray(value)
    if array.dtype.name == "bfloat16":
        return array.astype(np.float32)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"'{name}' holds {array.dtype.name}, not real numbers")
    return array


def _name_arrays(value: Any) -> Arrays:
    """Reads an array, a mapping of them, or a pair of either and its labels."""
    if isinstance(value, Mapping):
        return {str(name): _to_array(name, array) for name, array in value.items()}
    if not isinstance(value, tuple | list) or not value or not _is_inputs(value[0]):
        return {_UNNAMED: _to_array(_UNNAMED, value)}
    arrays = _name_arrays(value[0])
    if len(value) == 1:
        return arrays
    labels = np.asarray(value[1])
    if len(value) > 2 or labels.dtype.kind not in "iu":
        raise TypeError(
            "a tuple must be (inputs, labels), with integer labels; "
            "give several inputs as a dict by name"
        )
    return arrays | {_LABELS: labels}


def _match_inputs(arrays: Arrays, shapes: Shapes) -> Shapes:
    """The shape that each array feeds. With one input, any name serves."""
    names = [name for name in arrays if name != _LABELS or name in shapes]
    if len(names) == len(shapes) == 1:
        return dict(zip(names, shapes.values(), strict=True))
    return {name: shapes[name] for name in names if name in shapes}


def _count_batch(arrays: Arrays, shapes: Shapes) -> int | None:
    """The samples along the first axis, or None if the item is one sample as it is."""
    counts = set()
    for name, shape in _match_inputs(arrays, shapes).items():
        array = arrays[name]
        if shape is None:
            return None
        has_batch = bool(shape) and shape[0] in (1, None)
        if array.ndim != len(shape) + 1 and not (
            has_batch and array.ndim == len(shape)
        ):
            return None
        counts.add(len(array))
    return counts.pop() if len(counts) == 1 else None


def _add_sample_axis(arrays: Arrays, shapes: Shapes) -> Arrays:
    count = _count_batch(arrays, shapes)
    fed = _match_inputs(arrays, shapes)
    result = {}
    for name, array in arrays.items():
        if name in fed:
            result[name] = array[None] if count is None else array
        elif name != _LABELS:
            result[name] = array[None]
        elif array.size == (1 if count is None else count):
            result[name] = array.reshape(-1)
        elif count is not None and array.shape[:1] != (count,) and count != 1:
            raise ValueError(f"it has {count} samples, but labels of {array.shape}")
        else:
            result[name] = array if array.shape[:1] == (count,) else array[None]
    return result


def _choose_dtype(array: NDArray[Any]) -> np.dtype[Any]:
    """The library reads this machine's byte order, and no long double."""
    return np.dtype(np.float64 if array.itemsize > 8 else array.dtype.name)


class _Column:
    """An array that grows on disk."""

    def __init__(self, name: str, first: NDArray[Any], file: IO[bytes]) -> None:
        self._name = name
        self._dtype = first.dtype
        self._stored = _choose_dtype(first)
        self._shape = first.shape[1:]
        self._shapes: list[tuple[int, ...]] = []
        self._file = file

    def append(self, array: NDArray[Any]) -> None:
        if array.ndim - 1 != len(self._shape) or (
            self._name == _LABELS and array.shape[1:] != self._shape
        ):
            raise ValueError(
                f"'{self._name}' has samples of shape {array.shape[1:]}, but the "
                f"first had {self._shape}"
            )
        if not np.can_cast(array.dtype, self._dtype):
            raise TypeError(
                f"'{self._name}' holds {array.dtype}, but the first held {self._dtype}"
            )
        for block in np.nditer(
            array, ("external_loop", "buffered", "zerosize_ok"), order="C"
        ):
            self._file.write(np.asarray(block, self._stored).tobytes())
        self._shapes += [array.shape[1:]] * len(array)

    def map(self) -> Stored:
        """The result outlives the file."""
        self._file.flush()
        elements = np.empty(0, self._stored)
        if self._file.tell():
            elements = np.asarray(np.memmap(self._file, self._stored, "r"))
        shapes = tuple(self._shapes)
        bounds = map(max, zip(self._shape, *shapes, strict=True))
        is_ragged = len(set(shapes)) > 1
        return Stored(elements, (len(shapes), *bounds), shapes if is_ragged else ())


def _make_dense(name: str, array: NDArray[Any]) -> Stored:
    """Copies to disk what the library cannot read in place."""
    if array.flags.c_contiguous and array.dtype == _choose_dtype(array):
        return Stored(array, array.shape)
    with tempfile.TemporaryFile() as file:
        column = _Column(name, array[None], file)
        column.append(array[None])
        return Stored(column.map().elements, array.shape)


def _iterate(data: Any) -> Iterator[Any]:
    if not hasattr(data, "get_next"):
        yield from data
        return
    while (feed := data.get_next()) is not None:
        yield feed


def _read_items(data: Any, alias: str, shapes: Shapes) -> StoredArrays:
    columns: dict[str, _Column] = {}
    with ExitStack() as files:
        for index, item in enumerate(_iterate(data)):
            try:
                arrays = _add_sample_axis(_name_arrays(item), shapes)
                if index > 0 and arrays.keys() != columns.keys():
                    raise ValueError(
                        f"it holds {list(arrays)}, but the first held {list(columns)}"
                    )
                for name, array in arrays.items():
                    if index == 0:
                        file = files.enter_context(tempfile.TemporaryFile())
                        columns[name] = _Column(name, array, file)
                    columns[name].append(array)
            except (TypeError, ValueError) as fault:
                raise Error(f"{alias}: item {index}: {fault}") from None
        if not columns:
            raise Error(f"{alias}: it gave no samples; was it used up earlier?")
        return {name: column.map() for name, column in columns.items()}


def read_samples(data: Any, alias: str, shapes: Shapes) -> StoredArrays:
    """`alias` names the data in messages."""
    is_pair = isinstance(data, tuple) and len(data) == 2 and _is_inputs(data[0])
    if not is_pair and not _is_inputs(data):
        return _read_items(data, alias, shapes)
    try:
        arrays = _name_arrays(data)
    except (TypeError, ValueError) as fault:
        raise Error(f"{alias}: {fault}") from None
    if not arrays:
        raise Error(f"{alias}: it holds no arrays")
    return {name: _make_dense(name, array) for name, array in arrays.items()}


def view_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """In row-major order. It copies only what does not lie so."""
    return array.ravel().view(np.uint8)


def describe_input(value: Any) -> tuple[str, tuple[int, ...], NDArray[np.uint8]]:
    array = np.asarray(value)
    array = array if array.dtype.isnative else array.astype(array.dtype.name)
    return array.dtype.name, array.shape, view_bytes(array)


def add_arrays(command: _core.Command, data: Mapping[str, StoredArrays]) -> None:
    for alias, arrays in data.items():
        for name, a in arrays.items():
            dtype, elements = a.elements.dtype.name, view_bytes(a.elements)
            command.add_array(alias, name, dtype, a.shape, elements, a.sample_shapes)
