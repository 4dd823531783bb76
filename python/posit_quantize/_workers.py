"""Carries tasks, and the files that they need, to an executor's workers."""

import os
import tempfile
import threading
import uuid
from collections import deque
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, Self

from . import _core
from ._errors import Error
from ._options import names_file, spell_command


@dataclass(frozen=True)
class _Parcel:
    """A file or a folder, and all that goes with it."""

    origin: str
    name: str
    files: dict[str, bytes] = field(repr=False)

    @classmethod
    def pack(cls, origin: str, files: Iterable[str]) -> Self:
        """`files` are relative to the folder that holds `origin`."""
        home, name = os.path.split(os.path.abspath(origin))
        return cls(origin, name, {f: Path(home, f).read_bytes() for f in files})

    def unpack(self, scratch: str) -> str:
        home = Path(tempfile.mkdtemp(dir=scratch))
        for name, contents in self.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_bytes(contents)
        return str(home / self.name)


def _pack_model(path: str) -> _Parcel:
    external = map(os.path.normpath, _core.list_external_files(os.fsencode(path)))
    return _Parcel.pack(path, [os.path.basename(path), *external])


def _pack_data(path: str) -> _Parcel:
    top = Path(os.path.abspath(path))
    files = [] if top.is_dir() else [top]
    for folder, _, names in os.walk(top, followlinks=True):
        files += filter(Path.is_file, (Path(folder, name) for name in names))
    return _Parcel.pack(path, (str(file.relative_to(top.parent)) for file in files))


def _pack_build(folder: str) -> _Parcel:
    top = Path(os.path.abspath(folder))
    files = [top / "manifest.json", top / "plan.json", *top.glob("lib*")]
    names = (f"{top.name}/{file.name}" for file in files if file.is_file())
    return _Parcel.pack(folder, names)


def _check_version(version: str) -> None:
    if version != _core.VERSION:
        raise Error(f"a worker has posit-quantize {_core.VERSION}, not {version}")


def _answer_sweep_task(
    version: str, model: _Parcel, options: dict[str, Any], task: bytes
) -> bytes:
    _check_version(version)
    with tempfile.TemporaryDirectory(prefix="posit-quantize-") as scratch:
        parcels = [model, *(v for v in options.values() if isinstance(v, _Parcel))]
        paths = {parcel.origin: parcel.unpack(scratch) for parcel in parcels}
        local = {
            keyword: paths[value.origin] if isinstance(value, _Parcel) else value
            for keyword, value in options.items()
        }
        words = spell_command("sweep", paths[model.origin], local)
        try:
            return _core.answer_sweep_task(words, task)
        except Error as error:
            message = str(error)
            for origin, path in paths.items():
                message = message.replace(path, origin)
            raise Error(message) from None


class _Loaded(threading.local):
    """What a worker's thread compiled for the last evaluation that it served."""

    job: str | None = None
    worker: _core.ShardWorker


_loaded = _Loaded()


def _answer_shard(
    version: str, job: str, parcels: tuple[_Parcel, _Parcel] | None, task: bytes
) -> bytes | None:
    """None asks for the task again, with the parcels."""
    _check_version(version)
    if _loaded.job != job:
        if parcels is None:
            return None
        with tempfile.TemporaryDirectory(prefix="posit-quantize-") as scratch:
            folder, model = (os.fsencode(parcel.unpack(scratch)) for parcel in parcels)
            _loaded.worker = _core.ShardWorker(folder, model)
        _loaded.job = job
    return _loaded.worker.answer(task)


class _Job(Protocol):
    def start(self, executor: Executor, task: bytes, again: bool) -> Future[Any]: ...


class SweepJob:
    """Each task carries the model and the data. They are read at the first."""

    def __init__(self, model: str, options: Mapping[str, Any]) -> None:
        self._model = model
        self._options = {
            keyword: value
            for keyword, value in options.items()
            if value is not None and keyword != "output"
        }

    @cached_property
    def _packed(self) -> tuple[_Parcel, dict[str, Any]]:
        options = dict(self._options)
        for keyword, value in options.items():
            if names_file("sweep", keyword):
                options[keyword] = _pack_data(os.fsdecode(value))
        return _pack_model(self._model), options

    def start(self, executor: Executor, task: bytes, again: bool) -> Future[Any]:
        return executor.submit(_answer_sweep_task, _core.VERSION, *self._packed, task)


class EvaluationJob:
    """Only the first few tasks carry the library and the model, unless one is asked."""

    def __init__(self, folder: str, model: str | None, first_tasks: int) -> None:
        self._folder = folder
        self._model = model
        self._first_tasks = first_tasks
        self._key = uuid.uuid4().hex

    @cached_property
    def _parcels(self) -> tuple[_Parcel, _Parcel]:
        model = self._model or os.fsdecode(_core.find_model(os.fsencode(self._folder)))
        return _pack_build(self._folder), _pack_model(model)

    def start(self, executor: Executor, task: bytes, again: bool) -> Future[Any]:
        self._first_tasks -= 1
        parcels = self._parcels if again or self._first_tasks >= 0 else None
        return executor.submit(_answer_shard, _core.VERSION, self._key, parcels, task)


class TaskQueue:
    """Gives answers in the order of the tasks, and cancels what is left at the end."""

    def __init__(self, executor: Executor, job: _Job) -> None:
        if not isinstance(executor, Executor):
            raise TypeError(
                f"expected a concurrent.futures.Executor, not {type(executor).__name__}"
                "; for a Dask client, pass client.get_executor()"
            )
        self._executor = executor
        self._job = job
        self._pending: deque[tuple[bytes, Future[Any]]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for _, future in self._pending:
            future.cancel()

    def submit(self, task: bytes) -> None:
        self._pending.append((task, self._job.start(self._executor, task, False)))

    def take_answer(self) -> bytes:
        task, future = self._pending[0]
        answer: bytes | None = future.result()
        if answer is None:
            future = self._job.start(self._executor, task, True)
            self._pending[0] = (task, future)
            return self.take_answer()
        self._pending.popleft()
        return answer
