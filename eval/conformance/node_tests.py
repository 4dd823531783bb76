"""Runs ONNX's own node tests through posit-quantize, and counts the verdicts.

An input becomes a constant only when the importer asks for that, so the kernels
compute on the tests' data. The exit status is 1 if any test is wrong or crashes.
"""

import argparse
import ctypes
import json
import mmap
import os
import re
import signal
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import numpy_helper

Array = NDArray[Any]

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
DEFAULT_TOOL = Path(__file__).resolve().parents[2] / "build/bin/posit-quantize"
TIMEOUT_SECONDS = 300
# (rtol, atol). A half is rounded after every op in ONNX's reference, and once here.
TOLERANCES = {"float16": (1e-2, 1e-3), "bfloat16": (2e-2, 1e-2)}
# Of each length that depends on the data, unless its graph has one.
BOUND = 32
DEFAULT_TOLERANCE = (1e-3, 1e-5)
NEEDS_CONSTANT = re.compile(r"input '(.*?)' must be (?:one )?constant")
# The stored answers of these are not what an exporter means (docs/operators.md), so
# they are held to ONNX Runtime's.
HELD_TO_RUNTIME = {
    "test_resize_downsample_scales_cubic_align_corners",
    "test_resize_downsample_scales_linear_align_corners",
}


class Verdict(StrEnum):
    PASSED = "passed"
    REFUSED = "refused"
    WRONG = "wrong"
    CRASHED = "crashed"


@dataclass
class Failure(Exception):
    verdict: Verdict
    reason: str


def read_value(file: Path, declared: onnx.TypeProto) -> list[Array]:
    """A library has an output for each element of a sequence or an optional."""
    if declared.HasField("tensor_type"):
        return [numpy_helper.to_array(onnx.load_tensor(file))]
    if declared.HasField("sequence_type"):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(file.read_bytes()))
    held = numpy_helper.to_optional(onnx.OptionalProto.FromString(file.read_bytes()))
    return held if isinstance(held, list) else [np.asarray(held)]


def read_tensors(
    folder: Path, role: str, values: Sequence[onnx.ValueInfoProto]
) -> list[Array]:
    return [
        array
        for index, value in enumerate(values)
        for array in read_value(folder / f"{role}_{index}.pb", value.type)
    ]


def find_sources(graph: onnx.GraphProto, names: list[str]) -> set[str]:
    """The graph's inputs on whose values, not merely shapes, some tensors depend."""
    needed = set(names)
    for node in reversed(graph.node):
        if node.op_type not in ("Shape", "Size") and needed & set(node.output):
            needed.update(node.input[:1] if node.op_type == "CastLike" else node.input)
    return needed & {declared.name for declared in graph.input}


def is_float(array: Array) -> bool:
    return "float" in array.dtype.name


class NodeTest:
    def __init__(self, folder: Path, tool: Path, arithmetic: str, output: Path) -> None:
        self.model = folder / "model.onnx"
        self.data = folder / "test_data_set_0"
        self.tool = tool
        self.arithmetic = arithmetic
        self.output = output
        self.graph = onnx.load(self.model).graph
        self.bound: set[str] = set()

    def read_inputs(self) -> dict[str, Array]:
        names = [declared.name for declared in self.graph.input]
        arrays = read_tensors(self.data, "input", self.graph.input)
        return dict(zip(names, arrays, strict=True))

    def read_expected(self) -> list[Array]:
        if self.model.parent.name not in HELD_TO_RUNTIME:
            return read_tensors(self.data, "output", self.graph.output)
        session = onnxruntime.InferenceSession(self.model)
        return list(session.run(None, self.read_inputs()))

    def get_options(self) -> list[str]:
        """Pins the sizes that the model leaves open, and the bound inputs."""
        if not all(i.type.HasField("tensor_type") for i in self.graph.input):
            return []
        options = []
        for name, array in self.read_inputs().items():
            if array.ndim and array.size:
                options += ["--shape", f"{name}={'x'.join(map(str, array.shape))}"]
            if name in self.bound:
                values = array.astype(np.float64) if is_float(array) else array
                text = ",".join(str(value).lower() for value in values.ravel().tolist())
                options += ["--const", f"{name}={text}"]
        return options

    def build(self, number_format: str) -> None:
        while True:
            command = [str(self.tool), str(self.model), "-o", str(self.output)]
            command += ["--format", number_format, *self.get_options()]
            command += ["--arith", self.arithmetic, "--bound", str(BOUND)]
            try:
                result = subprocess.run(
                    command, capture_output=True, timeout=TIMEOUT_SECONDS, check=False
                )
            except subprocess.TimeoutExpired:
                raise Failure(Verdict.CRASHED, "the compiler hangs") from None
            if result.returncode == 0:
                return
            log = result.stderr.decode(errors="replace")
            message = log.partition("error: ")[2].strip()
            if result.returncode != 1 or not message or "internal error" in message:
                raise Failure(Verdict.CRASHED, f"status {result.returncode}: {log}")
            wanted = find_sources(self.graph, NEEDS_CONSTANT.findall(message))
            if wanted <= self.bound:
                raise Failure(Verdict.REFUSED, message)
            self.bound |= wanted

    def run(self, expected: list[Array]) -> list[Array]:
        manifest = json.loads((self.output / "manifest.json").read_text())
        given = self.read_inputs() | {"random_seed": np.zeros((), np.uint64)}
        inputs = [np.array(given[spec["name"]]) for spec in manifest["inputs"]]
        specs = manifest["outputs"]
        outputs = [allocate_shared(np.empty(s["shape"], s["type"])) for s in specs]
        arena = invoke(self.output / "libmodel.so", inputs, outputs)
        sizes = arena[: 8 * len(manifest.get("sizes", []))].view(np.int64)
        shapes = [find_shape(spec, sizes) for spec in specs]
        found = [(s["type"], shape) for s, shape in zip(specs, shapes, strict=True)]
        if "classes" in manifest:
            names = np.array(manifest["classes"], object)
            return [names[output] for output in outputs]
        wanted = [(array.dtype.name, array.shape) for array in expected]
        if found != wanted:
            raise Failure(Verdict.WRONG, f"the outputs are {found}, not {wanted}")
        return [
            output.ravel()[: like.size].reshape(like.shape)
            for output, like in zip(outputs, expected, strict=True)
        ]

    def is_random(self) -> bool:
        kinds = [node.op_type for node in self.graph.node]
        return any(kind.startswith(("Random", "Bernoulli")) for kind in kinds)


def find_shape(spec: dict[str, Any], sizes: Array) -> tuple[int, ...]:
    """Evaluates the extents of a manifest, such as "3, min(s0[0..9], 4)"."""
    if "extents" not in spec:
        return tuple(spec["shape"])
    text = re.sub(r"s(\d+)\[.*?\]", lambda s: str(sizes[int(s[1])]), spec["extents"])
    return tuple(eval(text.replace("/", "//") + ",", {"__builtins__": {"min": min}}))


def allocate_shared(like: Array) -> Array:
    """An array that a child process can fill. Bytes that it skips will not pass."""
    memory = mmap.mmap(-1, max(like.nbytes, 1))
    memory.write(b"\xa5" * like.nbytes)
    return np.frombuffer(memory, like.dtype, like.size).reshape(like.shape)


def get_addresses(arrays: list[Array]) -> ctypes.Array[ctypes.c_void_p]:
    return (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))


def invoke(path: Path, inputs: list[Array], outputs: list[Array]) -> Array:
    """Returns the arena. The call is in a child, so that a crash is only a verdict."""
    manifest = json.loads(path.with_name("manifest.json").read_text())
    arena = allocate_shared(np.empty(manifest["memory"]["arena_bytes"], np.uint8))
    child = os.fork()
    if child == 0:
        status = 255
        try:
            signal.alarm(TIMEOUT_SECONDS)
            library = ctypes.CDLL(str(path))
            status = library.model_invoke(
                ctypes.c_void_p(arena.ctypes.data),
                get_addresses(inputs),
                get_addresses(outputs),
            )
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status != 0:
        verdict = Verdict.CRASHED if status < 0 else Verdict.WRONG
        raise Failure(verdict, f"the library ends with status {status}")
    return arena


def require(holds: Array, expected: Array, actual: Array) -> None:
    if not np.all(holds):
        first = np.flatnonzero(~holds)[0]
        raise Failure(
            Verdict.WRONG,
            f"{np.count_nonzero(~holds)} of {holds.size} elements differ; element "
            f"{first} is {actual.flat[first]}, not {expected.flat[first]}",
        )


def check_values(expected: Array, actual: Array) -> None:
    if not is_float(expected):
        return require(np.asarray(actual == expected), expected, actual)
    rtol, atol = TOLERANCES.get(expected.dtype.name, DEFAULT_TOLERANCE)
    expected, actual = expected.astype(np.float64), actual.astype(np.float64)
    close = np.isclose(actual, expected, rtol, atol, equal_nan=True)
    return require(np.asarray(close), expected, actual)


def check_draws(expected: Array, actual: Array) -> None:
    """ONNX fixes no generator, so only the values that can be drawn are known."""
    require(np.isin(actual, np.array([0, 1], actual.dtype)), expected, actual)


def check_no_new_nan(expected: Array, actual: Array) -> None:
    if is_float(expected):
        expected, actual = expected.astype(np.float64), actual.astype(np.float64)
        require(np.asarray(np.isnan(expected) | ~np.isnan(actual)), expected, actual)


def judge(
    tool: Path, arithmetic: str, number_format: str, folder: Path
) -> tuple[Verdict, str]:
    with tempfile.TemporaryDirectory() as scratch:
        test = NodeTest(folder, tool, arithmetic, Path(scratch, "out"))
        try:
            test.build("fp32")
            expected = test.read_expected()
            for pair in zip(expected, test.run(expected), strict=True):
                (check_draws if test.is_random() else check_values)(*pair)
        except Failure as failure:
            return failure.verdict, failure.reason
        try:
            if number_format != "fp32":
                test.build(number_format)
                for pair in zip(expected, test.run(expected), strict=True):
                    check_no_new_nan(*pair)
        except Failure as failure:
            crashed = failure.verdict == Verdict.CRASHED
            verdict = Verdict.CRASHED if crashed else Verdict.WRONG
            return verdict, f"with --format {number_format}: {failure.reason}"
    return Verdict.PASSED, ""


def summarize_refusal(message: str) -> str:
    """The first problem in a message, without the names that differ among tests."""
    lines = message.splitlines()
    problem = lines[1] if lines[0].endswith("problems:") else lines[0]
    return re.sub(r" ?'.*?'", "", problem.strip().removeprefix("cannot read"))


def parse_share(text: str) -> tuple[int, int]:
    index, count = map(int, text.split("/"))
    if not 1 <= index <= count:
        raise ValueError(text)
    return index, count


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--filter", type=re.compile, default="", help="a regex that names must hold")
    add("--share", type=parse_share, default="1/1", help="I/N: the Ith of N parts")
    add("--jobs", type=int, default=os.cpu_count(), help="tests to run at once")
    add("--format", default="fp32", help="also run in this format what passes")
    add("--arith", default="float", help="the arithmetic of every build")
    add("--tests", type=Path, default=NODE_TESTS, help="the folder of tests")
    add("--tool", type=Path, default=DEFAULT_TOOL, help="the path of posit-quantize")
    add("--verbose", action="store_true", help="print every test's verdict")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    index, count = arguments.share
    folders = [
        model.parent
        for model in sorted(arguments.tests.glob("*/model.onnx"))
        if arguments.filter.search(model.parent.name)
        and zlib.crc32(model.parent.name.encode()) % count == index - 1
    ]
    if not folders:
        sys.exit("error: no test is selected")

    verdicts: Counter[Verdict] = Counter()
    refusals: Counter[str] = Counter()
    with ProcessPoolExecutor(arguments.jobs) as pool:
        settings = (arguments.tool, arguments.arith, arguments.format)
        results = pool.map(partial(judge, *settings), folders)
        for folder, (verdict, reason) in zip(folders, results, strict=True):
            verdicts[verdict] += 1
            if verdict == Verdict.REFUSED:
                reason = summarize_refusal(reason)
                refusals[reason] += 1
            if arguments.verbose or verdict in (Verdict.WRONG, Verdict.CRASHED):
                print(f"{verdict:8} {folder.name} {reason}".rstrip(), flush=True)

    for reason, tests in refusals.most_common():
        print(f"{tests:5} refused: {reason.lstrip(': ')}")
    print(", ".join(f"{verdicts[verdict]} {verdict}" for verdict in Verdict))
    return int(verdicts[Verdict.WRONG] + verdicts[Verdict.CRASHED] > 0)


if __name__ == "__main__":
    sys.exit(main())
