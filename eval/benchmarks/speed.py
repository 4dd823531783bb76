"""Times posit libraries beside ONNX Runtime and OpenVINO, and prints Markdown.

Exits with 1 if a row cannot be measured or an output is wrong, and never for a time.
docs/speed.md has the method.
"""

import argparse
import importlib.util
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import onnxruntime
from builds import ToolError, name_model
from console import positive, print_table, start_parser
from generated_models import save_perceptron
from openvino_peer import REQUIREMENTS, hold_to
from speed_sections import LARGE_MLP, SECTIONS, Bench, Row, Section
from speed_subject import Formats, Subject, Workshop
from timing import Timer, name_processor
from work_folder import WorkFolder

# 201 M weights, which take 101 MB even at 4 bits.
LARGE_MLP_WIDTHS = [8192] * 4
CLOCKS = {"wall": time.perf_counter, "cpu": time.thread_time}


def make_parser() -> argparse.ArgumentParser:
    parser = start_parser(__doc__)
    add = parser.add_argument
    add(
        "paths",
        type=Path,
        nargs="+",
        metavar="PATH",
        help="an ONNX file, a folder with model.onnx, or a folder of such folders; "
        "of two models with one name, the later counts",
    )
    add(
        "--only",
        nargs="+",
        default=[],
        metavar="NAME",
        help=f"models, or sections: {', '.join(s.name for s in SECTIONS)}; "
        "with both kinds, each of those models in each of those sections",
    )
    add(
        "--plans",
        type=Path,
        metavar="DIR",
        help="takes DIR/MODEL/plan.json if it exists",
    )
    add("--keep-plans", action="store_true", help="adds missing plans to --plans")
    add("--work", type=Path, metavar="DIR", help="keeps int8 and generated models")
    add("--format", help="as for posit-quantize; by default none")
    add("--target", default="host", help="one that this machine runs")
    add("--without-openvino", action="store_true", help="leaves that peer out")
    add("--rounds", type=positive, default=40, help="the most turns for each side")
    add("--seconds", type=float, default=5, help="roughly the most for timing a row")
    add("--clock", choices=CLOCKS, default="wall", help="cpu suits a busy machine")
    add("--samples", type=positive, default=4, help="how many to compare with FP32")
    add("--min-db", type=float, default=15, help="fail if an output is further off")
    return parser


def find_models(paths: list[Path]) -> dict[str, Path]:
    """Raises ValueError for a path that holds none."""
    models = {}
    for path in paths:
        candidates = [path, path / "model.onnx", *sorted(path.glob("*/model.onnx"))]
        found = {name_model(file): file for file in candidates if file.is_file()}
        if not found:
            raise ValueError(f"{path} holds no model")
        models.update(found)
    return models


def choose_rows(models: list[str], only: list[str]) -> dict[type[Section], list[str]]:
    """The models of each section. Raises ValueError for a wrong name."""
    sections = [section for section in SECTIONS if section.name in only]
    named = [name for name in [*models, LARGE_MLP] if name in only]
    if unknown := set(only) - set(named) - {section.name for section in sections}:
        raise ValueError(f"--only: {', '.join(sorted(unknown))} is no model or section")
    if sections and named:
        return dict.fromkeys(sections, named)
    # Nobody who times one small model wants to wait for the MLP.
    wants_mlp = bool(sections) or len(models) > 1
    available = named or models + [LARGE_MLP] * wants_mlp
    rows = {
        section: [name for name in section.models or models if name in available]
        for section in sections or SECTIONS
    }
    if empty := [section.name for section in sections if not rows[section]]:
        raise ValueError(f"--only: name a model for {', '.join(empty)}")
    return {section: names for section, names in rows.items() if names}


def generate_large_mlp(work: WorkFolder) -> Path:
    file = f"{LARGE_MLP}.onnx"

    def fill(folder: Path) -> None:
        save_perceptron(1, LARGE_MLP_WIDTHS, "Relu", folder / file)

    return work.folder(LARGE_MLP, LARGE_MLP_WIDTHS, fill) / file


def list_rows(section: Section, subjects: list[Subject]) -> Iterator[Row]:
    for subject in subjects:
        try:
            for row in section.measure(subject):
                yield [subject.name, *row]
        except (ToolError, RuntimeError) as error:
            section.bench.faults.append(f"{subject.name}: {error}")
            yield [subject.name, "not measured"]
    yield from section.summarize()


def make_bench(arguments: argparse.Namespace) -> Bench:
    formats = Formats()
    if arguments.format:
        formats = Formats(f"-format-{arguments.format}", ("--format", arguments.format))
    timer = Timer(arguments.rounds, arguments.seconds, CLOCKS[arguments.clock])
    has_openvino = not arguments.without_openvino
    is_held = has_openvino and hold_to(arguments.target)
    return Bench(timer, formats, arguments.min_db, has_openvino, is_held)


def main() -> None:
    parser = make_parser()
    arguments = parser.parse_args()
    if arguments.keep_plans and not arguments.plans:
        parser.error("--keep-plans needs --plans")
    if arguments.plans and not (arguments.keep_plans or arguments.plans.is_dir()):
        parser.error(f"--plans: {arguments.plans} is no folder")
    try:
        models = find_models(arguments.paths)
        rows = choose_rows(list(models), arguments.only)
    except ValueError as error:
        parser.error(str(error))
    if not arguments.without_openvino and not importlib.util.find_spec("nncf"):
        print(f"to time OpenVINO too: pip install -r {REQUIREMENTS}", file=sys.stderr)
        arguments.without_openvino = True

    print(
        f"{name_processor()}, `--target {arguments.target}`, ONNX Runtime "
        f"{onnxruntime.__version__}. A ratio is of speeds: the median over the "
        "rounds, and then the 10th and 90th percentiles."
    )
    bench = make_bench(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        workshop = Workshop(
            tool=arguments.tool,
            target=arguments.target,
            samples=arguments.samples,
            plans=arguments.plans,
            keeps_plans=arguments.keep_plans,
            work=WorkFolder(arguments.work or Path(scratch, "work")),
            scratch=Path(scratch),
        )
        if any(LARGE_MLP in names for names in rows.values()):
            models[LARGE_MLP] = generate_large_mlp(workshop.work)
        subjects = {name: Subject(path, workshop) for name, path in models.items()}
        for kind, names in rows.items():
            lines = list_rows(kind(bench), [subjects[name] for name in names])
            print_table(kind.title, ["Model", *kind.columns], lines)
    if bench.faults:
        sys.exit("\n".join(bench.faults))


if __name__ == "__main__":
    main()
