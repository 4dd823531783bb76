"""Times single kernels beside Eigen's FP32 and this machine's limits, as Markdown.

Exits with 1 if an output is wrong, and never for a time. docs/speed.md has the method.
"""

import argparse
import ctypes
import json
import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from builds import Model, ToolError
from console import print_table, start_parser
from generated_models import Chain, Floats, draw_weights
from kernel_cases import CASES, Case
from library import Library, allocate
from side_by_side import ErrorMeter, Session, compare, open_session
from timing import name_processor

# Each gives the seconds of one run.
Trial = Callable[[], float]

CODECS = "codecs"
FORMATS = ["posit8e0", "posit8e1", "posit16e1", "posit4e0/posit8e0"]
# Enough to tell rounding to 4 bits from a wrong kernel.
LEAST_DECIBELS, LEAST_EIGEN_DECIBELS = 10, 80
SOURCE_CHANNELS = 16
CODEC_ELEMENTS = 16384
MEMORY_BYTES = 2**29
MEMORY_STREAMS = (1, 2, 4, 8)


class WrongResult(Exception):
    """A time would mean nothing."""


def time_call(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def find_best(trials: list[Trial], seconds: float) -> list[float]:
    """In alternation, twice each, so that the second finds its data in the cache."""
    best, end = [math.inf] * len(trials), time.perf_counter() + seconds
    while math.inf in best or time.perf_counter() < end:
        best = [min(old, run(), run()) for old, run in zip(best, trials, strict=True)]
    return best


def copy_aligned(array: Floats) -> Floats:
    copy = allocate(array.shape, array.dtype)
    copy[...] = array
    return copy


class Peers:
    """KernelPeers.cpp."""

    def __init__(self, path: Path) -> None:
        self._code = ctypes.CDLL(str(path))

    def describe(self) -> str:
        function = self._code.getInstructionSets
        function.restype = ctypes.c_char_p
        return str(function().decode().split(",")[0])

    def bind(self, name: str, *values: Floats | int) -> Callable[[], Any]:
        """The arrays must be contiguous."""
        function = self._code[name]
        function.restype = ctypes.c_int64
        arguments = [
            ctypes.c_int64(v)
            if isinstance(v, int)
            else v.ctypes.data_as(ctypes.c_void_p)
            for v in values
        ]
        return partial(function, *arguments)

    def time_kernel(self, library: Library, index: int, count: int) -> Trial:
        stamps = (ctypes.c_double * (count + 1))()
        trace = library.function("trace")

        def trial() -> float:
            if self._code.stampKernels(trace, *library.arguments, stamps):
                raise WrongResult("the model rejects its sample")
            return float(stamps[index + 1] - stamps[index])

        return trial


class Limits:
    """Multiply-adds, or bytes, a second."""

    def __init__(self, peers: Peers, seconds: float) -> None:
        names = ["repeatFloatProducts", "repeatPmaddwd", "repeatVpdpwssd"]
        loops = [peers.bind(name) for name in names]
        times = find_best([partial(time_call, loop) for loop in loops], seconds)
        self.f32, pmaddwd, vpdpwssd = (
            loop() / best for loop, best in zip(loops, times, strict=True)
        )
        self.int16 = max(pmaddwd, vpdpwssd)
        self.instruction = "pmaddwd" if pmaddwd > vpdpwssd else "vpdpwssd"
        memory = allocate(MEMORY_BYTES // 4, np.float32)
        # Untouched pages would all be one page of zeros.
        memory[...] = 1
        reads = [
            peers.bind("readMemory", memory, memory.size, n) for n in MEMORY_STREAMS
        ]
        times = find_best([partial(time_call, read) for read in reads], seconds)
        self.bandwidth = MEMORY_BYTES / min(times)

    def list_rows(self) -> list[list[str]]:
        return [
            ["f32 multiply-adds", show_rate(self.f32)],
            [f"int16 multiply-adds, by `{self.instruction}`", show_rate(self.int16)],
            ["Bytes read from memory", show_rate(self.bandwidth)],
        ]


def show_rate(rate: float) -> str:
    return f"{rate / 1e9:.1f}"


class KernelBench:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self._arguments, self._data = arguments, scratch / "samples.npz"
        self._model = Model(scratch / "model.onnx", arguments.tool, scratch)
        self.peers = Peers(arguments.tool.resolve().with_name("kernel-peers.so"))
        self.limits = Limits(self.peers, arguments.seconds)

    def _save(self, chain: Chain, shape: tuple[int, ...]) -> None:
        """Ends the model with a broadcast, whose operand is always stored."""
        factors = np.array([1.5, -0.75], np.float32)
        chain.add("Mul", factors.reshape(2, *[1] * (len(shape) - 1)))
        chain.save(self._model.path)
        np.savez(self._data, x=draw_weights((1, *shape), 1, seed=1))

    def _build(self, formats: str, kernels: int) -> Library:
        weights, _, activations = formats.partition("/")
        folder = self._model.build(
            *("--weights", weights, "--activations", activations or weights),
            *("--target", self._arguments.target, "--arith", self._arguments.arith),
            *("--calib", self._data, "--without", "compensation"),
        )
        report = json.loads((folder / "report.json").read_text())
        layers = report["comparison"]["layers"]
        if len(layers) != kernels:
            raise WrongResult(f"{len(layers)} kernels were made, and not {kernels}")
        library = Library(folder)
        samples = library.read_samples(self._data, 1)
        [decibels] = compare(Session(self._model.path, folder), [library], samples)
        if not decibels >= LEAST_DECIBELS:
            raise WrongResult(f"{formats} is {decibels:.1f} dB from ONNX Runtime")
        return library

    def _bind_eigen(self, case: Case) -> Trial:
        alone = Chain(case.shape)
        case.add_ops(alone)
        alone.save(self._model.path)
        x = copy_aligned(draw_weights(case.shape, 1, seed=1))
        [expected] = open_session(self._model.path).run(None, {"x": x})
        y = allocate(expected.shape, np.float32)
        name, values = case.peer
        rest = [v if isinstance(v, int) else copy_aligned(v) for v in values]
        call = self.peers.bind(name, x, y, *rest)
        call()
        meter = ErrorMeter()
        meter.add(expected, y)
        if not meter.decibels >= LEAST_EIGEN_DECIBELS:
            raise WrongResult(f"Eigen is {meter.decibels:.1f} dB from ONNX Runtime")
        return partial(time_call, call)

    def measure(self, case: Case) -> Iterator[list[str]]:
        eigen = self._bind_eigen(case)
        # A thin layer comes first, so that the kernel reads posits, as in a network.
        shape = (*case.shape[:-1], SOURCE_CHANNELS)
        chain = Chain(shape)
        chain.add("MatMul", draw_weights((shape[-1], case.shape[-1]), shape[-1]))
        case.add_ops(chain)
        self._save(chain, shape)
        for formats in self._arguments.formats:
            if "/" in formats and not case.has_products:
                continue
            library = self._build(formats, kernels=3)
            trial = self.peers.time_kernel(library, 1, 3)
            ours, theirs = find_best([trial, eigen], self._arguments.seconds)
            rate, shares = case.work / ours, []
            if case.has_products:
                shares += [rate / self.limits.f32, rate / self.limits.int16]
            if case.streams_weights:
                weight_bytes = library.manifest["memory"]["weight_bytes"]
                shares.append(weight_bytes / ours / self.limits.bandwidth)
            cells = [show_rate(rate), show_rate(case.work / theirs)]
            cells += [f"{share:.0%}" for share in [theirs / ours, *shares]]
            yield [case.label, formats, *cells]

    def measure_codecs(self) -> Iterator[list[str]]:
        shape = (1, CODEC_ELEMENTS)
        chain = Chain(shape)
        chain.add("Neg")
        self._save(chain, shape)
        x, y = allocate(shape, np.float32), allocate(shape, np.float32)
        x[...] = 1
        eigen = partial(time_call, self.peers.bind("negate", x, y, CODEC_ELEMENTS))
        for formats in self._arguments.formats:
            if "/" in formats:
                continue
            library = self._build(formats, kernels=2)
            trials = [self.peers.time_kernel(library, index, 2) for index in (0, 1)]
            encode, decode, copy = find_best([*trials, eigen], self._arguments.seconds)
            # The broadcast writes each element twice.
            for label, ours in (("Encode from f32", encode), ("Decode", decode / 2)):
                rates = [
                    show_rate(CODEC_ELEMENTS / seconds) for seconds in (ours, copy)
                ]
                yield [label, formats, *rates, f"{copy / ours:.0%}"]


def parse_arguments() -> argparse.Namespace:
    parser = start_parser(__doc__)
    add, names = parser.add_argument, [*CASES, CODECS]
    add("--only", nargs="+", choices=names, default=names)
    add(
        "--formats",
        nargs="+",
        default=FORMATS,
        metavar="F",
        help="each a format, or W/A for weights and activations",
    )
    add("--target", default="host", help="one that this machine runs")
    add("--arith", choices=["float", "posit"], default="float")
    add("--seconds", type=float, default=1, help="for timing each row")
    arguments = parser.parse_args()
    if not arguments.tool.resolve().with_name("kernel-peers.so").exists():
        parser.error(f"kernel-peers.so is not beside {arguments.tool}")
    return arguments


def list_rows(
    bench: KernelBench, names: list[str], faults: list[str]
) -> Iterator[list[str]]:
    for name in names:
        try:
            if name == CODECS:
                yield from bench.measure_codecs()
            else:
                yield from bench.measure(CASES[name]())
        except (ToolError, WrongResult) as error:
            faults.append(f"{name}: {error}")
            yield [name, "not measured"]


def main() -> None:
    arguments = parse_arguments()
    faults: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = KernelBench(arguments, Path(scratch))
        print(
            f"{name_processor()}, `--target {arguments.target} --arith "
            f"{arguments.arith}`, Eigen with {bench.peers.describe()}."
        )
        print_table("Limits of one core", ["", "G a second"], bench.limits.list_rows())
        columns = ["Kernel", "Format", "G a second", "Eigen's", "Of Eigen"]
        columns += ["Of the f32 limit", "Of the int16 limit", "Of the bandwidth"]
        print_table("Kernels", columns, list_rows(bench, arguments.only, faults))
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
