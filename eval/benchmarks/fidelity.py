"""Prints how far compiled libraries are from ONNX Runtime, in dB on the worst output.

A folder holds model.onnx. Its calib.npz, or else noise, calibrates the model, and
its test.npz, or else the same data, is compared. Samples lie along the first axis.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path

from builds import Model, ToolError, name_model
from console import positive, start_parser
from library import Library
from side_by_side import Session, compare

DEFAULT_FLOORS = [("fp32", 60.0), ("16", 40.0), ("8", -math.inf)]


def measure(folder: Path, number_format: str, arguments: argparse.Namespace) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        model = Model(folder / "model.onnx", arguments.tool, Path(scratch))
        calibration, test = model.first_samples(arguments.samples), folder / "test.npz"
        output = model.build("--calib", calibration, "--format", number_format)
        library = Library(output)
        data = test if test.exists() else calibration
        samples = library.read_samples(data, arguments.samples)
        return compare(Session(model.path, output), [library], samples)[0]


def floor(text: str) -> tuple[str, float]:
    number_format, _, decibels = text.partition("=")
    return number_format, float(decibels or "-inf")


def parse_arguments() -> argparse.Namespace:
    parser = start_parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument(
        "--floors",
        type=floor,
        nargs="+",
        default=DEFAULT_FLOORS,
        metavar="FORMAT[=DB]",
        help="the formats, and the dB under which each fails; NaN always fails "
        "(default: fp32=60 16=40 8)",
    )
    parser.add_argument(
        "--samples", type=positive, default=32, help="the most to take from each file"
    )
    return parser.parse_args()


def print_row(name: str, cells: list[str]) -> None:
    print(f"{name:<22}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


def main() -> None:
    arguments = parse_arguments()
    print_row("model", [number_format for number_format, _ in arguments.floors])
    faults = []
    for folder in arguments.folders:
        name, cells = name_model(folder / "model.onnx"), []
        for number_format, least in arguments.floors:
            where = f"{name} at {number_format}"
            try:
                decibels = measure(folder, number_format, arguments)
            except (ToolError, RuntimeError) as error:
                cells.append("failed")
                faults.append(f"{where}: {error}")
                continue
            cells.append(f"{decibels:.1f}")
            if math.isnan(decibels):
                faults.append(f"{where}: an output is NaN")
            elif decibels < least:
                faults.append(f"{where}: {decibels:.1f} dB, under {least:g}")
        print_row(name, cells)
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
