"""Finds the inner loops of assembly, and has llvm-mca time them."""

import json
import re
from pathlib import Path

from builds import run_tool

ITERATIONS = 200


def list_inner_loops(assembly: str) -> list[str]:
    pattern = r"^(\.LBB\w+):(?:(?!^\.LBB).)*?\1$"
    loops = re.finditer(pattern, assembly, re.MULTILINE | re.DOTALL)
    return [loop[0] for loop in loops]


def estimate_loop(
    loop: str, scratch: Path, mca: Path, triple: str, cpu: str
) -> tuple[float, float]:
    """The instructions and the cycles of one pass."""
    source = scratch / "loop.s"
    source.write_text(loop + "\n")
    options = (f"-mtriple={triple}", f"-mcpu={cpu}", f"-iterations={ITERATIONS}")
    # LLVM's models of the Cortex-M55 and M85 lack the branch that ends a loop.
    lenient = "-skip-unsupported-instructions=lack-sched"
    report = json.loads(run_tool(mca, *options, lenient, "--json", source).output)
    summary = report["CodeRegions"][0]["SummaryView"]
    return summary["Instructions"] / ITERATIONS, summary["TotalCycles"] / ITERATIONS
