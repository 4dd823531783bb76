"""Carries tasks, and the files that they need, to an executor's workers."""

import os
import tempfile
import threading
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from . import _core
from ._data import StoredArrays, add_arrays
from ._errors import Error
from ._options import names_file, parse_command


@dataclass(frozen=True)
class _Bundle:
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


def _pack_model(path: str) -> _Bundle:
    external = map(os.path.normpath, _core.list_external_files(os.fsencode(path)))
    return _Bundle.pack(path, [os.path.basename(path), *external])


def _pack_data(path: str) -> _Bundle:
    top = Path(os.path.abspath(path))
    files = [] if top.is_dir() else [top]
    for folder, _, names in os.walk(top, followlinks=True):
        files += filter(Path.is_file, (Path(folder, name) for name in names))
    return _Bundle.pack(path, (str(file.relative_to(top.parent)) for file in files))


def _pack_build(folder: str) -> _Bundle:
    top = Path(os.path.abspath(folder))
    files = [top / "manifest.json", top / "plan.json", *top.glob("lib*")]
    names = (f"{top.name}/{file.name}" for file in files if file.is_file())
    return _Bundle.pack(folder, names)


def _check_version(version: str) -> None:
    if version != _core.VERSION:
        raise Error(f"a worker has posit-quantize {_core.VERSION}, not {version}")


def _answer_sweep_task(
    version: str,
    model: _Bundle,
    options: dict[str, Any],
    arrays: dict[str, StoredArrays],
    task: bytes,
) -> bytes:
    _check_version(version)
    with tempfile.TemporaryDirectory(prefix="posit-quantize-") as scratch:
        bundles = [model, *(v for v in options.values() if isinstance(v, _Bundle))]
        paths = {bundle.origin: bundle.unpack(scratch) for bundle in bundles}
        local = {
            keyword: paths[value.origin] if isinstance(value, _Bundle) else value
            for keyword, value in options.items()
        }
        command = parse_command("sweep", paths[model.origin], local)
        add_arrays(command, arrays)
        try:
            return command.answer_sweep_task(task)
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
    version: str, job: str, bundles: tuple[_Bundle, _Bundle] | None, task: bytes
) -> bytes | None:
    """None asks for the task again, with the bundles."""
    _check_version(version)
    if _loaded.job != job:
        if bundles is None:
            return None
        with tempfile.TemporaryDirectory(prefix="posit-quantize-") as scratch:
            folder, model = (os.fsencode(bundle.unpack(scratch)) for bundle in bundles)
            _loaded.worker = _core.ShardWorker(folder, model)
        _loaded.job = job
    return _loaded.worker.answer(task)


@dataclass
class SweepJob:
    """Each task carries the model and the data. They are read at the first."""

    model: str
    options: Mapping[str, Any]
    arrays: dict[str, StoredArrays]

    @cached_property
    def _packed(self) -> tuple[_Bundle, dict[str, Any], dict[str, StoredArrays]]:
        options = {**self.options, "output": None}
        for keyword, value in options.items():
            if names_file("sweep", keyword) and value and value not in self.arrays:
                options[keyword] = _pack_data(os.fsdecode(value))
        return _pack_model(self.model), options, self.arrays

    def start(self, executor: Executor, task: bytes, again: bool) -> Future[Any]:
        return executor.submit(_answer_sweep_task, _core.VERSION, *self._packed, task)


@dataclass
class EvaluationJob:
    """Only the first few tasks carry the library and the model, unless one is asked."""

    folder: str
    model: str | None
    first_tasks: int
    key: str = field(default_factory=lambda: uuid.uuid4().hex)

    @cached_property
    def _bundles(self) -> tuple[_Bundle, _Bundle]:
        model = self.model or os.fsdecode(_core.find_model(os.fsencode(self.folder)))
        return _pack_build(self.folder), _pack_model(model)

    def start(self, executor: Executor, task: bytes, again: bool) -> Future[Any]:
        self.first_tasks -= 1
        bundles = self._bundles if again or self.first_tasks >= 0 else None
        return executor.submit(_answer_shard, _core.VERSION, self.key, bundles, task)


@dataclass
class TaskQueue:
    """Gives answers in the order of the tasks."""

    executor: Executor
    job: SweepJob | EvaluationJob
    shard_size: int | None
    max_pending: int
    pending: deque[tuple[bytes, Future[Any]]] = field(default_factory=deque)

    def submit(self, task: bytes) -> None:
        self.pending.append((task, self.job.start(self.executor, task, False)))

    def take_answer(self) -> bytes:
        task, future = self.pending[0]
        answer: bytes | None = future.result()
        if answer is None:
            future = self.job.start(self.executor, task, True)
            self.pending[0] = (task, future)
            return self.take_answer()
        self.pending.popleft()
        return answer


@contextmanager
def open_queue(
    executor: Executor | None,
    job: SweepJob | EvaluationJob,
    shard_size: int | None = None,
    max_pending: int = 1,
) -> Iterator[TaskQueue | None]:
    """Gives None for no executor. Cancels the tasks that are left at the end."""
    if not isinstance(executor, Executor | None):
        raise TypeError(
            f"expected a concurrent.futures.Executor, not {type(executor).__name__}"
            "; for a Dask client, pass client.get_executor()"
        )
    queue = (
        None if executor is None else TaskQueue(executor, job, shard_size, max_pending)
    )
    try:
        yield queue
    finally:
        for _, future in queue.pending if queue else ():
            future.cancel()
