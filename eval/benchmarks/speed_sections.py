"""The tables of the speed benchmark. A ratio above 1 means that posits are faster."""

import math
import statistics
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from builds import run_tool
from library import BoundModel, Library, ThreadedLibrary
from openvino_peer import OpenVinoSession
from side_by_side import Session, compare
from speed_subject import Formats, Subject
from timing import Timer, Times

Row = list[str]

LARGE_MLP = "large_mlp"


@dataclass
class Bench:
    """What the sections share. Any of `faults` fails the run."""

    timer: Timer
    formats: Formats
    least_decibels: float
    has_openvino: bool
    # ONNX Runtime cannot be held to a lesser target, and then is no rival.
    is_openvino_held: bool
    faults: list[str] = field(default_factory=list)

    def check(
        self, subject: Subject, fp32: Session, library: Library, slack: float = 0
    ) -> str:
        """Holds a library to FP32, and leaves a real sample in the inputs of both."""
        [decibels] = compare(fp32, [library], subject.read_samples(library))
        least = self.least_decibels - slack
        if math.isnan(decibels) or decibels < least:
            self.faults.append(
                f"{subject.name} is under {least} dB against ONNX Runtime: {decibels:.1f}"
            )
        return f"{decibels:.1f}"


class Section(ABC):
    name: str
    title: str
    columns: tuple[str, ...]
    # The models that it takes unless others are named; none stands for all.
    models: tuple[str, ...] = ()

    def __init__(self, bench: Bench) -> None:
        self.bench = bench

    @abstractmethod
    def measure(self, subject: Subject) -> Iterator[Row]:
        """A model's rows, without its name."""

    def summarize(self) -> Iterator[Row]:
        return iter(())


@dataclass(frozen=True)
class Race:
    """Our library beside ONNX Runtime's FP32, and beside the faster int8."""

    cells: Row
    over_fp32: float
    over_int8: float | None

    COLUMNS = (
        *("Posit ms", "FP32 ms", "int8 ms", "OpenVINO ms", "Over FP32", "Over int8"),
        *("Posit dB", "int8 dB", "OpenVINO dB"),
    )


def race(bench: Bench, subject: Subject, formats: Formats, slack: float = 0) -> Race:
    folder = subject.build_in(formats)
    library, fp32 = Library(folder), Session(subject.path, folder)
    decibels = bench.check(subject, fp32, library, slack)
    peers: list[BoundModel | None] = [None, None]
    if quantized := subject.quantize_int8(library):
        peers[0] = Session(quantized, folder)
    if bench.has_openvino and (quantized := subject.quantize_by_nncf(library)):
        peers[1] = OpenVinoSession(quantized, folder)
    present = [peer for peer in peers if peer]
    closeness = compare(fp32, present, subject.read_samples(library))
    ours, theirs, *int8 = bench.timer.alternate([library, fp32, *present])

    def spread(cells: list[str]) -> Row:
        """A cell for each peer, with or without a model."""
        absent = ["fails", "fails" if bench.has_openvino else "not run"]
        pairs = zip(peers, absent, strict=True)
        return [cells.pop(0) if peer else word for peer, word in pairs]

    over_fp32 = ours.speed_over(theirs)
    rivals = int8[-1:] if bench.is_openvino_held and peers[1] else int8
    over_int8 = min(map(ours.speed_over, rivals), key=lambda r: r.median, default=None)
    cells = [str(ours), str(theirs), *spread([str(times) for times in int8])]
    cells += [str(over_fp32), str(over_int8 or "fails"), decibels]
    cells += spread([f"{figure:.1f}" for figure in closeness])
    return Race(cells, over_fp32.median, over_int8.median if over_int8 else None)


def show_mean(ratios: list[float | None]) -> str:
    known = [ratio for ratio in ratios if ratio]
    return f"**{statistics.geometric_mean(known):.2f}**" if known else ""


class Models(Section):
    name, title, columns = "models", "Models, on one thread", Race.COLUMNS

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._races: list[tuple[str, Race]] = []

    def measure(self, subject: Subject) -> Iterator[Row]:
        result = race(self.bench, subject, self.bench.formats)
        self._races.append((subject.kind, result))
        yield result.cells

    def summarize(self) -> Iterator[Row]:
        every = [result for _, result in self._races]
        heavy = [
            r for kind, r in self._races if kind in ("convolutional", "transformer")
        ]
        groups = {"Geometric mean": every} if every else {}
        if heavy and len(heavy) < len(every):
            groups["The same, of convolutional models and transformers"] = heavy
        for label, races in groups.items():
            over_fp32 = show_mean([result.over_fp32 for result in races])
            over_int8 = show_mean([result.over_int8 for result in races])
            yield [label, "", "", "", "", over_fp32, over_int8]


class WeightBound(Section):
    name, title = "weight-bound", "Work that is bound by reading weights"
    columns = ("Weight bits", *Race.COLUMNS)
    models = ("distilgpt2_token", LARGE_MLP)
    # By width, the dB that a library may fall under the usual floor.
    SLACKS = ((8, 0), (4, 5))

    def measure(self, subject: Subject) -> Iterator[Row]:
        for bits, slack in self.SLACKS:
            # Compensation changes no kernel, and takes minutes on layers this wide.
            options = ("--weights", str(bits), "--without", "compensation")
            formats = Formats(f"-w{bits}", options, is_brief=True)
            yield [str(bits), *race(self.bench, subject, formats, slack).cells]


class Arithmetic(Section):
    name, title = "arith", "`--arith posit` against `--arith float`, at posit<8,0>"
    columns = ("Posit ms", "Float ms", "Over float", "Posit dB", "Float dB")
    models = ("resnet8", "dscnn", "vww_mobilenet", "squeezenet", "resnet18")
    FORMATS = Formats("-posit8e0", ("--format", "posit8e0"), is_brief=True)

    def measure(self, subject: Subject) -> Iterator[Row]:
        folders = [
            subject.build_in(self.FORMATS, "--arith", a) for a in ("posit", "float")
        ]
        libraries = [Library(folder) for folder in folders]
        fp32 = Session(subject.path, folders[0])
        decibels = [self.bench.check(subject, fp32, library) for library in libraries]
        posit, floating = self.bench.timer.alternate(libraries)
        yield [str(posit), str(floating), str(posit.speed_over(floating)), *decibels]


class Threads(Section):
    name, title = "threads", "Two threads against one"
    columns = (
        *("Posit ms, one", "Posit ms, two", "Posit gain", "FP32 gain", "int8 gain"),
        *("Over FP32, two", "Over int8, two"),
    )
    models = ("resnet50", "distilbert")

    def measure(self, subject: Subject) -> Iterator[Row]:
        # The gain is over the ordinary build, so that the cost of sharing counts.
        plain = subject.build_in(self.bench.formats)
        one = Library(plain)
        peers = [subject.path, *filter(None, [subject.quantize_int8(one)])]
        sessions = [Session(peer, plain, n) for peer in peers for n in (1, 2)]
        self.bench.check(subject, sessions[0], one)
        threaded = subject.build_in(self.bench.formats, "--threads", "2")
        with ThreadedLibrary(threaded, 2) as two:
            if compare(one, [two], subject.read_samples(one)) != [math.inf]:
                self.bench.faults.append(f"a second thread changes {subject.name}")
            for session in sessions:
                session.run(one.inputs)
            timer = replace(self.bench.timer, clock=time.perf_counter)
            times = timer.alternate([one, two, *sessions])
        yield self._show(times)

    @staticmethod
    def _show(times: list[Times]) -> Row:
        pairs = zip(times[0::2], times[1::2], strict=True)
        gains = [str(two.speed_over(one)) for one, two in pairs]
        ratios = [str(times[1].speed_over(peer)) for peer in times[3::2]]
        missing = ["fails"] * (3 - len(gains))
        return [str(times[0]), str(times[1]), *gains, *missing, *ratios, *missing]


class Memory(Section):
    name, title = "memory", "Peak memory of a process"
    columns = ("Posit MB", "FP32 MB", "int8 MB", "Python alone, MB", "Share of FP32")
    models = ("resnet50",)

    def measure(self, subject: Subject) -> Iterator[Row]:
        folder = subject.build_in(self.bench.formats)
        script = (sys.executable, Path(__file__).with_name("peak_memory.py"))

        def peak(side: object) -> float:
            run = run_tool(*script, side, folder, subject.first_samples(1))
            return int(run.output) / 1e6

        ours, fp32 = peak("library"), peak(subject.path.resolve())
        quantized = subject.quantize_int8(Library(folder))
        int8 = f"{peak(quantized):.0f}" if quantized else "fails"
        idle = f"{peak('idle'):.0f}"
        yield [f"{ours:.0f}", f"{fp32:.0f}", int8, idle, f"{ours / fp32:.2f}"]


SECTIONS: list[type[Section]] = [Models, WeightBound, Arithmetic, Threads, Memory]
