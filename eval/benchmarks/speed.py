"""Times quantized models beside ONNX Runtime's FP32, on one thread, in one run.

A calib.npz beside a model, or else noise, calibrates it and checks its outputs.
The two sides take turns, so that other work on the machine slows them alike.
A ratio above 1 means that the posit library is faster.
"""

import argparse
import ctypes
import json
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]

ARENA_ALIGNMENT = 64
CHECKED_SAMPLES = 32
TURN_SECONDS = 0.02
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


def bind_reference(
    model: Path, inputs: Tensors, outputs: Tensors
) -> Callable[[], None]:
    """Binds the buffers once, as for our library, so that neither side pays for Python."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(
        str(model), options, providers=["CPUExecutionProvider"]
    )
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
        noise = generator.random([CHECKED_SAMPLES, *shape])
        arrays[spec["name"]] = noise.astype(spec["type"])
    np.savez(path, **arrays)


def read_samples(data: Path, inputs: Tensors) -> list[Tensors]:
    columns = []
    with np.load(data) as arrays:
        only_name = next(name for name in arrays if name != "labels")
        for name, array in inputs.items():
            column = arrays[name if name in arrays else only_name]
            columns.append(column.reshape(-1, *array.shape)[:CHECKED_SAMPLES])
    return [dict(zip(inputs, row, strict=True)) for row in zip(*columns, strict=True)]


def decibels(expected: NDArray[Any], actual: NDArray[Any]) -> float:
    signal = float(np.sum(expected.astype(np.float64) ** 2))
    noise = float(np.sum((expected.astype(np.float64) - actual) ** 2))
    if noise == 0:
        return math.inf
    if signal == 0 or not math.isfinite(noise):
        return -math.inf
    return 10 * math.log10(signal / noise)


def take_turn(call: Callable[[], None]) -> float:
    """The median seconds of a call, after one that refills the caches."""
    call()
    seconds: list[float] = []
    end = time.perf_counter() + TURN_SECONDS
    while len(seconds) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


@dataclass
class Measurement:
    """The seconds of a call in each round, and the dB of the worst output."""

    ours: list[float]
    reference: list[float]
    decibels: float

    @property
    def ratios(self) -> list[float]:
        return [b / a for a, b in zip(self.ours, self.reference, strict=True)]


def measure(model: Path, scratch: Path, arguments: argparse.Namespace) -> Measurement:
    data = model.with_name("calib.npz")
    if not data.exists():
        data = scratch / "noise.npz"
        write_noise(arguments.tool, model, data)
    command = [arguments.tool, model, "--calib", data, "-o", scratch / "out"]
    if arguments.format:
        command += ["--format", arguments.format]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    library = Library(scratch / "out")
    expected = {name: np.zeros_like(array) for name, array in library.outputs.items()}
    reference = bind_reference(model, library.inputs, expected)
    pairs: dict[str, list[NDArray[Any]]] = {name: [] for name in expected}
    for sample in read_samples(data, library.inputs):
        for name, array in sample.items():
            library.inputs[name][...] = array
        library()
        reference()
        for name, seen in pairs.items():
            seen.append(np.stack([expected[name], library.outputs[name]]))

    turns = [
        (take_turn(library), take_turn(reference)) for _ in range(arguments.rounds)
    ]
    return Measurement(
        ours=[ours for ours, _ in turns],
        reference=[theirs for _, theirs in turns],
        decibels=min(decibels(*np.stack(seen, axis=1)) for seen in pairs.values()),
    )


def print_row(*cells: str) -> None:
    print("{:<22}{:>10}{:>10}{:>8}{:>16}{:>8}".format(*cells), flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", metavar="MODEL.onnx")
    parser.add_argument("--format", help="as for posit-quantize; by default none")
    parser.add_argument("--rounds", type=int, default=40, help="turns for each side")
    parser.add_argument(
        "--min-db", type=float, default=15, help="fail if an output is further off"
    )
    parser.add_argument("--tool", type=Path, default=DEFAULT_TOOL)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print(
        f"ONNX Runtime {onnxruntime.__version__}; medians of {arguments.rounds} rounds"
    )
    print_row("model", "posit ms", "FP32 ms", "ratio", "10% to 90%", "dB")
    medians, wrong = [], []
    for model in arguments.models:
        name = model.resolve().parent.name if model.stem == "model" else model.stem
        with tempfile.TemporaryDirectory() as scratch:
            try:
                result = measure(model, Path(scratch), arguments)
            except subprocess.CalledProcessError:
                sys.exit(f"posit-quantize failed on {model}")
        low, median, high = np.percentile(result.ratios, [10, 50, 90])
        medians.append(median)
        print_row(
            name,
            f"{1000 * statistics.median(result.ours):.4f}",
            f"{1000 * statistics.median(result.reference):.4f}",
            f"{median:.2f}",
            f"{low:.2f} to {high:.2f}",
            f"{result.decibels:.1f}",
        )
        if result.decibels < arguments.min_db:
            wrong.append(name)
    print_row(
        "geometric mean", "", "", f"{statistics.geometric_mean(medians):.2f}", "", ""
    )
    if wrong:
        sys.exit(
            f"under {arguments.min_db} dB against ONNX Runtime: {', '.join(wrong)}"
        )


if __name__ == "__main__":
    main()
