"""Every row of the target table computes what ONNX Runtime does, with its own instructions.

`run` gives each call a dirty arena of the exact size between guard bytes, and fails if
any is touched.
"""

import re

import numpy as np
import pytest
from harness import (
    assert_close,
    compile_model,
    make_model,
    normal,
    quantize,
    random_samples,
    refusal,
    run_reference,
    save_model,
)
from onnx import helper

# The multiply-add of the integer tile, and that of the f32 tile given an FPU.
INSTRUCTIONS = {
    "x86-64-v3": (r"vpmaddwd.*ymm", r"vfmadd\d+ps.*ymm"),
    "x86-64-v2": (r"pmaddwd", r"mulps"),
    "aarch64": (r"smlal2?\s+v\d+\.4s", r"fmla\s+v\d+\.4s"),
    "rv64gcv": (r"vwmacc\.v", r"vfmacc\.v"),
    "rv32imc": (r"\bmul\s", None),
    "cortex-m3": (r"\b(mla|smlabb)\s", None),
    "cortex-m4": (r"smlad\s", r"vfma\.f32\s+s"),
    "cortex-m55": (r"vmlava\.s16", r"vfma\.f32\s+q"),
}
# These sum in their quire, and have tests of their own.
XPOSIT = ["phee-p8", "phee-p16", "phee-p32", "percival"]
WITH_FPU = [target for target, (_, fma) in INSTRUCTIONS.items() if fma]
MODES = [(target, "float") for target in WITH_FPU]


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


def find_inner_loops(build):
    """The assembly from each label to a branch back to it, with no other loop between."""
    (path,) = build.folder.glob("*.s")
    pattern = r"^(\.LBB\w+):((?:(?!^\.LBB).)*?)\1$"
    return [body for _, body in re.findall(pattern, path.read_text(), re.M | re.S)]


def assert_has_tile(build, instruction):
    counts = [len(re.findall(instruction, loop)) for loop in find_inner_loops(build)]
    assert max(counts) >= 4


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    """Builds the network for a target, from one plan for each choice of formats."""
    model = network()
    samples = random_samples(model, 8)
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
    listed = re.search(r"the targets are (.*)", message)[1].split(", ")
    assert sorted(listed) == sorted(["host", *INSTRUCTIONS, *XPOSIT])


@pytest.mark.parametrize("target", WITH_FPU)
def test_fp32(target, planned):
    build = planned("--format fp32", 100, "--target", target)
    assert_has_tile(build, INSTRUCTIONS[target][1])


@pytest.mark.parametrize(("target", "arithmetic"), MODES)
def test_exact_sums(target, arithmetic, planned):
    build = planned("--format posit8e0", 25, "--target", target, "--arith", arithmetic)
    assert_has_tile(build, INSTRUCTIONS[target][0])


@pytest.mark.parametrize("target", WITH_FPU[2:])
def test_packed_weights(target, planned):
    planned("--weights posit6e1 --activations 16", 20, "--target", target)
