"""The example for cores with no OS, and the optional entry points."""

import networks
import numpy as np
import pytest
from firmware import call, copy_folder, macro, make
from harness import (
    compile_model,
    execute,
    make_model,
    normal,
    parse_json,
    random_samples,
    refusal,
)
from onnx.helper import make_node
from test_kernels_packed import posit_value

SELFTEST = '#include "model.h"\n' + (
    "static _Alignas(64) char arena[model_ARENA_BYTES];\n"
    "int main(void) { return model_selftest(arena); }\n"
)


def measure_sections(program):
    rows = [row.split() for row in execute("size", "-A", program).stdout.splitlines()]
    return {row[0]: int(row[1]) for row in rows if row and row[0].startswith(".")}


@pytest.mark.parametrize(
    "target",
    ["rv32imc", "rv32imac", "cortex-m4 soft"]
    + [f"cortex-m{core}" for core in ("0plus", 3, 4, 7, 33, 55, 85)],
)
def test_the_example_builds_and_runs_as_it_stands(tmp_path, target):
    target, *abi = target.split()
    model = networks.residual()
    options = (
        "--target",
        target,
        "--selftest",
        *(("--float-abi", *abi) if abi else ()),
    )
    build = compile_model(model, tmp_path, *options, calibration=random_samples(model))
    scores = build.run({"x": np.zeros((1, 1, 12, 12, 3), np.float32)})["y"]
    words = " ".join(f"{word:08x}" for word in scores.view(np.uint32).ravel())
    assert make(build.folder, "run") == f"selftest: passed\ny: {words}\n"


def test_the_library_links_under_either_float_abi(tmp_path):
    build = compile_model(
        networks.perceptron(), tmp_path, "--target", "cortex-m4", "--selftest"
    )
    for abi in "soft", "softfp", "hard":
        printed = make(build.folder, "-B", "run", f"FLOAT_ABI={abi}")
        assert printed.startswith("selftest: passed")


@pytest.mark.parametrize("target", ["rv32imc", "cortex-m4"])
def test_flash_is_what_a_linker_keeps(tmp_path, target):
    options = ("--target", target, "--uint8-input", "x=1,0", "--selftest")
    build = compile_model(networks.residual(), tmp_path, *options)
    memory, folder = build.report["memory"], copy_folder(build)

    def link(*entries):
        uses = "".join(f"kept = (uintptr_t)model_{entry};" for entry in entries)
        (folder / "example.c").write_text(
            '#include "model.h"\nvolatile uintptr_t kept;'
            f"int main(void) {{ {uses} return 0; }}"
        )
        make(folder, "-B")
        return measure_sections(folder / "example.elf")

    def count(sections):
        names = ".text", ".rodata", ".weights", ".ARM.exidx"
        return sum(sections.get(name, 0) for name in names)

    plain = link("run")
    assert plain[".weights"] == memory["weight_bytes"]
    assert plain.get(".data", 0) == 0
    # RISC-V's linker shortens calls, and Arm's merges unwind tables.
    slack = 64 + 0.02 * memory["code_bytes"]
    assert count(plain) - count(link()) == pytest.approx(
        memory["flash_bytes"], abs=slack
    )
    for entry in "invoke_uint8", "selftest":
        added = count(link("run", entry)) - count(plain)
        assert added > 1024
        assert added == pytest.approx(memory["optional_flash_bytes"][entry], abs=slack)


def test_weights_too_large_for_flash_go_to_other_memory(tmp_path):
    net = networks.Layers()
    net.dense("x", 512, 300, output="y")
    options = ("--target", "cortex-m55", "--format", "fp32", "--selftest")
    build = compile_model(net.model((1, 512)), tmp_path, *options)
    assert "> EXTERNAL" in (build.folder / "link.ld").read_text()
    assert make(build.folder, "run").startswith("selftest: passed")


@pytest.mark.parametrize("target", ["rv32imc", "cortex-m4"])
def test_the_selftest_can_fail(tmp_path, target):
    model = networks.perceptron()
    samples = random_samples(model)
    build = compile_model(
        model, tmp_path, "--target", target, "--selftest", calibration=samples
    )
    library = build.folder / "libmodel.a"
    intact = library.read_bytes()
    exponent_of_first_input = intact.index(samples["x"][0].tobytes()) + 3
    among_weights = intact.rindex(b"\x7fELF") + 500
    for place in exponent_of_first_input, among_weights:
        damaged = bytearray(intact)
        damaged[place] ^= 1
        library.write_bytes(damaged)
        printed = make(build.folder, "-B", "run", status=2)
        assert printed.startswith("selftest: the result differs")


def test_the_selftest_of_a_large_sample_and_output(tmp_path):
    net = networks.Layers()
    net.op("Tanh", net.conv_relu("x", 3, 4, 3), output="y")
    model = net.model((1, 3, 64, 64))
    build = compile_model(
        model, tmp_path, "--selftest", calibration=random_samples(model, 2)
    )
    memory = build.report["memory"]
    assert memory["optional_flash_bytes"]["selftest"] < 2 * 3 * 64 * 64
    assert memory["arena_bytes"] >= 4 * 4 * 64 * 64
    (tmp_path / "main.c").write_text(SELFTEST)
    sources = "main.c", f"-I{build.folder}", build.folder / "libmodel.a"
    execute("cc", *sources, cwd=tmp_path)
    execute(tmp_path / "a.out")


def test_the_selftest_needs_a_valid_sample(tmp_path):
    path = compile_model(networks.quotient(), tmp_path).folder.parent / "model.onnx"
    assert "rejects its sample" in refusal(path, "--selftest", "-o", tmp_path / "out")


@pytest.mark.parametrize("target", ["host", "rv32imc", "cortex-m55"])
@pytest.mark.parametrize(
    ("network", "axis"), [(networks.residual, 3), (networks.fire, 1)]
)
def test_bytes_give_the_bits_of_their_floats(tmp_path, target, network, axis):
    model = network()
    shape = random_samples(model)["x"].shape[1:]
    pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    per_channel = [3 if place == axis else 1 for place in range(4)]
    scales = np.float32([1 / 255, 1 / 58, 0.02]).reshape(per_channel)
    offsets = np.float32([0, -2.1, 0.3]).reshape(per_channel)
    samples = {"x": (pixels * scales + offsets)[None]}
    options = ("--target", target, "--uint8-input", "x=1/255,0,1/58,-2.1,0.02,0.3")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    expected = list(build.run(samples).values())
    actual = call(build, "invoke_uint8", [pixels], expected)
    assert [y.tobytes() for y in actual] == [y.tobytes() for y in expected]
    assert macro(build, "INPUT0_UINT8_CHANNELS") == "3"
    manifest = parse_json((build.folder / "manifest.json").read_text())
    assert manifest["uint8_inputs"]["x"][2] == pytest.approx(
        {"scale": 0.02, "offset": 0.3}
    )


def decode(codes, width, es):
    values = [posit_value(int(code), width, es) for code in codes.ravel()]
    return np.reshape(values, codes.shape)


@pytest.mark.parametrize(
    "options",
    [("--arith", "float"), ("--arith", "posit"), ("--target", "cortex-m3")],
    ids=lambda options: options[1],
)
def test_raw_codes_give_the_rounded_results_of_their_values(tmp_path, options):
    model = networks.separable()
    codes = np.random.default_rng(0).integers(-100, 100, (1, 1, 21, 10), np.int8)
    samples = {"x": (decode(codes, 8, 0) / 4).astype(np.float32)[None]}
    build = compile_model(
        model, tmp_path, *options, "--raw", "x=posit<8,0>,1/4", calibration=samples
    )
    described = [
        macro(build, f"{tensor}_RAW_{field}")
        for tensor in ("INPUT0", "OUTPUT0")
        for field in ("TYPE", "WIDTH", "ES", "SCALE")
    ]
    assert described[:4] == ["int8_t", "8", "0", "0.250000000f"]
    assert described[4:] == ["int16_t", "16", "1", "1.00000000f"]

    expected = build.run(samples)["y"][0]
    [actual] = call(build, "invoke_raw", [codes], [expected.astype(np.int16)])
    errors = [abs(decode(actual + step, 16, 1) - expected) for step in (0, -1, 1)]
    assert np.all(errors[0] <= np.minimum(errors[1], errors[2]))


def test_raw_calls_keep_integers_and_outputs_that_are_read_again(tmp_path):
    nodes = [
        make_node("MatMul", ["x", "w"], ["hidden"]),
        make_node("MatMul", ["hidden", "w"], ["scores"]),
        make_node("ArgMax", ["scores"], ["y"], axis=1),
    ]
    model = make_model(nodes, {"x": (1, 8)}, ["hidden", "y"], {"w": normal(8, 8)})
    build = compile_model(model, tmp_path, "--arith", "posit")
    types = [macro(build, f"{t}_RAW_TYPE") for t in ("INPUT0", "OUTPUT0", "OUTPUT1")]
    assert types == ["int16_t", "float", "int64_t"]
    codes = np.arange(-20000, 20000, 5000, np.int16)
    x = decode(codes, 16, 1).astype(np.float32).reshape(1, 1, 8)
    expected = list(build.run({"x": x}).values())
    actual = call(build, "invoke_raw", [codes], expected)
    assert [y.tobytes() for y in actual] == [y.tobytes() for y in expected]


@pytest.mark.parametrize("arithmetic", ["float", "posit"])
@pytest.mark.parametrize("reader", ["layer", "scatter", "concat", "sums"])
def test_a_named_raw_tensor_is_converted_whatever_reads_it(
    tmp_path, reader, arithmetic
):
    """The network goes on with the floats, and not with their rounding."""
    scatter = ["x", "places", "x"]
    first = {
        "layer": [make_node("MatMul", ["x", "w"], ["h"])],
        "scatter": [
            make_node("ScatterElements", scatter, ["h"], axis=1, reduction="add")
        ],
        "concat": [
            make_node("Concat", ["x", "w"], ["both"], axis=0),
            make_node("Gather", ["both", "rows"], ["h"]),
        ],
        "sums": [
            make_node("Transpose", ["x"], ["turned"]),
            make_node("Softmax", ["turned"], ["h"]),
        ],
    }[reader]
    second = make_node("MatMul", ["x" if reader == "scatter" else "h", "w"], ["y"])
    constants = {
        "w": normal(24, 24),
        "places": np.arange(24 * 24).reshape(24, 24) % 5,
        "rows": np.arange(0, 48, 2),
    }
    model = make_model([*first, second], {"x": (24, 24)}, ["h", "y"], constants)
    options = ("--arith", arithmetic, "--raw", "x=posit8e0", "--raw", "h=posit8e1")
    build = compile_model(model, tmp_path, *options)
    assert macro(build, "OUTPUT0_RAW_TYPE") == "int8_t"

    codes = np.random.default_rng(0).integers(-100, 100, (24, 24), np.int8)
    floats = build.run({"x": decode(codes, 8, 0).astype(np.float32)[None]})
    like = [np.zeros((24, 24), np.int8), np.zeros((24, 24), np.int16)]
    outputs = call(build, "invoke_raw", [codes], like)
    for name, actual, form in zip("hy", outputs, [(8, 1), (16, 1)], strict=True):
        errors = [abs(decode(actual + n, *form) - floats[name][0]) for n in (0, -1, 1)]
        # Zero is a neighbour of minpos, but nothing rounds to it.
        nearest = errors[0] <= np.minimum(errors[1], errors[2])
        assert np.all(nearest | (abs(actual) == 1))


@pytest.mark.parametrize(
    ("option", "value", "status", "cause"),
    [
        ("--uint8-input", "x=1", 2, "INPUT=SCALE,OFFSET"),
        ("--uint8-input", "x=1/0,0", 2, "INPUT=SCALE,OFFSET"),
        ("--uint8-input", "image=1,0", 1, "no input 'image'; it has 'x'"),
        ("--uint8-input", "x=1,0,1,0", 1, "no axis of that size"),
        ("--raw", "x=8", 2, "a fixed format"),
        ("--raw", "x=posit8e0,3", 2, "a power of two"),
        ("--raw", "z=posit8e0", 1, "no input or output 'z'"),
    ],
)
def test_refusals(small, tmp_path, option, value, status, cause):
    arguments = (small[0], option, value, "-o", tmp_path / "out")
    assert cause in refusal(*arguments, status=status)


@pytest.mark.parametrize("target", ["host", "cortex-m4"])
@pytest.mark.parametrize("reads_late", [False, True])
def test_an_input_may_lie_in_the_arena(tmp_path, target, reads_late):
    """The room is what the wide layers will need, unless the input outlives them."""
    net = networks.Layers()
    x = net.conv_relu(net.conv_relu("x", 1, 2, 3), 2, 96, 1)
    x = net.conv(net.conv_relu(x, 96, 96, 3, group=96), 96, 1, 1)
    net.op("Add", x, "x" if reads_late else x, output="y")
    model = net.model((1, 1, 12, 12))
    samples = random_samples(model, 1)
    options = ("--target", target, "--format", "posit8e0")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    [x], [y] = samples["x"], build.run(samples)["y"]
    assert (int(macro(build, "INPUT_ROOM_BYTES")) >= x.nbytes) != reads_late
    if reads_late:
        return
    for start in "0", "model_INPUT_ROOM_BYTES - sizeof in0":
        prelude = f"""
          volatile char *room = arena + model_INPUT_ROOM_OFFSET + {start};
          for (unsigned i = 0; i < sizeof in0; ++i)
            room[i] = in0[i];
          inputs[0] = (const void *)room;
        """
        [actual] = call(build, "invoke", [x], [y], prelude)
        assert actual.tobytes() == y.tobytes()
