"""Holds any way of running a model to ONNX Runtime's FP32, on the model's test data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from library import Tensors
from side_by_side import ErrorMeter, open_session, worst_decibels
from tasks import Task
from work_folder import WorkFolder, hash_file

Runner = Callable[[Tensors], Tensors]


@dataclass(frozen=True)
class Subject:
    """A folder with model.onnx and its data."""

    folder: Path
    task: Task | None = None
    is_transformer: bool = False

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    @cached_property
    def key(self) -> object:
        """Every file counts, since weights may lie beside the model."""
        files = sorted(path for path in self.folder.iterdir() if path.is_file())
        hashes = {path.name: hash_file(path) for path in files}
        return [hashes, self.task and self.task.name, onnxruntime.__version__]


def read_feeds(data: Path, session: Any) -> list[Tensors]:
    """An array of its input's own rank has the batch axis for counting samples."""
    columns = {}
    with np.load(data) as arrays:
        for spec in session.get_inputs():
            array = arrays[spec.name]
            columns[spec.name] = (
                array[:, None] if array.ndim == len(spec.shape) else array
            )
    return [
        {name: np.asarray(array) for name, array in zip(columns, row, strict=True)}
        for row in zip(*columns.values(), strict=True)
    ]


def session_runner(session: Any) -> Runner:
    names = [spec.name for spec in session.get_outputs()]
    return lambda sample: dict(zip(names, session.run(names, sample), strict=True))


class Reference:
    """FP32's outputs, which are computed once and stay on disk: they can be gigabytes."""

    def __init__(self, subject: Subject, work: WorkFolder) -> None:
        self.subject = subject
        session = open_session(subject.model)
        self.samples = read_feeds(subject.folder / "test.npz", session)
        folder = work.folder(
            f"{subject.name}-outputs",
            subject.key,
            lambda folder: self._record(session_runner(session), folder),
        )
        self.outputs = {
            spec.name: np.load(folder / f"{index}.npy", mmap_mode="r")
            for index, spec in enumerate(session.get_outputs())
        }

    def _record(self, run: Runner, folder: Path) -> None:
        files = [
            np.lib.format.open_memmap(
                folder / f"{index}.npy",
                "w+",
                array.dtype,
                (len(self.samples), *array.shape),
            )
            for index, array in enumerate(run(self.samples[0]).values())
        ]
        for index, sample in enumerate(self.samples):
            for file, array in zip(files, run(sample).values(), strict=True):
                file[index] = array
        for file in files:
            file.flush()

    def score(self, run: Runner) -> dict[str, Any]:
        """The dB of the worst output, and the task's observations on both sides."""
        decibels, readings = self._compare(run, range(len(self.samples)))
        result: dict[str, Any] = {"decibels": decibels}
        if task := self.subject.task:
            for side, values in zip(("fp32", "observations"), readings, strict=True):
                result[side] = task.observe(values, self.subject.folder).tolist()
        return result

    def closeness(self, run: Runner, indices: Sequence[int]) -> float:
        """The dB, on some samples, of what the task reads, or else of the worst output."""
        decibels, readings = self._compare(run, indices)
        if not self.subject.task:
            return decibels
        meter = ErrorMeter()
        meter.add(*readings)
        return meter.decibels

    def _compare(self, run: Runner, indices: Sequence[int]) -> tuple[float, list[Any]]:
        meters = {name: ErrorMeter() for name in self.outputs}
        first = next(iter(self.outputs))
        fp32_readings, readings = [], []
        for index in indices:
            sample = self.samples[index]
            actual = run(sample)
            for name, meter in meters.items():
                meter.add(self.outputs[name][index], actual[name])
            if task := self.subject.task:
                fp32_readings.append(task.read(sample, self.outputs[first][index]))
                readings.append(task.read(sample, actual[first]))
        return worst_decibels(meters.values()), [
            np.array(fp32_readings),
            np.array(readings),
        ]
