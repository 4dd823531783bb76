"""Measures what compiling costs, in seconds and in peak memory.

With models, it builds each from a plan. With none, it compiles a generated
network of 200 nodes and one of 2,000, whose layers differ in width.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from generated_models import save_perceptron
from side_by_side import DEFAULT_TOOL
from tool_runs import ToolError, run_tool


def measure(*command: object) -> tuple[float, int]:
    """The seconds and the peak resident bytes of a command."""
    try:
        run = run_tool(*command)
    except ToolError as error:
        sys.exit(str(error))
    return run.seconds, run.peak_bytes


def generate_network(node_count: int, path: Path) -> None:
    widths = np.random.default_rng(0).integers(16, 80, node_count // 2)
    save_perceptron(8, [16, *map(int, widths)], "Tanh", path)


def report_scaling(tool: Path, scratch: Path) -> None:
    times = []
    for node_count in (200, 2000):
        generate_network(node_count, scratch / "chain.onnx")
        seconds, peak = measure(tool, scratch / "chain.onnx", "-o", scratch / "out")
        print(f"{node_count:5} nodes: {seconds:6.1f} s, {peak / 1e6:5.0f} MB")
        times.append(seconds)
    print(f"10 times the nodes take {times[1] / times[0]:.1f} times as long")


def report_rebuild(tool: Path, model: Path, scratch: Path) -> None:
    data = model.with_name("calib.npz")
    calibration = ["--calib", data] if data.exists() else []
    measure(tool, model, *calibration, "-o", scratch / "first")
    plan = scratch / "first/plan.json"
    seconds, peak = measure(tool, model, "--plan", plan, "-o", scratch / "second")
    share = peak / model.stat().st_size
    print(f"{model}: {seconds:.1f} s, {peak / 1e6:.0f} MB, {share:.2f} times its file")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, metavar="MODEL.onnx")
    parser.add_argument("--tool", type=Path, default=DEFAULT_TOOL)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for model in arguments.models:
            report_rebuild(arguments.tool, model, Path(scratch))
        if not arguments.models:
            report_scaling(arguments.tool, Path(scratch))


if __name__ == "__main__":
    main()
