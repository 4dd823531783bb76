"""The commands, as functions.

Every other option of a command is a keyword, with underscores for its hyphens.
"""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import SupportsFloat, TypeAlias

from . import _core
from ._call import Call, Model, Progress
from ._data import Data
from ._errors import BudgetError, UsageError
from ._options import Option
from ._results import Build, Result, read_context, read_plan
from ._session import Session
from ._text import Tokenizer, is_text
from ._workers import EvaluationJob, SweepJob, open_queue

Metric: TypeAlias = Callable[[Session], SupportsFloat]


def _make_budget(
    metric: Metric | None, limit: float | None
) -> tuple[Callable[[_core.Library], float], float] | None:
    if metric is None and limit is None:
        return None
    if metric is None or limit is None:
        raise UsageError("'metric' and 'min_metric' each need the other")
    if not math.isfinite(limit):
        raise UsageError(f"'min_metric' must be finite, not {limit}")

    def score(library: _core.Library) -> float:
        value = float(metric(Session._of(library)))
        # A plan whose outputs are NaN is a bad plan, and no reason to stop.
        return -math.inf if math.isnan(value) else value

    return score, float(limit)


def _read_texts(
    tokenizer: str | os.PathLike[str] | None,
    folders: Iterable[Path],
    context: int,
    *data: Data | None,
) -> tuple[Tokenizer | None, list[Data | None]]:
    """Turns those of a decoder's `data` that name text files into tokens."""
    if not context or (tokenizer is None and not any(map(is_text, data))):
        return None, list(data)
    reader = Tokenizer.find(*folders) if tokenizer is None else Tokenizer(tokenizer)
    return reader, [
        reader.read(item, context)
        if isinstance(item, str | os.PathLike) and is_text(item)
        else item
        for item in data
    ]


def quantize(
    model: Model,
    calib: Data | None = None,
    eval: Data | None = None,
    *,
    output: str | os.PathLike[str] | None = None,
    metric: Metric | None = None,
    min_metric: float | None = None,
    context: int | None = None,
    tokenizer: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: Option,
) -> Build:
    """Calibrates, compiles, compares with FP32, and writes the folder `output`.

    With `metric`, which scores a session, it searches for narrow widths that score
    at least `min_metric`. A budget that is missed raises BudgetError.

    With `context`, data may be a text file. `tokenizer` is by default the
    tokenizer.json beside the model, or in the folder above.
    """
    budget = _make_budget(metric, min_metric)
    if budget and calib is None and options.get("plan") is None:
        raise UsageError("'metric' needs 'calib', to choose the widths")
    with Call(progress) as call:
        options |= {"output": output, "context": context}
        path = call.place_model(model)
        beside = Path(path).absolute().parents[:2]
        reader, (calib, eval) = _read_texts(
            tokenizer, beside, context or 0, calib, eval
        )
        command = call.parse("quantize", path, options, calib=calib, eval=eval)
        if budget:
            command.set_metric(*budget)
        result, written, miss = call.execute(command)
        folder = Path(written).absolute()
        plan = read_plan(folder)
        build = Build(
            result.report,
            result.text,
            folder,
            plan,
            call.model_bytes,
            reader.path if reader else None,
        )
        if miss:
            error = BudgetError(miss)
            error.nearest = build
            raise error
        return build


def evaluate(
    folder: str | os.PathLike[str],
    data: Data,
    *,
    model: Model | None = None,
    tokenizer: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    shard_size: int | None = None,
    max_pending: int = 16,
    progress: Progress | None = None,
    **options: Option,
) -> Result:
    """Compares a Build, or the library in a folder, with FP32.

    With `executor`, its workers run shards of `shard_size` samples, of which up to
    `max_pending` are under way at once.
    """
    if max_pending < 1 or (shard_size is not None and shard_size < 1):
        raise UsageError("'shard_size' and 'max_pending' must be at least 1")
    if model is None and isinstance(folder, Build):
        model = folder.model_bytes
    if tokenizer is None and isinstance(folder, Build):
        tokenizer = folder.tokenizer
    if is_text(data) and (context := read_context(Path(folder))):
        assert isinstance(data, str | os.PathLike)
        data = Tokenizer.find_for(Path(folder), tokenizer).read(data, context)
    with Call(progress) as call:
        path = os.fspath(folder)
        model_path = None if model is None else call.place_model(model)
        job = EvaluationJob(path, model_path, max_pending)
        with open_queue(executor, job, shard_size, max_pending) as queue:
            options["model"] = model_path
            return call.execute(call.parse("eval", path, options, data=data), queue)[0]


def sweep(
    model: Model,
    calib: Data | None = None,
    eval: Data | None = None,
    *,
    formats: str | Iterable[str | int],
    output: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **options: Option,
) -> Result:
    """Compares many formats. With `executor`, each is a task for its workers."""
    # The workers spell the options again.
    options = {
        keyword: list(value) if isinstance(value, Iterator | set) else value
        for keyword, value in (options | {"formats": formats, "output": output}).items()
    }
    with Call(progress) as call:
        path = call.place_model(model)
        with open_queue(executor, SweepJob(path, options, call.arrays)) as queue:
            command = call.parse("sweep", path, options, calib=calib, eval=eval)
            return call.execute(command, queue)[0]


def export(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str],
    input: Data | None = None,
    *,
    model: Model | None = None,
    progress: Progress | None = None,
    **options: Option,
) -> Result:
    """Writes a build as an .onnx file, or with `input` as a test bench's folder."""
    if model is None and isinstance(folder, Build):
        model = folder.model_bytes
    with Call(progress) as call:
        options["output"] = output
        options["model"] = None if model is None else call.place_model(model)
        command = call.parse("export", os.fspath(folder), options, input=input)
        return call.execute(command)[0]


def inspect(model: Model, **options: Option) -> Result:
    """Describes a model. What would stop its import is in `report["problems"]`."""
    with Call() as call:
        return call.execute(call.parse("inspect", call.place_model(model), options))[0]
