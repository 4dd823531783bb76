"""Holds the numbers of docs/walkthrough.md to what its own commands give."""

import json
import re

import numpy as np
import onnx
import pytest
from harness import ROOT, Build, execute
from onnx.reference import ReferenceEvaluator
from test_docs import follow, read_blocks

PAGE = ROOT / "docs/walkthrough.md"
SAMPLE = np.array([[1, -0.5]], np.float32)


def count_64ths(code):
    """Decodes a posit<8,0> by the definition in docs/formats.md."""
    if abs(code) < 64:
        return code
    ones, fraction = re.fullmatch("(1+)0?(.*)", f"{abs(code):07b}").groups()
    significand = int("1" + fraction, 2) / 2 ** len(fraction)
    return np.sign(code) * significand * 2 ** (len(ones) - 1) * 64


def read_table(heading):
    """The rows of the table whose first column has that heading, without that column."""
    rows = re.search(
        rf"^\| {heading} \|.*\n.*\n((\|.*\n)+)", PAGE.read_text(), re.MULTILINE
    )[1]
    cells = [row.split("|")[2:-1] for row in rows.splitlines()]
    return [[cell.strip(" `") for cell in row] for row in cells]


def assert_table(heading, expected):
    """The page gives four decimals."""
    printed = np.array(read_table(heading), float)
    np.testing.assert_allclose(printed, expected, rtol=0, atol=6e-5)


class Layer:
    """What the page's commands made of the layer `b`."""

    def __init__(self, folder):
        self.model = onnx.load(folder / "tiny.onnx")
        self.build = Build(folder / "tiny.posit")
        self.plan = {entry["name"]: entry for entry in self.build.plan["tensors"]}
        self.trace = execute(folder / "trace").stdout
        self.input_codes, self.output_codes = (
            [int(code) for code in line.split()[1:]] for line in self.trace.splitlines()
        )
        quantized = (self.build.folder / "tiny.quantized.mlir").read_text()
        self.constant, codes = re.search(
            r"(posit\.constant dense<(.*)>) : tensor<4x2xi8>", quantized
        ).groups()
        self.weight_codes = np.array(json.loads(codes))
        self.weight_64ths = np.vectorize(count_64ths)(self.weight_codes)
        bias = re.search(r'"b\.bias\w*" dense<(.*?)>', quantized)[1]
        self.bias = np.array(json.loads(bias))

    def compute_in_fp32(self, name):
        return ReferenceEvaluator(self.model).run([name], {"x": SAMPLE})[0]


@pytest.fixture(scope="module")
def layer(fashion, tmp_path_factory):
    folder = tmp_path_factory.mktemp("walkthrough")
    follow(PAGE, fashion, folder)
    return Layer(folder)


def test_the_scales(layer):
    def spell(numbers):
        return ", ".join(map(str, numbers))

    assert read_table("Tensor") == [
        [e["format"], spell(e["scales"]), str(e["offset"]), spell(e.get("shifts", []))]
        for e in map(layer.plan.get, ["a", "w2", "b"])
    ]


def test_the_weights_codes(layer):
    assert f"%w2 = {layer.constant}\n" in PAGE.read_text()
    entry = layer.plan["w2"]
    weights = layer.compute_in_fp32("w2")[:, 0]
    divided = weights / entry["scales"][0] / np.exp2(entry["shifts"])
    codes, counts = layer.weight_codes[:, 0], layer.weight_64ths[:, 0]
    bits = [float(np.binary_repr(code, 8)) for code in codes]
    columns = [weights, divided, counts / 64, codes, bits, counts]
    assert_table("Input channel", np.transpose(columns))


def test_the_sample(layer):
    assert ("text", layer.trace) in read_blocks(PAGE)
    a, w2, b = map(layer.plan.get, ["a", "w2", "b"])
    inputs = [count_64ths(code) + 64 * a["offset"] for code in layer.input_codes]
    columns = [layer.input_codes, inputs, *layer.weight_64ths.T]
    assert_table("Channel of `a`", np.transpose(columns))

    sums = inputs @ layer.weight_64ths
    scaled = sums * np.multiply(a["scales"], w2["scales"]) / 64**2
    results = np.maximum(scaled + layer.bias, 0)
    unrounded = results / b["scales"] - b["offset"]
    posits = np.array([count_64ths(code) / 64 for code in layer.output_codes])
    # The arithmetic on the page explains the codes that the library stored.
    np.testing.assert_array_equal(np.round(unrounded * 64) / 64, posits)
    stored = (posits + b["offset"]) * b["scales"]
    rows = [sums, scaled, layer.bias, results, unrounded, posits, layer.output_codes]
    assert_table("Step", [*rows, stored, layer.compute_in_fp32("b")[0]])


def test_the_inner_loops_instruction(layer):
    name, instruction = re.search(
        r"the function `(.*?)`.*?^(\w+) [^\n]*# 16 products",
        PAGE.read_text(),
        re.MULTILINE | re.DOTALL,
    ).groups()
    assembly = (layer.build.folder / "tiny.s").read_text()
    function = assembly.split(f"\n{name}:")[1].split(".Lfunc_end")[0]
    assert f"\t{instruction}\t" in function


def test_the_plan_and_the_packed_weights(layer):
    planned = (layer.build.folder.parent / "planned.mlir").read_text()
    for pattern in r"@weights\.1 dense<.*?>", r"#program\.tiles<.*?columns = \d+":
        for part in re.search(pattern, PAGE.read_text())[0].split(" ", 1):
            assert part in planned
