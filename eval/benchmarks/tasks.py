"""The figure by which each kind of model is judged, computed from its outputs."""

import math
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from library import Tensors
from numpy.typing import NDArray

Array = NDArray[Any]


class Task(ABC):
    name: str
    figure_format: str
    # What follows a loss in a goal.
    loss_unit: str

    @abstractmethod
    def read(self, sample: Tensors, output: Array) -> Array:
        """The little of one sample's first output that the figure depends on."""

    @abstractmethod
    def observe(self, readings: Array, folder: Path) -> Array:
        """A number for each test item, from the readings of all samples."""

    @abstractmethod
    def figure(self, observations: Array, folder: Path) -> float: ...

    def change(self, figure: float, fp32: float) -> float:
        """In the unit of the goals; negative if `figure` is the worse."""
        return figure - fp32

    @abstractmethod
    def show_change(self, observations: Array, fp32: Array, folder: Path) -> str: ...

    def compare(self, observations: Array, fp32: Array, folder: Path) -> float:
        return self.change(self.figure(observations, folder), self.figure(fp32, folder))


def paired_interval(correct: Array, fp32: Array) -> tuple[float, float]:
    """Agresti and Min's 95% interval for a difference of paired shares, in points.

    It adds half a sample to each of the four outcomes, and so keeps a width when
    the two sides never differ.
    """
    gained, lost = np.sum(correct > fp32) + 0.5, np.sum(correct < fp32) + 0.5
    count = len(correct) + 2
    centre = (gained - lost) / count
    radius = 1.96 * math.sqrt(gained + lost - (gained - lost) ** 2 / count) / count
    return 100 * (centre - radius), 100 * (centre + radius)


class TopOne(Task):
    name, figure_format, loss_unit = "top-1", "{:.2f}%", " points"

    def read(self, sample: Tensors, output: Array) -> Array:
        return output.flatten()

    def observe(self, readings: Array, folder: Path) -> Array:
        with np.load(folder / "test.npz") as arrays:
            correct = readings.argmax(axis=1) == arrays["labels"].ravel()
        return np.asarray(correct & ~np.isnan(readings).any(axis=1), int)

    def figure(self, observations: Array, folder: Path) -> float:
        return 100 * float(observations.mean())

    def change(self, figure: float, fp32: float) -> float:
        # A loss of 20 in 1,000 is 2 points, not 2.0000000000000142.
        return round(figure - fp32, 9)

    def show_change(self, observations: Array, fp32: Array, folder: Path) -> str:
        low, high = paired_interval(observations, fp32)
        return (
            f"{self.compare(observations, fp32, folder):+.2f} [{low:+.2f}, {high:+.2f}]"
        )


def rank(values: Array) -> Array:
    """Equal values share the mean of their ranks."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - (sizes - 1) / 2)[group])


class Spearman(Task):
    """Samples 2i and 2i + 1 are a pair, and scores.npy says how alike they are."""

    name, figure_format, loss_unit = "Spearman", "{:.4f}", ""

    def read(self, sample: Tensors, output: Array) -> Array:
        tokens = output[sample["attention_mask"] != 0]
        return np.asarray(tokens.mean(axis=0, dtype=np.float64))

    def observe(self, readings: Array, folder: Path) -> Array:
        units = readings / np.linalg.norm(readings, axis=1, keepdims=True)
        return np.asarray(np.sum(units[0::2] * units[1::2], axis=1))

    def figure(self, observations: Array, folder: Path) -> float:
        if np.isnan(observations).any():
            return math.nan
        scores = np.load(folder / "scores.npy")
        return float(np.corrcoef(rank(observations), rank(scores))[0, 1])

    def show_change(self, observations: Array, fp32: Array, folder: Path) -> str:
        return f"{self.compare(observations, fp32, folder):+.4f}"


class Perplexity(Task):
    """Each sample is a full window, whose every token but the first is predicted."""

    name, figure_format, loss_unit = "perplexity", "{:.2f}", "%"

    def read(self, sample: Tensors, output: Array) -> Array:
        logits, following = output[0, :-1], sample["input_ids"][0, 1:]
        shifted = logits - logits.max(axis=1, keepdims=True)
        totals = np.exp(shifted).sum(axis=1, dtype=np.float64)
        return np.asarray(
            np.log(totals) - shifted[np.arange(len(following)), following]
        )

    def observe(self, readings: Array, folder: Path) -> Array:
        return np.asarray(readings.mean(axis=1))

    def figure(self, observations: Array, folder: Path) -> float:
        return float(np.exp(observations.mean()))

    def change(self, figure: float, fp32: float) -> float:
        return 100 * (1 - figure / fp32)

    def show_change(self, observations: Array, fp32: Array, folder: Path) -> str:
        return f"{-self.compare(observations, fp32, folder):+.2f}%"
