"""Reads the zoo's calibration and test data, and synthesizes its audio."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SAMPLE_RATE = 16_000
CALIBRATION_SAMPLES = 250
WINDOWS = 64
SOUNDS = 16

Split = Literal["calib", "test"]
Item = TypeVar("Item")


class ZooError(Exception):
    """A model or its samples cannot be made as asked."""


def read_table(path: Path, delimiter: str) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=delimiter, quoting=csv.QUOTE_NONE))


@dataclass(frozen=True)
class Data:
    """One split of the data folder. The two splits have nothing in common.

    With no `count`, each kind of sample has its own default.
    """

    folder: Path
    split: Split
    count: int | None

    def pictures(self) -> tuple[list[Image.Image], list[int]]:
        folder = self.folder / self._either("imagenet_calib", "imagenet_val")
        rows = self._spread(read_table(folder / "labels.csv", ","))
        pictures = [Image.open(folder / row["file"]).convert("RGB") for row in rows]
        return pictures, [int(row["label"]) for row in rows]

    def reviews(self) -> tuple[list[str], list[int]]:
        path = self.folder / "sst2" / self._either("train500.tsv", "dev.tsv")
        rows = self._spread(read_table(path, "\t"))
        return [row["sentence"] for row in rows], [int(row["label"]) for row in rows]

    def pairs(self) -> tuple[list[str], list[float]]:
        """STS-B's sentences, those of a pair side by side, and each pair's score."""
        rows = self._spread(read_table(self.folder / "stsb" / "dev.tsv", "\t"))
        sentences = [row[key] for row in rows for key in ("sentence1", "sentence2")]
        return sentences, [float(row["score"]) for row in rows]

    def sentences(self) -> list[str]:
        """Calibration takes other text, so that every pair is left for the test."""
        if self.split == "test":
            return self.pairs()[0]
        reviews = read_table(self.folder / "sst2" / "train500.tsv", "\t")
        lines = [line.strip() for line in self.text().splitlines()]
        openings = [line.split(" . ")[0] + " ." for line in lines if " . " in line]
        sentences = [row["sentence"] for row in reviews] + openings[: len(reviews)]
        return self._spread(sentences)

    def text(self) -> str:
        name = self._either("wiki.valid.raw", "wiki.test.raw")
        return (self.folder / "wikitext2_raw" / name).read_text(encoding="utf-8")

    def windows(self, tokens: list[int], length: int) -> list[list[int]]:
        """Full windows of running text, which do not overlap."""
        starts = list(range(0, len(tokens) - length + 1, length))
        return [tokens[i : i + length] for i in self._spread(starts, WINDOWS)]

    def sounds(self) -> list[NDArray[np.float32]]:
        return [
            synthesize_vowels(np.random.default_rng((self._either(0, 1), index)))
            for index in range(self.count or SOUNDS)
        ]

    def _either(self, calib: Item, test: Item) -> Item:
        return calib if self.split == "calib" else test

    def _spread(self, items: list[Item], default: int | None = None) -> list[Item]:
        """Evenly spaced items, since the files are sorted by class or by source."""
        default = default or self._either(CALIBRATION_SAMPLES, len(items))
        count = self.count or min(default, len(items))
        if len(items) < count:
            raise ZooError(
                f"{count} {self.split} samples were asked for, "
                f"but {self.folder} has {len(items)}"
            )
        return [items[i * len(items) // count] for i in range(count)]


def synthesize_vowels(random: np.random.Generator) -> NDArray[np.float32]:
    """Up to half a minute of gliding tones with formants, over faint noise."""
    pieces = []
    for _ in range(random.integers(20, 60)):
        length = int(random.uniform(0.1, 0.35) * SAMPLE_RATE)
        pitch = np.linspace(random.uniform(90, 240), random.uniform(90, 240), length)
        harmonics = np.arange(1, 31)
        formants = random.uniform([300, 900, 2200], [850, 2200, 3200])
        distances = harmonics[:, None] * pitch.mean() - formants
        gains = np.sum(1 / (1 + (distances / 100) ** 2), axis=1)
        phase = 2 * np.pi * np.cumsum(pitch) / SAMPLE_RATE
        pieces.append(gains @ np.sin(np.outer(harmonics, phase)) * np.hanning(length))
        pieces.append(np.zeros(int(random.uniform(0, 0.15) * SAMPLE_RATE)))
    sound = np.concatenate(pieces)
    sound = 0.5 * sound / np.abs(sound).max() + random.normal(0, 1e-3, sound.shape)
    return np.asarray(sound, np.float32)
