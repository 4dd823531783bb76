"""Every row of the target table computes what ONNX Runtime does, with its own instructions.

`run` gives each call a dirty arena of the exact size between guard bytes, and fails if
any is touched.
"""

import os
import re
import shutil
from pathlib import Path

import networks
import numpy as np
import pytest
from assembly import find_inner_loops, read_assembly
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
)
from onnx import TensorProto, helper
from op_graph import Graph

# The multiply-add of the integer tile, and that of the f32 tile given an FPU.
INSTRUCTIONS = {
    "x86-64-v4-vnni": (r"vpdpwssd.*zmm", r"vfmadd\d+ps.*zmm"),
    "x86-64-v4": (r"vpmaddwd.*zmm", r"vfmadd\d+ps.*zmm"),
    "x86-64-v3-vnni": (r"vpdpwssd.*ymm", r"vfmadd\d+ps.*ymm"),
    "x86-64-v3": (r"vpmaddwd.*ymm", r"vfmadd\d+ps.*ymm"),
    "x86-64-v2": (r"pmaddwd", r"mulps"),
    "aarch64": (r"smlal2?\s+v\d+\.4s", r"fmla\s+v\d+\.4s"),
    "armv7-neon": (r"vmlal\.s16\s+q", r"vfma\.f32\s+q"),
    "rv64gcv-zvl256b": (r"vwmacc\.v", r"vfmacc\.v"),
    "rv64gcv": (r"vwmacc\.v", r"vfmacc\.v"),
    "rv32imc": (r"\bmul\s", None),
    "cortex-m0plus": (r"\bmuls\s", None),
    "cortex-m3": (r"\b(mla|smlabb)\s", None),
    "cortex-m4": (r"smlad\s", r"vfma\.f32\s+s"),
    "cortex-m55": (r"vmlava\.s16", r"vfma\.f32\s+q"),
}
# These add only byte products or longer vectors, and have tests of their own.
VARIANTS = ["aarch64-dotprod", "aarch64-i8mm", "rv64gcv-zvl512b"]
# These have the kernels of another row.
VARIANTS += ["rv32imac", "cortex-m7", "cortex-m33", "cortex-m85", "c99"]
# These sum in their quire, and have tests of their own.
XPOSIT = ["phee-p8", "phee-p16", "phee-p32", "percival"]
# QEMU has neither AVX-512 nor AVX-VNNI, so these run only on a machine with these flags.
NATIVE_ONLY = {
    "x86-64-v4-vnni": {"avx512_vnni", "avx512vbmi"},
    "x86-64-v4": {"avx512bw"},
    "x86-64-v3-vnni": {"avx_vnni"},
}
CPU_FLAGS = set(Path("/proc/cpuinfo").read_text().split())
WITH_FPU = [
    target
    for target, (_, fma) in INSTRUCTIONS.items()
    if fma and NATIVE_ONLY.get(target, set()) <= CPU_FLAGS
]
CROSS = [target for target in INSTRUCTIONS if not target.startswith("x86")]
MODES = [(target, "float") for target in WITH_FPU]
MODES += [(target, "posit") for target in CROSS]


def network():
    """Each kind of kernel, in sizes that leave tails on every machine."""
    nodes, weights = [], {}

    def op(kind, *inputs, **attributes):
        names = []
        for value in inputs:
            if not isinstance(value, str):
                weights[f"w{len(weights)}"] = value
            names.append(value if isinstance(value, str) else f"w{len(weights) - 1}")
        nodes.append(helper.make_node(kind, names, [f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def noise(*shape):
        fan_in = np.prod(shape[1:])
        return normal(*shape, scale=fan_in**-0.5, seed=len(nodes))

    same = {"pads": [1] * 4}
    x = op("Relu", op("Conv", "x", noise(18, 3, 3, 3), noise(18), **same))
    y = op("Relu", op("Conv", x, noise(18, 1, 3, 3), group=18, **same))
    x = op("Add", x, op("Conv", y, noise(18, 18, 1, 1)))
    x = op("Tanh", op("Conv", x, noise(7, 18, 3, 3), strides=[2, 2], **same))
    y = op("MaxPool", x, kernel_shape=[3, 3], **same)
    x = op("Conv", op("Concat", x, y, axis=1), noise(5, 14, 1, 3))
    x = op("Reshape", x, np.array([5, -1]))
    x = op("LayerNormalization", x, np.ones(18, np.float32))
    scores = op("MatMul", x, op("Transpose", x))
    x = op("MatMul", op("Softmax", op("Mul", scores, np.float32(0.1))), x)
    x = op("ReduceMean", op("Gather", x, np.array([4, 0, 2])), axes=[0])
    x = op("Gemm", x, noise(11, 18), noise(11), transB=1)
    return make_model(nodes, {"x": [1, 3, 11, 9]}, [x], weights)


def assert_has_tile(build, instruction):
    loops = find_inner_loops(read_assembly(build))
    assert max(len(re.findall(instruction, loop)) for loop in loops) >= 4


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    """Builds the network for a target, from one plan for each choice of formats."""
    model = network()
    samples = random_samples(model, 3)
    scratch = tmp_path_factory.mktemp("targets")
    plans = {}

    def check(formats, floor, *options):
        if formats not in plans:
            plans[formats] = compile_model(
                model, scratch, *formats.split(), calibration=samples
            ).folder
        build = quantize(
            plans[formats].parent / "model.onnx",
            tmp_path_factory.mktemp("build") / "out",
            *("--plan", plans[formats] / "plan.json", "--emit", "asm", *options),
        )
        twice = {"x": samples["x"][[0, 1, 2, 0]]}
        actual = build.run(twice)
        assert_close(run_reference(model, twice), actual, floor)
        for output in actual.values():
            np.testing.assert_array_equal(output[0], output[-1])
        return build

    return check


def test_these_tests_cover_the_table():
    message = refusal("model.onnx", "--target", "none", status=2)
    listed = re.search(r"the targets are (.*), and LLVM", message)[1].split(", ")
    # test_systems.py has these.
    systems = "android-arm64", "macos-arm64", "wasm32", "windows-x86-64"
    covered = "host", *INSTRUCTIONS, *VARIANTS, *XPOSIT, *systems
    assert sorted(listed) == sorted(covered)


@pytest.mark.parametrize("target", WITH_FPU)
def test_fp32(target, planned):
    build = planned("--format fp32", 100, "--target", target)
    assert_has_tile(build, INSTRUCTIONS[target][1])


@pytest.mark.parametrize(("target", "arithmetic"), MODES)
def test_exact_sums(target, arithmetic, planned):
    build = planned("--format posit8e0", 25, "--target", target, "--arith", arithmetic)
    assert_has_tile(build, INSTRUCTIONS[target][0])


@pytest.mark.parametrize("target", [t for t in WITH_FPU if t in CROSS])
def test_packed_weights(target, planned):
    planned("--weights posit6e1 --activations 16", 20, "--target", target)


def test_posits_that_need_doubles_on_a_core_with_none(planned):
    planned("--format posit32e2", 100, "--target", "cortex-m4")


def test_longer_riscv_vectors(planned, tmp_path, monkeypatch):
    wrapper = tmp_path / "qemu-riscv64"
    wrapper.write_text(
        f'#!/bin/bash\nset -- "${{@/vlen=128/vlen=512}}"\necho "$@" > "$0.log"\n'
        f'exec {shutil.which(wrapper.name)} "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    planned("--format posit8e0", 25, "--target", "rv64gcv")
    assert "vlen=512" in (tmp_path / "qemu-riscv64.log").read_text()


@pytest.mark.parametrize(
    "machine",
    [*WITH_FPU, "rv32imc --features +f", "cortex-m0plus", "cortex-m7", "c99"],
)
def test_ops_for_which_llvm_would_call_a_library(machine, tmp_path):
    g = Graph(17, folded=False)
    x = g.input([-2.5, -0.7, -0.3, 0.5, 1.5, 3.99, 1000.25, 8388609, -3e9], np.float32)
    n = g.input([-7, 7, 2**40 + 1, -(2**62), 5], np.int64)
    divisor = g.input([2, -3, 2**33 + 5, 3, 2**35], np.int64)
    for kind in "Floor", "Ceil", "Round", "Sin", "Cos":
        g.op(kind, x)
    g.op("Mod", x, np.float32(0.3), fmod=1)
    g.op("Div", n, divisor)
    g.op("Mod", n, divisor)
    g.op("Cast", n, to=TensorProto.FLOAT)
    for to in TensorProto.INT64, TensorProto.DOUBLE, TensorProto.FLOAT16:
        g.op("Cast", x, to=to)
    g.op("Cast", g.input([0.9, 2.5, 4e9, 1.5e19], np.float32), to=TensorProto.UINT64)
    g.op("Cast", g.input([-0.9, -2.5, 3.5, 127.9], np.float32), to=TensorProto.INT8)
    for dtype in np.float16, np.float64:
        g.op("Cast", g.input([0.1, -3e4, 1e-6], dtype), to=TensorProto.FLOAT)
    g.op("Floor", g.input([-2.5, -0.3, 0.5, 3.99, -4], np.float32))
    g.op("Ceil", g.input([-2.5, -0.7, 0.3, 3.99, -4], np.float32))
    g.op("Round", g.input([-2.5, -0.7, 0.5, 1.5, 3.99], np.float32))
    g.check(tmp_path, "--target", *machine.split())


@pytest.mark.parametrize(
    "cpu",
    [
        *("cortex-m0", "cortex-m1", "cortex-m23", "cortex-m35p", "cortex-m52"),
        *("sifive-e20", "sifive-e76", "generic-rv32", "rp2350-hazard3"),
    ],
)
def test_a_cpu_that_llvm_knows_is_a_target(cpu, planned):
    build = planned("--format posit8e0", 25, "--target", cpu)
    assert cpu in (build.folder / "Makefile").read_text() or "rv32" in read_assembly(
        build
    )


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64, np.uint64])
@pytest.mark.parametrize("target", ["cortex-m0plus", "generic-rv32"])
def test_a_core_with_no_divider_divides(target, dtype, tmp_path):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    numbers = rng.integers(limits.min, limits.max, (2, 200), dtype)
    numbers >>= rng.integers(0, limits.bits, (2, 200), dtype)
    numbers[:, :3] = [[limits.max, limits.min, 0], [1, limits.max, 7]]
    numbers[1][numbers[1] == 0] = 3
    g = Graph(17, folded=False)
    operands = [g.input(row) for row in numbers]
    for kind in "Div", "Mod", "Mul":
        g.op(kind, *operands)
    g.check(tmp_path, "--target", target)


def test_a_riscv64_triple_alone_means_the_usual_extensions(tmp_path):
    triple = "--triple", "riscv64-linux-gnu"
    build = quantize(networks.FASHION, tmp_path / "out", "--name", "net", *triple)
    header = execute("llvm-readobj-22", "-h", build.folder / "libnet.a").stdout
    assert "EF_RISCV_FLOAT_ABI_DOUBLE" in header
    bare = *triple, "--features", "+c", "-o", tmp_path / "bare"
    assert "add +m" in refusal(networks.FASHION, *bare)


@pytest.mark.parametrize("abi", ["soft", "hard"])
def test_an_arm_library_links_under_either_float_abi(abi, small, tmp_path):
    build = quantize(small[0], tmp_path / "out", "--target", "cortex-m4")
    archive = build.folder / "libsmall.a"
    attributes = execute("llvm-readobj-22", "--arch-specific", archive).stdout
    assert re.search(r"Value: 3\s+TagName: ABI_VFP_args", attributes)
    assert not re.search(r"Value: 1\s+TagName: CPU_unaligned_access", attributes)
    source = tmp_path / "main.c"
    source.write_text(
        '#include "small.h"\nint _start(void) { return small_invoke(0, 0, 0); }\n'
    )
    execute(
        *("clang-22", "--target=arm-none-eabi", "-mcpu=cortex-m4", "-ffreestanding"),
        *(f"-mfloat-abi={abi}", "-fno-unwind-tables", "-nostdlib", "-fuse-ld=lld"),
        *("-I", build.folder, source, archive, "-o", tmp_path / "firmware"),
    )


@pytest.mark.parametrize(
    ("options", "instruction", "absent"),
    [
        ("--triple thumbv7em-none-eabi --cpu cortex-m7", r"smlad\s", r"vmlav"),
        ("--target cortex-m55 --float-abi soft", r"smlad\s", r"\n\tv\w+"),
    ],
)
def test_another_machine_takes_the_nearest_kernels(
    options, instruction, absent, planned
):
    build = planned("--format posit8e0", 25, *options.split())
    assert_has_tile(build, instruction)
    assert not re.search(absent, read_assembly(build))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--target rv32imc --arith float", "needs an FPU, and rv32imc has none"),
        ("--target cortex-m4 --float-abi soft --arith float", "leaves unused"),
        ("--target aarch64 --float-abi hard", "is for 32-bit Arm"),
        ("--target cortex-m4 --cpu cortex-m5", "no CPU 'cortex-m5'"),
        ("--target rv32imc --features +zzz", "no feature 'zzz'"),
        ("--target rv32imc --features f", "needs a + or a -"),
        ("--target rv32imc --triple aarch64-linux-gnu", "not of the architecture"),
        ("--triple mips-linux-gnu", "no kernels for mips"),
        ("--triple aarch64-pc-windows-msvc", "uses ELF"),
    ],
)
def test_a_machine_that_cannot_be_is_refused(options, cause, small, tmp_path):
    assert cause in refusal(small[0], "-o", tmp_path / "out", *options.split())


@pytest.mark.parametrize("target", ["x86-64-v3", "cortex-m4", "rv32imc"])
@pytest.mark.parametrize("rows", [32, 37])
def test_a_residual_is_updated_in_place(target, rows, tmp_path):
    """Unless the last band steps back over rows that are already updated."""
    same = {"pads": [1] * 4}
    nodes = [
        helper.make_node("Conv", ["x", "widen"], ["a"]),
        helper.make_node("Conv", ["a", "narrow"], ["b"], **same),
        helper.make_node("Conv", ["b", "back"], ["c"], **same),
        helper.make_node("Add", ["a", "c"], ["sum"]),
        helper.make_node("Conv", ["sum", "narrow"], ["y"], **same),
    ]
    weights = {
        "widen": normal(64, 2, 1, 1),
        "narrow": normal(2, 64, 3, 3, scale=0.04),
        "back": normal(64, 2, 3, 3, scale=0.2),
    }
    model = make_model(nodes, {"x": [1, 2, rows, 16]}, ["y"], weights)
    samples = random_samples(model, 2)
    options = ("--format", "posit8e0", "--target", target)
    build = compile_model(model, tmp_path, *options, calibration=samples)
    assert_close(run_reference(model, samples), build.run(samples), 25)
    if rows == 32 and target != "x86-64-v3":
        assert build.report["memory"]["arena_bytes"] < 2 * rows * 16 * 64
