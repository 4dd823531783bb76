"""Attention is one kernel however it is spelled, and stores no scores."""

import json

import numpy as np
import pytest
from harness import (
    assert_close,
    check_model,
    compile_model,
    make_model,
    normal,
    quantize,
    random_samples,
    run_reference,
    save_samples,
    tool,
)
from networks import Branches
from onnx import helper

SOFTMAX = {
    "whole": [helper.make_node("Softmax", ["masked"], ["weights"], axis=-1)],
    "pieces": [
        helper.make_node("ReduceMax", ["masked"], ["top"], axes=[-1]),
        helper.make_node("Sub", ["masked", "top"], ["shifted"]),
        helper.make_node("Exp", ["shifted"], ["raised"]),
        helper.make_node("ReduceSum", ["raised", "last"], ["total"]),
        helper.make_node("Div", ["raised", "total"], ["weights"]),
    ],
}


def list_activations(build):
    return [t["name"] for t in build.plan["tensors"] if t["kind"] == "activation"]


def padded(spelling):
    nodes = [
        helper.make_node("Sub", ["one", "keep"], ["drop"]),
        helper.make_node("Mul", ["drop", "lowest"], ["mask"]),
        helper.make_node("Transpose", ["x"], ["keys"], perm=[0, 2, 1]),
        helper.make_node("MatMul", ["x", "keys"], ["scores"]),
        helper.make_node("Add", ["scores", "mask"], ["masked"]),
        *SOFTMAX[spelling],
        helper.make_node("MatMul", ["weights", "x"], ["y"]),
    ]
    constants = {"one": np.float32(1), "lowest": np.finfo("f").min, "last": [-1]}
    model = make_model(nodes, {"x": [2, 19, 8], "keep": [1, 1, 19]}, ["y"], constants)
    keep = np.arange(19) < np.reshape([19, 11, 0], (3, 1, 1, 1))
    return model, {"x": normal(3, 2, 19, 8, scale=0.5), "keep": keep.astype("f")}


@pytest.mark.parametrize("spelling", SOFTMAX)
def test_padding_mask(spelling, tmp_path):
    model, samples = padded(spelling)
    build = check_model(model, tmp_path, "8", 120, samples)
    assert [t["name"] for t in build.plan["tensors"] if t["format"] != "fp32"] == []


@pytest.mark.parametrize("version", [3, 4])
def test_a_plan_that_stored_the_scores_still_opens(version, tmp_path):
    model, samples = padded("whole")
    first = compile_model(model, tmp_path, calibration=samples)
    new, path = first.plan, first.folder.with_name("model.onnx")
    stored = {"kind": "activation", "shape": [2, 19, 19], "format": "fp32"}
    tensors = [stored | {"name": "scores"}, stored | {"name": "weights"}]
    new["model"]["store_scores"] = True
    old = new | {"version": version, "tensors": new["tensors"] + tensors}
    (tmp_path / "plan.json").write_text(json.dumps(old))
    for plan in (tmp_path / "plan.json", tmp_path / "old/plan.json"):
        build = quantize(path, tmp_path / "old", "--plan", plan)
        assert ("other kernels" in build.stderr) == (plan.parent == tmp_path)
        assert "store_scores" not in build.plan["model"]
        assert list_activations(build) == list_activations(first)
    assert_close(run_reference(model, samples), build.run(samples), 120)
    tool("eval", build.folder, "--data", save_samples(samples, tmp_path / "data.npz"))


class Spellings(Branches):
    def reshape(self, x, *shape):
        return self.op("Reshape", x, self.constant(np.array(shape)))

    def scale(self, x, factor):
        return self.op("Mul", x, self.constant(np.float32(factor)))

    def heads(self, tokens, size, order):
        x = self.reshape(self.input(1, tokens, 3 * size), 1, tokens, 3, size)
        return self.op("Transpose", x, perm=order)

    def mix(self, weights, values):
        self.outputs.append(self.op("MatMul", weights, values))

    def scaled_dot_product(self):
        """As PyTorch writes it, with tails in every tile."""
        q = self.scale(self.heads(13, 20, [0, 2, 1, 3]), 0.5)
        k = self.scale(self.heads(77, 20, [0, 2, 3, 1]), 0.5)
        mask = np.triu(np.full((13, 77), -np.inf, np.float32), 60)
        scores = self.op("Add", self.op("MatMul", q, k), self.constant(mask))
        weights = self.op("Softmax", scores)
        zero = self.constant(np.float32(0))
        weights = self.op("Where", self.op("IsNaN", weights), zero, weights)
        y = self.op("MatMul", weights, self.heads(77, 70, [0, 2, 1, 3]))
        y = self.reshape(self.op("Transpose", y, perm=[0, 2, 1, 3]), 13, 210)
        self.outputs.append(y)

    def merged_batch(self):
        """The batch and the heads are one axis, except where a bias is added."""
        scores = self.op("MatMul", self.input(6, 5, 4), self.input(6, 4, 9))
        scores = self.op("Add", self.reshape(scores, 2, 3, 5, 9), self.input(3, 5, 9))
        weights = self.op("Softmax", self.reshape(scores, 30, 9))
        self.mix(self.reshape(weights, 6, 5, 9), self.input(6, 9, 1))

    def one_token_with_a_past(self):
        """All heads share the keys and values."""
        k, v = (
            self.op("Concat", self.input(1, 33, 8), self.input(1, 1, 8), axis=1)
            for _ in range(2)
        )
        k = self.op("Transpose", k, perm=[0, 2, 1])
        self.mix(self.op("Softmax", self.op("MatMul", self.input(4, 1, 8), k)), v)

    def einsum(self):
        """As Keras writes it, with the keys first."""
        q, k, v = (self.input(2, tokens, 3, 4) for tokens in (5, 7, 7))
        scores = self.op("Einsum", k, q, equation="bkhd,bqhd->bhqk")
        weights = self.op("Softmax", self.op("Tanh", scores))
        self.outputs.append(self.op("Einsum", weights, v, equation="bhqk,bkhd->bqhd"))


@pytest.mark.parametrize(
    "options",
    [
        ("--target", "host"),
        ("--target", "aarch64"),
        ("--target", "cortex-m4", "--arith", "float"),
        ("--arith", "posit"),
    ],
    ids=" ".join,
)
def test_spellings(options, tmp_path):
    net = Spellings()
    net.scaled_dot_product()
    net.merged_batch()
    net.one_token_with_a_past()
    net.einsum()
    model = net.join()
    build = compile_model(model, tmp_path, "--compare", "none", *options)
    assert list_activations(build) == []
    samples = random_samples(model, 2)
    assert_close(run_reference(model, samples), build.run(samples), 115)


def plain(tokens, outputs=("y",)):
    nodes = [
        helper.make_node("MatMul", ["q", "k"], ["scores"]),
        helper.make_node("Add", ["scores", "mask"], ["masked"]),
        *SOFTMAX["whole"],
        helper.make_node("MatMul", ["weights", "v"], ["y"]),
    ]
    shapes = {"q": (tokens, 8), "k": (8, tokens), "v": (tokens, 8)}
    return make_model(nodes, shapes | {"mask": (tokens, 1)}, list(outputs))


@pytest.mark.parametrize("arithmetic", ["float", "posit"])
def test_extreme_rows_in_little_memory(arithmetic, tmp_path):
    tokens = 1000
    model = plain(tokens)
    samples = random_samples(model, 1)
    samples["q"][0, :3] *= np.float32([[1e3], [1e18], [1e35]])
    samples["mask"][0, 3:5, 0] = np.finfo("f").min, -np.inf
    samples["q"][0, 5, 0] = np.nan
    expected = run_reference(model, samples)
    expected["y"][0, 4] = 0
    build = compile_model(model, tmp_path, "--arith", arithmetic, "--compare", "none")
    assert_close(expected, build.run(samples), 110)
    assert build.report["memory"]["arena_bytes"] < tokens * tokens


@pytest.mark.parametrize("shown", ["scores", "masked", "weights"])
def test_what_else_is_read_is_still_stored(shown, tmp_path):
    check_model(plain(9, ["y", shown]), tmp_path)
