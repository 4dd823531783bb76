"""Times wasm32 in Node beside x86-64-v2, which has vectors of the same width.

Both are built from one plan. It prints Markdown; docs/speed.md has the figures.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from builds import VERDICT_SAMPLES, Model, run_tool
from console import print_table, start_parser

ROUNDS = 3
TIMER = """
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [module, ...files] = process.argv.slice(1);
const { load, signature } = await import(pathToFileURL(module));
const model = await load();
const inputs = Object.fromEntries(signature.inputs.map(({ name, array }, i) =>
  [name, new globalThis[array](new Uint8Array(readFileSync(files[i])).buffer)]));
const times = [];
for (const end = performance.now() + 1500; performance.now() < end; ) {
  const start = performance.now();
  model.run(inputs);
  times.push(performance.now() - start);
}
// The first half gives Node time to optimize.
const warm = times.slice(times.length >> 1).sort((a, b) => a - b);
console.log(warm[warm.length >> 1]);
"""


def write_inputs(folder: Path, sample: Path) -> list[Path]:
    files: list[Path] = []
    with np.load(sample) as arrays:
        for spec in json.loads((folder / "manifest.json").read_text())["inputs"]:
            files.append(folder.parent / f"input{len(files)}.bin")
            arrays[spec["name"]].astype(spec["type"]).tofile(files[-1])
    return files


def compare(model: Model) -> list[str]:
    sample = model.first_samples(1)
    data = "--calib", model.calibration, "--eval", model.first_samples(VERDICT_SAMPLES)
    web = model.build("--target", "wasm32", *data)
    native = model.build("--target", "x86-64-v2", "--plan", web / "plan.json")
    [module] = web.glob("*.mjs")
    timer = "--input-type=module", "--eval", TIMER, module, *write_inputs(web, sample)
    bench = "bench", native, "--input", sample, "--json"
    rounds = [
        (
            json.loads(run_tool(model.tool, *bench).output)["latency"]["median_ms"],
            float(run_tool("node", *timer).output),
        )
        for _ in range(ROUNDS)
    ]
    own, node = np.min(rounds, axis=0)
    return [model.name, f"{own:.3f}", f"{node:.3f}", f"{node / own:.2f}"]


def main() -> None:
    parser = start_parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = (
            compare(Model(folder / "model.onnx", arguments.tool, Path(scratch)))
            for folder in arguments.folders
        )
        columns = ["Model", "`x86-64-v2`, ms", "`wasm32` in Node, ms", "Ratio"]
        print_table("WebAssembly", columns, rows)


if __name__ == "__main__":
    main()
