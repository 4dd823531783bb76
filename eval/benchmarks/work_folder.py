"""Keeps finished measurements, each under a key made of all that it depends on."""

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Raise this with any change to how a kept figure is computed.
METHOD_VERSION = 1


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class WorkFolder:
    path: Path

    def folder(self, name: str, key: object, fill: Callable[[Path], object]) -> Path:
        """A folder that `fill` has written, now or in an earlier run."""
        described = json.dumps([METHOD_VERSION, key])
        digest = hashlib.sha256(described.encode()).hexdigest()[:16]
        finished = self.path / f"{name}-{digest}"
        unfinished = self.path / f"{finished.name}.unfinished"
        self.path.mkdir(parents=True, exist_ok=True)
        # Whoever needs the same entry waits for it, and does not repeat the work.
        with (self.path / f".{finished.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not finished.exists():
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir()
                (unfinished / "key.json").write_text(described)
                fill(unfinished)
                unfinished.rename(finished)
        return finished

    def value(self, name: str, key: object, measure: Callable[[Path], object]) -> Any:
        """What `measure` returns, by way of JSON. It is given a scratch folder."""

        def fill(folder: Path) -> None:
            scratch = folder / "scratch"
            scratch.mkdir()
            (folder / "value.json").write_text(json.dumps(measure(scratch)))
            shutil.rmtree(scratch)

        return json.loads((self.folder(name, key, fill) / "value.json").read_text())
