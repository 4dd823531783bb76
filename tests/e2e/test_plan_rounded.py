"""Rounded weights travel beside a plan, in the layout that docs/plan.md gives."""

import hashlib
import json
import shutil
import struct

import numpy as np
import pytest
from harness import make_model, normal, quantize, refusal, save_model, tool
from onnx.helper import make_node
from test_plan import products

# posit<5,0> holds 0, 1/8, ... 7/8, 1 at codes 0 to 8.
CODES = np.arange(21).reshape(7, 3) % 17 - 8
WEIGHTS = np.arange(21, dtype=np.float32).reshape(7, 3) % 5 / 8
CORRECTION = np.array([0.5, -2, 0.25], np.float32)
FILE = "rounded-weights.bin"


def counted(code, values):
    return struct.pack(f"<Q{len(values)}{code}", len(values), *values)


def make_file(codes=CODES, correction=CORRECTION):
    assignment = counted("q", [7, 3]) + struct.pack("<4Bf", 5, 0, 0, 1, 0)
    assignment += counted("q", []) + counted("f", [1])
    assignment += struct.pack("<q", 0) + counted("b", [])
    bits = (codes.reshape(-1, 1) >> np.arange(5)) & 1
    return (
        b"PQROUND\n\1\0\0\0"
        + counted("B", b"w")
        + hashlib.sha256(assignment).digest()
        + counted("f", correction)
        + counted("B", np.packbits(bits, bitorder="little"))
    )


class Project:
    """y = x @ w + b, and a plan for it with a file of codes."""

    def __init__(self, home, bias="constant"):
        self.home, self.plan_path = home, home / "plan.json"
        self.samples = {"x": np.round(normal(4, 2, 7) * 8)}
        self.bias = np.array([1, 2, 3], np.float32) * (bias != "none")
        inputs, weights = {"x": (2, 7)}, {"w": WEIGHTS}
        if bias == "input":
            inputs["b"] = (3,)
            self.samples["b"] = np.tile(self.bias, (4, 1))
        elif bias == "constant":
            weights["b"] = self.bias
        operands = ["x", "w"] if bias == "none" else ["x", "w", "b"]
        model = make_model([make_node("Gemm", operands, ["y"])], inputs, ["y"], weights)
        self.model = save_model(model, home / "model.onnx")
        digest = hashlib.sha256(self.model.read_bytes()).hexdigest()
        self.entry = {"name": "w", "kind": "weight", "shape": [7, 3]}
        self.entry |= {"format": "posit<5,0>", "scales": [1]}
        self.plan = {"version": 4, "name": "net", "tensors": [self.entry]}
        self.plan["model"] = {"path": str(self.model), "sha256": digest}
        self.attach(make_file())

    def attach(self, contents):
        (self.home / FILE).write_bytes(contents)
        digest = hashlib.sha256(contents).hexdigest()
        self.plan["rounded_weights"] = {"file": FILE, "sha256": digest}

    def build(self):
        self.plan_path.write_text(json.dumps(self.plan))
        return quantize(self.model, self.home / "out", "--plan", self.plan_path)

    def refuse(self):
        self.plan_path.write_text(json.dumps(self.plan))
        return refusal(self.model, "-o", self.home / "no", "--plan", self.plan_path)

    def check(self, build, weights, correction=0):
        expected = self.samples["x"] @ weights + self.bias + correction
        np.testing.assert_array_equal(build.run(self.samples)["y"], expected)


@pytest.mark.parametrize("bias", ["constant", "none", "input"])
def test_the_codes_and_the_correction_are_used(bias, tmp_path):
    project = Project(tmp_path, bias)
    build = project.build()
    project.check(build, CODES / 8, CORRECTION)
    assert (build.folder / FILE).read_bytes() == make_file()
    assert build.plan["rounded_weights"] == project.plan["rounded_weights"]


def test_a_rebuild_in_place_gives_the_same_bytes(tmp_path):
    project = Project(tmp_path)
    build = project.build()
    before = products(build)
    bare = tmp_path / "bare"
    bare.mkdir()
    for name in ("plan.json", FILE):
        shutil.copy(build.folder / name, bare)
    for folder in (build.folder, bare):
        again = quantize(project.model, folder, "--plan", folder / "plan.json")
        assert products(again) == before


@pytest.mark.parametrize(
    "edit",
    [
        {"format": "posit<16,1>"},
        {"format": "fp32"},
        {"scales": [0.5]},
        {"shifts": [0, -1, 0, 0, 0, 0, 0], "shift_axis": 0},
    ],
    ids=str,
)
def test_an_edited_tensor_is_taken_from_the_model(edit, tmp_path):
    project = Project(tmp_path)
    project.entry.update(edit)
    build = project.build()
    assert "warning: tensor 'w' has been edited" in build.stderr
    project.check(build, WEIGHTS)
    assert "rounded_weights" not in build.plan
    assert not (build.folder / FILE).exists()


def test_a_missing_file_is_an_error_with_a_remedy(tmp_path):
    project = Project(tmp_path)
    (tmp_path / FILE).unlink()
    message = project.refuse()
    assert f"{FILE}': No such file" in message
    assert 'remove "rounded_weights"' in message
    del project.plan["rounded_weights"]
    project.check(project.build(), WEIGHTS)


def test_a_file_that_does_not_fit_is_refused(tmp_path):
    project = Project(tmp_path)
    good = make_file()
    (tmp_path / FILE).write_bytes(make_file(-CODES))
    assert "damaged, or belongs to another plan" in project.refuse()
    for contents, cause in [
        (b"", "not a file of rounded weights"),
        (good[:-1], "cut short"),
        (good[:12] + b"\xff" * 8 + good[20:], "cut short"),
        (good[:8] + b"\2" + good[9:], "has version 2"),
        (good + good[12:], "listed twice"),
        (good.replace(counted("B", b"w"), counted("B", b"v")), "holds tensor 'v'"),
        (make_file(CODES[:5]), "expected 14 bytes of codes, but found 10"),
        (make_file(CODES * 2), "is NaR"),
        (make_file(correction=[1, 2]), "each of 3 channels, but found 2"),
        (make_file(correction=[1, 2, np.inf]), "not finite"),
    ]:
        project.attach(contents)
        assert cause in project.refuse()


def test_eval_needs_no_codes(tmp_path):
    project = Project(tmp_path)
    build = project.build()
    (build.folder / FILE).unlink()
    np.savez(tmp_path / "data.npz", **project.samples)
    assert "dB" in tool("eval", build.folder, "--data", tmp_path / "data.npz").stdout
