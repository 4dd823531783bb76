"""Prints, as Markdown, posits beside the best integer and float of each width.

docs/comparison.md has the figures and the method.
"""

import json
from pathlib import Path
from typing import Any

from builds import run_tool
from console import print_table, start_parser

Row = dict[str, Any]

# For each width of the weights: the posits, the integers and the floats. The narrow
# floats are also tried with int8 activations, which are often the better.
CONTENDERS = {
    8: ("8", "int8,mxint8", "fp8-e4m3,fp8-e5m2,mxfp8"),
    6: ("6/8", "int6,int6/mxint8", "mxfp6,mxfp6/int8,mxfp6-e3m2/int8"),
    4: ("4/8", "int4,int4/mxint8", "mxfp4,mxfp4/int8,nf4"),
}
COLUMNS = ["Model", "Posit", "Best integer", "Size", "Best float", "Size", "Posit lead"]


def sweep(tool: Path, folder: Path, effort: str) -> dict[str, Row]:
    posits, *others = (
        ",".join(kind) for kind in zip(*CONTENDERS.values(), strict=True)
    )
    data = "--calib", folder / "calib.npz", "--eval", folder / "test.npz"
    formats = "--formats", posits, "--compare", ",".join(others)
    command = "sweep", folder / "model.onnx", *data, *formats, "--effort", effort
    rows = json.loads(run_tool(tool, *command, "--json").output)["rows"]
    return {row["format"]: row for row in rows}


def describe(name: str, rows: dict[str, Row], width: int) -> list[str]:
    posit, *rivals = (
        max(
            (rows[each] for each in kind.split(",")),
            key=lambda row: row["worst_sqnr_db"],
        )
        for kind in CONTENDERS[width]
    )
    cells = [name, f"{posit['worst_sqnr_db']:.1f}"]
    for rival in rivals:
        size = rival["memory"]["weight_bytes"] / posit["memory"]["weight_bytes"]
        cells += [f"{rival['worst_sqnr_db']:.1f}, `{rival['format']}`", f"{size:.2f}"]
    lead = posit["worst_sqnr_db"] - max(rival["worst_sqnr_db"] for rival in rivals)
    return [*cells, f"{lead:+.1f}"]


def main() -> None:
    parser = start_parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--effort", choices=["normal", "high"], default="high")
    arguments = parser.parse_args()
    results = {
        folder.name: sweep(arguments.tool, folder, arguments.effort)
        for folder in arguments.folders
    }
    for width in CONTENDERS:
        rows = (describe(name, found, width) for name, found in results.items())
        print_table(f"{width} bits", COLUMNS, rows)


if __name__ == "__main__":
    main()
