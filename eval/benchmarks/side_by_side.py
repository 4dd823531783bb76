"""Runs a built library beside ONNX Runtime, and measures their difference."""

import ctypes
import json
import math
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]

ARENA_ALIGNMENT = 64
NOISE_SAMPLES = 32
DEFAULT_TOOL = Path(__file__).resolve().parents[2] / "build/bin/posit-quantize"


def allocate(specs: list[dict[str, Any]]) -> Tensors:
    return {spec["name"]: np.zeros(spec["shape"], spec["type"]) for spec in specs}


def addresses(tensors: Tensors) -> ctypes.Array[ctypes.c_void_p]:
    pointers = [array.ctypes.data for array in tensors.values()]
    return (ctypes.c_void_p * len(pointers))(*pointers)


class Library:
    """The shared library of an output folder, bound to its own buffers."""

    def __init__(self, folder: Path) -> None:
        manifest = json.loads((folder / "manifest.json").read_text())
        name = manifest["name"]
        self.inputs = allocate(manifest["inputs"])
        self.outputs = allocate(manifest["outputs"])
        self._memory = np.zeros(
            manifest["memory"]["arena_bytes"] + ARENA_ALIGNMENT, np.uint8
        )
        start = self._memory.ctypes.data
        arena = ctypes.c_void_p(start + -start % ARENA_ALIGNMENT)
        self._arguments = (arena, addresses(self.inputs), addresses(self.outputs))
        self._invoke = ctypes.CDLL(str(folder / f"lib{name}.so"))[f"{name}_invoke"]

    def __call__(self) -> None:
        if status := self._invoke(*self._arguments):
            raise RuntimeError(f"the model rejects the sample: status {status}")

    def run(self, sample: Tensors) -> Tensors:
        """The outputs, which the next call overwrites."""
        for name, array in self.inputs.items():
            array[...] = sample[name].reshape(array.shape)
        self()
        return self.outputs


def open_session(model: Path) -> Any:
    """ONNX Runtime on one thread."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(
        str(model), options, providers=["CPUExecutionProvider"]
    )


def bind_reference(
    model: Path, inputs: Tensors, outputs: Tensors
) -> Callable[[], None]:
    """Binds the buffers once, as for our library, so that neither side pays for Python."""
    session = open_session(model)
    binding = session.io_binding()
    for name, array in inputs.items():
        binding.bind_cpu_input(name, array)
    for name, array in outputs.items():
        binding.bind_output(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
    return lambda: session.run_with_iobinding(binding)


def write_noise(tool: Path, model: Path, path: Path) -> None:
    """Writes samples from 0 to 1, with each open size set to 1."""
    found = json.loads(subprocess.check_output([tool, "inspect", model, "--json"]))
    generator = np.random.default_rng(0)
    arrays: dict[str, Any] = {}
    for spec in found["inputs"]:
        shape = [size if isinstance(size, int) else 1 for size in spec["shape"]]
        noise = generator.random([NOISE_SAMPLES, *shape])
        arrays[spec["name"]] = noise.astype(spec["type"])
    np.savez(path, **arrays)


def write_first_samples(source: Path, count: int, path: Path) -> None:
    with np.load(source) as arrays:
        first: dict[str, Any] = {name: arrays[name][:count] for name in arrays}
    np.savez(path, **first)


def read_samples(data: Path, inputs: Tensors, limit: int) -> list[Tensors]:
    columns = []
    with np.load(data) as arrays:
        only_name = next(name for name in arrays if name != "labels")
        for name, array in inputs.items():
            column = arrays[name if name in arrays else only_name]
            columns.append(column.reshape(-1, *array.shape)[:limit])
    return [dict(zip(inputs, row, strict=True)) for row in zip(*columns, strict=True)]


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


def name_model(model: Path) -> str:
    return model.resolve().parent.name if model.stem == "model" else model.stem


class Pair:
    """A built library and ONNX Runtime, bound to the same inputs."""

    def __init__(self, model: Path, folder: Path) -> None:
        self.library = Library(folder)
        self._expected = {
            name: np.zeros_like(array) for name, array in self.library.outputs.items()
        }
        self.reference = bind_reference(model, self.library.inputs, self._expected)

    def compare(self, data: Path, limit: int) -> float:
        """The dB of the worst output on the first samples; NaN if ours has one."""
        library = self.library
        meters = {name: ErrorMeter() for name in library.outputs}
        for sample in read_samples(data, library.inputs, limit):
            library.run(sample)
            self.reference()
            for name, meter in meters.items():
                meter.add(self._expected[name], library.outputs[name])
        return worst_decibels(meters.values())
