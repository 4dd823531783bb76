"""Prints what models cost on each target, and whether all compute the same bits.

A folder holds model.onnx. Its calib.npz, or else noise, calibrates one plan, from
which every target is built. Under --arith posit each must give the host's bits on
the first samples. Counts are instructions in QEMU, and not cycles. RAM is the
arena, the stack, and the inputs and outputs in the model's own types.
"""

import argparse
import json
import math
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from side_by_side import DEFAULT_TOOL, name_model, write_first_samples, write_noise
from tool_runs import ToolError, run_tool

# For each software target, whether it has an FPU.
TARGETS = {
    "rv32imc": False,
    "cortex-m3": False,
    "cortex-m4": True,
    "cortex-m55": True,
    "aarch64": True,
    "rv64gcv": True,
}
COLUMNS = ["flash", "arena", "stack", "RAM", "instructions", "bits"]


class Model:
    """One plan, and what the host computes from it."""

    def __init__(self, folder: Path, scratch: Path, arguments: argparse.Namespace):
        self.tool, self.scratch = arguments.tool, scratch
        self.path, self.samples = folder / "model.onnx", scratch / "samples.npz"
        calibration = folder / "calib.npz"
        if not calibration.exists():
            calibration = scratch / "noise.npz"
            write_noise(self.tool, self.path, calibration)
        write_first_samples(calibration, arguments.samples, self.samples)
        options = ["--calib", calibration, "--format", arguments.format]
        self.host = self.build("host", "posit", *options, "--compare", "none")
        self.expected = self.run(self.host)

    def build(self, target: str, arithmetic: str, *options: object) -> Path:
        folder = self.scratch / f"{target}-{arithmetic}"
        options += ("--target", target, "--arith", arithmetic, "--eval", self.samples)
        run_tool(self.tool, self.path, "-o", folder, *options)
        return folder

    def run(self, folder: Path) -> dict[str, bytes]:
        output = self.scratch / "outputs.npz"
        run_tool(self.tool, "run", folder, "--input", self.samples, "--output", output)
        with np.load(output) as arrays:
            return {name: arrays[name].tobytes() for name in arrays}

    def measure(self, target: str, arithmetic: str) -> list[str]:
        folder = self.build(target, arithmetic, "--plan", self.host / "plan.json")
        manifest = json.loads((folder / "manifest.json").read_text())
        memory = manifest["memory"]
        bench = run_tool(self.tool, "bench", folder, "--input", self.samples, "--json")
        counts = json.loads(bench.output)
        stack = memory["stack_bytes"] or counts["stack_bytes_used"]
        buffers = sum(map(count_bytes, manifest["inputs"] + manifest["outputs"]))
        arena = memory["arena_bytes"]
        ram = arena + stack + buffers
        figures = [memory["flash_bytes"], arena, stack, ram, counts["instructions"]]
        bits = "-"
        if arithmetic == "posit":
            bits = "identical" if self.run(folder) == self.expected else "DIFFERENT"
        return [*(f"{figure:,}" for figure in figures), bits]


def count_bytes(tensor: dict[str, Any]) -> int:
    return int(math.prod(tensor["shape"]) * np.dtype(tensor["type"]).itemsize)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=TARGETS)
    parser.add_argument("--format", default="8")
    parser.add_argument("--samples", type=int, default=4, help="how many to compare")
    parser.add_argument("--tool", type=Path, default=DEFAULT_TOOL)
    arguments = parser.parse_args()
    if arguments.samples < 1:
        parser.error("--samples must be at least 1")
    return arguments


def print_row(name: str, target: str, arithmetic: str, cells: list[str]) -> None:
    figures = "".join(f" {cell:>12}" for cell in cells)
    print(f"{name:<20} {target:<11}{arithmetic:<6}{figures}", flush=True)


def report(folder: Path, scratch: Path, arguments: argparse.Namespace) -> list[str]:
    """Prints a model's rows, and returns what went wrong."""
    name, faults = name_model(folder / "model.onnx"), []
    try:
        model = Model(folder, scratch, arguments)
    except ToolError as error:
        return [str(error)]
    for target in arguments.targets:
        for arithmetic in ["posit", "float"] if TARGETS[target] else ["posit"]:
            try:
                cells = model.measure(target, arithmetic)
            except ToolError as error:
                cells = ["failed"]
                faults.append(str(error))
            if "DIFFERENT" in cells:
                faults.append(f"{name} on {target} does not have the host's bits")
            print_row(name, target, arithmetic, cells)
    return faults


def main() -> None:
    arguments = parse_arguments()
    print_row("model", "target", "arith", COLUMNS)
    faults = []
    for folder in arguments.folders:
        with tempfile.TemporaryDirectory() as scratch:
            faults += report(folder, Path(scratch), arguments)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
