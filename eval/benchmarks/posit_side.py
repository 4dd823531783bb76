"""The measurements of posit-quantize. None shows it the test data, or reads its report."""

import json
import math
import re
import shutil
import zipfile
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from builds import VERDICT_SAMPLES, Model, run_tool
from library import Library
from scoring import Reference, Subject
from side_by_side import ErrorMeter, worst_decibels
from work_folder import WorkFolder, hash_file

SCALE_BITS = 16


def bits_per_weight(plan: dict[str, Any]) -> float:
    """The mean over a plan's weights, with their scales; NaN if it has none."""
    weights = bits = 0
    for tensor in plan["tensors"]:
        if tensor["kind"] != "weight":
            continue
        count = math.prod(tensor["shape"])
        weights += count
        if tensor["format"] == "fp32":
            bits += 32 * count
        elif posit := re.fullmatch(r"posit<(\d+),\d+>", tensor["format"]):
            bits += int(posit[1]) * count + SCALE_BITS * len(tensor["scales"])
        else:
            raise ValueError(f"the plan has the unknown format {tensor['format']}")
    return bits / weights if weights else math.nan


def repeat_samples(source: Path, copies: int, path: Path) -> None:
    """Streams, since this process's peak memory would count as the tool's."""
    npy = np.lib.format
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            with old.open(name) as array, new.open(name, "w", force_zip64=True) as out:
                if npy.read_magic(array) != (1, 0):
                    raise ValueError(f"{source}: {name} is not a version 1 array")
                shape, by_columns, dtype = npy.read_array_header_1_0(array)
                if by_columns:
                    raise ValueError(f"{source}: {name} is not row-major")
                header = {
                    "descr": dtype.str,
                    "fortran_order": False,
                    "shape": (copies * shape[0], *shape[1:]),
                }
                npy.write_array_header_1_0(out, header)
                start = array.tell()
                for _ in range(copies):
                    array.seek(start)
                    shutil.copyfileobj(array, out)


@dataclass(frozen=True)
class ToolMeasurement(ABC):
    subject: Subject
    tool: Path

    @abstractmethod
    def describe(self) -> str:
        """Tells this from every other measurement of the subject."""

    @abstractmethod
    def take(self, work: WorkFolder, scratch: Path) -> dict[str, Any]: ...

    @property
    def is_timed(self) -> bool:
        return False

    @property
    def calibration(self) -> Path:
        return self.subject.folder / "calib.npz"

    def __str__(self) -> str:
        return f"{self.subject.name}: {self.describe()}"

    def measure(self, work: WorkFolder) -> Any:
        key = [self.subject.key, hash_file(self.tool), self.describe()]
        name = f"{self.subject.name}-{type(self).__name__.lower()}"
        return work.value(name, key, lambda scratch: self.take(work, scratch))


@dataclass(frozen=True)
class Accuracy(ToolMeasurement):
    """The score of the compiled library, and its `bits` a weight."""

    options: tuple[str, ...]

    def describe(self) -> str:
        return " ".join(self.options) or "defaults"

    def take(self, work: WorkFolder, scratch: Path) -> dict[str, Any]:
        model = Model(self.subject.model, self.tool, scratch)
        data: list[object] = ["--calib", self.calibration]
        if "--max-drop" not in self.options:
            # Cuts short the tool's own comparison, which only a budget depends on.
            data += ["--eval", model.first_samples(VERDICT_SAMPLES)]
        folder = model.build(*data, *self.options)
        plan = json.loads((folder / "plan.json").read_text())
        score = Reference(self.subject, work).score(Library(folder).run)
        return {"bits": bits_per_weight(plan), **score}


@dataclass(frozen=True)
class Case(ToolMeasurement):
    """The dB of the worst output on the case's input; -inf for a wrong integer."""

    def describe(self) -> str:
        return "case"

    def take(self, work: WorkFolder, scratch: Path) -> dict[str, Any]:
        inputs = self.subject.folder / "input.npz"
        model = Model(self.subject.model, self.tool, scratch)
        actual = Library(model.build("--calib", inputs)).run(dict(np.load(inputs)))
        meters = []
        for name, [expected] in np.load(self.subject.folder / "expected.npz").items():
            if np.shape(expected) != actual[name].shape:
                raise ValueError(f"{name} has the wrong shape, {actual[name].shape}")
            if expected.dtype.kind != "f" and not np.array_equal(
                expected, actual[name]
            ):
                return {"decibels": -math.inf}
            meters.append(ErrorMeter())
            meters[-1].add(np.asarray(expected), actual[name])
        return {"decibels": worst_decibels(meters)}


@dataclass(frozen=True)
class Cost(ToolMeasurement):
    """The seconds and peak bytes of a default build, with its samples repeated."""

    copies: int

    @property
    def is_timed(self) -> bool:
        return self.copies == 1

    def describe(self) -> str:
        return f"cost with the samples {self.copies} times"

    def take(self, work: WorkFolder, scratch: Path) -> dict[str, Any]:
        data = scratch / "calib.npz"
        repeat_samples(self.calibration, self.copies, data)
        run = run_tool(
            self.tool, self.subject.model, "--calib", data, "-o", scratch / "out"
        )
        with np.load(self.calibration) as arrays:
            samples = self.copies * len(arrays[arrays.files[-1]])
        return {
            "seconds": run.seconds,
            "peak_bytes": run.peak_bytes,
            "samples": samples,
        }


@dataclass(frozen=True)
class Sweep(ToolMeasurement):
    """The seconds of a sweep."""

    formats: tuple[str, ...]

    @property
    def is_timed(self) -> bool:
        return True

    def describe(self) -> str:
        return f"sweep of {','.join(self.formats)}"

    def take(self, work: WorkFolder, scratch: Path) -> dict[str, Any]:
        options = ["--calib", self.calibration, "--formats", ",".join(self.formats)]
        run = run_tool(self.tool, "sweep", self.subject.model, *options, "--json")
        tables = [v for v in json.loads(run.output).values() if isinstance(v, list)]
        if not any(len(table) >= len(self.formats) for table in tables):
            raise ValueError("the sweep's JSON lacks an entry for each format")
        return {"seconds": run.seconds}
