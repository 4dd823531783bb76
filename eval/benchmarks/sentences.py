"""Runs a sentence encoder on STS-B at each sentence's own length, and prints Markdown.

docs/speed.md explains the figures.
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import tokenizers
from console import print_table, start_parser
from numpy.typing import NDArray
from onnxruntime.quantization import quantize_dynamic
from tasks import rank

Feed = dict[str, NDArray[np.int64]]

CALIBRATION_SENTENCES = 128
MOST_TOKENS = 256
# The sides take turns, so that other work on the machine slows them alike.
TURN = 100


def encode(model: Path, sentences: list[str]) -> list[Feed]:
    tokenizer = tokenizers.Tokenizer.from_file(model.with_name("tokenizer.json"))
    tokenizer.padding = tokenizer.truncation = None
    compiled = tokenizer.compile()
    rows = [
        np.array([compiled.encode(s).ids[:MOST_TOKENS]], np.int64) for s in sentences
    ]
    return [
        {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": 0 * ids,
        }
        for ids in rows
    ]


def correlate(embeddings: list[NDArray[Any]], scores: NDArray[Any]) -> float:
    units = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
    cosines = (units[::2] * units[1::2]).sum(1)
    return float(np.corrcoef(rank(cosines), rank(scores))[0, 1])


def main() -> None:
    parser = start_parser(__doc__)
    parser.add_argument("model", type=Path, help="with tokenizer.json beside it")
    parser.add_argument("--calib", type=Path, required=True, metavar="TEXT")
    parser.add_argument("--test", type=Path, required=True, metavar="dev.tsv")
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.tool.parents[1] / "python"))
    import posit_quantize

    model = arguments.model
    lines = arguments.test.read_text(encoding="utf-8").splitlines()
    pairs = [line.split("\t")[-3:] for line in lines[1:]]
    feeds = encode(model, [sentence for pair in pairs for sentence in pair[:2]])
    known = arguments.calib.read_text(encoding="utf-8").split(" . ")
    step = max(1, len(known) // CALIBRATION_SENTENCES)
    seen = encode(model, known[::step][:CALIBRATION_SENTENCES])

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with tempfile.TemporaryDirectory() as scratch:
        lengths = {"sequence_length": f"1..{MOST_TOKENS}"}
        build = posit_quantize.quantize(model, seen, output=scratch, dim=lengths)
        quantize_dynamic(model, Path(scratch, "int8.onnx"))
        sides = {
            "Posits": build.session(),
            "int8": onnxruntime.InferenceSession(Path(scratch, "int8.onnx"), options),
            "FP32": onnxruntime.InferenceSession(model, options),
        }
    seconds = dict.fromkeys(sides, 0.0)
    embeddings: dict[str, list[NDArray[Any]]] = {name: [] for name in sides}
    for first in range(0, len(feeds), TURN):
        for name, side in sides.items():
            start = time.perf_counter()
            states = [side.run(None, feed)[0] for feed in feeds[first : first + TURN]]
            seconds[name] += time.perf_counter() - start
            embeddings[name] += [state[0].mean(0) for state in states]
    scores = np.array([float(pair[2]) for pair in pairs])
    rows = (
        [
            name,
            f"{1e3 * s / len(feeds):.2f}",
            f"{correlate(embeddings[name], scores):.4f}",
        ]
        for name, s in seconds.items()
    )
    print_table("STS-B", ["", "ms a sentence", "Spearman"], rows)


if __name__ == "__main__":
    main()
