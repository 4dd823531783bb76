"""Weights of any width take only their bits, and give the sums that NumPy gives.

Each weight is a posit times its scale, and each input a posit<8,0>, so nothing is
rounded before the sums.
"""

import functools
import hashlib
import json
import math
import re

import numpy as np
import pytest
from assembly import INTEGER_PRODUCT, read_assembly
from harness import admit_non_finite, compile_model, make_model, quantize, save_model
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper

TARGETS = ["x86-64-v3", "x86-64-v2", "host"]
SAMPLES = 12
POOL = 1024
ROWS = 11


def posit_value(code, width, es):
    """From the definition: a sign, a regime, an exponent and a fraction."""
    if code <= 0:
        return code and -posit_value(-code, width, es)
    bits = format(code, f"0{width - 1}b")
    run = len(bits) - len(bits.lstrip(bits[0]))
    regime = run - 1 if bits[0] == "1" else -run
    rest = bits[run + 1 :].ljust(es, "0")
    power = regime * 2**es + int("0" + rest[:es], 2)
    return int("1" + rest[es:], 2) * 2.0 ** (power - len(rest[es:]))


def draw_posits(rng, shape, width, es):
    """Any but NaR. Those of over 24 bits are cut to what an f32 holds."""
    largest = 2 ** (width - 1) - 1
    codes = rng.integers(-largest, largest + 1, math.prod(shape)).tolist()
    value = functools.cache(lambda code: posit_value(code, width, es))
    return np.array([value(code) for code in codes], np.float32).reshape(shape)


def convolve(x, w, groups):
    """Takes channels last and gives channels first, with padding that keeps the size."""
    pad = w.shape[-1] // 2
    x = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad), (0, 0)])
    windows = sliding_window_view(x, w.shape[2:], axis=(2, 3))
    parts = zip(np.split(windows, groups, 4), np.split(w, groups), strict=True)
    return np.concatenate([np.einsum("snhwcij,ocij->snohw", *p) for p in parts], 2)


class Layers:
    """A model of independent layers, with a plan and a reference for each."""

    def __init__(self, width, es, grouped):
        self.width, self.es, self.grouped = width, es, grouped
        self.rng = np.random.default_rng(width)
        self.nodes, self.constants, self.scales, self.references = [], {}, {}, {}
        # Products with 1 get the input stored, twice.
        for name, source in (("first", "x"), ("second", "z")):
            one = self.constant(np.ones((1, 1, 1, 1), np.float32))
            self.nodes.append(helper.make_node("Conv", [source, one], [name]))

    def constant(self, values):
        name = f"c{len(self.constants)}"
        self.constants[name] = np.asarray(values)
        return name

    def node(self, op, *inputs, **attributes):
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def weight(self, shape, counts, group_axis):
        """`counts` is the shape of the scales where they are grouped."""
        counts = list(counts)
        if not self.grouped:
            counts[group_axis] = 1
        scales = 2.0 ** self.rng.integers(-3, 3, counts)
        if self.width <= 16:
            scales *= self.rng.integers(8, 16, counts) / 8
        blocks = np.ones(np.array(shape) // counts)
        values = draw_posits(self.rng, shape, self.width, self.es)
        values = (values * np.kron(scales, blocks)).astype(np.float32)
        name = self.constant(values)
        self.scales[name] = scales
        return name, values.astype(np.float64)

    def take(self, shape, stored="first"):
        bounds = [self.constant([n]) for n in (0, math.prod(shape), 3)]
        part = self.node("Slice", stored, *bounds)
        return self.node("Reshape", part, self.constant(shape))

    @staticmethod
    def taken(samples, shape, source="x"):
        return samples[source][..., : math.prod(shape)].reshape(-1, *shape)

    def product(self, rows, depth, columns, groups):
        name, w = self.weight((depth, columns), (groups, columns), 0)
        y = self.node("MatMul", self.take([rows, depth]), name)
        self.references[y] = lambda s, f: self.taken(s, [rows, depth]) @ f(w)

    def transposed_product(self, rows, depth, columns, groups):
        name, w = self.weight((columns, depth), (columns, groups), 1)
        y = self.node("Gemm", self.take([rows, depth]), name, transB=1)
        self.references[y] = lambda s, f: self.taken(s, [rows, depth]) @ f(w).T

    def product_of_parts(self, front, back, columns, groups):
        name, w = self.weight((front + back, columns), (groups, columns), 0)
        parts = self.take([2, front]), self.take([2, back], "second")
        y = self.node("MatMul", self.node("Concat", *parts, axis=1), name)

        def reference(samples, f):
            x = self.taken(samples, [2, front]), self.taken(samples, [2, back], "z")
            return np.concatenate(x, -1) @ f(w)

        self.references[y] = reference

    def convolution(self, size, filter_shape, groups, scale_groups):
        name, w = self.weight(filter_shape, (filter_shape[0], scale_groups, 1, 1), 1)
        shape = [1, size, size, filter_shape[1] * groups]
        x = self.node("Transpose", self.take(shape), perm=[0, 3, 1, 2])
        y = self.node("Conv", x, name, group=groups, pads=[filter_shape[2] // 2] * 4)
        self.references[y] = lambda s, f: convolve(self.taken(s, shape), f(w), groups)

    def embedding(self, columns, groups, step=1):
        name, w = self.weight((ROWS, columns), (ROWS, groups), 1)
        y = self.node("Gather", name, "ids")
        if step != 1:
            bounds = [self.constant([n]) for n in (0, columns, 1, step)]
            y = self.node("Slice", y, *bounds)
        self.references[y] = lambda s, f: f(w)[s["ids"]][..., ::step]

    def model(self):
        shape = [1, 1, 1, POOL]
        inputs = {"x": shape, "z": shape, "ids": (np.int64, [3])}
        return admit_non_finite(
            make_model(self.nodes, inputs, self.references, self.constants)
        )

    def build(self, scratch, activations, *options):
        model = self.model()
        plan = json.loads(draft_plan(self, scratch))
        path = save_model(model, scratch / "model.onnx")
        plan["model"]["sha256"] = hashlib.sha256(path.read_bytes()).hexdigest()
        for tensor in plan["tensors"]:
            tensor.update(format="fp32", offset=0)
            scales = self.scales.get(tensor["name"])
            if scales is not None:
                tensor["format"] = f"posit<{self.width},{self.es}>"
                tensor.update(scale_shape=scales.shape, scales=scales.ravel().tolist())
            elif tensor["name"] in ("first", "second"):
                scale = 1 if tensor["name"] == "first" else 0.5
                tensor.update(format=activations, scales=[scale])
        assert set(self.scales) <= {tensor["name"] for tensor in plan["tensors"]}
        (scratch / "plan.json").write_text(json.dumps(plan))
        options += ("--plan", scratch / "plan.json", "--emit", "asm")
        return quantize(path, scratch / "out", *options)

    def check(self, build):
        """Sparse samples keep large products from hiding an error in a small one."""
        shape = (SAMPLES, 1, 1, 1, POOL)
        density = np.geomspace(1, 0.02, SAMPLES).reshape(-1, 1, 1, 1, 1)
        x = draw_posits(self.rng, shape, 8, 0) * (self.rng.random(shape) < density)
        ids = np.arange(SAMPLES * 3).reshape(SAMPLES, 3) % ROWS
        samples = {"x": x, "z": x[..., ::-1] / 2, "ids": ids}
        magnitudes = {name: np.abs(values) for name, values in samples.items()}
        actual = build.run(samples)
        for name, reference in self.references.items():
            expected = reference(samples, np.positive)
            assert actual[name].shape == expected.shape
            error = np.abs(actual[name] - expected)
            assert (error <= 2.0**-20 * reference(magnitudes, np.abs)).all(), name


DRAFTS = {}


def draft_plan(layers, scratch):
    """Models that differ only in their weights' values share one."""
    key = tuple(node.SerializeToString() for node in layers.nodes)
    key += tuple(values.shape for values in layers.constants.values())
    if key not in DRAFTS:
        options = ("--format", "posit16e1", "--without", "shifts")
        build = compile_model(layers.model(), scratch, *options)
        DRAFTS[key] = json.dumps(build.plan)
    return DRAFTS[key]


def odd_layers(width, es, grouped):
    layers = Layers(width, es, grouped)
    layers.product(1, 54, 37, groups=3)
    layers.transposed_product(13, 35, 19, groups=5)
    layers.product_of_parts(10, 38, 1, groups=6)
    layers.convolution(4, (6, 6, 3, 3), groups=2, scale_groups=3)
    layers.convolution(3, (19, 1, 3, 3), groups=19, scale_groups=1)
    layers.embedding(57, groups=3)
    layers.embedding(48, groups=3, step=3)
    return layers


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("width", [*range(3, 17), 19, 26, 31])
def test_every_width_in_floats(width, target, tmp_path):
    grouped = (width + TARGETS.index(target)) % 2 == 0
    layers = odd_layers(width, width % 3, grouped)
    layers.check(layers.build(tmp_path, "posit<16,1>", "--target", target))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("width", "es"), [*((width, 0) for width in range(3, 10)), (4, 1), (5, 1)]
)
def test_narrow_formats_in_integers(width, es, target, tmp_path):
    grouped = (width + es + TARGETS.index(target)) % 2 == 0
    layers = odd_layers(width, es, grouped)
    build = layers.build(tmp_path, "posit<8,0>", "--target", target)
    kernels = read_assembly(build).split("@function")
    assert sum(bool(INTEGER_PRODUCT.search(kernel)) for kernel in kernels) == 4
    layers.check(build)


@pytest.mark.parametrize("width", [3, 4, 5])
def test_whole_registers_of_narrow_weights(width, tmp_path):
    layers = Layers(width, 0, grouped=True)
    layers.product(1, 64, 160, groups=2)
    layers.product(14, 64, 64, groups=1)
    layers.check(layers.build(tmp_path, "posit<8,0>"))


def test_a_group_whose_sum_passes_int32_is_split(tmp_path):
    layers = Layers(8, 0, grouped=True)
    layers.product(1, 900, 9, groups=2)
    ((name, scales),) = layers.scales.items()
    layers.constants[name] = np.repeat(64 * scales, 450, 0).astype(np.float32)
    build = layers.build(tmp_path, "posit<8,0>")
    assert INTEGER_PRODUCT.search(read_assembly(build))
    x = np.full((1, 1, 1, 1, POOL), 64, np.float32)
    (actual,) = build.run({"x": x, "z": x, "ids": np.zeros((1, 3), np.int64)}).values()
    np.testing.assert_array_equal(actual[0, 0], 64 * layers.constants[name].sum(0))


@pytest.mark.parametrize("width", range(3, 8))
def test_every_code_and_nar_is_decoded(width, tmp_path):
    layers = Layers(width, 1, grouped=False)
    layers.references[layers.node("Neg", layers.take([131]))] = None
    half = 2 ** (width - 1)
    values = [np.nan, *(posit_value(code, width, 1) for code in range(1 - half, half))]
    x = np.resize(values, (1, 1, 1, 1, POOL)).astype(np.float32)
    build = layers.build(tmp_path, f"posit<{width},1>")
    formats = {tensor["name"]: tensor["format"] for tensor in build.plan["tensors"]}
    assert formats["first"] == f"posit<{width},1>"
    (actual,) = build.run({"x": x, "z": x, "ids": np.zeros((1, 3), np.int64)}).values()
    np.testing.assert_array_equal(actual, -x[0, 0, 0, :, :131])


def wide_layers(width, groups):
    layers = Layers(width, 0, grouped=True)
    layers.product(1, 512, 64, groups)
    layers.convolution(4, (32, 64, 3, 3), groups=1, scale_groups=groups)
    layers.embedding(768, groups)
    return layers


@pytest.mark.parametrize("activations", ["posit<8,0>", "fp32"])
@pytest.mark.parametrize("width", [3, 4, 6, 7, 11])
def test_weights_take_their_bits_and_are_read_as_vectors(width, activations, tmp_path):
    layers = wide_layers(width, groups=32)
    build = layers.build(tmp_path, activations)
    codes = sum(layers.constants[name].size for name in layers.scales)
    scales = sum(each.size for each in layers.scales.values())
    padding = build.report["memory"]["weight_bytes"] - codes * width / 8 - 2 * scales
    assert 0 <= padding < 400
    assert not re.search(r"\tvp?(gather|insr)", read_assembly(build))
    layers.check(build)


def test_code_does_not_grow_with_the_groups(tmp_path_factory):
    def count_lines(groups):
        scratch = tmp_path_factory.mktemp("groups")
        build = wide_layers(4, groups).build(scratch, "posit<8,0>")
        return read_assembly(build).count("\n")

    assert count_lines(16) < 1.2 * count_lines(2)
