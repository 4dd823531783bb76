"""Generates with a library that was built with `context`."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._data import describe_input
from ._errors import Error, UsageError
from ._text import Tokenizer


def _choose(
    logits: NDArray[np.float32], temperature: float, random: np.random.Generator
) -> int:
    if temperature == 0:
        return int(logits.argmax())
    return int((logits / temperature + random.gumbel(size=logits.size)).argmax())


class Decoder:
    """The part of a session that keeps a cache from one call to the next."""

    _library: _core.Library
    _folder: Path | None = None
    _tokenizer_path: str | os.PathLike[str] | None = None
    _position = 0

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        assert self._folder is not None
        return Tokenizer.find_for(self._folder, self._tokenizer_path)

    def _check_decoder(self) -> None:
        if not self._library.context:
            raise Error("this library is no decoder; build it with 'context'")

    def reset(self, inputs: Mapping[str, ArrayLike] | None = None) -> None:
        """Forgets all tokens. `inputs` are any others, such as an encoder's result."""
        self._check_decoder()
        names = [name for name, _, _ in self._library.inputs[:-1]]
        inputs = inputs or {}
        if set(inputs) != set(names):
            raise Error(f"the decoder starts from {names}, not {list(inputs)}")
        self._library.restart([describe_input(inputs[name]) for name in names])
        self._position = 0

    def step(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        """Appends tokens, and returns the logits that follow the last."""
        self._check_decoder()
        logits = self._library.step(np.asarray(tokens).ravel().tolist())
        self._position += np.size(tokens)
        return np.frombuffer(logits, np.float32)

    @overload
    def generate(
        self,
        prompt: str,
        max_tokens: int | None = ...,
        *,
        temperature: float = ...,
        seed: int | None = ...,
        stop: Collection[int] | None = ...,
        inputs: Mapping[str, ArrayLike] | None = ...,
        resume: bool = ...,
    ) -> Iterator[str]: ...

    @overload
    def generate(
        self,
        prompt: list[int] | NDArray[np.integer],
        max_tokens: int | None = ...,
        *,
        temperature: float = ...,
        seed: int | None = ...,
        stop: Collection[int] | None = ...,
        inputs: Mapping[str, ArrayLike] | None = ...,
        resume: bool = ...,
    ) -> Iterator[int]: ...

    def generate(
        self,
        prompt: str | list[int] | NDArray[np.integer],
        max_tokens: int | None = None,
        *,
        temperature: float = 0,
        seed: int | None = None,
        stop: Collection[int] | None = None,
        inputs: Mapping[str, ArrayLike] | None = None,
        resume: bool = False,
    ) -> Iterator[str] | Iterator[int]:
        """Yields what follows the prompt: text for text, and tokens for tokens.

        It ends at a token of `stop`, which for text is by default any special token,
        or when the context is full. With `resume`, the prompt follows what is there.
        """
        if not temperature >= 0:
            raise UsageError(f"'temperature' must be 0 or more, not {temperature}")
        if not resume:
            self.reset(inputs)
        if isinstance(prompt, str):
            tokens = self._tokenizer.encode(prompt, starts=self._position == 0)
            stop = self._tokenizer.special if stop is None else stop
        else:
            tokens = np.ravel(prompt).tolist()
        if not tokens:
            raise UsageError("the prompt is empty")
        first = self.step(tokens)
        random = np.random.default_rng(seed)

        def follow() -> Iterator[int]:
            logits = first
            room = self._library.context - self._position
            for _ in range(room if max_tokens is None else min(room, max_tokens)):
                token = _choose(logits, temperature, random)
                if token in (stop or ()):
                    return
                # The cache holds all that was yielded, wherever the caller stops.
                logits = self.step([token])
                yield token

        if isinstance(prompt, str):
            return self._tokenizer.decode(tokens, follow())
        return follow()
