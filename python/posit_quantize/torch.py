"""Rounds PyTorch tensors as a plan does, for fine-tuning."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ._codec import decode, encode
from ._errors import UsageError

# The binades of float32, as frexp counts them.
_LOWEST, _HIGHEST = -125, 128


def _tabulate(entry: Mapping[str, Any]) -> tuple[torch.Tensor, torch.Tensor]:
    """The step of each binade, and the one value of a binade that has no step."""
    name, rounding = entry["format"], entry.get("rounding", "nearest")
    lows = np.exp2(np.arange(_LOWEST - 1, _HIGHEST, dtype=np.float64))
    codes = encode(lows, name, rounding)
    steps = decode(codes + 1, name) - lows
    steps[~((decode(codes, name) == lows) & (steps <= lows))] = 0
    values = decode(encode(1.5 * lows, name, rounding), name)
    if entry.get("flush", True):
        values[lows < decode(1, name) / 2] = 0
    return torch.tensor(steps).float(), torch.tensor(values).float()


class Round(torch.nn.Module):
    """Stores a tensor as an entry of a plan says, and loads it again.

    The gradient passes straight through, except where a value is clipped.
    `channel_axis` is where an activation has the axis that the plan has last.
    """

    scale: torch.Tensor
    steps: torch.Tensor
    values: torch.Tensor

    def __init__(self, entry: Mapping[str, Any], channel_axis: int = -1) -> None:
        super().__init__()
        if entry["format"] == "fp32":
            raise UsageError(f"{entry['name']!r} stays fp32, and is not rounded")
        self.format: str = entry["format"]
        self.channel_axis = channel_axis if entry["kind"] == "activation" else None
        self.truncates = entry.get("rounding") == "truncate"
        self.offset: float = entry.get("offset", 0)
        largest = min(decode(encode(1e300, self.format), self.format).item(), 3e38)
        self.low, self.high = entry.get("window", (-largest, largest))

        shape = entry["shape"]
        counts = entry.get("scale_shape", [1] * len(shape))
        scale = torch.tensor(entry["scales"], dtype=torch.float32).reshape(counts)
        for axis, count in enumerate(counts):
            if count > 1:
                scale = scale.repeat_interleave(shape[axis] // count, axis)
        if "shifts" in entry:
            along = [1] * len(shape)
            along[entry.get("shift_axis", -1)] = -1
            scale = scale * 2.0 ** torch.tensor(entry["shifts"]).reshape(along)
        if self.channel_axis is not None:
            scale = scale.flatten()
        steps, values = _tabulate(entry)
        for name, tensor in {"scale": scale, "steps": steps, "values": values}.items():
            self.register_buffer(name, tensor, persistent=False)

    def extra_repr(self) -> str:
        return self.format

    def _round(self, x: torch.Tensor) -> torch.Tensor:
        binade = torch.frexp(x).exponent.clamp(_LOWEST, _HIGHEST).long() - _LOWEST
        step = self.steps[binade]
        count = (torch.floor if self.truncates else torch.round)(x.abs() / step)
        return x.sign() * torch.where(step > 0, count * step, self.values[binade])

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        scale = self.scale
        if self.channel_axis is not None and x.ndim > 0:
            along = [1] * x.ndim
            along[self.channel_axis] = -1
            scale = scale.reshape(along)
        posits = (x.float() / scale - self.offset).clamp(self.low, self.high)
        posits = self._round(posits.detach()) + (posits - posits.detach())
        return ((posits + self.offset) * scale).to(x.dtype)


def load_rounding(
    folder: str | os.PathLike[str], channel_axis: int = -1
) -> dict[str, Round]:
    """A module for each tensor that an output folder stores as posits."""
    plan = json.loads(Path(folder, "plan.json").read_bytes())
    return {
        entry["name"]: Round(entry, channel_axis)
        for entry in plan["tensors"]
        if entry["format"] != "fp32"
    }
