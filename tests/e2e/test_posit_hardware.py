"""Xposit cores in QEMU, and hooks for other posit hardware."""

import functools
import json
import re
import struct
from fractions import Fraction
from pathlib import Path

import networks
import numpy as np
import pytest
from firmware import make
from harness import (
    assert_close,
    compile_model,
    execute,
    make_model,
    normal,
    quantize,
    random_samples,
    refusal,
    run_reference,
    tool,
)
from onnx.helper import make_node
from random_graph import RandomGraph
from test_c_interface import C99, pipe
from test_kernels_packed import posit_value

# The core's format, and the least dB of a small network at it.
CORES = {
    "phee-p8": ("posit8", 15),
    "phee-p16": ("posit16", 55),
    "phee-p32": ("posit32", 100),
    "percival": ("posit32", 100),
}
# qclr.s, qmadd.s p0, p1 and qround.s p0, from the published match words.
PHEE_WORDS = [0x4C00702B, 0x3C10702B, 0x5C00702B]
PERCIVAL_WORDS = [0x4C00000B, 0x3C10000B, 0x5C00000B]


def cnn():
    net = networks.Layers()
    x = net.conv_relu("x", 2, 6, 3, strides=[2, 2])
    x = net.conv_relu(x, 6, 6, 3, group=6)
    x = net.op("AveragePool", x, kernel_shape=[2, 2], pads=[1, 0, 0, 1])
    x = net.conv_relu(x, 6, 10, 2, group=2, dilations=[1, 2])
    net.pooled_head(net.conv_relu(x, 10, 9, 1), 9)
    return net.model((1, 2, 9, 7))


def transformer():
    net = networks.Layers()

    def project(x, inputs, outputs, **options):
        weights = net.random(inputs, outputs, scale=inputs**-0.5)
        return net.op("MatMul", x, weights, **options)

    x = project("x", 5, 8)
    normed = net.op("LayerNormalization", x, net.constant(np.ones(8, "f4")))
    q, k, v = (project(normed, 8, 8) for _ in range(3))
    scores = net.op("MatMul", q, net.op("Transpose", k, perm=[0, 2, 1]))
    mask = net.constant(np.where(np.tri(6), 0, -np.inf).astype("f4"))
    scores = net.op("Add", net.op("Div", scores, net.constant(np.float32(3))), mask)
    x = net.op("Add", x, net.op("MatMul", net.op("Softmax", scores), v))
    project(net.op("Tanh", project(x, 8, 12)), 12, 4, output="y")
    return net.model((1, 6, 5))


def rebuild(build, *options):
    """Builds the same plan again, beside the first."""
    home = build.folder.parent
    plan = build.folder / "plan.json"
    return quantize(home / "model.onnx", home / "again", "--plan", plan, *options)


def assert_same_bits(expected, actual):
    assert {k: v.tobytes() for k, v in actual.items()} == {
        k: v.tobytes() for k, v in expected.items()
    }


def find_words(build, words):
    code = (build.folder / "libmodel.a").read_bytes()
    return [struct.pack("<I", word) in code for word in words]


@pytest.mark.parametrize("network", [cnn, transformer])
@pytest.mark.parametrize("core", CORES)
def test_a_core_gives_the_bits_of_the_host(core, network, tmp_path):
    number_format, floor = CORES[core]
    model = network()
    samples = random_samples(model, 3)
    build = compile_model(
        model,
        tmp_path,
        *("--target", core, "--format", number_format, "--compare", "none"),
        calibration=random_samples(model, 16),
    )
    assert find_words(build, PHEE_WORDS) == [core != "percival"] * 3
    assert find_words(build, PERCIVAL_WORDS) == [core == "percival"] * 3
    actual = build.run(samples)
    assert_same_bits(
        rebuild(build, "--posit-hooks", number_format).run(samples), actual
    )
    assert_close(run_reference(model, samples), actual, floor)


def test_truncating_hooks_give_the_bits_of_the_host(tmp_path):
    model, hooks = cnn(), ("--posit-hooks", "posit<8,0>")
    samples = random_samples(model, 16)
    options = (*hooks, "--rounding", "truncate", "--target", "rv32imc")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    assert "toward zero" in (build.folder / "model_hooks.h").read_text()
    actual = build.run(samples)
    assert_same_bits(rebuild(build, *hooks).run(samples), actual)
    assert_close(run_reference(model, samples), actual, 20)


def test_weights_stay_in_registers_and_the_callers_are_restored(tmp_path):
    options = "--target", "phee-p8", "--format", "8", "--emit", "asm"
    build = compile_model(networks.relay(4, 40), tmp_path, *options)
    assembly = (build.folder / "model.s").read_text()
    operands = {int(n) for n in re.findall(r"qmadd\.s p\d+, p(\d+)", assembly)}
    assert operands >= set(range(2, 32))
    saved = {int(n) for n in re.findall(r"psw p(\d+)", assembly)}
    assert saved == {8, 9, *range(18, 28)}


@pytest.mark.parametrize("core", ["phee-p8", "phee-p16"])
def test_softmax_of_large_logits_with_a_long_sum_and_a_mask(core, tmp_path):
    length = 3000
    nodes = [
        make_node("Add", ["logits", "mask"], ["masked"]),
        make_node("Softmax", ["masked"], ["p"]),
        make_node("MatMul", ["p", "values"], ["y"]),
    ]
    hidden = np.arange(length) % 3 == 1
    # The weight of all positions, and that of the masked ones.
    values = np.stack([np.ones(length), hidden], 1).astype("f4")
    shapes = {"logits": (2, length), "mask": (1, length)}
    model = make_model(nodes, shapes, ["p", "y"], {"values": values})
    logits = normal(1, 2, length) + np.float32([[3e4], [-5e3]])
    logits[..., hidden] += 200
    mask = np.where(hidden, -np.inf, 0).astype("f4").reshape(1, 1, length)
    samples = {"logits": logits, "mask": mask}
    build = compile_model(model, tmp_path, "--target", core, calibration=samples)
    assert all(find_words(build, PHEE_WORDS))
    actual = build.run(samples)
    expected = run_reference(model, samples)
    np.testing.assert_allclose(actual["p"], expected["p"], rtol=1e-4, atol=0)
    np.testing.assert_allclose(actual["y"], [[[1, 0], [1, 0]]], rtol=0.01, atol=0)


def draw_rows(rng, shape, width, es):
    """Each row has posits of some few magnitudes, from anywhere in the range."""
    value = functools.cache(lambda code: posit_value(code, width, es))
    largest = 2 ** (width - 1) - 1
    regimes = rng.integers(0, min(width - 1, 48 >> es), (*shape[:-1], 1))
    codes = rng.integers(0, largest + 1, shape) >> regimes
    codes = np.where(rng.random(regimes.shape) < 0.5, codes, largest - codes)
    values = np.reshape([value(code) for code in codes.ravel().tolist()], shape)
    values[(values > 2.0**55) | (values < 2.0**-55)] = 0
    return (values * rng.choice([-1, 1, 1], shape)).astype("f4")


@pytest.mark.parametrize(
    ("width", "es", "rounding", "core"),
    [
        (3, 1, "nearest", None),
        (6, 0, "nearest", None),
        (8, 0, "truncate", None),
        (8, 2, "nearest", None),
        (8, 2, "truncate", None),
        (8, 3, "nearest", None),
        (16, 1, "truncate", None),
        (16, 2, "nearest", None),
        (32, 2, "nearest", None),
        # Their qround.s wraps.
        (8, 2, "nearest", "phee-p8"),
        (16, 2, "nearest", "phee-p16"),
    ],
)
def test_sums_are_read_beyond_the_range_of_the_format(
    width, es, rounding, core, tmp_path
):
    nodes = [
        make_node("Neg", ["a"], ["left"]),
        make_node("Neg", ["b"], ["right"]),
        make_node("Gemm", ["left", "right"], ["y"], transB=1),
        make_node("ReduceSum", ["left", "last"], ["totals"]),
        make_node("Mul", ["left", "right"], ["products"]),
        make_node("ReduceSum", ["products", "last"], ["dots"]),
    ]
    shape = (24, 11)
    outputs = ["y", "totals", "dots"]
    model = make_model(nodes, {"a": shape, "b": shape}, outputs, {"last": [1]})
    name = f"posit{width}e{es}"
    options = ("--format", name, "--scales", "none", "--rounding", rounding)
    machine = ("--target", core) if core else ("--posit-hooks", name)
    build = compile_model(model, tmp_path, *machine, *options)
    assert [tensor["name"] for tensor in build.plan["tensors"]] == ["left", "right"]

    rng = np.random.default_rng(width)
    a, b = (draw_rows(rng, (4, *shape), width, es) for _ in "ab")
    exact = np.vectorize(lambda value: Fraction(float(value)), otypes=[object])
    expected = {
        "y": (exact(a)[:, :, None] * exact(b)[:, None]).sum(-1).astype(float),
        "totals": -exact(a).sum(-1, keepdims=True).astype(float),
        "dots": (exact(a) * exact(b)).sum(-1, keepdims=True).astype(float),
    }
    for array in (a, *expected.values()):
        array[0, 0] = np.nan
    for key, actual in build.run({"a": a, "b": b}).items():
        error = 2.0 ** -min(width + 2, 21)
        np.testing.assert_allclose(actual, expected[key], rtol=error, atol=0)


@pytest.mark.parametrize("core", ["phee-p32", "percival"])
def test_a_sum_beyond_the_maxpos_of_32_bits(core, tmp_path):
    nodes = [make_node("Neg", ["x"], ["a"]), make_node("MatMul", ["a", "w"], ["y"])]
    weights = np.float32([[2.0**61, -(2.0**62), 1], [2.0**60, 0, 1]])
    model = make_model(nodes, {"x": (1, 2)}, ["y"], {"w": weights})
    options = ("--target", core, "--format", "posit32", "--scales", "none")
    build = compile_model(model, tmp_path, *options)
    x = np.float32([[[2.0**62, 3 * 2.0**60]], [[-(2.0**60), 0]]])
    np.testing.assert_allclose(build.run({"x": x})["y"], -x @ weights, rtol=1e-6)


@pytest.mark.parametrize(
    ("seed", "options", "floor"),
    [
        *((seed, ("posit16", "--format", "16"), 55) for seed in range(6)),
        (6, ("posit8e0", "--format", "fp32"), 65),
        (7, ("posit32", "--activations", "16", "--weights", "12"), 35),
        (8, ("posit8e0", "--weights", "6"), 15),
    ],
)
def test_random_graph(seed, options, floor, tmp_path):
    model = RandomGraph(seed).model
    samples = random_samples(model)
    options = ("--posit-hooks", *options, "--compare", "none")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    assert_close(run_reference(model, samples), build.run(samples), floor)


def test_hooks_of_ones_own_take_the_place_of_the_reference(small, tmp_path):
    model, data = small
    options = ("--posit-hooks", "posit8e0", "--rounding", "truncate")
    build = quantize(model, tmp_path / "out", "--calib", data, *options)
    source = tmp_path / "main.c"
    source.write_text(
        Path(__file__).with_name("posit8e0_hooks.c").read_text()
        + """
        #include "small.h"
        #include <stdio.h>
        static char arena[small_ARENA_BYTES] __attribute__((aligned(64)));
        int main(void) {
          float x[24], y[5];
          while (fread(x, sizeof x, 1, stdin) && !small_run(arena, x, y))
            fwrite(y, sizeof y, 1, stdout);
        }
        """
    )
    library = (f"-I{build.folder}", build.folder / "libsmall.a")
    execute(*C99, source, *library, "-o", tmp_path / "a.out")
    x = normal(20, 1, 24, scale=4)
    assert pipe(tmp_path / "a.out", x) == build.run({"x": x})["y"].tobytes()


def test_bench_counts_each_instruction_of_a_run(tmp_path):
    def count(depth):
        nodes = [make_node("MatMul", ["x", "w"], ["y"])]
        weights = {"w": np.ones((depth, 64), "f4")}
        model = make_model(nodes, {"x": (1, depth)}, ["y"], weights)
        options = ("--target", "phee-p32", "--format", "32")
        folder = compile_model(model, tmp_path, *options).folder
        return json.loads(tool("bench", folder, "--json").stdout)["instructions"]

    # Two loads and a multiply-add, and a share of the loop and of the input.
    assert 3 < (count(256) - count(128)) / (128 * 64) < 8


def test_calibration_keeps_to_the_core(small, tmp_path):
    model, data = small
    build = quantize(model, tmp_path / "out", "--calib", data, "--target", "phee-p8")
    assert {tensor["format"] for tensor in build.plan["tensors"]} == {"posit<8,2>"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--target", "phee-p8", "--format", "16"), "weights' format is 16 bits wide"),
        (("--target", "percival", "--activations", "posit8e1"), "posit<8,1>"),
        (("--target", "phee-p16", "--weights", "3"), "at 4 to 16 bits"),
        (("--posit-hooks", "posit8e0", "--override", "w0=posit8"), "override 'w0'"),
        (("--target", "phee-p8", "--posit-hooks", "posit8"), "no --posit-hooks"),
    ],
)
def test_formats_that_the_core_lacks(small, tmp_path, options, message):
    assert message in refusal(small[0], "-o", tmp_path / "out", *options)


def test_a_plan_that_the_core_cannot_run(small, tmp_path):
    build = quantize(small[0], tmp_path / "first", "--format", "posit8e1")
    options = ("--plan", build.folder / "plan.json", "--target", "phee-p16")
    message = refusal(small[0], "-o", tmp_path / "out", *options)
    assert "the plan's 'w0' is posit<8,1>" in message


def test_hooks_need_an_es(small):
    assert "with its es" in refusal(small[0], "--posit-hooks", "8", status=2)


@pytest.mark.parametrize("core", CORES)
def test_the_trap_handler_gives_the_published_values(core, small, tmp_path):
    folder = quantize(small[0], tmp_path / "out", "--target", core).folder
    make(folder, "run")
    width = CORES[core][0].removeprefix("posit")
    source = Path(__file__).with_name("xposit_values.c").read_text()
    (folder / "example.c").write_text(f"#define WIDTH {width}\n{source}")
    make(folder, "-B", "run")
    (folder / "example.c").write_text(f"#define WIDTH {width}\n#define IEEE\n{source}")
    assert "fault 00000002" in make(folder, "-B", "run", status=2)
