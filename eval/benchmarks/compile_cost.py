"""Measures what compiling costs, in seconds and in peak memory.

With models, it builds each from a plan. With none, it calibrates and compiles
generated networks, and then the same with ten times the nodes, weights or samples.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from builds import ToolError, run_tool
from console import print_table, start_parser
from generated_models import draw_weights, save_perceptron


def measure(*command: object) -> tuple[float, int]:
    """The seconds and the peak resident bytes of a command."""
    try:
        run = run_tool(*command)
    except ToolError as error:
        sys.exit(str(error))
    return run.seconds, run.peak_bytes


def measure_job(
    tool: Path, scratch: Path, widths: list[int], samples: int
) -> tuple[float, int]:
    model, data = scratch / "chain.onnx", scratch / "calib.npy"
    # In a process of its own, since a child's peak starts at its parent's.
    with ProcessPoolExecutor(1) as process:
        process.submit(save_perceptron, 1, widths, "Tanh", model).result()
    np.save(data, draw_weights((samples, widths[0]), fan_in=1))
    return measure(tool, model, "--calib", data, "-o", scratch / "out")


def draw_widths(nodes: int) -> list[int]:
    """They differ, so that few layers can share their code."""
    return [int(n) for n in np.random.default_rng(0).integers(16, 80, nodes // 2 + 1)]


def report_scaling(tool: Path, scratch: Path) -> None:
    jobs = {
        "200 nodes": [(draw_widths(200 * times), 64) for times in (1, 10)],
        "5 million weights": [([1000] * (5 * times + 1), 64) for times in (1, 10)],
        "2,000 samples": [([500] * 5, 2000 * times) for times in (1, 10)],
    }
    rows = []
    for name, sizes in jobs.items():
        costs = [measure_job(tool, scratch, *size) for size in sizes]
        cells = [f"{seconds:.1f} s, {peak / 1e6:.0f} MB" for seconds, peak in costs]
        ratios = [f"{large / small:.1f}" for small, large in zip(*costs, strict=True)]
        rows.append([name, *cells, *ratios])
    columns = ["Job", "Cost", "At ten times that", "Time, times", "Memory, times"]
    print_table("Scaling", columns, rows)


def report_rebuild(tool: Path, model: Path, scratch: Path) -> None:
    data = model.with_name("calib.npz")
    calibration = ["--calib", data] if data.exists() else []
    measure(tool, model, *calibration, "-o", scratch / "first")
    plan = scratch / "first/plan.json"
    seconds, peak = measure(tool, model, "--plan", plan, "-o", scratch / "second")
    share = peak / model.stat().st_size
    print(f"{model}: {seconds:.1f} s, {peak / 1e6:.0f} MB, {share:.2f} times its file")


def main() -> None:
    parser = start_parser(__doc__)
    parser.add_argument("models", nargs="*", type=Path, metavar="MODEL.onnx")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for model in arguments.models:
            report_rebuild(arguments.tool, model, Path(scratch))
        if not arguments.models:
            report_scaling(arguments.tool, Path(scratch))


if __name__ == "__main__":
    main()
