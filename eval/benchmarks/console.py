"""The arguments that all benchmarks take, and their tables in Markdown."""

import argparse
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

DEFAULT_TOOL = Path(__file__).resolve().parents[2] / "build/bin/posit-quantize"


def start_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--tool", type=Path, default=DEFAULT_TOOL)
    return parser


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def print_table(title: str, columns: list[str], rows: Iterable[list[str]]) -> None:
    """Each row appears as soon as `rows` yields it."""
    print(f"\n### {title}\n")
    for cells in chain([columns, ["---"] * len(columns)], rows):
        escaped = [cell.replace("|", r"\|") for cell in cells]
        padding = [""] * (len(columns) - len(cells))
        print("| " + " | ".join(escaped + padding) + " |", flush=True)
