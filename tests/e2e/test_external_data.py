"""Where a model's external data may lie, and how large it may be."""

import numpy as np
import onnx
import pytest
from harness import BIN, execute, make_model, normal, quantize, refusal
from onnx.helper import make_node

WEIGHT = normal(64)


def save_external(model_path, data_path, offset=0):
    """Saves x + w, where the model finds w in a file named `weights`."""
    nodes = [make_node("Add", ["x", "w"], ["y"])]
    model = make_model(nodes, {"x": [64]}, ["y"], {"w": WEIGHT})
    tensor = model.graph.initializer[0]
    onnx.external_data_helper.set_external_data(tensor, "weights", offset)
    tensor.ClearField("raw_data")
    model_path.write_bytes(model.SerializeToString())
    with data_path.open("wb") as file:
        file.seek(offset)
        file.write(WEIGHT.tobytes())


@pytest.fixture
def snapshot(tmp_path):
    """A folder of links into a folder of blobs, as in Hugging Face's cache."""
    for name in ("blobs", "snapshot"):
        (tmp_path / name).mkdir()
    save_external(tmp_path / "blobs/a", tmp_path / "blobs/b")
    (tmp_path / "snapshot/model.onnx").symlink_to("../blobs/a")
    (tmp_path / "snapshot/weights").symlink_to("../blobs/b")
    return tmp_path / "snapshot"


def test_links_into_the_models_own_store(snapshot, tmp_path):
    build = quantize(snapshot / "model.onnx", tmp_path / "out", "--format", "fp32")
    y = build.run({"x": np.zeros((1, 64), np.float32)})["y"]
    np.testing.assert_array_equal(y[0], WEIGHT)


def test_links_elsewhere_are_refused(snapshot, tmp_path):
    (tmp_path / "blobs/a").replace(snapshot / "model.onnx")
    message = refusal(snapshot / "model.onnx", "-o", tmp_path / "out")
    assert "outside the model's folder" in message


def test_data_beyond_four_gigabytes(tmp_path):
    """The file is sparse, so it takes no room."""
    printed = []
    for offset in (0, 2**32 + 4096):
        save_external(tmp_path / "model.onnx", tmp_path / "weights", offset)
        printed.append(execute(BIN / "posit-import", tmp_path / "model.onnx").stdout)
    assert printed[0] == printed[1]
