"""Times quantized models beside ONNX Runtime's FP32, on one thread, in one run.

A calib.npz beside a model, or else noise, calibrates it and checks its outputs.
The two sides take turns, so that other work on the machine slows them alike.
A ratio above 1 means that the posit library is faster.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
from side_by_side import DEFAULT_TOOL, Pair, name_model, write_noise

CHECKED_SAMPLES = 32
TURN_SECONDS = 0.02


def take_turn(call: Callable[[], None]) -> float:
    """The median seconds of a call, after one that refills the caches."""
    call()
    seconds: list[float] = []
    end = time.perf_counter() + TURN_SECONDS
    while len(seconds) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


@dataclass
class Measurement:
    """The seconds of a call in each round, and the dB of the worst output."""

    ours: list[float]
    reference: list[float]
    decibels: float

    @property
    def ratios(self) -> list[float]:
        return [b / a for a, b in zip(self.ours, self.reference, strict=True)]


def measure(model: Path, scratch: Path, arguments: argparse.Namespace) -> Measurement:
    data = model.with_name("calib.npz")
    if not data.exists():
        data = scratch / "noise.npz"
        write_noise(arguments.tool, model, data)
    command = [arguments.tool, model, "--calib", data, "-o", scratch / "out"]
    if arguments.format:
        command += ["--format", arguments.format]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    pair = Pair(model, scratch / "out")
    decibels = pair.compare(data, CHECKED_SAMPLES)
    turns = [
        (take_turn(pair.library), take_turn(pair.reference))
        for _ in range(arguments.rounds)
    ]
    return Measurement(
        ours=[ours for ours, _ in turns],
        reference=[theirs for _, theirs in turns],
        decibels=decibels,
    )


def print_row(*cells: str) -> None:
    print("{:<22}{:>10}{:>10}{:>8}{:>16}{:>8}".format(*cells), flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", metavar="MODEL.onnx")
    parser.add_argument("--format", help="as for posit-quantize; by default none")
    parser.add_argument("--rounds", type=int, default=40, help="turns for each side")
    parser.add_argument(
        "--min-db", type=float, default=15, help="fail if an output is further off"
    )
    parser.add_argument("--tool", type=Path, default=DEFAULT_TOOL)
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    print(
        f"ONNX Runtime {onnxruntime.__version__}; medians of {arguments.rounds} rounds"
    )
    print_row("model", "posit ms", "FP32 ms", "ratio", "10% to 90%", "dB")
    medians, wrong = [], []
    for model in arguments.models:
        name = name_model(model)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                result = measure(model, Path(scratch), arguments)
            except subprocess.CalledProcessError:
                sys.exit(f"posit-quantize failed on {model}")
        low, median, high = np.percentile(result.ratios, [10, 50, 90])
        medians.append(median)
        print_row(
            name,
            f"{1000 * statistics.median(result.ours):.4f}",
            f"{1000 * statistics.median(result.reference):.4f}",
            f"{median:.2f}",
            f"{low:.2f} to {high:.2f}",
            f"{result.decibels:.1f}",
        )
        if math.isnan(result.decibels) or result.decibels < arguments.min_db:
            wrong.append(name)
    print_row(
        "geometric mean", "", "", f"{statistics.geometric_mean(medians):.2f}", "", ""
    )
    if wrong:
        sys.exit(
            f"under {arguments.min_db} dB against ONNX Runtime: {', '.join(wrong)}"
        )


if __name__ == "__main__":
    main()
