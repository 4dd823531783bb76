"""Spells keywords as the command's options, which its own parser then reads."""

import difflib
import functools
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._errors import UsageError

Option: TypeAlias = (
    str | float | os.PathLike[str] | Iterable[Any] | Mapping[str, Any] | None
)


@dataclass(frozen=True)
class _Known:
    name: str
    value_name: str
    repeats: bool

    @property
    def takes_path(self) -> bool:
        return self.value_name.startswith(("DATA", "DIR", "FILE"))


def _start(command: str) -> list[str]:
    return [] if command == "quantize" else [command]


@functools.cache
def _list_options(command: str) -> dict[str, _Known]:
    help_words = [word.encode() for word in (*_start(command), "--help")]
    known = [_Known(*option) for option in _core.list_options(help_words)]
    return {
        "output" if option.name == "-o" else option.name[2:].replace("-", "_"): option
        for option in known
        if option.name != "--json"
    }


def _find(command: str, keyword: str) -> _Known:
    known = _list_options(command)
    if keyword not in known:
        close = difflib.get_close_matches(keyword, known, n=1)
        hint = f"; did you mean '{close[0]}'?" if close else ""
        raise UsageError(f"{command} has no option '{keyword}'{hint}")
    return known[keyword]


def names_file(command: str, keyword: str) -> bool:
    return _find(command, keyword).takes_path


def _is_list(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _spell(value: Any, separator: str) -> str:
    if isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    if _is_list(value):
        return separator.join(_spell(part, separator) for part in value)
    return str(int(value) if isinstance(value, bool | np.bool_) else value)


def _spell_option(keyword: str, option: _Known, value: Any) -> list[str]:
    if not option.value_name:
        if not isinstance(value, bool | np.bool_):
            raise UsageError(f"'{keyword}' takes True or False, not {value!r}")
        return [option.name] if value else []
    if isinstance(value, bool):
        if option.value_name == "yes|no":
            return [option.name, "yes" if value else "no"]
        raise UsageError(f"'{keyword}' takes {option.value_name}, not {value}")
    if option.takes_path and not isinstance(value, str | bytes | os.PathLike):
        raise UsageError(f"'{keyword}' takes a path, not {type(value).__name__}")
    # As in INPUT=1x3x224x224, or HxW.
    separator = "x" if re.search("[0-9A-Z]x[0-9A-Z]", option.value_name) else ","
    if isinstance(value, Mapping):
        texts = [f"{key}={_spell(part, separator)}" for key, part in value.items()]
    elif option.repeats and _is_list(value):
        texts = [_spell(part, separator) for part in value]
    else:
        texts = [_spell(value, separator)]
    return [word for text in texts for word in (option.name, text)]


def spell_command(command: str, path: str, options: Mapping[str, Any]) -> list[bytes]:
    """The arguments of `command` on the model or folder at `path`."""
    words = _start(command)
    # These would be taken for an option or for a command.
    is_plain = "." in path and not path.startswith("-")
    words.append(path if is_plain or not path else os.path.join(".", path))
    for keyword, value in options.items():
        option = _find(command, keyword)
        if value is not None:
            words += _spell_option(keyword, option, value)
    for word in words:
        if "\0" in word:
            raise UsageError(f"{word!r} holds a null character")
    return [os.fsencode(word) for word in words]
