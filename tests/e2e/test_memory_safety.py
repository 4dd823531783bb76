"""A library keeps to its buffers. `Build.run` holds every other test's library to it."""

import ctypes
import signal
from concurrent.futures import ThreadPoolExecutor

import guard_pages
import networks
import numpy as np
import pytest
from harness import compile_model, make_model, normal, random_samples
from onnx.helper import make_node

INDEX_OUT_OF_RANGE = 1
each_mode = pytest.mark.parametrize("arithmetic", ["float", "posit"])


def test_the_guards_catch_a_buffer_that_is_too_short(tmp_path):
    folder = compile_model(networks.perceptron(), tmp_path).folder
    sample = {"x": normal(1, 24)}
    assert guard_pages.get_status(folder, sample) == 0
    for shorten in (
        lambda manifest: manifest["inputs"][0].update(shape=[23]),
        lambda manifest: manifest["outputs"][0].update(shape=[4]),
        lambda manifest: manifest["memory"].update(arena_bytes=0),
    ):
        shorten(manifest := guard_pages.read_manifest(folder))
        assert guard_pages.call(folder, sample, manifest).returncode == -signal.SIGSEGV


@each_mode
@pytest.mark.parametrize("target", ["x86-64-v2", "x86-64-v3", "host"])
@pytest.mark.parametrize("weights", ["3", "8", "11"])
def test_vector_tails(arithmetic, target, weights, tmp_path):
    net = networks.Branches()
    for size in 1, 7, 17, 65:
        x = net.conv_relu(net.input(1, size, 3, 5), size, size, 3, group=size)
        net.outputs.append(net.op("Softmax", net.conv(x, size, size + 2, 1), axis=1))
    model = net.join()
    samples = random_samples(model)
    options = ("--arith", arithmetic, "--target", target, "--weights", weights)
    options += ("--activations", "8", "--compare", "none")
    build = compile_model(model, tmp_path, *options, calibration=samples)
    first = {name: array[0] for name, array in samples.items()}
    assert guard_pages.get_status(build.folder, first) == 0


@each_mode
@pytest.mark.parametrize("op", ["Gather", "GatherElements", "ScatterElements"])
def test_an_index_out_of_range_is_an_error(arithmetic, op, tmp_path):
    operands = ["table", "ids", "news"][: 3 if op == "ScatterElements" else 2]
    weights = {"table": normal(50, 19), "news": normal(1, 19)}
    inputs = {"ids": (np.int64, (1, 19))}
    model = make_model([make_node(op, operands, ["y"])], inputs, ["y"], weights)
    folder = compile_model(model, tmp_path, "--arith", arithmetic).folder
    ids = np.full((1, 19), 49)
    for last in -50, 49, 50, -51, 2**32, 2**32 + 1, -(2**63), 2**63 - 1:
        ids[0, -1] = last
        expected = 0 if -50 <= last < 50 else INDEX_OUT_OF_RANGE
        assert guard_pages.get_status(folder, {"ids": ids}) == expected, last


@each_mode
def test_threads_with_an_arena_each(arithmetic, fashion):
    build = fashion("--format", "8", "--arith", arithmetic)
    library = ctypes.CDLL(str(build.folder / "libfashion.so"))
    images = networks.load_fashion_test()[0]["image"][:200]
    expected = build.run({"image": images})["probabilities"]

    def classify_all(order):
        memory = np.empty(library.fashion_arena_bytes() + 64, np.uint8)
        arena = memory[-memory.ctypes.data % 64 :]
        actual = np.empty_like(expected)
        for index in order:
            buffers = (arena, images[index], actual[index])
            assert library.fashion_run(*(array.ctypes for array in buffers)) == 0
        return actual

    orders = [np.random.default_rng(seed).permutation(200) for seed in range(6)]
    with ThreadPoolExecutor(6) as pool:
        for actual in pool.map(classify_all, orders):
            np.testing.assert_array_equal(actual, expected)
