"""Fourier transforms, and ops that read a picture between its pixels."""

import itertools

import numpy as np
import pytest
from harness import compile_model, decibels, make_model, normal
from onnx.helper import make_node
from op_graph import Graph, op_test
from ragged import run_each, run_feeds


def as_pairs(spectrum):
    return np.stack([spectrum.real, spectrum.imag], -1).astype(np.float32)


@pytest.mark.parametrize("options", ["", "--arith posit"])
def test_transforms_of_any_length(options, tmp_path):
    g = Graph(20, folded=False)
    for length in 1, 2, 12, 37, 64, 400:
        pairs = normal(2, length, 2, seed=length)
        z, x = pairs[..., 0] + 1j * pairs[..., 1], pairs[..., :1]
        g.expect(g.op("DFT", g.input(pairs)), as_pairs(np.fft.fft(z)))
        if length > 40:
            continue
        g.expect(g.op("DFT", g.input(pairs), inverse=1), as_pairs(np.fft.ifft(z)))
        half = g.op("DFT", g.input(x), np.int64(15), onesided=1)
        g.expect(half, as_pairs(np.fft.rfft(x[..., 0], 15)))
        whole = g.op("DFT", g.input(pairs), np.int64(10), onesided=1, inverse=1)
        g.expect(whole, np.fft.irfft(z, 10)[..., None].astype(np.float32))
    g.check(tmp_path, *options.split())


def test_a_log_mel_spectrum_keeps_its_quiet_bands_by_default(tmp_path):
    nodes = [
        make_node("HannWindow", ["length"], ["window"]),
        make_node("STFT", ["x", "step", "window"], ["spectrum"]),
        make_node("ReduceSumSquare", ["spectrum"], ["power"], axes=[3], keepdims=0),
        make_node(
            "MelWeightMatrix", ["bands", "length", "rate", "low", "high"], ["mel"]
        ),
        make_node("MatMul", ["power", "mel"], ["energy"]),
        make_node("Log", ["energy"], ["y"]),
    ]
    counts = {"length": 128, "step": 48, "bands": 12, "rate": 8000}
    weights = {name: np.int64(count) for name, count in counts.items()}
    weights |= {"low": np.float32(100), "high": np.float32(4000)}
    model = make_model(nodes, {"x": (1, "time", 1)}, ["y"], weights)
    x = np.sin(np.arange(700, dtype=np.float32))[:, None] + normal(
        1, 700, 1, scale=0.01
    )
    build = compile_model(model, tmp_path, "--dim", "time=128..1000")
    [expected], [actual] = (
        run_each(model, [{"x": x}]),
        run_feeds(build.folder, [{"x": x}]),
    )
    assert decibels(expected["y"], actual["y"]) > 50


@op_test(20)
def test_grids(g):
    x, grid = g.noise(2, 3, 5, 4), g.noise(2, 3, 6, 2, scale=1.2)
    for mode, padding, corners in itertools.product(
        ["linear", "nearest", "cubic"], ["zeros", "border", "reflection"], [0, 1]
    ):
        if (mode, padding) not in [("cubic", "border"), ("cubic", "reflection")]:
            g.op(
                "GridSample",
                x,
                grid,
                mode=mode,
                padding_mode=padding,
                align_corners=corners,
            )
    g.op("GridSample", g.noise(1, 2, 3, 4, 5), g.noise(1, 2, 2, 3, 3))
    g.op("AffineGrid", g.noise(2, 2, 3), [2, 1, 4, 5], align_corners=1)
    g.op("AffineGrid", g.noise(1, 3, 4), [1, 1, 2, 3, 4])


@pytest.mark.parametrize("mode", ["avg", "max"])
def test_regions(mode, tmp_path):
    g = Graph(16, folded=False)
    regions = g.input([[1, 2, 15, 9], [-3, 0, 4, 25], [6, 6, 6, 6]], np.float32)
    x, batches = g.noise(2, 3, 10, 9), g.input([1, 0, 1], np.int64)
    for ratio, origin in itertools.product([0, 2], ["half_pixel", "output_half_pixel"]):
        g.op(
            "RoiAlign",
            x,
            regions,
            batches,
            mode=mode,
            sampling_ratio=ratio,
            spatial_scale=0.5,
            output_height=2,
            output_width=3,
            coordinate_transformation_mode=origin,
        )
    g.check(tmp_path)


@op_test(19)
def test_windows(g):
    spaced = {"pads": [1, 0, 1, 2], "strides": [2, 1], "dilations": [1, 2]}
    g.op("Col2Im", g.noise(2, 12, 18), [5, 6], [3, 2], **spaced)
    x = g.noise(2, 4, 5, 6)
    for order in 0, 1:
        g.op(
            "MaxPool", x, outputs=2, kernel_shape=[3, 3], storage_order=order, **spaced
        )
    halved = {"kernel_shape": [2, 2], "strides": [2, 2]}
    pooled = g.op("MaxPool", x, outputs=2, **halved)
    g.op("MaxUnpool", *pooled, [2, 4, 5, 6], **halved)
    shifts, mask = g.noise(2, 24, 3, 6), g.noise(2, 12, 3, 6)
    weights, bias = normal(6, 2, 3, 2), normal(6)
    g.op(
        "DeformConv", x, weights, shifts, bias, mask, group=2, offset_group=2, **spaced
    )
