"""Each figure of accuracy, computed again from the outputs of `run` and of ONNX Runtime."""

import re

import networks
import numpy as np
import pytest
from harness import (
    compile_model,
    decibels,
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

# The 97.5th percentiles of the normal distribution, and of Student's with 11 degrees.
NORMAL, STUDENT_11 = 1.959964, 2.200985
SAMPLES, POSITIONS, VOCABULARY = 12, 9, 40


def evaluate(build, samples):
    data = save_samples(samples, build.folder.parent / "test.npz")
    printed = tool("eval", build.folder, "--data", data, "--json")
    return parse_json(printed.stdout)["comparison"], printed.stderr


def log_softmax(logits):
    shifted = logits.astype(np.float64) - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def divergence(log_expected, log_actual):
    return np.mean(np.sum(np.exp(log_expected) * (log_expected - log_actual), -1))


def score_statistic(gained, lost, trials, change):
    """Finds the likeliest table under `change` by search, and not by Tango's formula."""
    rates = np.linspace(max(0, -change), (1 - change) / 2, 200_001)[1:-1]
    likelihood = (
        gained * np.log(rates + change)
        + lost * np.log(rates)
        + (trials - gained - lost) * np.log(1 - 2 * rates - change)
    )
    variance = 2 * rates[likelihood.argmax()] + change - change**2
    return (gained - lost - trials * change) / np.sqrt(trials * variance)


def check_paired(figures, reference_hits, hits):
    assert figures["library_percent"] == pytest.approx(100 * hits.mean())
    assert figures["fp32_percent"] == pytest.approx(100 * reference_hits.mean())
    gained, lost = np.sum(hits & ~reference_hits), np.sum(~hits & reference_hits)
    assert figures["change_points"] == pytest.approx(100 * (gained - lost) / len(hits))
    statistics = [
        score_statistic(gained, lost, len(hits), limit / 100)
        for limit in figures["change_interval"]
    ]
    assert statistics == pytest.approx([NORMAL, -NORMAL], abs=0.005)


@pytest.mark.parametrize(
    ("ending", "kind"),
    [("Identity", "logits"), ("LogSoftmax", "logits"), ("Softmax", "probabilities")],
)
def test_a_classifier(ending, kind, tmp_path):
    net = networks.Layers()
    net.op(ending, net.dense(net.dense("x", 24, 40), 40, 30), output="y")
    model = net.model((1, 24))
    # Unscaled posits of a large range are coarse enough to change some choices.
    build = compile_model(model, tmp_path, "--format", "posit8e3")
    samples = random_samples(model, 300)
    expected = run_reference(model, samples)["y"][:, 0].astype(np.float64)
    actual = build.run(samples)["y"][:, 0].astype(np.float64)
    labels = np.argsort(-expected)[np.arange(300), np.arange(300) % 7]
    comparison, _ = evaluate(build, {**samples, "labels": labels})

    for places in (1, 5):
        hits = [
            (np.argsort(-scores, stable=True)[:, :places] == labels[:, None]).any(-1)
            for scores in (expected, actual)
        ]
        assert (hits[0] != hits[1]).any()
        check_paired(comparison[f"top{places}"], *hits)
    take_log = np.log if kind == "probabilities" else log_softmax
    assert comparison["kl_divergence"] == {
        "output": "y",
        "scores": kind,
        "nats": pytest.approx(divergence(take_log(expected), take_log(actual)), 1e-3),
    }
    cosine = np.sum(expected * actual) / np.sqrt(
        np.sum(expected**2) * np.sum(actual**2)
    )
    assert 1 - comparison["outputs"][0]["cosine"] == pytest.approx(1 - cosine, 1e-3)
    assert comparison["perplexity"] is None


def test_the_interval_stays_open_when_nothing_differs(tmp_path):
    build = compile_model(networks.perceptron(), tmp_path, "--format", "fp32")
    samples = {"x": normal(20, 24), "labels": np.arange(20) % 5}
    comparison, _ = evaluate(build, samples)
    limit = 100 * NORMAL**2 / (20 + NORMAL**2)
    assert comparison["top1"]["change_interval"] == pytest.approx([-limit, limit])
    assert comparison["top5"] is None


@pytest.mark.parametrize(("order", "axis"), [((0, 1, 2, 3), 1), ((0, 2, 3, 1), 3)])
def test_channels_are_found_in_either_layout(order, axis, tmp_path):
    net = networks.Layers()
    gains = net.constant(np.geomspace(1, 30, 20, dtype=np.float32)[:, None, None])
    scaled = net.op("Mul", net.conv(net.conv_relu("x", 3, 8, 3), 8, 20, 3), gains)
    net.op("Transpose", scaled, perm=order, output="y")
    model = net.model((1, 3, 7, 9))
    samples = random_samples(model, 6)
    build = compile_model(model, tmp_path, "--format", "8", calibration=samples)
    expected = np.moveaxis(run_reference(model, samples)["y"], axis + 1, 0)
    actual = np.moveaxis(build.run(samples)["y"], axis + 1, 0)
    levels = [decibels(*pair) for pair in zip(expected, actual, strict=True)]
    noise = ((expected - actual) ** 2).reshape(20, -1).sum(-1)

    channels = build.report["comparison"]["outputs"][0]["channels"]
    assert (channels["axis"], channels["count"]) == (axis, 20)
    assert channels["worst"] == [
        {
            "index": index,
            "sqnr_db": pytest.approx(levels[index], abs=0.01),
            "error_share": pytest.approx(noise[index] / noise.sum(), 1e-2),
        }
        for index in np.argsort(levels)[:16]
    ]
    assert re.search(
        rf"y +{np.argmin(levels)} on axis {axis} +{min(levels):.1f}", build.stdout
    )


def token_model(width):
    nodes = [
        make_node("Gather", ["table", "input_ids"], ["embedded"]),
        make_node("Cast", ["attention_mask"], ["flags"], to=1),
        make_node("Unsqueeze", ["flags", "last"], ["column"]),
        make_node("Mul", ["embedded", "column"], ["visible"]),
        make_node("MatMul", ["visible", "head"], ["y"]),
    ]
    weights = {
        "table": normal(VOCABULARY, 16),
        "head": normal(16, width, scale=0.3, seed=1),
        "last": np.array([-1]),
    }
    tokens = (np.int64, (1, POSITIONS))
    return make_model(
        nodes, {"attention_mask": tokens, "input_ids": tokens}, ["y"], weights
    )


def token_samples():
    """Padded on the right, and every third sample on the left too."""
    generator = np.random.default_rng(0)
    mask = np.arange(POSITIONS) < generator.integers(4, 10, (SAMPLES, 1, 1))
    mask[::3, :, 0] = False
    ids = generator.integers(VOCABULARY, size=mask.shape)
    return {"input_ids": ids, "attention_mask": mask.astype(np.int64)}


@pytest.fixture(scope="module")
def language_model(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("tokens")
    model = token_model(VOCABULARY)
    return compile_model(model, scratch, "--weights", "posit8e3"), model


@pytest.mark.parametrize("source", ["next_token", "labels"])
def test_perplexity(source, language_model):
    build, model = language_model
    samples = token_samples()
    expected = log_softmax(run_reference(model, samples)["y"][:, 0])
    actual = log_softmax(build.run(samples)["y"][:, 0])
    ids, mask = samples["input_ids"][:, 0], samples["attention_mask"][:, 0]
    if source == "labels":
        targets = samples["labels"] = np.where(mask, ids[::-1], -100)
    else:
        targets = np.full_like(ids, -100)
        targets[:, :-1] = np.where(mask[:, :-1] & mask[:, 1:], ids[:, 1:], -100)
    counted = targets != -100
    reference_loss, loss = (
        -np.take_along_axis(scores, (targets * counted)[..., None], -1)[..., 0]
        * counted
        for scores in (expected, actual)
    )
    tokens, excess = counted.sum(), (loss - reference_loss).sum(-1)
    mean = excess.sum() / tokens
    spread = np.std(excess - mean * counted.sum(-1), ddof=1) * np.sqrt(SAMPLES) / tokens
    limits = mean + STUDENT_11 * spread * np.array([-1, 1])

    comparison, warnings = evaluate(build, samples)
    assert warnings == ""
    assert comparison["outputs"][0]["channels"]["count"] == VOCABULARY
    assert comparison["perplexity"] == {
        "output": "y",
        "targets": source,
        "tokens": tokens,
        "library": pytest.approx(np.exp(loss.sum() / tokens), 1e-5),
        "fp32": pytest.approx(np.exp(reference_loss.sum() / tokens), 1e-5),
        "change_percent": pytest.approx(100 * np.expm1(mean), abs=1e-3),
        "change_interval": pytest.approx(100 * np.expm1(limits), abs=1e-3),
        "agreement_percent": pytest.approx(
            100 * np.mean((expected.argmax(-1) == actual.argmax(-1))[counted])
        ),
    }
    assert comparison["kl_divergence"]["nats"] == pytest.approx(
        divergence(expected[counted], actual[counted]), 1e-3
    )


def test_labels_of_tokens_are_checked(language_model, tmp_path):
    build, _ = language_model
    assert build.report["comparison"]["perplexity"] is None
    samples = token_samples()
    labels = samples["input_ids"].copy()
    assert "shift the labels" in evaluate(build, {**samples, "labels": labels})[1]

    def refuse(labels):
        data = save_samples({**samples, "labels": labels}, tmp_path / "bad.npz")
        return refusal("eval", build.folder, "--data", data)

    assert "for each position (12, 9)" in refuse(labels[..., 1:])
    labels[5, 0, 2] = VOCABULARY
    assert "sample 5: the label of position 2 is 40" in refuse(labels)


@pytest.mark.parametrize("width", [VOCABULARY // 2, VOCABULARY + 8])
def test_a_hidden_state_has_no_perplexity(width, tmp_path):
    build = compile_model(token_model(width), tmp_path, "--format", "16")
    comparison, _ = evaluate(build, token_samples())
    assert comparison["perplexity"] is None
    assert comparison["kl_divergence"] is None
