"""Downloads pretrained models, exports them to ONNX and prepares their samples.

Needs the packages in requirements-zoo.txt. README.md describes the data folder.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

import numpy as np
from zoo_data import Data, ZooError

DEFAULT_CACHE = Path(__file__).resolve().parents[1] / ".cache" / "zoo"

REPOSITORIES = {
    "resnet18": "timm/resnet18.a1_in1k",
    "resnet50": "timm/resnet50.a1_in1k",
    "vit": "google/vit-base-patch16-224",
    "minilm": "Xenova/all-MiniLM-L6-v2",
    "distilbert": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "distilgpt2": "distilbert/distilgpt2",
    "distilgpt2_token": "distilbert/distilgpt2",
    "whisper": "openai/whisper-tiny",
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of pictures and text")
    parser.add_argument(
        "--models",
        nargs="+",
        choices=REPOSITORIES,
        default=list(REPOSITORIES),
        metavar="NAME",
        help=f"any of {', '.join(REPOSITORIES)}; by default all",
    )
    parser.add_argument(
        "--cache", type=Path, default=DEFAULT_CACHE, help="where to write the models"
    )
    for split in ("calib", "test"):
        parser.add_argument(
            f"--{split}-samples",
            type=positive,
            metavar="N",
            help=f"the samples in {split}.npz; README.md gives the defaults",
        )
    return parser.parse_args()


def fetch(name: str, folder: Path, splits: list[Data]) -> None:
    # Imported late, so that --help needs no PyTorch.
    from zoo_models import RECIPES

    recipe, repository = RECIPES[name], REPOSITORIES[name]
    folder.mkdir(parents=True, exist_ok=True)
    for data in splits:
        samples: dict[str, Any] = recipe.prepare(repository, data)
        np.savez(folder / f"{data.split}.npz", **samples)
        if recipe.scores and data.split == "test":
            np.save(folder / "scores.npy", recipe.scores(data))
    model = folder / "model.onnx"
    if not model.exists():
        # An interrupted export must not pass for a finished one.
        unfinished = folder / "unfinished.onnx"
        recipe.export(repository, samples, unfinished)
        unfinished.rename(model)


def main() -> None:
    arguments = parse_arguments()
    splits = [
        Data(arguments.data, "calib", arguments.calib_samples),
        Data(arguments.data, "test", arguments.test_samples),
    ]
    for name in arguments.models:
        try:
            fetch(name, arguments.cache / name, splits)
        except (ZooError, OSError) as error:
            sys.exit(f"error: {name}: {error}")
        print(f"Wrote {arguments.cache / name}", flush=True)


if __name__ == "__main__":
    main()
