"""Writes samples from Python to an .npz, which the library reads in several passes.

An iterable is read once, and only one of its items is in memory at a time.
"""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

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


class _Column:
    """An array that grows on disk."""

    def __init__(self, name: str, first: NDArray[Any], file: IO[bytes]) -> None:
        self._name = name
        self._dtype = first.dtype
        self._shape = first.shape[1:]
        self._file = file
        self._length = 0

    def append(self, array: NDArray[Any]) -> None:
        if array.shape[1:] != self._shape:
            raise ValueError(
                f"'{self._name}' has samples of shape {array.shape[1:]}, but the "
                f"first had {self._shape}; a library has fixed shapes"
            )
        if not np.can_cast(array.dtype, self._dtype):
            raise TypeError(
                f"'{self._name}' holds {array.dtype}, but the first held {self._dtype}"
            )
        self._file.write(array.astype(self._dtype, copy=False).tobytes())
        self._length += len(array)

    def move_to(self, archive: zipfile.ZipFile) -> None:
        header = {
            "descr": self._dtype.str,
            "fortran_order": False,
            "shape": (self._length, *self._shape),
        }
        with _open_member(archive, self._name) as member, self._file:
            np.lib.format.write_array_header_1_0(member, header)
            self._file.seek(0)
            shutil.copyfileobj(self._file, member)


def _open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    return archive.open(f"{name}.npy", "w", force_zip64=True)


def _iterate(data: Any) -> Iterator[Any]:
    if not hasattr(data, "get_next"):
        yield from data
        return
    while (feed := data.get_next()) is not None:
        yield feed


def _write_items(
    data: Any, alias: str, shapes: Shapes, archive: zipfile.ZipFile
) -> None:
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
        for column in columns.values():
            column.move_to(archive)


def write_samples(data: Any, alias: str, shapes: Shapes, path: Path) -> None:
    """`alias` names the data in messages."""
    is_pair = isinstance(data, tuple) and len(data) == 2 and _is_inputs(data[0])
    with zipfile.ZipFile(path, "w") as archive:
        if not is_pair and not _is_inputs(data):
            _write_items(data, alias, shapes, archive)
            return
        try:
            arrays = _name_arrays(data)
        except (TypeError, ValueError) as fault:
            raise Error(f"{alias}: {fault}") from None
        for name, array in arrays.items():
            with _open_member(archive, name) as member:
                np.lib.format.write_array(member, array)
