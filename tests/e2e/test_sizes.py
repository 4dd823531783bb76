"""Sizes that vary, as users meet them: options, data, the C interface and Python."""

import json

import guard_pages
import numpy as np
import posit_quantize as pq
import pytest
from harness import (
    assert_close,
    compile_model,
    decibels,
    execute,
    normal,
    refusal,
    save_model,
    save_samples,
    snapshot,
    tool,
)
from ragged import VaryingGraph, run_each, run_feeds, save_feeds

GRAPH = VaryingGraph()
FRAMES = GRAPH.op("Conv", GRAPH.noise(1, 4, "time"), GRAPH.weight(8, 4, 3))
MODEL = GRAPH.build([GRAPH.op("Conv", GRAPH.op("Relu", FRAMES), GRAPH.weight(2, 8, 1))])
FEEDS = [GRAPH.feed(seed, time=3 + 7 * seed % 38) for seed in range(12)]
LONGEST = max(feed["x0"].shape[2] for feed in FEEDS)


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("sizes")
    data = save_feeds(FEEDS, scratch / "calib")
    return compile_model(MODEL, scratch, "--calib", data, "--dim", "time=1..50")


CALLER = r"""
#include "model.h"
#include <stdio.h>
#include <string.h>
static _Alignas(64) char arena[model_ARENA_BYTES];
static float x[model_INPUT0_ELEMENTS], y[model_OUTPUT0_ELEMENTS], z[model_OUTPUT0_ELEMENTS];
int main(void) {
  const void *inputs[] = {x};
  void *outputs[] = {y}, *whole[] = {z};
  printf("%d %s %d %d\n", model_SIZE_COUNT, model_SIZE0_NAME, (int)model_SIZE0_MIN,
         (int)model_SIZE0_MAX);
  for (int i = 0; i < model_INPUT0_ELEMENTS; ++i)
    x[i] = (float)(i % 7) / 4;
  const int64_t sizes[] = {-1, 0, 2, 51, 1LL << 32 | 9, 3, 9, 50};
  for (int i = 0; i < 8; ++i) {
    int64_t written = -1;
    int status = model_invoke_sized(arena, &sizes[i], inputs, outputs, &written);
    printf("%d\n", status == model_ERROR_SIZE_OUT_OF_RANGE ? -2 : (int)written);
  }
  return model_invoke(arena, inputs, whole) || memcmp(y, z, sizeof y);
}
"""


def test_the_c_interface(build, tmp_path):
    source, program = tmp_path / "main.c", tmp_path / "main"
    source.write_text(CALLER)
    library = build.folder / "libmodel.a"
    execute(
        "cc", "-Wall", "-Werror", "-I", build.folder, source, library, "-o", program
    )
    lines = execute(program).stdout.splitlines()
    assert lines[0].split() in (["1", "time", "1", "50"], ["1", "time", "3", "50"])
    # A length of 2 is within the bounds, but too short for the filter.
    assert list(map(int, lines[1:])) == [-2] * 5 + [2, 14, 96]
    execute("cc", build.folder / "example.c", library, "-o", program)
    execute(program)


def test_work_follows_the_actual_size(tmp_path):
    options = ("--dim", "time=3..400", "--target", "cortex-m4")
    device = compile_model(MODEL, tmp_path, *options)

    def count(frames):
        data = save_samples({"x0": normal(1, 1, 4, frames)}, tmp_path / "x.npz")
        result = tool("bench", device.folder, "--input", data, "--json")
        return json.loads(result.stdout)["instructions"]

    assert count(400) > 6 * count(40)


def test_eval_takes_ragged_data(build, tmp_path):
    feeds = [GRAPH.feed(100 + n, time=n) for n in (3, 50, 17)]
    data = save_feeds(feeds, tmp_path / "test")
    result = json.loads(tool("eval", build.folder, "--data", data, "--json").stdout)
    expected, actual = (
        np.concatenate([y.ravel() for outputs in side for y in outputs.values()])
        for side in (run_each(MODEL, feeds), run_feeds(build.folder, feeds))
    )
    [output] = result["comparison"]["outputs"]
    assert output["sqnr_db"] == pytest.approx(decibels(expected, actual), abs=0.1)


def test_run_names_each_result_after_its_sample(build, tmp_path):
    data = tmp_path / "in"
    data.mkdir()
    for name, feed in zip(("b c.npz", "a.npz"), FEEDS, strict=False):
        np.savez(data / name, **feed)
    run = ("run", build.folder, "--input", data, "--output")
    tool(*run, f"{tmp_path}/out/")
    [y] = np.load(tmp_path / "out/b c.npz").values()
    assert y.shape == (1, 2, 1)
    assert sorted(snapshot(tmp_path / "out")) == ["a.npz", "b c.npz"]

    before = snapshot(data)
    assert "overwritten" in refusal(*run, f"{data}/")
    assert snapshot(data) == before
    assert "folder" in refusal(*run, tmp_path / "all.npz")


def test_samples_of_one_length_go_to_one_file(build, tmp_path):
    data = save_samples({"x0": normal(3, 1, 4, 9)}, tmp_path / "x.npz")
    tool("run", build.folder, "--input", data, "--output", tmp_path / "y.npz")
    [y] = np.load(tmp_path / "y.npz").values()
    assert y.shape == (3, 1, 2, 7)


def test_a_sample_out_of_bounds_is_named(build, tmp_path):
    data = save_feeds([FEEDS[0], GRAPH.feed(time=51)], tmp_path / "in")
    message = refusal(
        "run", build.folder, "--input", data, "--output", f"{tmp_path}/o/"
    )
    assert all(part in message for part in ("01.npz", "time", "51", "50"))
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    ("option", "status", "part"),
    [
        ("time=9..3", 2, "MIN..MAX"),
        ("time=1..", 2, "MIN..MAX"),
        ("frames=1..9", 1, "frames"),
        ("time=1..2", 1, "Conv"),
    ],
)
def test_bad_bounds_are_refused(option, status, part, tmp_path):
    model = save_model(MODEL, tmp_path / "model.onnx")
    assert part in refusal(model, "--dim", option, "-o", tmp_path / "o", status=status)


def test_a_plan_keeps_the_bounds(build, tmp_path):
    again = compile_model(MODEL, tmp_path, "--plan", build.folder / "plan.json")
    sizes = guard_pages.read_manifest(again.folder)["sizes"]
    assert sizes == guard_pages.read_manifest(build.folder)["sizes"]
    np.testing.assert_equal(
        run_feeds(again.folder, FEEDS[:2]), run_feeds(build.folder, FEEDS[:2])
    )


@pytest.mark.parametrize("items", [FEEDS, [feed["x0"][0] for feed in FEEDS]])
def test_python_takes_ragged_items(items, tmp_path):
    made = pq.quantize(MODEL, iter(items), output=tmp_path / "out")
    assert made.plan["model"]["varying_dims"] == {"time": [1, LONGEST]}
    session = made.session()
    assert session.get_inputs()[0].shape == [1, 4, "time"]
    for feed, expected in zip(FEEDS, run_each(MODEL, FEEDS), strict=True):
        assert_close(
            expected, dict(zip(expected, session.run(None, feed), strict=True)), 25
        )
    with pytest.raises(pq.Error, match="time"):
        session.run(None, GRAPH.feed(time=LONGEST + 1))


def test_each_row_of_a_batch_that_varies_counts(tmp_path):
    graph = VaryingGraph()
    scores = graph.op("MatMul", graph.noise("batch", 16), graph.weight(16, 10))
    model = graph.build([graph.op("Softmax", scores)])
    feeds = [graph.feed(n, batch=n) for n in range(1, 9)]
    options = ("--dim", "batch=1..8", "--weights", 3)
    data = save_feeds(feeds, tmp_path / "data")
    made = compile_model(model, tmp_path, "--calib", data, *options)
    exact, ours = (
        np.concatenate([y.argmax(1) for outputs in side for y in outputs.values()])
        for side in (run_each(model, feeds), run_feeds(made.folder, feeds))
    )
    agreement = made.report["comparison"]["top1"]["agreement_percent"]
    assert agreement == pytest.approx(100 * np.mean(exact == ours))
