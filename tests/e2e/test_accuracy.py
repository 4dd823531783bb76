"""Whole networks against ONNX Runtime, in FP32 and at 16 and 8 bits."""

import networks
import numpy as np
import pytest
from harness import assert_close, compile_model, random_samples, run_reference

# A posit has at best 13 fraction bits in 16 and 5 in 8, for 86 and 38 dB in one rounding.
FLOORS = [("fp32", 80), ("16", 60), ("8", 22)]


@pytest.fixture(scope="module")
def expected():
    return run_reference(networks.FASHION, networks.load_fashion_test()[0])


def count_correct(outputs, labels):
    return np.sum(outputs["probabilities"].argmax(-1).ravel() == labels)


@pytest.mark.parametrize(("number_format", "floor"), FLOORS)
def test_bundled_model(fashion, expected, number_format, floor):
    samples, labels = networks.load_fashion_test()
    actual = fashion("--format", number_format).run(samples)
    assert_close(expected, actual, floor)
    lost = count_correct(expected, labels) - count_correct(actual, labels)
    assert lost <= len(labels) / 100


def test_default_formats_are_no_worse_than_8_bits(fashion, expected):
    assert_close(
        expected, fashion().run(networks.load_fashion_test()[0]), dict(FLOORS)["8"]
    )


@pytest.mark.parametrize(("width", "share"), [(8, 0.25), (16, 0.5)])
def test_a_width_binds_every_stored_tensor(fashion, width, share):
    build = fashion("--format", str(width))
    assert {tensor["kind"] for tensor in build.plan["tensors"]} == {
        "weight",
        "activation",
    }
    assert all(t["format"].startswith(f"posit<{width},") for t in build.plan["tensors"])
    # Padding to the tile, biases and scales come on top of the share.
    memory = build.report["memory"]
    assert share <= memory["weight_bytes"] / memory["fp32_weight_bytes"] <= 1.35 * share


@pytest.mark.parametrize(("number_format", "floor"), FLOORS)
@pytest.mark.parametrize(
    "network", [networks.residual, networks.separable, networks.fire]
)
def test_generated_network(tmp_path, network, number_format, floor):
    model = network()
    calibration, held_out = random_samples(model, 32), random_samples(model, 8, seed=1)
    build = compile_model(
        model, tmp_path, "--format", number_format, calibration=calibration
    )
    assert_close(run_reference(model, held_out), build.run(held_out), floor)


@pytest.mark.parametrize(
    ("options", "weights", "activations"),
    [
        (["--format", "posit8"], "posit<8,2>", "posit<8,2>"),
        (
            ["--weights", "posit8e1", "--format", "posit<16,1>"],
            "posit<8,1>",
            "posit<16,1>",
        ),
        (["--format", "posit8e0", "--activations", "fp32"], "posit<8,0>", "fp32"),
        (["--weights", "fp32", "--activations", "posit8e1"], "fp32", "posit<8,1>"),
        (
            ["--format", "posit16e1", "--rounding", "truncate"],
            "posit<16,1>",
            "posit<16,1>",
        ),
    ],
)
def test_named_formats_are_obeyed(tmp_path, options, weights, activations):
    model = networks.perceptron()
    samples = random_samples(model, 32)
    build = compile_model(model, tmp_path, *options, calibration=samples)
    chosen = {(tensor["kind"], tensor["format"]) for tensor in build.plan["tensors"]}
    assert chosen == {("weight", weights), ("activation", activations)}
    roundings = {
        tensor["rounding"] for tensor in build.plan["tensors"] if "rounding" in tensor
    }
    assert roundings == {"truncate" if "truncate" in options else "nearest"}
    assert_close(run_reference(model, samples), build.run(samples), 22)
