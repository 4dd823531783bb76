"""Prints the accuracy goals as Markdown, with ONNX Runtime's int8 beside each figure.

Exits with 1 if a goal is missed or cannot be measured. docs/accuracy.md has the method.
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import onnxruntime
from console import positive, print_table, start_parser
from goals import Goals, Measurement, Result, Row, Section
from int8_peer import Peer
from work_folder import WorkFolder

# None stands for a measurement that failed.
Results = dict[Measurement, Result | None]


def make_parser() -> argparse.ArgumentParser:
    parser = start_parser(__doc__)
    parser.add_argument(
        "folders",
        type=Path,
        nargs="+",
        metavar="FOLDER",
        help="holds a folder for each model, with model.onnx, calib.npz and test.npz",
    )
    parser.add_argument(
        "--cases", type=Path, metavar="DIR", help="holds a folder for each case"
    )
    parser.add_argument(
        "--only",
        nargs="+",
        default=[],
        metavar="NAME",
        help="sections, models or cases; with both kinds, the rows that match both",
    )
    parser.add_argument(
        "--jobs", type=positive, default=1, metavar="N", help="measurements at a time"
    )
    parser.add_argument(
        "--work", type=Path, metavar="DIR", help="keeps finished measurements"
    )
    parser.add_argument(
        "--peer-only", action="store_true", help="measure just ONNX Runtime"
    )
    return parser


def select(sections: list[Section], only: set[str]) -> list[Section]:
    """The sections and rows that are named. Raises ValueError for a wrong name."""
    names = {section.name for section in sections}
    models = {
        name for section in sections for row in section.rows for name in row.models
    }
    if unknown := only - names - models:
        raise ValueError(
            f"--only: {', '.join(sorted(unknown))} is no model, case or section; "
            f"the sections are {', '.join(section.name for section in sections)}"
        )
    names, models = only & names or names, only & models or models
    return [
        replace(section, rows=[row for row in section.rows if row.models <= models])
        for section in sections
        if section.name in names
    ]


def choose_sections(
    parser: argparse.ArgumentParser, arguments: argparse.Namespace
) -> list[Section]:
    goals = Goals(arguments.tool.resolve(), arguments.folders, arguments.cases)
    sections = list(goals.sections())
    only = set(arguments.only)
    needs_cases = "cases" in only or not (only or arguments.peer_only)
    if needs_cases and not any(s.rows for s in sections if s.name == "cases"):
        parser.error(
            "--cases must name a folder of cases, unless --only leaves them out"
        )
    try:
        sections = [section for section in select(sections, only) if section.rows]
    except ValueError as error:
        parser.error(str(error))
    if not sections:
        parser.error("--only leaves no row")
    return sections


def measure_apart(work: WorkFolder, measurement: Measurement) -> Result | None:
    """In a new process, so that a crash costs one row and no memory is carried over."""
    start = time.perf_counter()
    context = multiprocessing.get_context("forkserver")
    with ProcessPoolExecutor(1, context) as process:
        outcome = process.submit(measurement.measure, work)
        if error := outcome.exception():
            print(f"error: {measurement}: {error}", file=sys.stderr)
            return None
    print(
        f"{measurement}: done in {time.perf_counter() - start:.0f} s", file=sys.stderr
    )
    result: Result = outcome.result()
    return result


def measure_all(needs: list[Measurement], work: WorkFolder, jobs: int) -> Results:
    timed = [need for need in needs if not isinstance(need, Peer) and need.is_timed]
    untimed = [need for need in needs if need not in timed]
    multiprocessing.set_forkserver_preload(["onnxruntime.quantization"])
    results: Results = {}
    for group, workers in ((untimed, jobs), (timed, 1)):
        with ThreadPoolExecutor(workers) as pool:
            outcomes = pool.map(partial(measure_apart, work), group)
            results.update(zip(group, outcomes, strict=True))
    return results


def judge(row: Row, width: int, results: Results) -> tuple[list[str], bool]:
    found = [results[need] for need in row.needs]
    if None in found:
        return ["not measured", *[""] * (width - 1)], False
    return row.judge(*found)


def print_goals(sections: list[Section], results: Results) -> bool:
    verdicts = []
    for section in sections:
        lines = []
        for row in section.rows:
            cells, met = judge(row, len(section.columns), results)
            lines.append([row.label, *cells, row.goal, "yes" if met else "**no**"])
            verdicts.append(met)
        print_table(section.title, ["Model", *section.columns, "Goal", "Met"], lines)
    print(f"\n{sum(verdicts)} of {len(verdicts)} goals are met.")
    return all(verdicts)


def print_peer(results: Results) -> bool:
    lines = [
        [peer.subject.name, f"{result['decibels']:.1f}", result["recipe"]]
        if result
        else [peer.subject.name, "not measured", ""]
        for peer, result in results.items()
    ]
    print_table("int8", ["Model", "int8 dB", "int8 recipe"], lines)
    return all(results.values())


def main() -> None:
    parser = make_parser()
    arguments = parser.parse_args()
    sections = choose_sections(parser, arguments)
    rows = [row for section in sections for row in section.rows]
    needs = list(dict.fromkeys(need for row in rows for need in row.needs))
    if arguments.peer_only:
        needs = [need for need in needs if isinstance(need, Peer)]
    with tempfile.TemporaryDirectory() as scratch:
        work = WorkFolder(arguments.work or Path(scratch))
        results = measure_all(needs, work, arguments.jobs)
    print(f"FP32 and int8 are ONNX Runtime {onnxruntime.__version__}'s.")
    passed = (
        print_peer(results) if arguments.peer_only else print_goals(sections, results)
    )
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
