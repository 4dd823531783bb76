"""One call of a command: its data in memory, its warnings and its errors."""

import json
import os
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from types import TracebackType
from typing import Any, Protocol, Self, TypeAlias

from . import _core
from ._data import Data, StoredArrays, add_arrays, read_samples
from ._errors import Error, QuantizeWarning
from ._options import parse_command
from ._results import Result
from ._workers import TaskQueue


class ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


Model: TypeAlias = str | os.PathLike[str] | bytes | ModelProto
# Is given the step, how many of its parts are done, and their total, which may be 0.
Progress: TypeAlias = Callable[[str, int, int], object]


class Call:
    """Messages call what is given in memory <model>, <calib> and so on."""

    def __init__(self, progress: Progress | None = None) -> None:
        self.model_alias = ""
        self.model_bytes: bytes | None = None
        self.arrays: dict[str, StoredArrays] = {}
        self._progress = progress
        self._scratch = tempfile.TemporaryDirectory(prefix="posit-quantize-")
        self._model_path = os.path.join(self._scratch.name, "model.onnx")
        self._warnings: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._scratch.cleanup()
        if isinstance(error, Error) and error.args:
            error.args = (self.hide_paths(str(error.args[0])), *error.args[1:])
        for message in self._warnings:
            warnings.warn(self.hide_paths(message), QuantizeWarning, stacklevel=3)

    def advance(self, step: str, done: int, total: int) -> None:
        if self._progress:
            self._progress(self.hide_paths(step), done, total)

    def warn(self, message: str) -> None:
        self._warnings.append(message)

    def hide_paths(self, text: str) -> str:
        return text.replace(self._model_path, self.model_alias)

    def place_model(self, model: Model) -> str:
        """Returns its path. A model in memory goes to a temporary file."""
        if isinstance(model, str | os.PathLike):
            return os.fspath(model)
        if isinstance(model, bytes | bytearray | memoryview):
            self.model_bytes = bytes(model)
        elif hasattr(model, "SerializeToString"):
            self.model_bytes = model.SerializeToString()
        else:
            raise TypeError(
                "the model must be a path, bytes or an onnx.ModelProto, "
                f"not {type(model).__name__}"
            )
        self.model_alias = "<model>"
        Path(self._model_path).write_bytes(self.model_bytes)
        return self._model_path

    def parse(
        self, name: str, path: str, options: dict[str, Any], **data: Data | None
    ) -> _core.Command:
        """Adds `data` to `options`, which are checked before an iterable is used up."""
        unread: dict[int, tuple[str, Data]] = {}
        for keyword, value in data.items():
            if value is None or isinstance(value, str | bytes | os.PathLike):
                options[keyword] = value
            else:
                # One object may serve twice, and is read once.
                options[keyword], _ = unread.setdefault(
                    id(value), (f"<{keyword}>", value)
                )
        command = parse_command(name, path, options)
        shapes = command.list_inputs() if unread else {}
        for alias, value in unread.values():
            self.arrays[alias] = read_samples(value, alias, shapes)
        add_arrays(command, self.arrays)
        return command

    def execute(
        self, command: _core.Command, queue: TaskQueue | None = None
    ) -> tuple[Result, str, str]:
        """Also returns the folder of a build, and the budgets that it missed."""
        document, text, folder, missed = command.execute(self, queue)
        return (
            Result(json.loads(self.hide_paths(document)), self.hide_paths(text)),
            folder,
            missed,
        )
