"""Turns text into tokens and back, with the optional package `tokenizers`."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import Error

FILE_NAME = "tokenizer.json"
_SEQUENCE_TOKENS = 256


class Tokenizer:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            import tokenizers
        except ImportError:
            raise Error("text needs 'pip install posit-quantize[text]'") from None
        self.path = Path(path)
        try:
            settings = json.loads(self.path.read_bytes())
            settings |= {"padding": None, "truncation": None}
            loaded: Any = tokenizers.Tokenizer.from_str(json.dumps(settings))
            # From version 1 on, only a compiled tokenizer encodes.
            self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
        except Exception as fault:  # Before version 1 it raises nothing narrower.
            raise Error(f"{path}: {fault}") from fault
        added = settings.get("added_tokens", ())
        self.special = {token["id"] for token in added if token["special"]}

    @classmethod
    def find(cls, *folders: Path) -> "Tokenizer":
        for folder in folders:
            if (folder / FILE_NAME).is_file():
                return cls(folder / FILE_NAME)
        raise Error(f"there is no {FILE_NAME} in {folders[0]}; name one as 'tokenizer'")

    @classmethod
    def find_for(cls, build: Path, named: str | os.PathLike[str] | None) -> "Tokenizer":
        """The one that is named, or in a build's folder, or else beside its model."""
        if named is not None:
            return cls(named)
        if (build / FILE_NAME).exists():
            return cls.find(build)
        model = _core.find_model(os.fsencode(build))
        return cls.find(*Path(os.fsdecode(model)).absolute().parents[:2])

    def encode(self, text: str, starts: bool = True) -> list[int]:
        """Text that `starts` a sequence gets any tokens that mark a start."""
        return list(
            map(int, self._tokenizer.encode(text, add_special_tokens=starts).ids)
        )

    def decode(self, before: list[int], tokens: Iterable[int]) -> Iterator[str]:
        """Holds back a token that ends within a character."""
        ids = list(before)
        shown = text = self._tokenizer.decode(ids, skip_special_tokens=False)
        for token in tokens:
            ids.append(token)
            text = self._tokenizer.decode(ids, skip_special_tokens=False)
            if not text.endswith("\N{REPLACEMENT CHARACTER}"):
                yield text[len(shown) :]
                shown = text
        if text != shown:
            yield text[len(shown) :]

    def read(self, path: str | os.PathLike[str], context: int) -> NDArray[Any]:
        """Cuts a text file into sequences of equal length."""
        try:
            tokens = self.encode(Path(path).read_text(encoding="utf-8-sig"))
        except (OSError, UnicodeError) as fault:
            raise Error(f"{path}: {fault}") from None
        length = min(_SEQUENCE_TOKENS, context, len(tokens))
        if length < 2:
            raise Error(f"{path}: it holds fewer than two tokens")
        whole = len(tokens) - len(tokens) % length
        return np.array(tokens[:whole], np.int64).reshape(-1, length)


def is_text(data: object) -> bool:
    return isinstance(data, str | os.PathLike) and Path(data).suffix.lower() in (
        ".txt",
        ".md",
        ".raw",
    )
