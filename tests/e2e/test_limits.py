"""What is past a limit is refused under a cap on memory, with the limit that is documented."""

import io
import re
import resource
import subprocess
import zipfile

import networks
import numpy as np
import pytest
from harness import BIN, ROOT, make_model, normal, save_model, snapshot
from onnx import helper
from onnx.helper import make_node

MANUAL = (ROOT / "docs/limits.md").read_text()


def refuse_under_a_cap(folder, *arguments, cap=2 << 30):
    before = snapshot(folder)
    result = subprocess.run(
        [BIN / "posit-quantize", *arguments, "-o", folder / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, result.stderr.count("error: ")) == (1, 1), result.stderr
    assert snapshot(folder) == before
    return result.stderr


def unary(shape):
    return make_model([make_node("Relu", ["x"], ["y"])], {"x": shape}, ["y"])


def many_nodes():
    nodes = [make_node("Neg", [f"t{i}"], [f"t{i + 1}"]) for i in range(200_001)]
    return make_model(nodes, {"t0": [1]}, ["t200001"])


def growing_tensor():
    nodes = [make_node("Expand", ["x", "shape"], ["y"])]
    return make_model(nodes, {"x": [1]}, ["y"], {"shape": [2**20, 2**20]})


def long_loop():
    def declare(*names):
        return [helper.make_empty_tensor_value_info(name) for name in names]

    nodes = [make_node("Neg", ["a"], ["b"])]
    body = helper.make_graph(nodes, "", declare("i", "go", "a"), declare("go", "b"))
    loop = make_node("Loop", ["trips", "", "x"], ["y"], body=body)
    return make_model([loop], {"x": [1]}, ["y"], {"trips": 10**9})


@pytest.mark.parametrize(
    "make",
    [
        many_nodes,
        long_loop,
        growing_tensor,
        lambda: make_model([make_node("Sum", ["x"] * 2049, ["y"])], {"x": [1]}, ["y"]),
        lambda: unary([1] * 33),
        lambda: unary([2**30 + 1]),
        lambda: unary([2**62, 2**62]),
    ],
)
def test_a_limit_under_a_cap(make, tmp_path):
    message = refuse_under_a_cap(tmp_path, save_model(make(), tmp_path / "m.onnx"))
    limit = int(re.search(r"limit of (\d+)", message)[1])
    assert f"| {limit:,} " in MANUAL


def test_many_folded_constants_under_a_cap(tmp_path):
    """Each takes 64 MiB, and the file a few KiB."""
    nodes = [make_node("Add", ["row", "column"], ["c0"])]
    nodes += [make_node("Transpose", [f"c{i}"], [f"c{i + 1}"]) for i in range(100)]
    nodes += [make_node("Add", ["x", "c100"], ["y"])]
    weights = {"row": normal(4096), "column": normal(4096, 1)}
    path = save_model(
        make_model(nodes, {"x": [1]}, ["y"], weights), tmp_path / "m.onnx"
    )
    limit = 2**30 + 16 * path.stat().st_size
    assert f"above the limit of {limit} bytes" in refuse_under_a_cap(tmp_path, path)


@pytest.mark.parametrize("folds", [False, True])
def test_too_little_memory_under_a_cap(folds, tmp_path):
    weights = {"row": normal(16000), "column": normal(16000, 1)}
    nodes = [make_node("Add", ["row", "column"], ["y"])]
    model = make_model(nodes, {}, ["y"], weights) if folds else unary([2**29])
    path = save_model(model, tmp_path / "m.onnx")
    assert "out of memory" in refuse_under_a_cap(tmp_path, path, cap=1 << 29)


@pytest.mark.parametrize(
    ("shape", "cause"),
    [((2, 24), "holds more than its header declares"), ((2**13, 2**13), "shape")],
)
def test_an_archive_that_inflates_under_a_cap(shape, cause, tmp_path):
    header = io.BytesIO()
    fields = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    data = tmp_path / "calib.npz"
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("x.npy", header.getvalue() + bytes(2**28))
    model = save_model(networks.perceptron(), tmp_path / "m.onnx")
    assert cause in refuse_under_a_cap(tmp_path, model, "--calib", data, cap=1 << 27)
