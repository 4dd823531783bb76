"""An output is built only with the type and the shape that its model declares."""

import onnx
import pytest
from harness import refusal, save_model, tool


def save_doubler(taken, given, scratch):
    model = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["": 17]>
        g ({taken} x) => ({given} y) {{ y = Concat<axis = 1>(x, x) }}""")
    return save_model(model, scratch / "m.onnx")


@pytest.mark.parametrize(
    ("taken", "given", "reason"),
    [
        ("float[1, 3]", "float[1, 5]", "shape [1, 5], but the graph computes [1, 6]"),
        ("float[1, 3]", "float[6]", "shape [6], but the graph computes [1, 6]"),
        ("float[1, 3]", "float[2, 6]", "shape [2, 6], but the graph computes [1, 6]"),
        ("float[N, 3]", "float[N, 5]", "shape [?, 5], but the graph computes [1, 6]"),
        ("float[N, 3]", "float[8, 5]", "shape [8, 5], but the graph computes [1, 6]"),
        ("float[1, 3]", "int32[1, 6]", "as int32, but the graph computes float32"),
        ("double[1, 3]", "float[1, 6]", "as float32, but the graph computes float64"),
    ],
)
def test_a_contradiction_is_refused(taken, given, reason, tmp_path):
    path = save_doubler(taken, given, tmp_path)
    message = refusal(path, "-o", tmp_path / "out")
    assert "output 'y': it is declared" in message and reason in message
    assert not (tmp_path / "out").exists()
    assert reason in tool("inspect", path).stdout
    if "shape" in reason:
        assert "To go on, add: --outputs y" in message
        tool(path, "-o", tmp_path / "out", "--outputs", "y")


@pytest.mark.parametrize(
    ("taken", "given", "options"),
    [
        ("float[N, 3]", "float[1, 6]", ["--dim", "N=4"]),
        ("float[N, 3]", "float[8, 6]", []),
        ("float[?, ?]", "float[1, 6]", ["--shape", "x=2x5"]),
        ("float[1, W]", "float[1, W]", ["--dim", "W=5"]),
        ("float[1, 3]", "float[-1, 0]", []),
        ("float[1, 3]", "float", []),
    ],
)
def test_stale_and_open_declarations_compile(taken, given, options, tmp_path):
    path = save_doubler(taken, given, tmp_path)
    tool(path, "-o", tmp_path / "out", "--format", "fp32", *options)
