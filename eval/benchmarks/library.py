"""Calls the shared library of an output folder. It needs only NumPy."""

import ctypes
import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]

ALIGNMENT = 64


def allocate(shape: Any, dtype: Any) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no side gains by NumPy's luck."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + ALIGNMENT, np.uint8)
    start = -memory.ctypes.data % ALIGNMENT
    return np.ndarray(shape, dtype, memory, start)


def addresses(tensors: Tensors) -> ctypes.Array[ctypes.c_void_p]:
    pointers = [array.ctypes.data for array in tensors.values()]
    return (ctypes.c_void_p * len(pointers))(*pointers)


class BoundModel(ABC):
    """A model with buffers of its own, shaped as an output folder's manifest says."""

    def __init__(self, folder: Path) -> None:
        self.manifest = json.loads((folder / "manifest.json").read_text())
        self.inputs, self.outputs = (
            {spec["name"]: allocate(spec["shape"], spec["type"]) for spec in specs}
            for specs in (self.manifest["inputs"], self.manifest["outputs"])
        )

    @abstractmethod
    def __call__(self) -> None:
        """Computes the outputs from the inputs."""

    def run(self, sample: Tensors) -> Tensors:
        """The outputs, which the next call overwrites."""
        for name, array in self.inputs.items():
            array[...] = sample[name].reshape(array.shape)
        self()
        return self.outputs

    def read_samples(self, data: Path, limit: int) -> list[Tensors]:
        columns = []
        with np.load(data) as arrays:
            only_name = next(name for name in arrays if name != "labels")
            for name, array in self.inputs.items():
                column = arrays[name if name in arrays else only_name]
                columns.append(column.reshape(-1, *array.shape)[:limit])
        rows = (map(np.asarray, row) for row in zip(*columns, strict=True))
        return [dict(zip(self.inputs, row, strict=True)) for row in rows]


class Library(BoundModel):
    """NAME_invoke."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._code = ctypes.CDLL(str(folder / f"lib{self.manifest['name']}.so"))
        self._arena = allocate(self.manifest["memory"]["arena_bytes"], np.uint8)
        self.arguments: tuple[object, ...] = (
            ctypes.c_void_p(self._arena.ctypes.data),
            addresses(self.inputs),
            addresses(self.outputs),
        )
        self._invoke = self.function("invoke")

    def function(self, suffix: str) -> Any:
        return self._code[f"{self.manifest['name']}_{suffix}"]

    def __call__(self) -> None:
        if status := self._invoke(*self.arguments):
            raise RuntimeError(f"the model rejects the sample: status {status}")


class ThreadedLibrary(Library):
    """NAME_invoke_threaded. Its pool lives as long as a `with` block."""

    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder)
        self._memory = ctypes.create_string_buffer(self.function("pool_bytes")())
        create = self.function("pool_create")
        create.restype = ctypes.c_void_p
        self._pool = ctypes.c_void_p(create(self._memory, threads))
        if not self._pool:
            raise RuntimeError("the library cannot start its threads")
        self.arguments = (self._pool, *self.arguments)
        self._invoke = self.function("invoke_threaded")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.function("pool_destroy")(self._pool)
