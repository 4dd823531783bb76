"""The rows of the accuracy table: what each measures, and the goal that it must meet."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from int8_peer import Peer
from posit_side import Accuracy, Case, Cost, Sweep, ToolMeasurement
from scoring import Subject
from tasks import Perplexity, Spearman, Task, TopOne, paired_interval

Measurement = Peer | ToolMeasurement
Result = dict[str, Any]

SMALL_MODELS = [
    "resnet8",
    "dscnn",
    "vww_mobilenet",
    "mnist",
    "squeezenet",
    "ocr_mobilenetv3",
    "magika",
    "superres",
    "ultraface",
    "fastestdet",
    "dtln_lstm",
]
TRANSFORMERS = ["distilbert", "minilm", "distilgpt2", "vit"]
TASKS: dict[str, Task] = {
    **dict.fromkeys(["resnet8", "resnet18", "resnet50", "vit", "distilbert"], TopOne()),
    "minilm": Spearman(),
    "distilgpt2": Perplexity(),
}

MEAN_MARGIN_DB, WORST_MARGIN_DB = 3, -1
DEFAULT_LOSSES = {
    "resnet18": 0.3,
    "distilbert": 0.3,
    "minilm": 0.003,
    "distilgpt2": 2,
    "resnet50": 0.3,
    "vit": 0.3,
}
DEFAULT_BITS = 8.5
CASE_FLOOR_DB = 22
POSIT8_LOSSES = {"resnet8": 2, "resnet50": 0.3}
FOUR_BIT_LOSSES = {"resnet8": 2, "resnet18": 0.3}
THREE_BIT_LOSSES = {"resnet18": 1.5}
BUDGET_POINTS, BUDGET_BITS = 1, 5.5
SWEPT_FORMATS = ("4", "5", "6", "7", "8", "10", "12", "16")
SWEPT_POSITS = ("posit8e0", "posit8e1", "posit8", "posit16")
MOST_SECONDS, MOST_BYTES = 180, 2e9
# The peaks of two like runs differ a little.
MOST_GROWTH = 1.02


@dataclass(frozen=True)
class Row:
    """`judge` takes the result of each need, and gives the cells and the verdict."""

    label: str
    goal: str
    needs: list[Measurement]
    judge: Callable[..., tuple[list[str], bool]]

    @property
    def models(self) -> set[str]:
        return {need.subject.name for need in self.needs}


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    columns: list[str]
    rows: list[Row]


def judge_margin(peer: Result, ours: Result) -> tuple[list[str], bool]:
    margin = ours["decibels"] - peer["decibels"]
    cells = [f"{peer['decibels']:.1f}", peer["recipe"], f"{ours['decibels']:.1f}"]
    return [*cells, f"{ours['bits']:.2f}", f"{margin:+.2f}"], margin >= WORST_MARGIN_DB


def judge_margins(
    combine: Callable[[Any], Any], least: float, *results: Result
) -> tuple[list[str], bool]:
    decibels = np.array([result["decibels"] for result in results])
    margin = float(combine(decibels[1::2] - decibels[0::2]))
    return ["", "", "", "", f"{margin:+.2f}"], margin >= least


def task_cells(subject: Subject, peer: Result, ours: Result) -> list[str]:
    task, folder, fp32 = TASKS[subject.name], subject.folder, np.array(ours["fp32"])
    theirs, observations = (
        np.array(peer["observations"]),
        np.array(ours["observations"]),
    )
    return [
        f"{task.name} {task.figure_format.format(task.figure(fp32, folder))}",
        task.show_change(theirs, fp32, folder),
        f"{peer['decibels']:.1f}",
        peer["recipe"],
        task.show_change(observations, fp32, folder),
        f"{ours['decibels']:.1f}",
        f"{ours['bits']:.2f}",
    ]


def judge_loss(
    subject: Subject, loss: float, bits: float | None, peer: Result, ours: Result
) -> tuple[list[str], bool]:
    change = TASKS[subject.name].compare(
        np.array(ours["observations"]), np.array(ours["fp32"]), subject.folder
    )
    met = change >= -loss and (bits is None or ours["bits"] <= bits)
    return task_cells(subject, peer, ours), met


def judge_budget(
    subject: Subject, peer: Result, ours: Result
) -> tuple[list[str], bool]:
    """The budget is kept on the calibration data. The test data must not refute it."""
    _, high = paired_interval(np.array(ours["observations"]), np.array(ours["fp32"]))
    met = ours["bits"] <= BUDGET_BITS and high >= -BUDGET_POINTS
    return task_cells(subject, peer, ours), bool(met)


def judge_case(ours: Result) -> tuple[list[str], bool]:
    return [f"{ours['decibels']:.1f}"], ours["decibels"] >= CASE_FLOOR_DB


def judge_sweep(sweep: Result) -> tuple[list[str], bool]:
    return [f"{sweep['seconds']:.0f} s"], sweep["seconds"] < MOST_SECONDS


def judge_cost(cost: Result) -> tuple[list[str], bool]:
    seconds, peak = cost["seconds"], cost["peak_bytes"]
    cell = f"{cost['samples']} samples: {seconds:.0f} s, {peak / 1e6:.0f} MB"
    return [cell], seconds < MOST_SECONDS and peak < MOST_BYTES


def judge_growth(once: Result, tenfold: Result) -> tuple[list[str], bool]:
    peak = tenfold["peak_bytes"]
    growth = peak / once["peak_bytes"]
    cell = f"{tenfold['samples']} samples: {peak / 1e6:.0f} MB, {growth:.3f} times"
    return [cell], growth <= MOST_GROWTH


class Goals:
    """Lays out the table for a tool, and for the folders that hold the models."""

    def __init__(self, tool: Path, folders: list[Path], cases: Path | None) -> None:
        self._tool, self._folders, self._cases = tool, folders, cases

    def sections(self) -> Iterator[Section]:
        yield self._eight_bits()
        yield self._losses("defaults", (), DEFAULT_LOSSES, DEFAULT_BITS)
        yield self._case_floors()
        yield self._losses("posit8", ("--format", "posit8"), POSIT8_LOSSES)
        options = ("--weights", "4", "--activations", "8")
        yield self._losses("four-bits", options, FOUR_BIT_LOSSES)
        slow = ("--weights", "3", "--activations", "8", "--effort", "high")
        yield self._losses("three-bits", slow, THREE_BIT_LOSSES)
        yield self._budget()
        yield self._costs()

    def _subject(self, name: str) -> Subject:
        """A model that is in no folder keeps its rows, which then fail."""
        places = [folder / name for folder in self._folders]
        found = (place for place in places if (place / "test.npz").exists())
        return Subject(next(found, places[0]), TASKS.get(name), name in TRANSFORMERS)

    def _both_sides(self, name: str, options: tuple[str, ...]) -> list[Measurement]:
        subject = self._subject(name)
        return [Peer(subject), Accuracy(subject, self._tool, options)]

    def _eight_bits(self) -> Section:
        worst, mean = f"≥ {WORST_MARGIN_DB:+}", f"≥ {MEAN_MARGIN_DB:+}"
        rows = [
            Row(name, worst, self._both_sides(name, ("--format", "8")), judge_margin)
            for name in SMALL_MODELS
        ]
        needs = [need for row in rows for need in row.needs]
        rows += [
            Row("mean", mean, needs, partial(judge_margins, np.mean, MEAN_MARGIN_DB)),
            Row("worst", worst, needs, partial(judge_margins, np.min, WORST_MARGIN_DB)),
        ]
        columns = ["int8 dB", "int8 recipe", "Posit dB", "Bits a weight", "Margin, dB"]
        return Section("eight-bits", "`--format 8` against int8", columns, rows)

    def _losses(
        self,
        section: str,
        options: tuple[str, ...],
        losses: dict[str, Any],
        bits: float | None = None,
    ) -> Section:
        rows = []
        for name, loss in losses.items():
            goal = f"loses ≤ {loss}{TASKS[name].loss_unit}"
            goal += f", ≤ {bits} bits" if bits else ""
            judge = partial(judge_loss, self._subject(name), loss, bits)
            rows.append(Row(name, goal, self._both_sides(name, options), judge))
        return self._task_section(section, options, rows)

    def _budget(self) -> Section:
        name, options = "resnet18", ("--max-drop", str(BUDGET_POINTS))
        goal = f"≤ {BUDGET_BITS} bits, interval reaches -{BUDGET_POINTS}"
        judge = partial(judge_budget, self._subject(name))
        row = Row(name, goal, self._both_sides(name, options), judge)
        return self._task_section("budget", options, [row])

    def _task_section(
        self, name: str, options: tuple[str, ...], rows: list[Row]
    ) -> Section:
        title = f"`{' '.join(options)}`" if options else "The defaults"
        peer = ["int8 change", "int8 dB", "int8 recipe"]
        columns = ["FP32", *peer, "Posit change", "Posit dB", "Bits a weight"]
        return Section(name, title, columns, rows)

    def _case_floors(self) -> Section:
        models = sorted(self._cases.glob("*/model.onnx")) if self._cases else []
        cases = [Case(Subject(model.parent), self._tool) for model in models]
        goal = f"≥ {CASE_FLOOR_DB}"
        rows = [Row(case.subject.name, goal, [case], judge_case) for case in cases]
        return Section("cases", "Cases, with the defaults", ["Posit dB"], rows)

    def _costs(self) -> Section:
        formats = SWEPT_FORMATS + SWEPT_POSITS
        sweep = Sweep(self._subject("resnet8"), self._tool, formats)
        once, tenfold = (
            Cost(self._subject("resnet18"), self._tool, n) for n in (1, 10)
        )
        time = f"< {MOST_SECONDS} s"
        memory = f"< {MOST_BYTES / 1e6:.0f} MB"
        rows = [
            Row(
                f"resnet8, `sweep` of {len(formats)} formats",
                time,
                [sweep],
                judge_sweep,
            ),
            Row("resnet18, defaults", f"{time}, {memory}", [once], judge_cost),
            Row(
                "resnet18, ten times the samples",
                f"≤ {MOST_GROWTH} times",
                [once, tenfold],
                judge_growth,
            ),
        ]
        return Section("cost", "Time and memory", ["Measured"], rows)
