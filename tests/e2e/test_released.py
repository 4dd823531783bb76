"""What users stored or wrote with a release still works."""

import json
import shutil
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from echo import save_echo_model
from harness import (
    PACKAGES,
    assert_close,
    execute,
    load_schema,
    normal,
    quantize,
    read_document,
    run_reference,
    save_samples,
)
from test_c_interface import link, pipe

RELEASED = Path(__file__).with_name("released")
MODEL = RELEASED / "model.onnx"
PLAN = ("--plan", RELEASED / "plan.json")
SAMPLES = {"x": normal(8, 1, 2, 6, 6)}


def test_the_plan_is_obeyed_with_its_codes(tmp_path):
    build = quantize(MODEL, tmp_path / "out", *PLAN)
    assert "warning" not in build.stderr
    assert build.plan["tensors"] == read_document(RELEASED, "plan")["tensors"]
    assert_close(run_reference(MODEL, SAMPLES), build.run(SAMPLES), 15)


def test_a_plan_for_other_kernels_keeps_the_entries_that_fit(tmp_path):
    """This one stores a softmax, which its Log now cancels."""
    home = RELEASED / "logarithm"
    model = home / "model.onnx"
    build = quantize(model, tmp_path / "out", "--plan", home / "plan.json")
    assert "the plan was made for other kernels" in build.stderr
    saved = read_document(home, "plan")["tensors"]
    assert build.plan["tensors"] != saved
    assert build.plan["tensors"][:2] == saved[:2]
    samples = {"x": normal(8, 1, 16)}
    assert_close(run_reference(model, samples), build.run(samples), 25)


def test_the_c_program(tmp_path):
    options = ("--arith", "posit", "--threads", "2", "--selftest")
    build = quantize(MODEL, tmp_path / "out", *PLAN, *options, "--uint8-input", "x=1,0")
    compiler = ("cc", "-std=c11", "-Wall", "-Werror", "-pthread")
    program = link(compiler, RELEASED / "caller.c", tmp_path / "caller", build)
    y = np.frombuffer(pipe(program, SAMPLES["x"]), np.float32).reshape(8, 1, 3)
    assert_close(run_reference(MODEL, SAMPLES), {"y": y}, 15)


def test_the_python_script(tmp_path):
    command = (sys.executable, RELEASED / "caller.py")
    execute("env", f"PYTHONPATH={PACKAGES}", *command, cwd=tmp_path)


def list_fields(value, path=""):
    if isinstance(value, list):
        return {field for item in value for field in list_fields(item, path)}
    if not isinstance(value, dict) or path.startswith("/formats/"):
        return {path}
    return {f for key in value for f in list_fields(value[key], f"{path}/{key}")}


def test_a_report_keeps_its_fields(tmp_path):
    data = save_samples(SAMPLES | {"labels": [0] * 8}, tmp_path / "data.npz")
    options = ("--calib", data, "--eval", data, "--min-sqnr", "10")
    report = quantize(MODEL, tmp_path / "out", *options).report
    assert list_fields(read_document(RELEASED, "report")) <= list_fields(report)


@pytest.mark.parametrize("name", ["plan", "report"])
def test_a_schema_is_valid_and_can_refuse(name):
    schema, document = load_schema(name), read_document(RELEASED, name)
    jsonschema.Draft202012Validator.check_schema(schema.schema)
    assert not schema.is_valid(document | {"version": 99})
    assert not schema.is_valid(document | {"model": {}})


def test_a_folder_with_fingerprints_keeps_its_columns_and_sheds_them(tmp_path):
    model = save_echo_model({"x": [1, 2]}, tmp_path / "echo.onnx")
    build = quantize(model, tmp_path / "out")
    plan, manifest = build.folder / "plan.json", build.folder / "manifest.json"
    plan.write_text(json.dumps(build.plan | {"version": 3}))
    shutil.copy(RELEASED / "manifest.json", manifest)
    assert "fingerprints" in manifest.read_text()
    quantize(model, build.folder, "--plan", plan)
    assert build.plan["model"]["columns"] == ["age", "dose"]
    assert "fingerprints" not in manifest.read_text()
