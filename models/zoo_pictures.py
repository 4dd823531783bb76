"""Makes a folder like the zoo's for an ImageNet model that is already ONNX.

It takes the first pictures of each split, crops their centres to the model's input,
which has its channels first, and computes (pixel - mean) / deviation from 0..255.
"""

import argparse
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image
from zoo import positive
from zoo_data import ZooError, read_table


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, metavar="MODEL.onnx")
    parser.add_argument("data", type=Path, help="the folder of pictures and text")
    parser.add_argument("output", type=Path, help="the folder to write")
    parser.add_argument("--bgr", action="store_true", help="put blue first")
    parser.add_argument("--mean", type=float, nargs=3, default=[0, 0, 0])
    parser.add_argument("--deviation", type=float, nargs=3, default=[1, 1, 1])
    parser.add_argument("--calib-samples", type=positive, default=32, metavar="N")
    parser.add_argument("--test-samples", type=positive, default=48, metavar="N")
    return parser.parse_args()


def prepare(
    path: Path, height: int, width: int, arguments: argparse.Namespace
) -> NDArray[Any]:
    pixels = np.asarray(Image.open(path).convert("RGB"))
    top, left = (pixels.shape[0] - height) // 2, (pixels.shape[1] - width) // 2
    if min(top, left) < 0:
        raise ZooError(f"{path} is smaller than {width} x {height}")
    crop = pixels[
        top : top + height, left : left + width, :: -1 if arguments.bgr else 1
    ]
    scaled = (crop - np.array(arguments.mean)) / np.array(arguments.deviation)
    return np.ascontiguousarray(scaled.transpose(2, 0, 1), np.float32)


def write_folder(arguments: argparse.Namespace) -> None:
    source = onnxruntime.InferenceSession(arguments.model.read_bytes()).get_inputs()[0]
    match source.shape:
        case [_, 3, int(height), int(width)]:
            arguments.output.mkdir(parents=True, exist_ok=True)
        case _:
            raise ZooError(
                f"the input is {source.shape}, not [batch, 3, height, width]"
            )
    shutil.copyfile(arguments.model, arguments.output / "model.onnx")
    for split, pictures, count in (
        ("calib", arguments.data / "imagenet_calib", arguments.calib_samples),
        ("test", arguments.data / "imagenet_val", arguments.test_samples),
    ):
        rows = read_table(pictures / "labels.csv", ",")[:count]
        samples = [
            prepare(pictures / row["file"], height, width, arguments) for row in rows
        ]
        arrays: dict[str, Any] = {source.name: np.stack(samples)}
        np.savez(arguments.output / f"{split}.npz", **arrays)


def main() -> None:
    try:
        write_folder(parse_arguments())
    except (ZooError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
