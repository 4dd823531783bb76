"""--outputs compiles a detector up to its post-processing."""

import numpy as np
import pytest
from harness import (
    assert_close,
    make_model,
    normal,
    parse_json,
    quantize,
    refusal,
    run_reference,
    save_model,
    save_samples,
    tool,
)
from onnx.helper import make_node

HEAD = [
    make_node("MatMul", ["x", "to_boxes"], ["boxes"], name="regress"),
    make_node("MatMul", ["x", "to_scores"], ["logits"]),
    make_node("Transpose", ["logits"], ["by,class"], perm=[0, 2, 1]),
    make_node("Sigmoid", ["by,class"], ["scores"]),
]
WEIGHTS = {"to_boxes": normal(16, 4), "to_scores": normal(16, 3, seed=1)}
SAMPLES = {"x": normal(4, 1, 10, 16, seed=2)}


@pytest.fixture
def detector(tmp_path):
    tail = [
        make_node("NonMaxSuppression", ["boxes", "scores", "most", "iou"], ["kept"]),
        make_node("Det", ["kept"], ["places"]),
    ]
    inputs = {"x": (1, 10, 16), "most": (np.int64, (1,))}
    weights = WEIGHTS | {"iou": np.float32([0.5])}
    model = make_model(HEAD + tail, inputs, ["places"], weights)
    return save_model(model, tmp_path / "detector.onnx")


def run_head(*outputs):
    return run_reference(
        make_model(HEAD, {"x": (1, 10, 16)}, outputs, WEIGHTS), SAMPLES
    )


def test_the_cut_serves_every_command(detector, tmp_path):
    assert "Det" in refusal(detector, "-o", tmp_path / "whole")
    data = save_samples(SAMPLES, tmp_path / "data.npz")
    cut = ("--outputs", "scores,boxes", "--outputs", r"by\,class")
    build = quantize(detector, tmp_path / "a", *cut, "--format", 16, "--calib", data)
    assert_close(run_head("scores", "boxes", "by,class"), build.run(SAMPLES), 60)

    report = parse_json(tool("eval", build.folder, "--data", data, "--json").stdout)
    assert report["comparison"]["outputs"] == build.report["comparison"]["outputs"]

    plan = ("--plan", build.folder / "plan.json")
    for repeated in [(), cut]:
        again = quantize(detector, tmp_path / "b", *plan, *repeated)
        for name in ["libdetector.a", "plan.json"]:
            assert (again.folder / name).read_bytes() == (
                build.folder / name
            ).read_bytes()
    assert "--outputs" in refusal(detector, *plan, "--outputs", "boxes")


def test_inspect_describes_only_what_is_left(detector):
    found = parse_json(tool("inspect", detector, "--outputs", "boxes", "--json").stdout)
    assert found["problems"] == []
    assert [spec["name"] for spec in found["inputs"]] == ["x"]
    assert [(o["name"], o["shape"]) for o in found["outputs"]] == [
        ("boxes", [1, 10, 4])
    ]
    assert "Det" not in str(found) and "Sigmoid" not in str(found)


def test_an_unnamed_node_keeps_its_number(tmp_path):
    nodes = [make_node("Neg", ["x"], ["y"]), make_node("Det", ["x"], ["z"])]
    model = save_model(make_model(nodes, {"x": (4,)}, ["y", "z"]), tmp_path / "m.onnx")
    assert "Det#1" in refusal(model, "-o", tmp_path / "out", "--outputs", "z")


@pytest.mark.parametrize("command", [(), ("inspect",)])
@pytest.mark.parametrize(
    ("names", "cause"),
    [("boxes,score", "no tensor named 'score'"), ("regress", "output is 'boxes'")],
)
def test_unknown_names(detector, command, names, cause):
    assert cause in refusal(*command, detector, "--outputs", names)


def test_a_cut_tensor_keeps_its_type(tmp_path):
    nodes = [make_node("Abs", ["x"], ["size"]), make_node("Det", ["size"], ["y"])]
    model = make_model(nodes, {"x": (np.float16, (5,))}, ["y"])
    path = save_model(model, tmp_path / "half.onnx")
    x = normal(2, 5).astype(np.float16)
    build = quantize(path, tmp_path / "out", "--outputs", "size")
    assert_close({"size": np.abs(x)}, build.run({"x": x}), 80)
