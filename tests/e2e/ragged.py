"""Models whose sizes vary. A feed is one sample: a dict of arrays, as ONNX Runtime takes."""

import tempfile
from pathlib import Path

import guard_pages
import numpy as np
from harness import make_model, normal, run_reference, tool
from op_graph import Graph


def save_feeds(feeds, folder):
    folder.mkdir()
    for index, feed in enumerate(feeds):
        np.savez(folder / f"{index:02}.npz", **feed)
    return folder


def run_feeds(folder, feeds):
    with tempfile.TemporaryDirectory() as scratch:
        data = save_feeds(feeds, Path(scratch, "in"))
        tool("run", folder, "--input", data, "--output", f"{scratch}/out/")
        results = [dict(np.load(p)) for p in sorted(Path(scratch, "out").iterdir())]
    manifest = guard_pages.read_manifest(folder)
    if guard_pages.runs_here(manifest) and manifest.get("sizes"):
        for feed, result in zip(feeds, results, strict=True):
            inputs = [feed[tensor["name"]] for tensor in manifest["inputs"]]
            sizes = find_sizes(manifest, feed)
            assert guard_pages.call_sized(folder, sizes, inputs, result.values()) == 0
    return results


def find_sizes(manifest, feed):
    found = {
        int(extent[1 : extent.index("[")]): length
        for tensor in manifest["inputs"]
        for extent, length in zip(
            tensor.get("extents", "").split(", "),
            feed[tensor["name"]].shape,
            strict=False,
        )
        if extent.startswith("s")
    }
    return [found[number] for number in sorted(found)]


def run_each(model, feeds):
    """ONNX Runtime's outputs."""
    batches = [{name: x[np.newaxis] for name, x in feed.items()} for feed in feeds]
    results = [run_reference(model, batch) for batch in batches]
    return [{name: y[0] for name, y in result.items()} for result in results]


class VaryingGraph(Graph):
    """A Graph whose inputs have named sizes."""

    def __init__(self, opset=18):
        super().__init__(opset, folded=False)

    def noise(self, *shape):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = shape
        return name

    def weight(self, *shape):
        scale = np.prod(shape[1:] if len(shape) > 2 else shape[:1]) ** -0.5
        return self.constant(normal(*shape, scale=scale, seed=len(self.weights)))

    def build(self, outputs=None):
        model = make_model(
            self.nodes, self.inputs, outputs or self.outputs, self.weights, self.opset
        )
        if any(node.domain for node in self.nodes):
            model.opset_import.add(domain="com.microsoft", version=1)
        return model

    def feed(self, seed=0, **sizes):
        return {
            name: normal(*(sizes.get(dim, dim) for dim in shape), seed=(seed, index))
            for index, (name, shape) in enumerate(self.inputs.items())
        }
