"""Measures a language model beside llama.cpp, on one thread, and prints Markdown.

docs/speed.md explains the figures.
"""

import json
import statistics
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnxruntime
import tokenizers
from builds import run_tool
from console import positive, print_table, start_parser
from numpy.typing import NDArray

Tokens = NDArray[np.int64]

WINDOW = 512
CALIBRATION_WINDOWS = 16
TEST_WINDOWS = 8
PROMPT = 128
GENERATED = 32


def read_windows(model: Path, text: Path, count: int) -> Tokens:
    tokenizer = tokenizers.Tokenizer.from_file(model.with_name("tokenizer.json"))
    ids = tokenizer.compile().encode(text.read_text(encoding="utf-8")).ids
    return np.array(ids[: count * WINDOW], np.int64).reshape(count, WINDOW)


def save(tokens: Tokens, path: Path) -> Path:
    np.savez(path, input_ids=np.atleast_2d(tokens))
    return path


def normalize(logits: NDArray[np.float32]) -> NDArray[np.float64]:
    """The second half of a window, as llama-perplexity scores it."""
    scored = logits.reshape(WINDOW, -1)[WINDOW // 2 : -1].astype(np.float64)
    scored -= scored.max(-1, keepdims=True)
    return np.asarray(scored - np.log(np.exp(scored).sum(-1, keepdims=True)))


def measure_divergence(tool: Path, model: Path, folder: Path, test: Tokens) -> float:
    """From ONNX Runtime's FP32, for a model as Optimum exports it."""
    session = onnxruntime.InferenceSession(model)
    data, result = folder.with_name("window.npz"), folder.with_name("logits.npz")
    means = []
    for window in test:
        known = {
            "input_ids": window[None],
            "attention_mask": np.ones_like(window)[None],
            "position_ids": np.arange(WINDOW)[None],
        }
        feed = {
            spec.name: known[spec.name]
            if spec.name in known
            else np.zeros((1, spec.shape[1], 0, spec.shape[3]), np.float32)
            for spec in session.get_inputs()
        }
        exact = normalize(session.run(["logits"], feed)[0])
        run_tool(tool, "run", folder, "--input", save(window, data), "--output", result)
        ours = normalize(np.load(result)["logits"])
        means.append((np.exp(exact) * (exact - ours)).sum(-1).mean())
    return float(np.mean(means))


def time_library(tool: Path, folder: Path, tokens: Tokens, depth: int) -> list[float]:
    def bench(count: int, part: str) -> float:
        data = save(tokens[:count], folder.with_name("prompt.npz"))
        result = run_tool(tool, "bench", folder, "--input", data, "--json")
        return float(json.loads(result.output)[part]["tokens_per_second"])

    return [bench(PROMPT, "prompt"), bench(1, "generation"), bench(depth, "generation")]


def time_peer(program: Path, file: Path, depth: int) -> list[float]:
    def bench(prompt: int, generated: int, before: int) -> float:
        counts = ("-p", prompt, "-n", generated, "-d", before)
        result = run_tool(program, "-m", file, "-t", 1, "-r", 2, "-o", "json", *counts)
        return float(json.loads(result.output)[0]["avg_ts"])

    return [bench(PROMPT, 0, 0), bench(0, GENERATED, 0), bench(0, GENERATED, depth)]


def list_rows(arguments: Namespace, scratch: Path) -> Iterator[list[str]]:
    tool, model, depth = arguments.tool, arguments.model, arguments.context - PROMPT
    seen = read_windows(model, arguments.calib, CALIBRATION_WINDOWS)
    test = read_windows(model, arguments.test, TEST_WINDOWS)
    data = ["--calib", save(seen, scratch / "calib.npz")]
    data += ("--eval", save(seen[-1:], scratch / "verdict.npz"))

    # First, while this process is small enough not to count in their memory.
    builds = {}
    for index, size in enumerate([None, *arguments.max_flash]):
        options = ("--max-flash", size) if size else ()
        folder = scratch / f"build{index}"
        command = (tool, model, "--context", arguments.context, *data, *options)
        name = f"`{' '.join(options)}`" if options else "Default"
        builds[name] = folder, run_tool(*command, "-o", folder)

    rounds = [
        [time_library(tool, f, test.ravel(), depth) for f, _ in builds.values()]
        + [time_peer(arguments.llama_bench, file, depth) for file in arguments.gguf]
        for _ in range(arguments.rounds)
    ]
    rates = [
        [f"{statistics.median(each):.0f}" for each in zip(*side, strict=True)]
        for side in zip(*rounds, strict=True)
    ]
    for name, (folder, run) in builds.items():
        size = json.loads((folder / "report.json").read_text())["memory"]["flash_bytes"]
        divergence = measure_divergence(tool, model, folder, test)
        cost = [f"{run.seconds:.0f}", f"{run.peak_bytes / 1e9:.1f}"]
        yield [name, f"{size / 2**20:.1f}", f"{divergence:.5f}", *rates.pop(0), *cost]
    for file, cells in zip(arguments.gguf, rates, strict=True):
        size = file.stat().st_size
        yield [f"llama.cpp, {file.stem}", f"{size / 2**20:.1f}", "", *cells]


def main() -> None:
    parser = start_parser(__doc__)
    add = parser.add_argument
    add("model", type=Path, help="an ONNX file with tokenizer.json beside it")
    add("--calib", type=Path, required=True, metavar="TEXT")
    add("--test", type=Path, required=True, metavar="TEXT")
    add("--context", type=positive, default=2048)
    add("--max-flash", nargs="+", default=[], metavar="BYTES", help="further builds")
    add("--llama-bench", type=Path, default="llama-bench", metavar="PROGRAM")
    add("--gguf", type=Path, nargs="+", default=[], help="the same model, quantized")
    add("--rounds", type=positive, default=3)
    arguments = parser.parse_args()
    if arguments.context < WINDOW:
        sys.exit(f"--context must be at least {WINDOW}")
    columns = ["Build", "MiB", "KL", f"Prompt of {PROMPT}", "Generating"]
    columns += [
        f"{arguments.context - PROMPT:,} tokens in",
        "Build seconds",
        "Build GB",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        print_table("Tokens a second", columns, list_rows(arguments, Path(scratch)))


if __name__ == "__main__":
    main()
