"""Runs a model a few times, and prints this process's peak resident bytes.

Every side pays for Python and NumPy, which `idle` measures.
"""

import argparse
import re
from pathlib import Path

from library import BoundModel, Library

CALLS = 3


def read_peak_bytes() -> int:
    """Unlike getrusage's figure, this one does not start at the parent's."""
    status = Path("/proc/self/status").read_text()
    [kibibytes] = re.findall(r"^VmHWM:\s*(\d+) kB", status, re.MULTILINE)
    return int(kibibytes) * 1024


def load(side: str, folder: Path) -> BoundModel:
    if side == "library":
        return Library(folder)
    # Imported late, so that ONNX Runtime's code counts only on its own side.
    from side_by_side import Session

    return Session(Path(side), folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", help="idle, library, or a file for ONNX Runtime")
    parser.add_argument("folder", type=Path, help="an output folder")
    parser.add_argument("data", type=Path, help="an .npz with a sample")
    arguments = parser.parse_args()
    if arguments.side != "idle":
        model = load(arguments.side, arguments.folder)
        [sample] = model.read_samples(arguments.data, 1)
        for _ in range(CALLS):
            model.run(sample)
    print(read_peak_bytes())


if __name__ == "__main__":
    main()
