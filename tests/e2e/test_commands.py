"""inspect, run, bench, --emit, the pins, and wrong usage."""

import re
import shutil

import networks
import numpy as np
import pytest
from harness import (
    BIN,
    ROOT,
    Build,
    assert_close,
    compile_model,
    execute,
    make_model,
    normal,
    parse_json,
    quantize,
    refusal,
    run_reference,
    save_model,
    snapshot,
    tool,
)
from onnx.helper import make_node


def test_inspect_counts_weights_and_work(tmp_path):
    model = save_model(networks.perceptron(shape=("rows", 24)), tmp_path / "model.onnx")
    found = parse_json(tool("inspect", model, "--dim", "rows=3", "--json").stdout)
    assert found["inputs"] == [{"name": "x", "type": "float32", "shape": ["rows", 24]}]
    assert found["outputs"] == [{"name": "y", "type": "float32", "shape": [3, 5]}]
    assert found["ops"] == {"Gemm": 2, "Relu": 1}
    assert found["weights"] == 24 * 40 + 40 + 40 * 5 + 5
    assert found["multiply_adds"] == 3 * (24 * 40 + 40 * 5)
    assert found["problems"] == []
    assert re.search(r"input +x +float32 +rows x 24", tool("inspect", model).stdout)


def test_one_run_lists_all_that_is_unsupported(tmp_path):
    nodes = [
        make_node("Det", ["x"], ["a"], "finder"),
        make_node("StringSplit", ["x"], ["b"], "set"),
    ]
    model = save_model(
        make_model(nodes, {"x": (4,)}, ["a", "b"]), tmp_path / "model.onnx"
    )
    for text in tool("inspect", model).stdout, refusal(model, "-o", tmp_path / "out"):
        assert all(word in text for word in ("finder", "Det", "set", "StringSplit"))
    assert set(snapshot(tmp_path)) == {"model.onnx"}


def test_run_and_bench_need_only_the_folder(small, tmp_path):
    samples = {"x": normal(3, 1, 24)}
    expected = quantize(small[0], tmp_path / "out").run(samples)["y"]
    small[0].unlink()
    moved = shutil.move(tmp_path / "out", tmp_path / "moved here")

    np.save(tmp_path / "x.npy", samples["x"][:, 0])
    tool("run", moved.name, "--input", "x.npy", "--output", "y.npz", cwd=tmp_path)
    with np.load(tmp_path / "y.npz") as arrays:
        assert arrays["y"].shape == (3, 1, 5)
        np.testing.assert_array_equal(arrays["y"], expected)
    latency = parse_json(tool("bench", moved, "--json").stdout)["latency"]
    assert 0 < latency["min_ms"] <= latency["median_ms"] <= latency["p90_ms"]


def test_pins_fix_what_the_model_leaves_open(tmp_path):
    inputs = {"x": ("batch", "length"), "gain": ()}
    model = make_model([make_node("Mul", ["x", "gain"], ["y"])], inputs, ["y"])
    path = save_model(model, tmp_path / "model.onnx")
    assert "length" in refusal(path, "-o", tmp_path / "out")
    x = normal(3, 2, 7)
    for pins in ["--dim", "batch=2", "--dim", "length=7"], ["--shape", "x=2x7"]:
        tool(*pins, path, "--const", "gain=2.5", "-o", tmp_path / "out")
        np.testing.assert_array_equal(
            Build(tmp_path / "out").run({"x": x})["y"], 2.5 * x
        )


def test_a_named_target_runs(tmp_path):
    model, samples = networks.perceptron(), {"x": normal(8, 1, 24)}
    build = compile_model(model, tmp_path, "--target", "x86-64-v2", "--format", "16")
    assert build.report["target"] == "x86-64-v2"
    assert_close(run_reference(model, samples), build.run(samples), 60)


@pytest.mark.parametrize(
    ("stage", "mark"),
    [
        ("imported", "nn.conv"),
        ("fused", "nn.kernel"),
        ("quantized", "posit.dequantize"),
        ("vector", "vector<"),
        ("lowered", "llvm.func"),
    ],
)
def test_posit_opt_reads_each_stage_back(fashion, tmp_path, stage, mark):
    folder = fashion("--format", "8", "--emit", "all").folder
    first = execute(BIN / "posit-opt", folder / f"fashion.{stage}.mlir").stdout
    assert mark in first
    (tmp_path / "again.mlir").write_text(first)
    assert execute(BIN / "posit-opt", tmp_path / "again.mlir").stdout == first


def test_emit_keeps_onnx_names_and_does_not_change_the_library(fashion):
    emitted = snapshot(fashion("--format", "8", "--emit", "all").folder)
    assert (
        emitted["libfashion.a"]
        == snapshot(fashion("--format", "8").folder)["libfashion.a"]
    )
    assert b"/stem/stem.0/Conv" in emitted["fashion.imported.mlir"]
    assert re.search(rb"define .*@fashion_invoke", emitted["fashion.ll"])
    assert b"fashion_invoke:" in emitted["fashion.s"]


@pytest.mark.parametrize("command", [[], ["inspect"], ["run"], ["eval"], ["bench"]])
def test_the_manual_has_every_option(command):
    manual = (ROOT / "docs/cli.md").read_text()
    options = re.findall(r"--[a-z]+", tool(*command, "--help").stdout)
    assert "--json" in options
    assert [option for option in options if option not in manual] == []


def test_version():
    assert re.fullmatch(r"posit-quantize \d+\.\d+\.\d+\n", tool("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "MODEL.onnx is required"),
        (["m.onnx", "--fromat", "8"], "--fromat"),
        (["m.onnx", "other.onnx"], "other.onnx"),
        (["m.onnx", "--format", "posit<8,5>"], "es must be 0 to 3"),
        (["m.onnx", "--weights", "33"], "3 to 32 bits"),
        (["m.onnx", "--activations", "int8"], "not a format"),
        (["m.onnx", "--format", "8", "--format", "16"], "--format"),
        (["m.onnx", "--rounding", "up"], "nearest or truncate"),
        (["m.onnx", "--target", "z80"], "x86-64-v3"),
        (["m.onnx", "--name", "my-net"], "my_net"),
        (["m.onnx", "--emit", "linalg"], "quantized"),
        (["m.onnx", "--dim", "n"], "NAME=N"),
        (["m.onnx", "--dim", "n=1", "--dim", "n=2"], "two different values"),
        (["m.onnx", "--shape", "x=1x-3"], "INPUT=SHAPE"),
        (["m.onnx", "--outputs", "a,,b"], "NAME[,NAME]"),
        (["m.onnx", "--outputs", "a", "--outputs", "b,a"], "'a' is given twice"),
        (["m.onnx", "--state", "h"], "OUTPUT=INPUT"),
        (["m.onnx", "--state", "a=h", "--state", "b=h"], "two different outputs"),
        (["m.onnx", "--calib", ""], "--calib"),
        (["m.onnx", "--plan", "plan.json", "--format", "8"], "--plan"),
        (["run", "out", "--input", "x.npy"], "--output"),
        (["eval", "out"], "--data"),
        (["bench", "out", "--format", "8"], "--format"),
    ],
)
def test_wrong_usage(arguments, cause):
    assert cause in refusal(*arguments, status=2)
