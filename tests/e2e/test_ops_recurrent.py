"""LSTM, GRU and RNN."""

import numpy as np
import pytest
from harness import (
    assert_close,
    check_model,
    compile_model,
    make_model,
    normal,
    parse_json,
    random_samples,
    refusal,
    run_reference,
    save_model,
    tool,
)
from onnx.helper import make_node

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
STEPS, BATCH, WIDTH, HIDDEN = 5, 3, 7, 11
EVERY_INPUT = ("B", "lens", "h", "c", "P")


def recurrent(op, given=("B",), outputs=None, **attributes):
    count = 2 if attributes.get("direction") == "bidirectional" else 1
    rows = GATES[op] * HIDDEN
    order = slice(None, None, -1 if attributes.get("layout") else 1)
    state = (*(count, BATCH)[order], HIDDEN)
    inputs = {"x": (*(STEPS, BATCH)[order], WIDTH), "h": state, "c": state}
    inputs["lens"] = (np.int32, [BATCH])
    weights = {
        "W": normal(count, rows, WIDTH, scale=0.4, seed=1),
        "R": normal(count, rows, HIDDEN, scale=0.3, seed=2),
        "B": normal(count, 2 * rows, scale=0.3, seed=3),
        "P": normal(count, 3 * HIDDEN, scale=0.3, seed=4),
    }
    optional = EVERY_INPUT if op == "LSTM" else EVERY_INPUT[:3]
    names = ["x", "W", "R", *(name if name in given else "" for name in optional)]
    outputs = outputs or ["y", "yh", "yc"][: 3 if op == "LSTM" else 2]
    return make_model(
        [make_node(op, names, outputs, "cell", hidden_size=HIDDEN, **attributes)],
        {name: spec for name, spec in inputs.items() if name in names},
        [name for name in outputs if name],
        {name: value for name, value in weights.items() if name in names},
    )


def make_samples(model):
    samples = random_samples(model, 2)
    if "lens" in samples:
        samples["lens"] = np.int32([[5, 1, 3], [2, 5, 4]])
    return samples


@pytest.mark.parametrize("direction", ["forward", "reverse", "bidirectional"])
@pytest.mark.parametrize("given", [(), EVERY_INPUT], ids=["bare", "full"])
@pytest.mark.parametrize("op", GATES)
def test_directions_and_inputs(op, given, direction, tmp_path):
    model = recurrent(op, given, direction=direction)
    check_model(model, tmp_path, samples=make_samples(model))


@pytest.mark.parametrize(
    ("op", "attributes"),
    [
        ("GRU", {"linear_before_reset": 1, "clip": 0.7}),
        ("GRU", {"activations": ["Softsign", "Relu"]}),
        ("LSTM", {"input_forget": 1, "clip": 0.7}),
        ("RNN", {"activations": ["Elu"], "activation_alpha": [0.5], "clip": 0.7}),
        (
            "LSTM",
            {
                "direction": "bidirectional",
                "activations": [
                    *("HardSigmoid", "LeakyRelu", "Affine"),
                    *("Sigmoid", "ScaledTanh", "ThresholdedRelu"),
                ],
                "activation_alpha": [0.3, 0.1, 0.5, 1.5, 0.2],
                "activation_beta": [0.4, 0.2, 0.6],
            },
        ),
    ],
)
def test_attributes(op, attributes, tmp_path):
    check_model(recurrent(op, ("B", "h", "c"), **attributes), tmp_path)


@pytest.mark.parametrize(
    "outputs", [["y"], ["", "yh"], ["", "", "yc"], ["y", "", "c2"]]
)
def test_some_outputs(outputs, tmp_path):
    check_model(recurrent("LSTM", outputs=outputs, direction="bidirectional"), tmp_path)


def test_batch_first(tmp_path):
    """ONNX Runtime has only the other layout, so its tensors are transposed."""
    model = recurrent("LSTM", ("h", "c"), direction="bidirectional")
    samples = make_samples(model)
    expected = {
        name: np.moveaxis(value, -2, 1)
        for name, value in run_reference(model, samples).items()
    }
    model = recurrent("LSTM", ("h", "c"), direction="bidirectional", layout=1)
    build = compile_model(model, tmp_path, "--format", "fp32")
    swapped = {name: np.moveaxis(x, -2, 1).copy() for name, x in samples.items()}
    assert_close(expected, build.run(swapped), 80)


@pytest.mark.parametrize(("number_format", "floor"), [("16", 55), ("8", 20)])
@pytest.mark.parametrize("op", GATES)
def test_one_quantized_kernel(op, number_format, floor, tmp_path):
    report = check_model(
        recurrent(op, outputs=["y"]), tmp_path, number_format, floor
    ).report
    assert [layer["nodes"] for layer in report["comparison"]["layers"]] == [["cell"]]
    assert sum(report["formats"]["weights"].values()) >= 2


def test_a_length_beyond_the_sequence_is_a_fault(tmp_path):
    model = recurrent("GRU", ("lens",))
    build = compile_model(model, tmp_path, "--format", "fp32")
    samples = make_samples(model)
    samples["lens"][1, 1] = STEPS + 1
    with pytest.raises(AssertionError, match="out of range"):
        build.run(samples)


def test_inspect_counts_every_step(tmp_path):
    path = save_model(recurrent("LSTM"), tmp_path / "m.onnx")
    found = parse_json(tool("inspect", "--json", path).stdout)
    assert found["multiply_adds"] == STEPS * BATCH * 4 * HIDDEN * (WIDTH + HIDDEN)


def test_weights_of_another_cell_are_refused(tmp_path):
    model = recurrent("GRU")
    model.graph.node[0].op_type = "LSTM"
    message = refusal(save_model(model, tmp_path / "m.onnx"), "-o", tmp_path / "out")
    assert "'W' has shape [1, 33, 7], but must have shape [1, 44, 7]" in message
