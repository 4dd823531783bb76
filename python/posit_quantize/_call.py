"""One call of a command: its temporary files, its warnings and its errors."""

import json
import os
import tempfile
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from types import TracebackType
from typing import Any, Protocol, Self, TypeAlias

from ._data import Data, Shapes, write_samples
from ._errors import Error, QuantizeWarning
from ._options import spell_command
from ._results import Result


class ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


Model: TypeAlias = str | os.PathLike[str] | bytes | ModelProto
# Hears the step, and that so many of its parts are done of a total, which may be 0.
Progress: TypeAlias = Callable[[str, int, int], object]


class Call:
    """What is given in memory goes to a temporary file, which messages call <name>."""

    def __init__(self, command: str, progress: Progress | None = None) -> None:
        self.model_bytes: bytes | None = None
        self._command = command
        self._progress = progress
        self._scratch = tempfile.TemporaryDirectory(prefix="posit-quantize-")
        self._aliases: dict[str, str] = {}
        self._unwritten: dict[str, Data] = {}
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

    def get_aliases(self) -> list[tuple[bytes, str]]:
        return [(os.fsencode(path), alias) for path, alias in self._aliases.items()]

    def hide_paths(self, text: str) -> str:
        for path, alias in self._aliases.items():
            text = text.replace(path, alias)
        return text

    def _reserve(self, name: str, suffix: str) -> str:
        path = os.path.join(self._scratch.name, name + suffix)
        self._aliases[path] = f"<{name}>"
        return path

    def place_model(self, model: Model) -> str:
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
        path = self._reserve("model", ".onnx")
        Path(path).write_bytes(self.model_bytes)
        return path

    def place_data(self, name: str, data: Data | None) -> str | None:
        """Only chooses the path. `prepare` writes the file."""
        if data is None:
            return None
        if isinstance(data, str | bytes | os.PathLike):
            return os.fsdecode(data)
        for path, earlier in self._unwritten.items():
            if data is earlier:
                return path
        path = self._reserve(name, ".npz")
        self._unwritten[path] = data
        return path

    def prepare(
        self,
        path: str,
        options: Mapping[str, Any],
        list_inputs: Callable[[list[bytes]], Shapes],
    ) -> list[bytes]:
        """Returns the arguments. They are checked before an iterable is used up."""
        words = spell_command(self._command, path, options)
        if self._unwritten:
            shapes = list_inputs(words)
            for file, data in self._unwritten.items():
                write_samples(data, self._aliases[file], shapes, Path(file))
        return words

    def make_result(self, printed: tuple[str, str]) -> Result:
        document, text = map(self.hide_paths, printed)
        return Result(json.loads(document), text)
