"""Estimates the speed of Arm and RISC-V cores that run Linux, and prints Markdown.

Inner loops are judged by llvm-mca, and whole models by their instructions in QEMU.
Neither is a measurement of silicon. docs/targets.md explains the figures.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from builds import VERDICT_SAMPLES, Model, run_tool
from console import print_table, start_parser
from generated_models import save_perceptron
from inner_loops import estimate_loop, list_inner_loops

# Each target, the core that stands for it, and LLVM's model of that core.
CORES = (
    ("armv7-neon", "Cortex-A72, 32-bit", "armv7a", "cortex-a72"),
    ("aarch64", "Cortex-A72", "aarch64", "cortex-a72"),
    ("aarch64", "Cortex-A76", "aarch64", "neoverse-n1"),
    ("aarch64-dotprod", "Cortex-A76", "aarch64", "neoverse-n1"),
    ("aarch64-dotprod", "Neoverse N2", "aarch64", "neoverse-n2"),
    ("aarch64-i8mm", "Neoverse N2", "aarch64", "neoverse-n2"),
)
TARGETS = [*dict.fromkeys(core[0] for core in CORES), "rv64gcv", "rv64gcv-zvl256b"]
MULTIPLY_ADDS = {"smmla": 32, "sdot": 16, "smlal": 4, "vmlal": 4, "fmla": 4, "vfma": 4}
# The rows of a layer, and its input and output channels.
LAYERS = {"Many rows": (120, 256, 256), "One row": (1, 1024, 1024)}


def count_products(loop: str) -> int:
    return sum(loop.count(f"\t{name}") * n for name, n in MULTIPLY_ADDS.items())


def estimate_cycles(folder: Path, mca: Path, triple: str, cpu: str) -> float:
    """For each multiply-add of the hottest loop."""
    [assembly] = folder.glob("*.s")
    loop = max(list_inner_loops(assembly.read_text()), key=count_products)
    _, cycles = estimate_loop(loop, folder.parent, mca, triple, cpu)
    return cycles / count_products(loop)


def list_loops(tool: Path, mca: Path, scratch: Path) -> Iterator[list[str]]:
    layers = []
    for rows, *widths in LAYERS.values():
        path = scratch / f"rows{rows}.onnx"
        save_perceptron(rows, widths, "Relu", path)
        layers.append(Model(path, tool, scratch))
    for target, core, triple, cpu in CORES:
        cells = [f"`{target}`", core]
        for layer in layers:
            options = ("--target", target, "--weights", 8, "--prefer", "speed")
            data = ("--calib", layer.calibration, "--eval", layer.first_samples(1))
            folder = layer.build(*options, *data, "--emit", "asm")
            cells.append(f"{estimate_cycles(folder, mca, triple, cpu):.3f}")
        yield cells


def count_instructions(model: Model, target: str) -> str:
    """In millions, for the default build."""
    sample = model.first_samples(1)
    verdict = model.first_samples(VERDICT_SAMPLES)
    data = ("--calib", model.calibration, "--eval", verdict)
    folder = model.build("--target", target, *data)
    bench = run_tool(model.tool, "bench", folder, "--input", sample, "--json")
    return f"{json.loads(bench.output)['instructions'] / 1e6:.2f}"


def main() -> None:
    parser = start_parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER")
    parser.add_argument("--mca", type=Path, default="/usr/lib/llvm-22/bin/llvm-mca")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch, tool = Path(name), arguments.tool
        rows = list_loops(tool, arguments.mca, scratch)
        print_table("Cycles for a multiply-add", ["Target", "Core", *LAYERS], rows)
        models = [Model(f / "model.onnx", tool, scratch) for f in arguments.folders]
        if models:
            rows = (
                [f"`{target}`", *(count_instructions(m, target) for m in models)]
                for target in TARGETS
            )
            columns = ["Target", *(model.name for model in models)]
            print_table("Millions of instructions", columns, rows)


if __name__ == "__main__":
    main()
