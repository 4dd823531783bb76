"""Calls a library with a forbidden page at each end of every buffer."""

import functools
import json
import math
import subprocess
import tempfile
from pathlib import Path

import ml_dtypes  # noqa: F401 - it gives NumPy the name "bfloat16"
import numpy as np

SCRATCH = tempfile.TemporaryDirectory()


@functools.cache
def compile_caller():
    program = Path(SCRATCH.name, "guarded_call")
    source = Path(__file__).with_name("guarded_call.c")
    subprocess.run(["cc", "-O1", source, "-o", program], check=True)
    return program


def read_manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def runs_here(manifest):
    triple = manifest["target"]["triple"]
    return triple.startswith("x86_64") and "linux" in triple


def count_bytes(tensor):
    return math.prod(tensor["shape"]) * np.dtype(tensor["type"]).itemsize


def call(folder, sample, manifest=None):
    """Returns the finished process, which prints the status. An absent input is zeros."""
    manifest = manifest or read_manifest(folder)
    name, inputs = manifest["name"], manifest["inputs"]
    sizes = [manifest["memory"]["arena_bytes"], len(inputs)]
    sizes += map(count_bytes, inputs + manifest["outputs"])
    given = b"".join(
        np.asarray(sample[tensor["name"]]).astype(tensor["type"]).tobytes()
        if tensor["name"] in sample
        else bytes(count_bytes(tensor))
        for tensor in inputs
    )
    command = [compile_caller(), folder / f"lib{name}.so", f"{name}_invoke"]
    command += map(str, sizes)
    return subprocess.run(command, input=given, capture_output=True, check=False)


def get_status(folder, sample):
    process = call(folder, sample)
    assert process.returncode == 0, "the library strays, or reads what it never wrote"
    return int(process.stdout)


def call_sized(folder, sizes, inputs, outputs):
    """Returns the status. Each buffer is as large as its array, and no larger."""
    manifest = read_manifest(folder)
    name = manifest["name"]
    words = [manifest["memory"]["arena_bytes"], len(inputs)]
    words += [*(array.nbytes for array in [*inputs, *outputs]), "at", *sizes]
    command = [compile_caller(), folder / f"lib{name}.so", f"{name}_invoke_sized"]
    given = b"".join(array.tobytes() for array in inputs)
    command += map(str, words)
    process = subprocess.run(command, input=given, capture_output=True, check=False)
    assert process.returncode == 0, f"the library strays at sizes {sizes}"
    return int(process.stdout)
