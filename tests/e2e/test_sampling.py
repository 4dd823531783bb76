"""Random numbers follow their distributions and the caller's seed."""

import math

import numpy as np
import posit_quantize as pq
import pytest
from harness import compile_model, make_model
from onnx.helper import make_node

COUNT = 20_000
CHANCES = np.float32([0.1, 0.2, 0, 0.7])


@pytest.fixture(scope="module")
def sampler():
    nodes = [
        make_node("RandomUniform", [], ["uniform"], shape=[COUNT], low=-1.0, high=0.7),
        make_node("RandomNormal", [], ["normal"], shape=[COUNT], mean=3.0, scale=0.3),
        make_node("RandomNormalLike", ["uniform"], ["other"]),
        make_node("Log", ["p"], ["logits"]),
        make_node("Multinomial", ["logits"], ["classes"], sample_size=COUNT),
        make_node("Expand", ["p", "shape"], ["chances"]),
        make_node("Bernoulli", ["chances"], ["flips"]),
    ]
    outputs = ["uniform", "normal", "other", "classes", "flips"]
    return make_model(nodes, {"p": (1, 4)}, outputs, {"shape": np.int64([COUNT, 4])})


def draw(build, *seeds):
    p = np.tile(CHANCES, (len(seeds), 1, 1))
    return build.run({"p": p, "random_seed": np.uint64(seeds)})


def test_the_distributions(sampler, tmp_path):
    drawn = {k: v[0] for k, v in draw(compile_model(sampler, tmp_path), 1).items()}
    shares = (np.arange(COUNT) + 0.5) / COUNT
    normal_shares = [
        (1 + math.erf((x - 3) / 0.3 / 2**0.5)) / 2 for x in drawn["normal"]
    ]
    # Kolmogorov's distance at a significance of 0.001.
    for seen in (drawn["uniform"] + 1) / 1.7, normal_shares:
        assert abs(np.sort(seen) - shares).max() < 1.95 / COUNT**0.5
    assert drawn["uniform"].min() >= -1 and drawn["uniform"].max() < 0.7
    assert abs(drawn["other"]).max() > 3.5
    assert abs(np.corrcoef(drawn["normal"], drawn["other"])[0, 1]) < 0.03
    for seen in np.bincount(drawn["classes"][0]) / COUNT, drawn["flips"].mean(0):
        np.testing.assert_allclose(seen, CHANCES, atol=0.012)
        assert seen[2] == 0


def test_a_seed_gives_the_same_bits_on_every_target(sampler, tmp_path):
    expected = draw(compile_model(sampler, tmp_path), 7, 2**63)
    assert all((first != second).any() for first, second in expected.values())
    for target in "rv32imc", "aarch64", "cortex-m4":
        build = compile_model(
            sampler, tmp_path, "--target", target, "--compare", "none"
        )
        np.testing.assert_equal(draw(build, 7, 2**63), expected)


def test_with_no_seed_samples_and_calls_are_numbered(sampler, tmp_path):
    build = compile_model(
        sampler, tmp_path, calibration={"p": np.tile(CHANCES, (3, 1))}
    )
    expected = draw(build, 0, 1)["normal"]
    np.testing.assert_equal(
        build.run({"p": np.tile(CHANCES, (2, 1))})["normal"], expected
    )
    session = pq.Session(build.folder)
    for numbers in expected:
        np.testing.assert_equal(
            session.run(["normal"], {"p": CHANCES[None]})[0], numbers
        )
