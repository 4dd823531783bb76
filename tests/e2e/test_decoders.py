"""Language models with a cache: `--context`."""

import ctypes
import functools
import json

import decoders
import numpy as np
import posit_quantize as pq
import pytest
from decoders import VOCABULARY, compute_logits, draw_tokens
from harness import (
    compile_model,
    decibels,
    execute,
    refusal,
    run_reference,
    save_model,
    save_samples,
    tool,
)

CONTEXT = 150
CALIBRATION = {"input_ids": draw_tokens(12, 24, seed=1)}
TOKENS = draw_tokens(CONTEXT)
EXPECTED = compute_logits(TOKENS)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @functools.cache
    def make(*options, form=decoders.Decoder):
        scratch = tmp_path_factory.mktemp("decoder")
        options += ("--context", CONTEXT)
        return compile_model(form().model(), scratch, *options, calibration=CALIBRATION)

    return make


def score(build, tokens, scratch):
    source = save_samples({"input_ids": tokens[np.newaxis]}, scratch / "tokens.npz")
    tool("run", build.folder, "--input", source, "--output", scratch / "logits.npz")
    return np.load(scratch / "logits.npz")["logits"].reshape(len(tokens), VOCABULARY)


def step_through(build, counts):
    """The logits after each step, and the places of their tokens."""
    session = pq.Session(build.folder)
    ends = np.cumsum(counts)
    logits = [session.step(part) for part in np.split(TOKENS, ends)[:-1]]
    return np.stack(logits), ends - 1


def test_the_numpy_model_is_onnx_runtimes():
    model = decoders.Decoder().model()
    feed = {
        "input_ids": TOKENS[None],
        "attention_mask": np.ones_like(TOKENS)[None],
        "position_ids": np.arange(CONTEXT)[None],
    }
    empty = np.zeros((1, decoders.GROUPS, 0, decoders.SIZE), np.float32)
    feed = {i.name: feed.get(i.name, empty)[None] for i in model.graph.input}
    assert decibels(EXPECTED, run_reference(model, feed)["logits"][0, 0]) > 100


@pytest.mark.parametrize("form", decoders.FORMS)
def test_each_exporters_cache_is_found(form, build, tmp_path):
    made = build("--format", "fp32", form=form)
    assert decibels(EXPECTED, score(made, TOKENS, tmp_path)) > 100
    logits, places = step_through(made, [1, 1, 135, 2, 1, 9, 1])
    assert decibels(EXPECTED[places], logits) > 100


@pytest.mark.parametrize("form", [decoders.Decoder, decoders.GroupQuery])
@pytest.mark.parametrize(
    "options", ["", "--arith posit", "--threads 2", "--target x86-64-v2"]
)
def test_accuracy_holds_past_the_calibrated_positions(form, options, build):
    logits, places = step_through(build(*options.split(), form=form), [7] + [1] * 143)
    assert decibels(EXPECTED[places][-50:], logits[-50:]) > 28


def test_how_tokens_are_cut_into_steps_changes_no_bit(build, tmp_path):
    made = build("--arith", "posit")
    logits, places = step_through(made, [1, 1, 135, 2, 1, 9, 1])
    np.testing.assert_array_equal(logits, score(made, TOKENS, tmp_path)[places])


@pytest.mark.parametrize("target", ["rv32imc", "cortex-m55", "aarch64-dotprod", "c99"])
def test_devices_give_the_hosts_bits(target, build, tmp_path):
    host = build("--arith", "posit")
    plan = ("--plan", host.folder / "plan.json", "--arith", "posit")
    device = compile_model(
        decoders.Decoder().model(), tmp_path, *plan, "--target", target
    )
    np.testing.assert_array_equal(
        score(device, TOKENS[:20], tmp_path), score(host, TOKENS[:20], tmp_path)
    )


def test_the_cache_is_in_posits_and_its_heads_are_not_expanded(build):
    elements = 2 * decoders.LAYERS * decoders.GROUPS * decoders.SIZE * CONTEXT
    assert elements <= build().report["memory"]["state_bytes"] <= 2 * elements + 1024


def test_a_tied_embedding_is_stored_and_counted_once(build):
    matrices = sum(w.size for layer in decoders.WEIGHTS for w in layer.values())
    once = matrices + decoders.TABLE.size + 2 * decoders.LAYERS * decoders.COS.size
    memory = build(form=decoders.GroupQuery).report["memory"]
    assert once <= memory["fp32_weight_bytes"] / 4 < once + decoders.TABLE.size / 4
    tensors = build(form=decoders.GroupQuery).plan["tensors"]
    weights = [t["shape"] for t in tensors if t["kind"] == "weight"]
    assert sum(VOCABULARY in shape for shape in weights) == 1


def aligned(count):
    room = np.zeros(count + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:count]


def test_a_refused_step_leaves_the_state_whole(build):
    made = build()
    library = ctypes.CDLL(str(made.folder / "libmodel.so"))
    library.model_state_bytes.restype = ctypes.c_size_t
    arena = aligned(made.report["memory"]["arena_bytes"])
    state = aligned(library.model_state_bytes())
    logits = np.zeros(VOCABULARY, np.float32)

    def step(tokens, count=None):
        tokens = np.array(tokens, np.int64)
        count = ctypes.c_int64(len(tokens) if count is None else count)
        arena[:] = 0xFF
        return library.model_step(
            arena.ctypes, state.ctypes, tokens.ctypes, count, logits.ctypes
        )

    state[:] = 0x80
    library.model_state_reset(state.ctypes)
    assert step(TOKENS[:5]) == 0
    assert step([3, VOCABULARY]) == step([-1]) == step([1 << 32]) == 1
    assert step([*TOKENS[:140], VOCABULARY]) == 1
    assert step([1], count=-1) == step([1], count=0) == 3
    assert step(TOKENS[4:]) == 4
    assert step(TOKENS[5:]) == 0
    np.testing.assert_array_equal(logits, step_through(made, [5, CONTEXT - 5])[0][1])
    assert step([1]) == 4


def test_the_example_generates_from_ids(build, tmp_path):
    folder = build().folder
    program = tmp_path / "example"
    sources = (folder / "example.c", folder / "libmodel.a")
    execute("cc", "-std=c99", "-Wall", "-Wextra", "-Werror", *sources, "-o", program)
    printed = list(map(int, execute(program, 8, 5, 9, 2).stdout.split()))
    assert printed == list(pq.Session(folder).generate([5, 9, 2], 8))


def test_eval_gives_perplexity_and_divergence(build, tmp_path):
    tokens = draw_tokens(3, 40, seed=5)
    data = save_samples({"input_ids": tokens}, tmp_path / "test.npz")
    result = json.loads(tool("eval", build().folder, "--data", data, "--json").stdout)

    def normalize(logits):
        logits = logits[:-1].astype(np.float64)
        return logits - np.log(np.exp(logits).sum(-1, keepdims=True))

    exact = np.concatenate([normalize(compute_logits(row)) for row in tokens])
    ours = np.concatenate([normalize(score(build(), row, tmp_path)) for row in tokens])
    chosen = ours[np.arange(len(ours)), tokens[:, 1:].ravel()]
    figures = result["comparison"]
    assert figures["perplexity"]["library"] == pytest.approx(
        np.exp(-chosen.mean()), rel=1e-4
    )
    divergence = (np.exp(exact) * (exact - ours)).sum(-1).mean()
    assert figures["kl_divergence"]["nats"] == pytest.approx(divergence, rel=0.05)


def test_bench_gives_both_rates(build):
    result = json.loads(tool("bench", build().folder, "--json").stdout)
    assert (result["prompt"]["tokens"], result["generation"]["tokens"]) == (75, 32)
    assert "tokens a second" in tool("bench", build().folder).stdout


def test_what_cannot_be_a_decoder_is_refused(small, tmp_path):
    model = save_model(decoders.Decoder().model(), tmp_path / "model.onnx")
    out = ("-o", tmp_path / "out")
    assert "only 160 positions" in refusal(model, *out, "--context", 161)
    assert "ids of tokens" in refusal(small[0], *out, "--context", 8)
    assert "from 2 up" in refusal(model, *out, "--context", 1, status=2)
    data = save_samples(CALIBRATION, tmp_path / "long.npz")
    assert "24" in refusal(model, *out, "--context", 8, "--calib", data)
