"""Compiles an ONNX network to a small C library that stores posits."""

from ._codec import decode, encode, round, round_baseline
from ._commands import evaluate, export, inspect, quantize, sweep
from ._core import VERSION as _VERSION
from ._errors import BudgetError, Error, QuantizeWarning, UsageError
from ._results import Build, Result
from ._session import Session, TensorInfo

__version__ = _VERSION

__all__ = [
    "BudgetError",
    "Build",
    "Error",
    "QuantizeWarning",
    "Result",
    "Session",
    "TensorInfo",
    "UsageError",
    "decode",
    "encode",
    "evaluate",
    "export",
    "inspect",
    "quantize",
    "round",
    "round_baseline",
    "sweep",
]
