"""Each technique of calibration helps, on samples that it never saw."""

import math

import networks
import numpy as np
import pytest
from harness import (
    compile_model,
    decibels,
    make_model,
    normal,
    quantize,
    run_reference,
    save_samples,
)
from onnx.helper import make_node


def measure(model, draw, scratch, *options):
    """The dB against ONNX Runtime, and the plan's entries by name."""
    build = compile_model(
        model, scratch, "--compare", "none", *options, calibration={"x": draw(100, 1)}
    )
    unseen = {"x": draw(100, 2)}
    measured = decibels(run_reference(model, unseen)["y"], build.run(unseen)["y"])
    return measured, {entry["name"]: entry for entry in build.plan["tensors"]}


def gain_of(technique, model, draw, scratch, *options, without=()):
    def leave_out(*names):
        flag = ("--without", ",".join(names)) if names else ()
        return measure(model, draw, scratch, *options, *flag)[0]

    return leave_out(*without) - leave_out(*without, technique)


def smooth_pictures(count, seed):
    """Channels that resemble each other and their neighbours, about a mean of 1."""
    shared = np.cumsum(normal(count, 1, 1, 9, 10, seed=seed), axis=-1) / 2
    return 1 + shared + normal(count, 1, 8, 9, 10, scale=0.1, seed=(seed, 1))


def convolution(filter_shape, **attributes):
    return make_model(
        [make_node("Conv", ["x", "w", "b"], ["y"], **attributes)],
        {"x": (1, 8, 9, 10)},
        ["y"],
        {"w": normal(*filter_shape), "b": normal(filter_shape[0], seed=1)},
    )


def product(transposed):
    weights = normal(*((12, 72) if transposed else (72, 12)))
    nodes = [
        make_node("Transpose", ["x"], ["t"], perm=[0, 3, 1, 2]),
        make_node("Flatten", ["t"], ["rows"], axis=2),
        make_node("Gemm", ["rows", "w"], ["y"], transB=transposed),
    ]
    return make_model(nodes, {"x": (1, 8, 9, 10)}, ["y"], {"w": weights})


LAYERS = {
    "padded": convolution((12, 8, 3, 3), pads=[1, 0, 2, 1]),
    "strided": convolution((12, 8, 2, 3), strides=[2, 1], dilations=[1, 2]),
    "grouped": convolution((12, 4, 3, 3), group=2),
    "depthwise": convolution((8, 1, 5, 5), group=8),
    "product": product(0),
    "transposed": product(1),
}


@pytest.mark.parametrize("layer", LAYERS)
def test_compensation_helps_every_kind_of_layer(layer, tmp_path):
    gain = gain_of(
        "compensation", LAYERS[layer], smooth_pictures, tmp_path, "--weights", "4"
    )
    assert gain > 4


def test_the_bias_takes_up_the_mean_error(tmp_path):
    def bright(count, seed):
        return 5 + normal(count, 1, 8, 9, 10, seed=seed)

    model = convolution((12, 8, 3, 3))
    options = ("--weights", "4")
    others = ["compensation"]
    assert (
        gain_of("bias-correction", model, bright, tmp_path, *options, without=others)
        > 10
    )


def noise_rows(count, seed):
    return normal(count, 16, 32, seed=seed)


def two_layers(gains):
    """The second layer undoes the gain that the first gives each channel."""
    nodes = [
        make_node("MatMul", ["x", "w1"], ["sum"], name="first"),
        make_node("Relu", ["sum"], ["hidden"]),
        make_node("MatMul", ["hidden", "w2"], ["y"], name="second"),
    ]
    gains = np.asarray(gains, np.float32)
    weights = {
        "w1": normal(32, 64) * gains,
        "w2": normal(64, 8, seed=1) / gains[:, None],
    }
    return make_model(nodes, {"x": (16, 32)}, ["y"], weights)


def test_shifts_make_uneven_channels_as_good_as_even_ones(tmp_path):
    uneven = two_layers(2.0 ** (np.arange(64) % 12))
    even, _ = measure(two_layers(np.ones(64)), noise_rows, tmp_path, "--format", "8")
    shifted, entries = measure(uneven, noise_rows, tmp_path, "--format", "8")
    plain, _ = measure(
        uneven, noise_rows, tmp_path, "--format", "8", "--without", "shifts"
    )
    assert shifted > even - 1
    assert shifted > plain + 6
    assert entries["hidden"]["format"] == entries["w2"]["format"] == "posit<8,0>"


def test_an_offset_helps_a_rectified_tensor(tmp_path):
    options = ("--weights", "fp32", "--activations", "8")
    assert (
        gain_of("offsets", two_layers(np.ones(64)), noise_rows, tmp_path, *options) > 2
    )


@pytest.mark.parametrize(
    "reader",
    [
        make_node("Softmax", ["scores"], ["top"]),
        make_node("ReduceMax", ["scores"], ["top"], axes=[0]),
    ],
    ids=["softmax", "maximum"],
)
def test_the_largest_values_are_fine_where_only_they_count(reader, tmp_path):
    """With a second reader, the same tensor has to serve all its values."""

    def build(outputs):
        nodes = [
            make_node("MatMul", ["x", "w"], ["scores"]),
            reader,
            make_node("MatMul", ["top", "v"], ["y"]),
            make_node("MatMul", ["scores", "v"], ["other"]),
        ]
        weights = {"w": normal(32, 200), "v": normal(200, 2)}
        return make_model(nodes, {"x": (16, 32)}, outputs, weights)

    options = ("--weights", "fp32", "--activations", "8")
    heeded, _ = measure(build(["y"]), noise_rows, tmp_path, *options)
    shared, _ = measure(build(["y", "other"]), noise_rows, tmp_path, *options)
    assert heeded > shared + 2


def test_a_maximum_that_drops_an_axis_keeps_its_shifts(tmp_path):
    gains = (2.0 ** (np.arange(64) % 8)).astype(np.float32)
    nodes = [
        make_node("MatMul", ["x", "w"], ["scores"]),
        make_node("ReduceMax", ["scores"], ["top"], axes=[0], keepdims=0),
        make_node("MatMul", ["top", "v"], ["y"]),
    ]
    weights = {"w": normal(32, 64) * gains, "v": normal(64, 2) / gains[:, None]}
    model = make_model(nodes, {"x": (16, 32)}, ["y"], weights)
    measured, entries = measure(model, noise_rows, tmp_path, "--format", "8")
    first, second = (e for e in entries.values() if e["kind"] == "activation")
    assert first["shifts"] == second["shifts"]
    assert measured > 35


@pytest.mark.parametrize("kind", ["pow2", "none"])
def test_scales_keep_to_their_kind(kind, tmp_path):
    model = two_layers(np.linspace(0.1, 0.3, 64))
    options = ("--weights", "6", "--activations", "8", "--scales", kind)
    measured, entries = measure(model, noise_rows, tmp_path, *options)
    assert measured > 12
    for entry in entries.values():
        if kind == "none":
            assert set(entry["scales"]) == {1}
            assert entry["offset"] == 0
            assert "shifts" not in entry
        else:
            assert all(math.frexp(np.float32(s))[0] == 0.5 for s in entry["scales"])


def test_the_evaluation_data_changes_nothing(tmp_path):
    with np.load(networks.FASHION_TEST) as arrays:
        halves = [{k: v[i::8] for k, v in arrays.items()} for i in (0, 1)]
    folders = [
        quantize(
            networks.FASHION,
            tmp_path / f"out{index}",
            *("--calib", networks.FASHION_CALIB, "--compare", "none"),
            *("--eval", save_samples(half, tmp_path / f"eval{index}.npz")),
            *("--min-sqnr", "15"),
        ).folder
        for index, half in enumerate(halves)
    ]
    for name in ("plan.json", "rounded-weights.bin", "libmodel.a"):
        assert (folders[0] / name).read_bytes() == (folders[1] / name).read_bytes()
