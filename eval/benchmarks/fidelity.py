"""Prints how far compiled libraries are from ONNX Runtime, in dB on the worst output.

A folder holds model.onnx. Its calib.npz, or else noise, calibrates the model, and
its test.npz, or else the same data, is compared. Samples lie along the first axis.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from pathlib import Path

from library import Library
from side_by_side import (
    DEFAULT_TOOL,
    Session,
    compare,
    name_model,
    write_first_samples,
    write_noise,
)

DEFAULT_FLOORS = [("fp32", 60.0), ("16", 40.0), ("8", -math.inf)]


def write_calibration(folder: Path, path: Path, arguments: argparse.Namespace) -> None:
    source = folder / "calib.npz"
    if not source.exists():
        source = path
        write_noise(arguments.tool, folder / "model.onnx", source)
    write_first_samples(source, arguments.samples, path)


def measure(folder: Path, number_format: str, arguments: argparse.Namespace) -> float:
    model, test = folder / "model.onnx", folder / "test.npz"
    with tempfile.TemporaryDirectory() as scratch:
        calibration, output = Path(scratch, "calib.npz"), Path(scratch, "out")
        write_calibration(folder, calibration, arguments)
        command = [arguments.tool, model, "--calib", calibration, "-o", output]
        subprocess.run(
            [*command, "--format", number_format], stdout=subprocess.DEVNULL, check=True
        )
        library = Library(output)
        data = test if test.exists() else calibration
        samples = library.read_samples(data, arguments.samples)
        return compare(Session(model, output), [library], samples)[0]


def floor(text: str) -> tuple[str, float]:
    number_format, _, decibels = text.partition("=")
    return number_format, float(decibels or "-inf")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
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
        "--samples", type=int, default=32, help="the most to take from each file"
    )
    parser.add_argument("--tool", type=Path, default=DEFAULT_TOOL)
    arguments = parser.parse_args()
    if arguments.samples < 1:
        parser.error("--samples must be at least 1")
    return arguments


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
            except (subprocess.CalledProcessError, RuntimeError) as error:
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
