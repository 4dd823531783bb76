"""A share of ONNX's node tests, and the runner's power to find a fault."""

import shutil
import sys
from pathlib import Path

import onnx
from harness import BIN, ROOT, execute
from onnx import numpy_helper

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"


def run_node_tests(*options, tool=BIN / "posit-quantize", status=0):
    runner = ROOT / "eval/conformance/node_tests.py"
    result = execute(sys.executable, runner, "--tool", tool, *options, status=status)
    counts = (part.split() for part in result.stdout.splitlines()[-1].split(", "))
    return {verdict: int(count) for count, verdict in counts if count != "0"}


def test_share():
    counts = run_node_tests("--share", "1/32", "--format", "16")
    assert counts["passed"] > counts["refused"]


def test_binds_what_decides_a_shape():
    assert run_node_tests("--filter", "^test_reshape_one_dim$") == {"passed": 1}


def test_counts_a_refusal():
    assert run_node_tests("--filter", "^test_det_2d$") == {"refused": 1}


def test_finds_a_wrong_answer(tmp_path):
    test = shutil.copytree(NODE_TESTS / "test_add", tmp_path / "test_add")
    path = test / "test_data_set_0/output_0.pb"
    expected = numpy_helper.to_array(onnx.load_tensor(path)).copy()
    expected.flat[-1] *= 1.01
    onnx.save_tensor(numpy_helper.from_array(expected), path)
    assert run_node_tests("--tests", tmp_path, status=1) == {"wrong": 1}


def test_finds_a_crash():
    counts = run_node_tests("--filter", "^test_add$", tool="false", status=1)
    assert counts == {"crashed": 1}


def test_the_page_of_operators_is_current():
    table = execute(BIN / "posit-import", "--operators").stdout
    page = (ROOT / "docs/operators.md").read_text()
    assert page[page.index("| Operator |") :] == table
