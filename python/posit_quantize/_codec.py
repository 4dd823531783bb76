"""Arrays of numbers to and from posit codes, with no scale."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._errors import UsageError

Rounding: TypeAlias = Literal["nearest", "truncate"]


def _to_doubles(values: NDArray[Any]) -> NDArray[np.float64]:
    """Refuses what would be rounded twice."""
    if not np.can_cast(values.dtype, np.float64):
        raise TypeError(f"expected real numbers of up to 64 bits, not {values.dtype}")
    if values.dtype.kind in "iu" and np.any((values > 2**53) | (values < -(2**53))):
        raise ValueError("integers beyond 2**53 must be converted to floats first")
    return values.astype(np.float64, copy=False)


def encode(
    values: ArrayLike, format: str, rounding: Rounding = "nearest"
) -> NDArray[np.unsignedinteger[Any]]:
    """The codes of `values` in a format such as "posit8e1" or "posit<12,2>".

    They lie in the low bits of uint8, uint16 or uint32. NaN and infinities give NaR.
    """
    posit = _core.Format(str(format), rounding)
    doubles = _to_doubles(np.asarray(values))
    codes = np.empty(doubles.shape, np.uint32)
    posit.encode(doubles.ravel(), codes.reshape(-1))
    return codes.astype(f"uint{posit.storage_width}", copy=False)


def decode(codes: ArrayLike, format: str) -> NDArray[np.float64]:
    """The exact values of `codes`. NaR gives NaN."""
    posit = _core.Format(str(format), "nearest")
    codes = np.asarray(codes)
    if codes.size and codes.dtype.kind not in "iu":
        raise TypeError(f"expected integer codes, not {codes.dtype}")
    for code in (int(codes.min()), int(codes.max())) if codes.size else ():
        if not 0 <= code < 2**posit.width:
            raise ValueError(
                f"{format} has the codes 0 to {2**posit.width - 1}, but not {code}"
            )
    values = np.empty(codes.shape, np.float64)
    posit.decode(codes.astype(np.uint32, copy=False).ravel(), values.reshape(-1))
    return values


def round(
    values: ArrayLike, format: str, rounding: Rounding = "nearest"
) -> NDArray[np.floating[Any]]:
    """The posits that `values` round to, exactly.

    They are float32 if `values` are and the format's range fits, and else float64.
    """
    values = np.asarray(values)
    rounded = decode(encode(values, format, rounding), format)
    fits = _core.Format(str(format), rounding).max_exponent < 128
    if fits and values.dtype == np.float32:
        return rounded.astype(np.float32)
    return rounded


def round_baseline(values: ArrayLike, format: str) -> NDArray[np.float32]:
    """The nearest elements of a format that `compare` simulates, with no scale."""
    rounded = np.array(values, np.float32, order="C")
    if not _core.round_baseline(format, rounded.reshape(-1)):
        raise UsageError(f"no simulated format is called {format!r}")
    return rounded
