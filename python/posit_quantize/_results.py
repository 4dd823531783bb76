"""What the commands return."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._session import Session


@dataclass(frozen=True, repr=False)
class Result:
    """`report` is what the command prints under --json, and `str` gives its text."""

    report: dict[str, Any]
    text: str

    def __repr__(self) -> str:
        return self.text.rstrip("\n")


@dataclass(frozen=True, repr=False)
class Build(Result):
    """An output folder, which serves wherever the path of one does."""

    folder: Path
    plan: dict[str, Any]
    model_bytes: bytes | None = None
    """The model, if it was given in memory."""
    tokenizer: Path | None = None

    def __fspath__(self) -> str:
        return str(self.folder)

    def session(self) -> Session:
        """Loads the library."""
        return Session(self.folder, self.tokenizer)


def read_plan(folder: Path) -> dict[str, Any]:
    plan: dict[str, Any] = json.loads((folder / "plan.json").read_bytes())
    return plan


def read_context(folder: Path) -> int:
    """0 unless the folder holds a decoder."""
    if not (folder / "plan.json").is_file():
        return 0
    return int(read_plan(folder)["model"].get("context", 0))
