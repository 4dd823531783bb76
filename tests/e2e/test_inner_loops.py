"""The loops that do a network's products use the right instruction, and do not spill."""

import re

import networks
import pytest
from assembly import find_inner_loops, find_spills, read_assembly, split_kernels
from harness import compile_model, quantize, random_samples
from test_targets import INSTRUCTIONS

VECTOR_TARGETS = [t for t in INSTRUCTIONS if t.startswith(("x86", "a", "rv64"))]
KERNELS = ["first", "convolution", "depthwise", "matmul", "pool", "one row", "last"]
# Fewer sums than this cannot hide the latency of a multiply-add.
LEAST_PRODUCTS = {"convolution": 8, "matmul": 8, "depthwise": 4, "one row": 1}
# With one row, weights are decoded in the loop, and this decoder's constants
# and temporaries are more than 16 registers hold. Both targets have AVX2's floats.
SHORT_OF_REGISTERS = [
    (target, "posit8e1", "one row") for target in ("x86-64-v3", "x86-64-v3-vnni")
]


def network():
    net = networks.Layers()
    x = net.conv_relu("x", 3, 64, 1)
    x = net.conv_relu(x, 64, 64, 3)
    x = net.conv_relu(x, 64, 64, 3, group=64)
    x = net.conv_relu(x, 64, 128, 1)
    x = net.op("Flatten", net.op("MaxPool", x, kernel_shape=[11, 11]))
    net.dense(net.op("Relu", net.dense(x, 512, 128)), 128, 10, output="y")
    return net.model((1, 3, 12, 12))


@pytest.fixture(scope="module", params=["posit8e0", "posit8e1"])
def planned(request, tmp_path_factory):
    """A format whose sums are integers, or one whose sums are f32; and its build."""
    model, scratch = network(), tmp_path_factory.mktemp("loops")
    options = ("--format", request.param, "--without", "compensation")
    samples = random_samples(model, 2)
    return request.param, compile_model(model, scratch, *options, calibration=samples)


@pytest.mark.parametrize("target", VECTOR_TARGETS)
def test_products_stay_in_registers(target, planned, tmp_path):
    number_format, first = planned
    home = first.folder.parent
    build = quantize(
        *(home / "model.onnx", tmp_path / "out", "--plan", first.folder / "plan.json"),
        *("--target", target, "--emit", "asm", "--eval", home / "calib.npz"),
    )
    kernels = dict(zip(KERNELS, split_kernels(read_assembly(build)), strict=True))
    integer, floating = INSTRUCTIONS[target]
    for name, least in LEAST_PRODUCTS.items():
        instruction = integer if number_format == "posit8e0" else floating
        if name == "depthwise":
            instruction = f"{integer}|{floating}"
        counts = {
            loop: len(re.findall(instruction, loop))
            for loop in find_inner_loops(kernels[name])
        }
        hottest = max(counts, key=counts.get)
        assert counts[hottest] >= least, f"{name}:{hottest}"
        if (target, number_format, name) not in SHORT_OF_REGISTERS:
            assert find_spills(hottest, kernels[name]) == [], name


@pytest.mark.parametrize(
    "line",
    [
        "vmovaps %ymm0, 32(%rsp)",
        "movq -8(%rbp), %rax",
        "ldr q0, [sp, #16]",
        "ld a0, 8(sp)",
    ],
)
def test_a_spill_is_seen(line):
    loop = f"\tvpmaddwd (%rsi), %ymm1, %ymm2\n\t{line}\n"
    assert find_spills(loop, "\tmovq\t%rsp, %rbp\n") == [f"\t{line}"]


def test_a_flattened_picture_is_indexed_without_64_bit_division(fashion):
    build = fashion("--target", "x86-64-v3", "--emit", "asm")
    dense = split_kernels(read_assembly(build))[-2]
    assert "vpmaddwd" in dense and "mulxq" not in dense
