"""Spells keywords as the command's options, which its own parser then reads."""

import difflib
import functools
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._core import ValueType
from ._errors import UsageError

Option: TypeAlias = (
    str | float | os.PathLike[str] | Iterable[Any] | Mapping[str, Any] | None
)


@dataclass(frozen=True)
class _Known:
    name: str
    value_name: str
    type: ValueType
    repeats: bool


def _start(command: str) -> list[str]:
    return [] if command == "quantize" else [command]


@functools.cache
def _list_options(command: str) -> dict[str, _Known]:
    known = [_Known(*row) for row in _core.list_options(command)]
    return {
        "output" if option.name == "-o" else option.name[2:].replace("-", "_"): option
        for option in known
        if option.name.startswith("-")
    }


def _find(command: str, keyword: str) -> _Known:
    known = _list_options(command)
    if keyword not in known:
        close = difflib.get_close_matches(keyword, known, n=1)
        hint = f"; did you mean '{close[0]}'?" if close else ""
        raise UsageError(f"{command} has no option '{keyword}'{hint}")
    return known[keyword]


def names_file(command: str, keyword: str) -> bool:
    return _find(command, keyword).type is ValueType.PATH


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
    if option.type is ValueType.FLAG:
        if not isinstance(value, bool | np.bool_):
            raise UsageError(f"'{keyword}' takes True or False, not {value!r}")
        return [option.name] if value else []
    if isinstance(value, bool):
        if option.type is ValueType.YES_OR_NO:
            return [option.name, "yes" if value else "no"]
        raise UsageError(f"'{keyword}' takes {option.value_name}, not {value}")
    is_path = isinstance(value, str | bytes | os.PathLike)
    if option.type is ValueType.PATH and not is_path:
        raise UsageError(f"'{keyword}' takes a path, not {type(value).__name__}")
    separator = "x" if option.type is ValueType.SIZES else ","
    if isinstance(value, Mapping):
        texts = [f"{key}={_spell(part, separator)}" for key, part in value.items()]
    elif option.repeats and _is_list(value):
        texts = [_spell(part, separator) for part in value]
    else:
        texts = [_spell(value, separator)]
    return [word for text in texts for word in (option.name, text)]


def parse_command(command: str, path: str, options: Mapping[str, Any]) -> _core.Command:
    """`path` is the model or the folder that the command starts from."""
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
    return _core.Command([os.fsencode(word) for word in words])
