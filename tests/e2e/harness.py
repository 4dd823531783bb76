"""Runs the programs as a user does, with ONNX Runtime as the reference.

Samples are a dict of arrays by ONNX name, each shaped (samples, tensor shape...).
"""

import functools
import json
import math
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import guard_pages
import jsonschema
import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("PQ_BUILD_DIR", ROOT / "build")).resolve() / "bin"
PACKAGES = BIN.with_name("python")


def execute(*command, status=0, cwd=None):
    """Runs a program, and checks its exit status."""
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, cwd=cwd, check=False)
    assert result.returncode == status, (
        f"{' '.join(words)} exited with {result.returncode}\n{result.stdout}{result.stderr}"
    )
    return result


def tool(*arguments, status=0, cwd=None):
    return execute(BIN / "posit-quantize", *arguments, status=status, cwd=cwd)


def refusal(*arguments, status=1):
    """Returns the message of a command that must fail with exactly one error."""
    result = tool(*arguments, status=status)
    assert result.stdout == ""
    assert result.stderr.count("error: ") == 1, result.stderr
    return result.stderr[result.stderr.index("error: ") :]


def make_model(nodes, inputs, outputs, weights=None, opset=17):
    """Builds a model.

    `inputs` maps a name to a shape (float32) or to a pair (NumPy type, shape).
    `outputs` lists names; ONNX Runtime and the importer each infer their shapes.
    """

    def declare(name, spec):
        typed = len(spec) == 2 and isinstance(spec[0], (type, np.dtype))
        dtype, shape = spec if typed else (np.float32, spec)
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return helper.make_tensor_value_info(name, element, shape)

    graph = helper.make_graph(
        nodes,
        "test",
        [declare(name, spec) for name, spec in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(v), k) for k, v in (weights or {}).items()],
    )
    opsets = [helper.make_opsetid("", opset)]
    model = helper.make_model(graph, opset_imports=opsets)
    model.ir_version = max(4, helper.find_min_ir_version_for(opsets))
    return model


def admit_non_finite(model):
    """Puts a Where that does nothing after each float input, so that NaN reaches the kernels."""
    graph = model.graph
    graph.initializer.append(numpy_helper.from_array(np.float32(-np.inf), "floor"))
    for declared in graph.input:
        if declared.type.tensor_type.elem_type != onnx.TensorProto.FLOAT:
            continue
        name, admitted = declared.name, f"admitted_{declared.name}"
        for node in graph.node:
            node.input[:] = [admitted if read == name else read for read in node.input]
        never = f"below_{name}"
        graph.node.insert(0, helper.make_node("Less", [name, "floor"], [never]))
        graph.node.insert(
            1, helper.make_node("Where", [never, "floor", name], [admitted])
        )
    return model


def save_model(model, path):
    onnx.save(model, path)
    return path


def save_samples(samples, path):
    np.savez(path, **samples)
    return path


def normal(*shape, scale=1.0, seed=0):
    """Repeatable float32 noise."""
    return (np.random.default_rng(seed).standard_normal(shape) * scale).astype(
        np.float32
    )


def random_samples(model, count=4, seed=0):
    """Noise for every input of a model whose inputs are float32; an open size is 1."""
    samples = {}
    for index, declared in enumerate(model.graph.input):
        shape = [dim.dim_value or 1 for dim in declared.type.tensor_type.shape.dim]
        samples[declared.name] = normal(count, *shape, seed=(seed, index))
    return samples


def run_reference(model, samples):
    """ONNX Runtime's outputs for a model, or for the path of one."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = (
        onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    )
    source = str(model) if isinstance(model, Path) else model.SerializeToString()
    session = onnxruntime.InferenceSession(
        source, options, providers=["CPUExecutionProvider"]
    )
    names = [output.name for output in session.get_outputs()]
    feeds = [
        {name: np.asarray(array) for name, array in zip(samples, arrays, strict=True)}
        for arrays in zip(*samples.values(), strict=True)
    ]
    results = [session.run(None, feed) for feed in feeds]
    return {
        name: np.stack([result[i] for result in results])
        for i, name in enumerate(names)
    }


def decibels(expected, actual):
    """Signal over error. Infinities and NaN must match exactly, and count for neither."""
    assert actual.shape == expected.shape
    assert actual.dtype == expected.dtype
    expected, actual = expected.astype(np.float64), actual.astype(np.float64)
    finite = np.isfinite(expected) & np.isfinite(actual)
    np.testing.assert_array_equal(actual[~finite], expected[~finite])
    signal = np.sum(expected[finite] ** 2)
    noise = np.sum((expected[finite] - actual[finite]) ** 2)
    if noise == 0:
        return math.inf
    return 10 * math.log10(signal / noise) if signal else -math.inf


def assert_close(expected, actual, floor):
    """Holds every output to `floor` dB."""
    assert list(actual) == list(expected)
    for name in expected:
        measured = decibels(expected[name], actual[name])
        assert measured >= floor, f"output {name}: {measured:.1f} dB, under {floor}"


def parse_json(text):
    """Unlike json.loads, refuses NaN and Infinity, which are not JSON."""

    def refuse(word):
        raise ValueError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


@functools.cache
def load_schema(name):
    schema = parse_json((ROOT / f"docs/schemas/{name}.schema.json").read_text())
    return jsonschema.Draft202012Validator(schema)


@functools.lru_cache(maxsize=8)
def validate(name, text):
    load_schema(name).validate(parse_json(text))


def read_document(folder, name):
    """A plan or a report, which must follow its schema."""
    text = (folder / f"{name}.json").read_text()
    validate(name, text)
    return parse_json(text)


@dataclass
class Build:
    """An output folder, and what the command printed as it wrote it."""

    folder: Path
    stdout: str = ""
    stderr: str = ""

    @property
    def report(self):
        return read_document(self.folder, "report")

    @property
    def plan(self):
        return read_document(self.folder, "plan")

    def run(self, samples):
        with tempfile.TemporaryDirectory() as scratch:
            source = save_samples(samples, Path(scratch, "input.npz"))
            result = Path(scratch, "output.npz")
            tool("run", self.folder, "--input", source, "--output", result)
            self.check_guard_pages(samples)
            with np.load(result) as arrays:
                return dict(arrays)

    def export(self):
        """The path of the quantized network as ONNX."""
        path = self.folder.with_name("exported.onnx")
        tool("export", self.folder, "-o", path)
        return path

    def check_guard_pages(self, samples):
        if guard_pages.runs_here(guard_pages.read_manifest(self.folder)):
            first = {name: array[0] for name, array in samples.items()}
            guard_pages.get_status(self.folder, first)


def quantize(model_path, folder, *options):
    result = tool(model_path, "-o", folder, "--verbose", *options)
    return Build(Path(folder), result.stdout, result.stderr)


def compile_model(model, scratch, *options, calibration=None):
    """Saves a model in a new folder under `scratch`, and quantizes it there."""
    home = Path(tempfile.mkdtemp(dir=scratch))
    if calibration is not None:
        options += ("--calib", save_samples(calibration, home / "calib.npz"))
    return quantize(save_model(model, home / "model.onnx"), home / "out", *options)


def check_model(model, scratch, number_format="fp32", floor=80, samples=None):
    """Compiles a model, calibrated on `samples`, and holds it to ONNX Runtime on them."""
    if samples is None:
        samples = random_samples(model)
    build = compile_model(
        model, scratch, "--format", number_format, calibration=samples
    )
    assert_close(run_reference(model, samples), build.run(samples), floor)
    return build


def snapshot(folder):
    """Everything under a folder, hidden or not, with the bytes of each file."""
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }
