"""Counts instructions on microcontrollers beside CMSIS-NN's, and prints Markdown.

A folder holds model.onnx, and its calib.npz calibrates it. With none, the model is
built with no data. docs/targets.md explains the figures.
"""

import argparse
import json
import re
import statistics
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cmsis_peer
import numpy as np
from bare_metal import Core
from builds import Model, ToolError, run_tool
from console import print_table, start_parser
from generated_models import save_perceptron
from inner_loops import estimate_loop, list_inner_loops

TARGETS = ["cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc"]
# Each target's triple, and the core whose model in LLVM times its loops.
TIMED = {
    "cortex-m0plus": ("thumbv7m", "cortex-m3"),
    "cortex-m4": ("thumbv7em", "cortex-m4"),
    "cortex-m7": ("thumbv7em", "cortex-m7"),
    "cortex-m55": ("thumbv8.1m.main", "cortex-m55"),
    "cortex-m85": ("thumbv8.1m.main", "cortex-m85"),
    "rv32imc": ("riscv32", "sifive-e31"),
}
MULTIPLY_ADDS = {
    r"vmlava?\.s8": 16,
    r"vmlava?\.s16": 8,
    r"smlad": 2,
    r"muls?|mla|smlabb": 1,
}
# The rows of a layer, and how it is built.
LAYERS = {
    "Many rows": (48, ["--prefer", "accuracy"]),
    "Many rows, windows": (48, ["--prefer", "speed"]),
    "One row, windows": (1, ["--prefer", "speed"]),
}

CALL_SOURCE = """#include "net.h"
static uint64_t arena[net_ARENA_BYTES / 8 + 1] __attribute__((aligned(64)));
static uint64_t results[1 << 14];
static const uint8_t sample[] __attribute__((aligned(8))) = {{{sample}}};
int main(void) {{
  const void *const inputs[] = {{sample}};
  void *const outputs[] = {{results}};
  int status = 0;
  for (volatile int call = 0; call < CALLS; ++call)
    status |= net_invoke(arena, inputs, outputs);
  return status;
}}
"""


@cache
def build(model: Model, target: str, *options: object) -> Path:
    data = model.path.with_name("calib.npz")
    calibration = ["--calib", data] if data.exists() else []
    named = ("--target", target, "--name", "net", "--emit", "fused")
    return model.build(*named, *calibration, *options)


def count_ours(model: Model, folder: Path) -> int:
    sample = model.first_samples(1)
    bench = run_tool(model.tool, "bench", folder, "--input", sample, "--json")
    count: int = json.loads(bench.output)["instructions"]
    return count


def count_peer(folder: Path, checkout: Path, archive: Path) -> int:
    program = cmsis_peer.write_program((folder / "net.fused.mlir").read_text())
    headers = ("-I", checkout / "Include", "-I", Path(__file__).parent)
    return Core(folder).count_call(program, *headers, archive)


def list_counts(
    models: list[Model], arguments: argparse.Namespace
) -> Iterator[list[str]]:
    archives, ratios = dict(arguments.archive), []
    for target in arguments.targets:
        folders = [build(model, target) for model in models]
        ours = [count_ours(*pair) for pair in zip(models, folders, strict=True)]
        yield [f"`{target}`", "ours", *(f"{count / 1e6:.3f}" for count in ours)]
        if target not in archives:
            continue
        peers = [count_peer(f, arguments.cmsis_nn, archives[target]) for f in folders]
        own = [mine / peer for mine, peer in zip(ours, peers, strict=True)]
        yield ["", "CMSIS-NN", *(f"{count / 1e6:.3f}" for count in peers)]
        yield ["", "ratio", *(f"{ratio:.2f}" for ratio in own)]
        ratios += own
    if ratios:
        yield ["all", "geometric mean", f"{statistics.geometric_mean(ratios):.2f}"]


def describe_memory(model: Model, target: str) -> list[str]:
    """Then again with half of the arena."""
    folder = build(model, target)
    memory = json.loads((folder / "manifest.json").read_text())["memory"]
    cells = [f"{memory[kind]:,}" for kind in ("flash_bytes", "arena_bytes")]
    plan = ("--plan", folder / "plan.json", "--target", target)
    try:
        halved = model.build(*plan, "--max-ram", memory["arena_bytes"] // 2)
    except ToolError:
        return [model.name, *cells, "does not fit"]
    growth = count_ours(model, halved) / count_ours(model, folder) - 1
    return [model.name, *cells, f"{100 * growth:+.0f}%"]


def compare_source(model: Model) -> list[str]:
    folder = build(model, "rv32imc")
    plan = ("--plan", folder / "plan.json", "--eval", model.first_samples(1))
    source = model.build(*plan, "--target", "c99")
    with np.load(model.first_samples(1)) as arrays:
        [sample] = [arrays[name].tobytes() for name in arrays if name != "labels"]
    program = CALL_SOURCE.format(sample=",".join(map(str, sample)))
    count = Core(folder).count_call(program, "-I", source, source / "net.c")
    return [
        model.name,
        f"{count / 1e6:.3f}",
        f"{count / count_ours(model, folder):.2f}",
    ]


def count_products(loop: str) -> int:
    return sum(
        count * len(re.findall(rf"\t(?:{name})\t", loop))
        for name, count in MULTIPLY_ADDS.items()
    )


def time_loops(tool: Path, mca: Path, scratch: Path) -> Iterator[list[str]]:
    layers = []
    for number, (rows, options) in enumerate(LAYERS.values()):
        path = scratch / f"layer{number}.onnx"
        save_perceptron(rows, [256, 256, 256], "Relu", path)
        layers.append((Model(path, tool, scratch), options))
    for target, (triple, cpu) in TIMED.items():
        cells = [f"`{target}`", cpu]
        for layer, options in layers:
            data = ("--calib", layer.calibration, "--eval", layer.first_samples(1))
            fixed = ("--target", target, "--format", 8, "--emit", "asm")
            [assembly] = layer.build(*fixed, *data, *options).glob("*.s")
            second = assembly.read_text().split(".Lfunc_end0:")[1]
            loop = max(list_inner_loops(second), key=count_products)
            instructions, cycles = estimate_loop(loop, scratch, mca, triple, cpu)
            products = count_products(loop)
            cells.append(f"{instructions / products:.2f}, {cycles / products:.2f}")
        yield cells


def read_archive(text: str) -> tuple[str, Path]:
    target, _, path = text.partition("=")
    if not Path(path).is_file():
        raise argparse.ArgumentTypeError(f"'{text}' is not TARGET=LIBRARY.a")
    return target, Path(path).resolve()


def main() -> None:
    parser = start_parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER")
    parser.add_argument("--targets", nargs="+", default=TARGETS)
    parser.add_argument("--cmsis-nn", type=Path, help="a checkout, for its headers")
    parser.add_argument(
        "--archive",
        type=read_archive,
        action="append",
        default=[],
        metavar="TARGET=LIBRARY.a",
        help="that checkout, built for a target",
    )
    parser.add_argument("--loops", action="store_true", help="also time inner loops")
    parser.add_argument("--mca", type=Path, default="/usr/lib/llvm-22/bin/llvm-mca")
    arguments = parser.parse_args()
    if arguments.archive and not arguments.cmsis_nn:
        parser.error("--archive needs --cmsis-nn")
    with tempfile.TemporaryDirectory() as name:
        scratch, tool = Path(name), arguments.tool
        models = [Model(f / "model.onnx", tool, scratch) for f in arguments.folders]
        if models:
            columns = ["Target", "", *(model.name for model in models)]
            rows = list_counts(models, arguments)
            print_table("Millions of instructions", columns, rows)
        if models and "cortex-m4" in arguments.targets:
            columns = ["Model", "Flash", "Arena", "Instructions, with half the arena"]
            rows = (describe_memory(model, "cortex-m4") for model in models)
            print_table("Memory on cortex-m4", columns, rows)
        if models and "rv32imc" in arguments.targets:
            columns = ["Model", "Millions of instructions", "Over rv32imc's"]
            print_table("c99, by GCC for RV32IMC", columns, map(compare_source, models))
        if arguments.loops:
            rows = time_loops(tool, arguments.mca, scratch)
            title = "Instructions and cycles for a multiply-add"
            print_table(title, ["Target", "Timed as", *LAYERS], rows)


if __name__ == "__main__":
    try:
        main()
    except ToolError as error:
        sys.exit(str(error))
