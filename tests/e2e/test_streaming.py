"""--state carries a recurrent model's state from one sample to the next."""

import numpy as np
import pytest
from harness import (
    assert_close,
    compile_model,
    decibels,
    make_model,
    normal,
    parse_json,
    quantize,
    refusal,
    run_reference,
    save_model,
    save_samples,
    tool,
)
from onnx.helper import make_node

STATES = {"h": "h_next", "steps": "steps_next"}
OPTIONS = ("--state", "h_next=h", "--state", "steps_next=steps")
ZEROS = {"h": np.zeros((1, 12), np.float32), "steps": np.zeros((), np.int64)}
FRAMES = {"x": normal(24, 1, 5, seed=3)}


def recurrent():
    nodes = [
        make_node("MatMul", ["x", "w"], ["heard"]),
        make_node("MatMul", ["h", "u"], ["recalled"]),
        make_node("Add", ["heard", "recalled"], ["sum"]),
        make_node("Tanh", ["sum"], ["h_next"]),
        make_node("MatMul", ["h_next", "v"], ["y"]),
        make_node("Add", ["steps", "one"], ["steps_next"]),
    ]
    weights = {
        "w": normal(5, 12, scale=0.4),
        "u": normal(12, 12, scale=0.3, seed=1),
        "v": normal(12, 3, seed=2),
        "one": np.int64(1),
    }
    inputs = {"h": ("batch", 12), "x": ("batch", 5), "steps": (np.int64, ())}
    return make_model(nodes, inputs, ["h_next", "steps_next", "y"], weights)


def step_by_hand(model, frames, state):
    state = {name: np.asarray(value)[np.newaxis] for name, value in state.items()}
    steps = []
    for frame in frames["x"]:
        steps.append(run_reference(model, {"x": frame[np.newaxis], **state}))
        state = {name: steps[-1][STATES[name]] for name in state}
    return {name: np.concatenate([step[name] for step in steps]) for name in steps[0]}


def build_recurrent(tmp_path, number_format):
    options = (*OPTIONS, "--format", number_format)
    return compile_model(recurrent(), tmp_path, *options, calibration=FRAMES)


@pytest.mark.parametrize(("number_format", "floor"), [("fp32", 80), ("16", 55)])
def test_run_starts_from_zeros(tmp_path, number_format, floor):
    build = build_recurrent(tmp_path, number_format)
    expected = step_by_hand(recurrent(), FRAMES, ZEROS)
    assert_close(expected, build.run(FRAMES), floor)
    assert_close(expected, build.run({"any name": FRAMES["x"]}), floor)


@pytest.mark.parametrize("rows", [1, 24])
def test_the_data_may_give_the_first_state(tmp_path, rows):
    h = normal(rows, 1, 12, seed=4)
    expected = step_by_hand(recurrent(), FRAMES, ZEROS | {"h": h[0]})
    assert_close(expected, build_recurrent(tmp_path, "fp32").run(FRAMES | {"h": h}), 80)


def test_each_side_of_a_comparison_carries_its_own_state(tmp_path):
    build = build_recurrent(tmp_path, "8")
    expected, actual = step_by_hand(recurrent(), FRAMES, ZEROS), build.run(FRAMES)
    data = save_samples(FRAMES | {"labels": np.zeros(24, int)}, tmp_path / "frames.npz")
    again = parse_json(tool("eval", build.folder, "--data", data, "--json").stdout)
    for report in [build.report, again]:
        measured = report["comparison"]["outputs"][-1]
        assert measured["name"] == "y"
        assert measured["sqnr_db"] == pytest.approx(
            decibels(expected["y"], actual["y"]), abs=0.05
        )
    assert again["comparison"]["top1"]["output"] == "y"


def test_calibration_sees_the_carried_state(tmp_path):
    # The total grows to thousands of times a frame, where a frame's scale holds few bits.
    nodes = [
        make_node("Add", ["x", "h"], ["h_next"]),
        make_node("MatMul", ["h_next", "w"], ["stored"]),
        make_node("MatMul", ["stored", "w"], ["y"]),
    ]
    inputs = {"x": (1, 8), "h": (1, 8)}
    model = make_model(nodes, inputs, ["h_next", "y"], {"w": normal(8, 8)})
    frames = 1 + normal(4000, 1, 8, scale=0.1)
    totals = np.cumsum(frames, axis=0) - frames

    def scale(samples, *options):
        options += ("--format", "posit8e0")
        plan = compile_model(model, tmp_path, *options, calibration=samples).plan
        return next(t["scales"][0] for t in plan["tensors"] if t["name"] == "stored")

    carried = scale({"x": frames}, "--state", "h_next=h")
    assert carried == pytest.approx(scale({"x": frames, "h": totals}), rel=0.01)
    assert carried > 100 * scale({"x": frames, "h": 0 * totals})


def test_the_plan_and_the_header_record_the_states(tmp_path):
    first = build_recurrent(tmp_path, "16")
    assert first.plan["model"]["states"] == STATES
    model, plan = first.folder.parent / "model.onnx", first.folder / "plan.json"
    second = quantize(model, tmp_path / "second", "--plan", plan)
    assert_close(first.run(FRAMES), second.run(FRAMES), np.inf)
    header = (second.folder / "model.h").read_text()
    assert "model_STATE_COUNT 2\n" in header
    assert "model_STATE1_OUTPUT 1\n#define model_STATE1_INPUT 2\n" in header
    tool("bench", second.folder)
    assert "--state" in refusal(model, "--plan", plan, "--state", "y=h")


def test_a_state_does_not_stand_in_for_a_missing_input(tmp_path):
    folder = build_recurrent(tmp_path, "fp32").folder
    data = save_samples({"h": normal(3, 1, 12)}, tmp_path / "h.npz")
    assert "no array for input 'x'" in refusal("eval", folder, "--data", data)


def test_with_only_state_the_array_counts_the_steps(tmp_path):
    model = make_model([make_node("Add", ["h", "h"], ["y"])], {"h": (1, 1)}, ["y"])
    build = compile_model(model, tmp_path, "--state", "y=h")
    y = build.run({"h": np.ones((4, 1, 1), np.float32)})["y"]
    np.testing.assert_array_equal(y.ravel(), [2, 4, 8, 16])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--state", "h=h_next"], "no input named 'h_next'"),
        (["--state", "sum=h"], "no output named 'sum'"),
        (["--state", "y=h"], "(1, 3), but input 'h' is float32 of shape (1, 12)"),
        (["--state", "steps_next=h"], "'steps_next' is int64"),
        ([*OPTIONS, "--const", "steps=0"], "no run-time input named 'steps'"),
    ],
)
def test_pairs_that_do_not_fit(tmp_path, options, cause):
    model = save_model(recurrent(), tmp_path / "model.onnx")
    assert cause in refusal(model, "-o", tmp_path / "out", *options)
