"""Threaded builds give the bits and the status of one thread."""

import ctypes
import functools
import time
from pathlib import Path

import numpy as np
import pytest
from harness import (
    admit_non_finite,
    assert_close,
    compile_model,
    execute,
    make_model,
    normal,
    parse_json,
    random_samples,
    refusal,
    run_reference,
    save_samples,
    tool,
)
from onnx.helper import make_node
from test_c_interface import C99, CXX, link

TASK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int)
PARALLEL_FOR = ctypes.CFUNCTYPE(
    None, ctypes.c_void_p, TASK, ctypes.c_void_p, ctypes.c_int
)


class Pool(ctypes.Structure):
    _fields_ = (
        ("parallel_for", PARALLEL_FOR),
        ("context", ctypes.c_void_p),
        ("threads", ctypes.c_int),
    )


@PARALLEL_FOR
def run_backward(_, task, data, count):
    """The order that shows any part that depends on an earlier one."""
    for index in reversed(range(count)):
        task(data, index)


def backward(threads):
    return ctypes.byref(Pool(run_backward, None, threads))


def load(build):
    library = ctypes.CDLL(str(build.folder / "libmodel.so"))
    library.model_pool_create.restype = ctypes.c_void_p
    return library


def invoke(library, pool, inputs, like):
    """The status and the bytes of the one output. Nothing may pass the arena's end."""
    size = library.model_arena_bytes()
    memory = np.full(size + 4096, 0xA5, np.uint8)
    arena = memory[-memory.ctypes.data % 64 :]
    output = np.zeros_like(like)
    lists = [
        (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
        for arrays in (inputs, [output])
    ]
    status = library.model_invoke_threaded(pool, arena.ctypes, *lists)
    assert (arena[size:] == 0xA5).all()
    return status, output.tobytes()


def list_kernels(build):
    return parse_json((build.folder / "manifest.json").read_text())["kernels"]


def convolutions():
    """With 37 rows, a prime, the last band always overlaps the one before."""
    same = {"pads": [1] * 4}
    nodes = [
        make_node("Conv", ["x", "stem"], ["a"], **same),
        make_node("Conv", ["a", "grouped"], ["b"], group=2, **same),
        make_node("Conv", ["b", "depthwise"], ["c"], group=44, **same),
        make_node("MaxPool", ["c"], ["d"], kernel_shape=[3, 3], strides=[2, 2]),
        make_node("Conv", ["d", "wide"], ["e"]),
        make_node("Conv", ["e", "narrow"], ["f"]),
        make_node("Add", ["d", "f"], ["g"]),
        make_node("Conv", ["g", "wide"], ["y"]),
    ]
    shapes = {
        "stem": (20, 3, 3, 3),
        "grouped": (44, 10, 3, 3),
        "depthwise": (44, 1, 3, 3),
        "wide": (150, 44, 1, 1),
        "narrow": (44, 150, 1, 1),
    }
    weights = {
        name: normal(*shape, scale=np.prod(shape[1:]) ** -0.5)
        for name, shape in shapes.items()
    }
    return make_model(nodes, {"x": (1, 3, 37, 37)}, ["y"], weights)


def attention():
    nodes = [
        make_node("LayerNormalization", ["x", "gain"], ["n"]),
        make_node("MatMul", ["n", "w"], ["q"]),
        make_node("Transpose", ["n"], ["k"], perm=[0, 2, 1]),
        make_node("MatMul", ["q", "k"], ["s"]),
        make_node("Softmax", ["s"], ["p"]),
        make_node("MatMul", ["p", "n"], ["h"]),
        make_node("LogSoftmax", ["h"], ["y"], axis=1),
    ]
    weights = {"gain": normal(75), "w": normal(75, 75, scale=0.02)}
    return make_model(nodes, {"x": (3, 101, 75)}, ["y"], weights)


def sequences():
    """A scatter and a recurrence read their own results, so cannot be divided."""
    nodes = [
        make_node("Tanh", ["x"], ["t"]),
        make_node("ScatterElements", ["t", "at", "u"], ["s"], axis=1, reduction="add"),
        make_node("RNN", ["s", "w", "r"], ["h"], hidden_size=128),
        make_node("Softmax", ["h"], ["y"]),
    ]
    weights = {
        "at": np.arange(128).reshape(1, 1, 128) * 4,
        "u": normal(1, 1, 128),
        "w": normal(1, 128, 128, scale=0.1),
        "r": normal(1, 128, 128, scale=0.1),
    }
    return make_model(nodes, {"x": (1, 512, 128)}, ["y"], weights)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    @functools.cache
    def build(network, *options):
        model = admit_non_finite(network())
        return compile_model(model, tmp_path_factory.mktemp("threads"), *options)

    return build


@pytest.mark.parametrize(
    ("network", "options", "floor"),
    [
        (convolutions, "--format posit8e0", 15),
        (convolutions, "--format posit8e0 --arith posit", 15),
        (attention, "--format fp32", 80),
        (attention, "--format posit16e1 --arith posit", 45),
        (sequences, "--format posit16e1", 45),
    ],
)
def test_no_bit_depends_on_the_threads(built, network, options, floor):
    alone = built(network, *options.split())
    threaded = built(network, *options.split(), "--threads", 5)
    assert max(kernel["threads"] for kernel in list_kernels(threaded)) == 5
    x = random_samples(network(), 5)["x"]
    # A NaR spoils its band, and some of these lie in just one of two that overlap.
    for sample, place in zip(x[1:], [0.3, 0.6, 0.8, 0.95], strict=True):
        sample.flat[int(place * sample[0, 0].size)] = np.nan
    expected = alone.run({"x": x})["y"]
    actual = threaded.run({"x": x})["y"]
    assert actual.tobytes() == expected.tobytes()
    assert_close(run_reference(network(), {"x": x[:1]}), {"y": actual[:1]}, floor)

    library = load(threaded)
    for pool in (None, *map(backward, (1, 2, 3, 4, 9))):
        for sample, y in zip(x, expected, strict=True):
            assert invoke(library, pool, [sample], y) == (0, y.tobytes())


def test_a_fault_in_any_part_is_reported(tmp_path):
    nodes = [make_node("Gather", ["table", "i"], ["e"]), make_node("Exp", ["e"], ["y"])]
    model = make_model(
        nodes, {"i": (np.int64, (600,))}, ["y"], {"table": normal(10, 256)}
    )
    build = compile_model(model, tmp_path, "--format", "fp32", "--threads", 3)
    assert list_kernels(build)[0]["threads"] == 3
    library, like = load(build), np.zeros((600, 256), np.float32)
    for place in (0, 300, 599):
        indices = np.zeros(600, np.int64)
        assert invoke(library, backward(3), [indices], like)[0] == 0
        indices[place] = 10
        status = invoke(library, None, [indices], like)[0]
        assert invoke(library, backward(3), [indices], like)[0] == status != 0


def test_pool_wakes_its_workers_and_ends_them(built):
    def list_threads():
        return set(Path("/proc/self/task").iterdir())

    def await_that(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    build = built(attention, "--format", "fp32", "--threads", 5)
    x = random_samples(attention(), 1)["x"]
    y = build.run({"x": x})["y"]
    library = load(build)
    size = library.model_pool_bytes()
    memory = np.full(size + 2, 0xA5, np.uint8)
    assert library.model_pool_create(memory[1:].ctypes, 0) is None
    before = list_threads()
    pool = ctypes.c_void_p(library.model_pool_create(memory[1:].ctypes, 99))
    workers = list_threads() - before
    assert len(workers) == 4
    for _ in range(3):
        await_that(lambda: all(") S " in (t / "stat").read_text() for t in workers))
        assert invoke(library, pool, [x], y) == (0, y.tobytes())
    library.model_pool_destroy(pool)
    await_that(lambda: not workers & list_threads())
    assert memory[0] == memory[-1] == 0xA5


@pytest.mark.parametrize("compiler", [C99, CXX], ids=["c", "c++"])
def test_example_uses_the_pool(built, tmp_path, compiler):
    build = built(attention, "--format", "fp32", "--threads", 5)
    source = build.folder / "example.c"
    assert "model_invoke_threaded(pool" in source.read_text()
    program = link((*compiler, "-pthread"), source, tmp_path / "example", build)
    x = random_samples(attention(), 1)["x"]
    x.tofile(tmp_path / "x.bin")
    printed = execute(program, tmp_path / "x.bin").stdout.split()[1:-1]
    expected = build.run({"x": x})["y"].ravel()[:16]
    np.testing.assert_array_equal(np.array(printed, np.float32), expected)


def test_commands_use_the_threads_of_the_build(built, tmp_path):
    build = built(attention, "--format", "fp32", "--threads", 5)
    data = save_samples(random_samples(attention(), 1), tmp_path / "x.npz")
    report = parse_json(tool("eval", build.folder, "--data", data, "--json").stdout)
    assert report["threads"] == build.report["threads"] == 5
    assert "on 2 threads" in tool("bench", build.folder, "--threads", 2).stdout
    assert "built for 5 threads" in refusal("bench", build.folder, "--threads", 6)


@pytest.mark.parametrize("target", ["aarch64", "armv7-neon", "rv64gcv"])
def test_other_systems_get_a_pool_and_run_in_qemu(small, tmp_path, target):
    folder = tmp_path / "out"
    options = ("--target", target, "--format", "fp32", "--threads", 2, "--json")
    report = parse_json(tool(small[0], "-o", folder, *options).stdout)
    assert report["comparison"]["emulation"]["samples"] > 0
    assert "T small_pool_create" in execute("nm", folder / "libsmall.a").stdout


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--threads 0", 2, "from 1 to 256"),
        ("--threads many", 2, "from 1 to 256"),
        ("--threads 2 --target cortex-m4", 1, "cortex-m4 has none"),
        ("--threads 2 --target rv64gcv --features=-a", 1, "atomic instructions"),
        ("--threads 2 --posit-hooks posit8e0", 1, "one quire"),
    ],
)
def test_refusals(small, tmp_path, options, status, cause):
    arguments = (small[0], *options.split(), "-o", tmp_path / "out")
    assert cause in refusal(*arguments, status=status)
