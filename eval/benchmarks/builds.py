"""Runs posit-quantize on a model, and measures what the run costs."""

import json
import os
import shlex
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

NOISE_SAMPLES = 32
# These cut short the tool's own comparison. A verdict from fewer could be chance,
# and would then change the plan.
VERDICT_SAMPLES = 32


class ToolError(Exception):
    """The command did not exit with 0."""


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float
    # Linux starts a child's peak at its parent's, so the caller must stay small.
    peak_bytes: int


def run_tool(*command: object) -> Run:
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(words, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode != 0:
            raise ToolError(
                f"{shlex.join(words)} ended with status {process.returncode}\n"
                + errors.read().rstrip()
            )
        return Run(output.read(), seconds, usage.ru_maxrss * 1024)


def name_model(model: Path) -> str:
    return model.resolve().parent.name if model.stem == "model" else model.stem


class Model:
    """An ONNX file, whose samples and builds are made within `scratch`."""

    def __init__(self, path: Path, tool: Path, scratch: Path) -> None:
        self.path, self.name, self.tool = path, name_model(path), tool
        self.scratch = Path(tempfile.mkdtemp(dir=scratch))

    @cached_property
    def calibration(self) -> Path:
        """The calib.npz beside it, or else noise from 0 to 1, with open sizes of 1."""
        if self.path.with_name("calib.npz").exists():
            return self.path.with_name("calib.npz")
        found = json.loads(run_tool(self.tool, "inspect", self.path, "--json").output)
        generator = np.random.default_rng(0)
        arrays: dict[str, Any] = {}
        for spec in found["inputs"]:
            shape = [size if isinstance(size, int) else 1 for size in spec["shape"]]
            noise = generator.random([NOISE_SAMPLES, *shape])
            arrays[spec["name"]] = noise.astype(spec["type"])
        np.savez(self.scratch / "noise.npz", **arrays)
        return self.scratch / "noise.npz"

    def first_samples(self, count: int) -> Path:
        path = self.scratch / f"first-{count}.npz"
        if not path.exists():
            with np.load(self.calibration) as arrays:
                first: dict[str, Any] = {name: arrays[name][:count] for name in arrays}
            np.savez(path, **first)
        return path

    def build(self, *options: object) -> Path:
        """An output folder, made with none of the tool's own baselines."""
        # The loader would hand back the old code for a path that it has seen.
        folder = Path(tempfile.mkdtemp(dir=self.scratch), "out")
        run_tool(self.tool, self.path, "-o", folder, "--compare", "none", *options)
        return folder
