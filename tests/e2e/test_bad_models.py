"""A file that is no sound model gets one message that names the cause."""

import gzip
import pickle
import random
import subprocess

import networks
import pytest
from harness import BIN, refusal, save_model
from onnx import helper

MISTAKES = {
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "PyTorch": pickle.dumps({"weight": [1.0]}, protocol=2),
    "zip archive": b"PK\x03\x04" + bytes(40),
    "TFLite": b"\x1c\0\0\0TFL3" + bytes(40),
    "Keras": b"\x89HDF\r\n\x1a\n" + bytes(40),
    "safetensors": b'\x08\0\0\0\0\0\0\0{"a": 1}',
    "GGUF": b"GGUF\x03\0\0\0",
    "gzip": gzip.compress(networks.perceptron().SerializeToString(), mtime=0),
    "web page": b"<!DOCTYPE html>",
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_another_kind_of_file(cause, tmp_path):
    (path := tmp_path / "model.onnx").write_bytes(MISTAKES[cause])
    assert cause in refusal(path, "-o", tmp_path / "out")


def replace(values, index, value):
    values[index] = value


FAULTS = {
    "cycle": lambda graph: replace(graph.node[0].input, 0, "y"),
    "nothing defines": lambda graph: replace(graph.node[1].input, 0, "absent"),
    "defined more than once": lambda graph: graph.node.append(graph.node[0]),
    "negative size": lambda graph: replace(graph.initializer[0].dims, 0, -40),
    "limit": lambda graph: replace(graph.initializer[0].dims, 0, 2**62),
    "needs 3936": lambda graph: replace(graph.initializer[0].dims, 0, 41),
    "transB": lambda graph: (
        graph.node[0].attribute[0].CopyFrom(helper.make_attribute("transB", "yes"))
    ),
    "no outputs": lambda graph: graph.ClearField("output"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_in_the_graph(cause, tmp_path):
    FAULTS[cause]((model := networks.perceptron()).graph)
    path = save_model(model, tmp_path / "model.onnx")
    assert cause in refusal(path, "-o", tmp_path / "out")


@pytest.mark.parametrize("seed", range(4))
def test_any_damage_gives_a_library_or_a_message(seed, tmp_path):
    net = networks.Layers()
    x = net.op("MaxPool", net.conv_relu("x", 1, 2, 1), kernel_shape=[2, 2])
    net.op("Softmax", net.dense(net.op("Flatten", x), 8, 2), output="y")
    whole = net.model((1, 1, 3, 3)).SerializeToString()
    rng, statuses = random.Random(seed), set()
    for _ in range(25):
        damaged = bytearray(whole)
        damaged[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        (tmp_path / "m.onnx").write_bytes(damaged)
        command = [BIN / "posit-quantize", "m.onnx"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
        assert result.returncode == result.stderr.count(b"error: ") <= 1, result.stderr
        statuses.add(result.returncode)
    assert statuses == {0, 1}
