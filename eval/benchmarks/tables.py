"""Prints results as Markdown."""

from collections.abc import Iterable
from itertools import chain


def print_table(title: str, columns: list[str], rows: Iterable[list[str]]) -> None:
    """Each row appears as soon as `rows` yields it."""
    print(f"\n### {title}\n")
    for cells in chain([columns, ["---"] * len(columns)], rows):
        escaped = [cell.replace("|", r"\|") for cell in cells]
        padding = [""] * (len(columns) - len(cells))
        print("| " + " | ".join(escaped + padding) + " |", flush=True)
