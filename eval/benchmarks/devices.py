"""Prints what models cost on each machine as Markdown, and checks their bits.

A folder holds model.onnx. Its calib.npz, or else noise, calibrates it. The labels of
its test.npz, if any, give the top-1. docs/targets.md explains the figures.
"""

import argparse
import json
import math
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from builds import Model, ToolError, run_tool
from console import positive, print_table, start_parser
from library import Library


@dataclass(frozen=True)
class Machine:
    target: str
    has_fpu: bool = False
    # The format of its quire, if it has one.
    quire: str | None = None
    # What else calibration must know of it.
    rounding: str = "nearest"
    needs_hooks: bool = False

    @property
    def hooks(self) -> list[str]:
        """What makes a host build do the same posit ops."""
        return ["--posit-hooks", self.quire] if self.quire else []


MACHINES = {
    "rv32imc": Machine("rv32imc"),
    "cortex-m3": Machine("cortex-m3"),
    "cortex-m4": Machine("cortex-m4", has_fpu=True),
    "cortex-m55": Machine("cortex-m55", has_fpu=True),
    "aarch64": Machine("aarch64", has_fpu=True),
    "rv64gcv": Machine("rv64gcv", has_fpu=True),
    "phee-p16": Machine("phee-p16", quire="posit16"),
    "percival": Machine("percival", quire="posit32"),
    "hooks": Machine(
        "rv32imc", quire="posit8e0", rounding="truncate", needs_hooks=True
    ),
}
COLUMNS = ["Machine", "Arithmetic", "Flash", "Arena", "Stack", "RAM", "RAM, 8-bit I/O"]
COLUMNS += ["Instructions", "Top-1", "Bits"]


@dataclass(frozen=True)
class Twin:
    """A host build under --arith posit, which a machine must match."""

    folder: Path
    outputs: dict[str, bytes]
    top_one: str


def read_manifest(folder: Path) -> Any:
    return json.loads((folder / "manifest.json").read_text())


def count_buffers(folder: Path, float_bytes: int) -> int:
    """The outputs, and the inputs unless the arena has room for them."""
    manifest = read_manifest(folder)

    def count(tensors: list[dict[str, Any]]) -> int:
        sizes = {"float32": float_bytes}
        return sum(
            math.prod(t["shape"]) * sizes.get(t["type"], np.dtype(t["type"]).itemsize)
            for t in tensors
        )

    header = (folder / f"{manifest['name']}.h").read_text()
    [room] = re.findall(r"_INPUT_ROOM_BYTES (\d+)", header)
    inputs = count(manifest["inputs"])
    return count(manifest["outputs"]) + (inputs if inputs > int(room) else 0)


def score(folder: Path, test: Path) -> str:
    if not test.exists():
        return ""
    with np.load(test) as arrays:
        if "labels" not in arrays:
            return ""
        labels = arrays["labels"].ravel()
    library = Library(folder)
    first = next(iter(library.outputs))
    samples = library.read_samples(test, len(labels))
    answers = [library.run(sample)[first].argmax() for sample in samples]
    return f"{100 * np.mean(answers == labels):.1f}"


class Subject(Model):
    def __init__(self, folder: Path, scratch: Path, arguments: argparse.Namespace):
        super().__init__(folder / "model.onnx", arguments.tool, scratch)
        self.format, self.samples = (
            arguments.format,
            self.first_samples(arguments.samples),
        )
        self.twins: dict[tuple[str | None, str], Twin] = {}

    def build(self, *options: object) -> Path:
        return super().build(*options, "--eval", self.samples)

    def run(self, folder: Path) -> dict[str, bytes]:
        """Each sample runs twice, in a dirty arena between guard bytes."""
        output, twice = self.scratch / "outputs.npz", self.scratch / "twice.npz"
        with np.load(self.samples) as arrays:
            doubled: dict[str, Any] = {n: arrays[n].repeat(2, axis=0) for n in arrays}
        np.savez(twice, **doubled)
        run_tool(self.tool, "run", folder, "--input", twice, "--output", output)
        with np.load(output) as arrays:
            if any(a[0::2].tobytes() != a[1::2].tobytes() for a in arrays.values()):
                raise ToolError(f"{self.path} gives two results for one sample")
            return {name: arrays[name].tobytes() for name in arrays}

    def find_twin(self, machine: Machine) -> Twin:
        """Machines with no quire all share one plan."""
        key = machine.quire, machine.rounding
        if key not in self.twins:
            folder = self.build(
                *("--calib", self.calibration, "--format", self.format),
                *("--arith", "posit", "--rounding", machine.rounding, *machine.hooks),
            )
            top_one = score(folder, self.path.with_name("test.npz"))
            self.twins[key] = Twin(folder, self.run(folder), top_one)
        return self.twins[key]

    def measure(self, machine: Machine, arithmetic: str) -> list[str]:
        twin = self.find_twin(machine)
        options: list[object] = ["--plan", twin.folder / "plan.json"]
        options += ["--target", machine.target, "--arith", arithmetic]
        options += machine.hooks if machine.needs_hooks else []
        host = read_manifest(twin.folder)
        for tensor in host["inputs"] + host["outputs"]:
            if tensor["type"] == "float32":
                options += ["--raw", f"{tensor['name']}=posit8e0"]
        folder = self.build(*options)

        memory = read_manifest(folder)["memory"]
        bench = run_tool(self.tool, "bench", folder, "--input", self.samples, "--json")
        counts = json.loads(bench.output)
        flash = memory["flash_bytes"]
        flash += memory["optional_flash_bytes"].get("invoke_raw", 0)
        arena = memory["arena_bytes"]
        stack = memory["stack_bytes"] or counts["stack_bytes_used"]
        rams = [arena + stack + count_buffers(folder, size) for size in (4, 1)]
        figures = [flash, arena, stack, *rams, counts["instructions"]]
        cells, outputs = [f"{figure:,}" for figure in figures], self.run(folder)
        if arithmetic == "posit":
            cells += [twin.top_one, "same" if outputs == twin.outputs else "DIFFERENT"]
        return cells


def parse_arguments() -> argparse.Namespace:
    parser = start_parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--targets", nargs="+", choices=MACHINES, default=MACHINES)
    parser.add_argument("--format", default="8")
    parser.add_argument(
        "--samples", type=positive, default=4, help="how many to compare"
    )
    arguments = parser.parse_args()
    for folder in arguments.folders:
        if not (folder / "model.onnx").exists():
            parser.error(f"{folder} has no model.onnx")
    return arguments


def list_rows(
    model: Subject, names: list[str], faults: list[str]
) -> Iterator[list[str]]:
    for name in names:
        machine = MACHINES[name]
        for arithmetic in ["posit", "float"] if machine.has_fpu else ["posit"]:
            try:
                cells = model.measure(machine, arithmetic)
            except ToolError as error:
                cells = ["failed"]
                faults.append(str(error))
            if "DIFFERENT" in cells:
                faults.append(f"{model.path} on {name} does not have the host's bits")
            yield [name, arithmetic, *cells]


def main() -> None:
    arguments = parse_arguments()
    faults: list[str] = []
    for folder in arguments.folders:
        with tempfile.TemporaryDirectory() as scratch:
            model = Subject(folder, Path(scratch), arguments)
            rows = list_rows(model, arguments.targets, faults)
            print_table(model.name, COLUMNS, rows)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
