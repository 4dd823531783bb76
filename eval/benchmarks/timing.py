"""Times several sides in alternation, so that other work slows them all alike."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

Call = Callable[[], object]
Clock = Callable[[], float]

TURN_SECONDS = 0.02
# Reading a clock takes far less than this.
BATCH_SECONDS = 0.001
# A call this long has flushed every cache by itself.
COLD_CALL_SECONDS = 0.05
LEAST_ROUNDS = 5


def name_processor() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    found = {key.strip(): value for key, _, value in (x.partition(": ") for x in lines)}
    return f"{found['model name']} (family {found['cpu family']})"


class Side:
    def __init__(self, call: Call, clock: Clock) -> None:
        self._call, self._clock = call, clock
        self._estimate = max(min(self._time(1), self._time(1)), 1e-6)

    def _time(self, calls: int) -> float:
        call, start = self._call, self._clock()
        for _ in range(calls):
            call()
        return (self._clock() - start) / calls

    def take_turn(self) -> float:
        """The median seconds of a call, after one that refills the caches."""
        if self._estimate < COLD_CALL_SECONDS:
            self._call()
        calls = math.ceil(BATCH_SECONDS / self._estimate)
        batches = math.ceil(TURN_SECONDS / (calls * self._estimate))
        return statistics.median(self._time(calls) for _ in range(batches))


@dataclass(frozen=True)
class Times:
    """The seconds of a call in each round."""

    rounds: Sequence[float]

    def __str__(self) -> str:
        milliseconds = 1000 * statistics.median(self.rounds)
        return f"{milliseconds:.{3 if milliseconds < 100 else 4}g}"

    def speed_over(self, other: "Times") -> "Ratio":
        ratios = np.divide(other.rounds, self.rounds)
        return Ratio(*map(float, np.percentile(ratios, [10, 50, 90])))


@dataclass(frozen=True)
class Ratio:
    low: float
    median: float
    high: float

    def __str__(self) -> str:
        return f"{self.median:.2f} ({self.low:.2f} to {self.high:.2f})"


@dataclass(frozen=True)
class Timer:
    """Stops after `rounds`, or after `seconds` if there are enough for a spread."""

    rounds: int
    seconds: float
    clock: Clock = time.perf_counter

    def alternate(self, calls: Sequence[Call]) -> list[Times]:
        sides = [Side(call, self.clock) for call in calls]
        turns: list[list[float]] = []
        end = time.perf_counter() + self.seconds
        while len(turns) < self.rounds and (
            len(turns) < LEAST_ROUNDS or time.perf_counter() < end
        ):
            turns.append([side.take_turn() for side in sides])
        return [Times(column) for column in zip(*turns, strict=True)]
