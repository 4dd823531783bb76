"""Results whose length depends on the data."""

import networks
import numpy as np
import pytest
from firmware import macro, make
from harness import (
    assert_close,
    compile_model,
    execute,
    make_model,
    normal,
    refusal,
    save_model,
    save_samples,
    tool,
)
from onnx import TensorProto, helper
from onnx.helper import make_node
from ragged import run_each, run_feeds

MACHINES = ["host", "host --arith posit", "cortex-m55", "rv32imc", "c99"]


def split(samples):
    rows = zip(*samples.values(), strict=True)
    return [dict(zip(samples, map(np.asarray, row), strict=True)) for row in rows]


def check(model, samples, scratch, *options, floor=100):
    build = compile_model(model, scratch, *options, calibration=samples)
    feeds = split(samples)
    results = [run_feeds(build.folder, feeds)]
    if not options:
        results.append(run_each(build.export(), feeds))
    for actual in results:
        for pair in zip(run_each(model, feeds), actual, strict=True):
            assert_close(*pair, floor)
    return build


def selections():
    net = networks.Layers()
    keep = net.op("Greater", "x", net.constant(np.float32(0.5)))
    where = net.op("NonZero", keep, output="where")
    net.op("GatherND", "x", net.op("Transpose", where), output="values")
    rows = net.op("ReduceMax", net.op("Cast", keep, to=1), axes=[1], keepdims=0)
    net.op("Compress", "x", net.op("Cast", rows, to=9), axis=0, output="rows")
    whole = net.op("Round", "x")
    for name, attributes in ("u", {}), ("v", {"sorted": 0}), ("a", {"axis": 0}):
        outputs = [f"{name}{i}" for i in range(4)]
        net.nodes.append(make_node("Unique", [whole], outputs, **attributes))
    uniques = [name + str(i) for name in "uva" for i in range(4)]
    return net.model((9, 2), ["where", "values", "rows", *uniques])


@pytest.mark.parametrize("machine", MACHINES)
def test_selections_of_none_some_and_all(machine, tmp_path):
    x = normal(4, 9, 2) + np.float32([0, -9, 0, 9])[:, None, None]
    options = ("--target", *machine.split(), "--selftest")
    build = check(selections(), {"x": x}, tmp_path, *options)
    if (build.folder / "Makefile").exists():
        assert make(build.folder, "run").startswith("selftest: passed")


def computed_sizes():
    net = networks.Layers()
    one, zero = net.constant(np.int64([1])), net.constant(np.int64([0]))
    n = net.op("Unsqueeze", "n", zero)
    net.op(
        "Range", net.constant(np.int64(2)), "n", net.constant(np.int64(3)), output="r"
    )
    net.op("Slice", "x", net.op("Neg", n), net.constant(np.int64([-1])), output="tail")
    back = net.constant(np.int64([-2]))
    net.op("Slice", "x", n, zero, zero, back, output="back")
    net.nodes.append(make_node("TopK", ["x", n], ["top", "places"]))
    shape = net.op("Concat", n, one, axis=0)
    grown = net.op("Expand", "x", shape)
    net.op("Add", grown, net.op("ConstantOfShape", shape), output="rows")
    inputs = {"x": (12,), "n": (np.int64, ())}
    outputs = ["r", "tail", "back", "top", "places", "rows"]
    return make_model(net.nodes, inputs, outputs, net.weights)


@pytest.mark.parametrize("machine", ["host", "rv32imc"])
def test_sizes_that_are_computed(machine, tmp_path):
    samples = {"x": normal(4, 12), "n": np.int64([1, 12, 5, 8])}
    build = check(computed_sizes(), samples, tmp_path, "--target", machine)
    assert build.plan["model"]["bounds"]["r"] == 16
    assert "--bound sets another" in build.stderr


CALLER = """
#include "model.h"
#include <stdio.h>
static _Alignas(64) char arena[model_ARENA_BYTES];
int main(void) {
  int64_t y[model_OUTPUT0_ELEMENTS], count = 0;
  for (int64_t n = 4; n < 8; ++n) {
    int status = model_invoke_sized(arena, 0, (const void *[]){&n}, (void *[]){y}, &count);
    if (status == model_OK)
      printf("%d %d ", (int)count, (int)*(int64_t *)(arena + model_LENGTH0_OFFSET));
    else
      printf("%d ", status == model_ERROR_BOUND_EXCEEDED);
  }
}
"""


def counting():
    nodes = [make_node("Range", ["zero", "n", "one"], ["y"], "count")]
    weights = {"zero": np.int64(0), "one": np.int64(1)}
    return make_model(nodes, {"n": (np.int64, ())}, ["y"], weights)


def test_passing_the_bound_is_a_status(tmp_path):
    build = compile_model(counting(), tmp_path, "--bound", "y=5")
    assert (macro(build, "SIZE_COUNT"), macro(build, "LENGTH0_MAX")) == ("0", "5")
    (tmp_path / "main.c").write_text(CALLER)
    execute(
        "cc", "main.c", "-I", build.folder, build.folder / "libmodel.a", cwd=tmp_path
    )
    assert execute(tmp_path / "a.out").stdout == "4 4 5 5 1 1 "
    data = save_samples({"n": np.int64([6])}, tmp_path / "n.npz")
    message = refusal(
        "run", build.folder, "--input", data, "--output", tmp_path / "y.npz"
    )
    assert "larger --bound" in message


def test_with_no_bound_the_refusal_has_the_option(tmp_path):
    path = save_model(counting(), tmp_path / "model.onnx")
    assert "To go on, add: --bound y=N" in refusal(path, "-o", tmp_path / "out")
    assert "no length named 'z'" in refusal(path, "--bound", 9, "--bound", "z=1")


def test_the_graph_may_show_a_bound(tmp_path):
    model = counting()
    model.graph.node[0].input[1] = "least"
    model.graph.node.insert(0, make_node("Min", ["n", "most"], ["least"]))
    model.graph.initializer.append(helper.make_tensor("most", 7, [], [40]))
    assert macro(compile_model(model, tmp_path), "LENGTH0_MAX") == "40"


def doubling(limit):
    """Doubles until it passes 100, and lists each value."""
    body = helper.make_graph(
        [
            make_node("Add", ["v", "v"], ["next"]),
            make_node("Less", ["next", "most"], ["goes_on"]),
            make_node("Identity", ["next"], ["listed"]),
        ],
        "body",
        [
            helper.make_tensor_value_info(name, element, [])
            for name, element in (("i", 7), ("c", 9), ("v", 1))
        ],
        [
            helper.make_tensor_value_info(name, element, [])
            for name, element in (("goes_on", 9), ("next", 1), ("listed", 1))
        ],
    )
    loop = make_node("Loop", [limit, "true", "x"], ["last", "all"], body=body)
    inputs = {"x": (), "n": (np.int64, ())}
    weights = {"most": np.float32(100), "true": np.bool_(True)}
    return make_model([loop], inputs, ["last", "all"], weights)


@pytest.mark.parametrize("limit", ["n", ""])
def test_a_loop_ends_as_the_data_says(limit, tmp_path):
    samples = {"x": np.float32([1, 30, 80, 3]), "n": np.int64([3, 5, 1, 9])}
    build = check(doubling(limit), samples, tmp_path)
    endless = save_samples(
        {"x": np.float32([0]), "n": np.int64([99])}, tmp_path / "0.npz"
    )
    result = tool(
        "run",
        build.folder,
        "--input",
        endless,
        "--output",
        "y.npz",
        cwd=tmp_path,
        status=1,
    )
    assert "above its bound" in result.stderr


def test_branches_may_differ_in_length(tmp_path):
    def branch(node):
        result = helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, None)
        return helper.make_graph([node], "branch", [], [result])

    choice = make_node(
        "If",
        ["c"],
        ["y"],
        then_branch=branch(make_node("Concat", ["x", "x"], ["twice"], axis=1)),
        else_branch=branch(make_node("Transpose", ["x"], ["turned"])),
    )
    model = make_model([choice], {"x": (2, 3), "c": (np.bool_, ())}, ["y"])
    check(model, {"x": normal(2, 2, 3), "c": np.array([True, False])}, tmp_path)


def suppression(net, boxes, scores, most, centered=0):
    limits = map(
        net.constant, (np.int64([most]), np.float32([0.3]), np.float32([0.55]))
    )
    return net.op(
        "NonMaxSuppression",
        boxes,
        scores,
        *limits,
        center_point_box=centered,
        output="y",
    )


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize(("most", "centered"), [(5, 1), (2**63 - 1, 0)])
def test_suppression_picks_onnx_runtimes_boxes(machine, most, centered, tmp_path):
    net, rng = networks.Layers(), np.random.default_rng(0)
    suppression(net, "boxes", "scores", most, centered)
    samples = {
        "boxes": rng.random((3, 2, 70, 4), np.float32),
        "scores": rng.random((3, 2, 3, 70), np.float32).round(1),
    }
    samples["scores"][1] *= 0.5
    inputs = {name: array.shape[1:] for name, array in samples.items()}
    model = make_model(net.nodes, inputs, ["y"], net.weights)
    build = check(model, samples, tmp_path, "--target", *machine.split())
    feeds = split(samples)
    for pair in zip(
        run_each(model, feeds), run_each(build.export(), feeds), strict=True
    ):
        assert_close(*pair, floor=100)


def test_a_detector_is_quantized_and_judged_before_its_suppression(tmp_path):
    net = networks.Layers()
    x = net.conv_relu(net.conv_relu("x", 3, 16, 3), 16, 16, 3)

    def head(channels, name):
        rows = net.op(
            "Reshape",
            net.conv(x, 16, channels, 1),
            net.constant(np.int64([1, channels, -1])),
        )
        return net.op("Sigmoid", rows, output=name)

    boxes = net.op("Transpose", head(4, "boxes"), perm=[0, 2, 1])
    suppression(net, boxes, head(2, "scores"), 20)
    samples = {"x": normal(24, 1, 3, 8, 8)}
    build = compile_model(net.model((1, 3, 8, 8)), tmp_path, calibration=samples)
    assert "accuracy fell" not in build.stderr
    judged = {output["name"] for output in build.report["comparison"]["outputs"]}
    assert "scores" in judged and "y" not in judged
    formats = {tensor["name"]: tensor["format"] for tensor in build.plan["tensors"]}
    assert formats["w0"] == formats["w2"] == "posit<8,0>"
    tool("eval", build.folder, "--data", build.folder.parent / "calib.npz")
    tool(
        build.folder.parent / "model.onnx",
        "--plan",
        build.folder / "plan.json",
        "-o",
        tmp_path / "again",
    )


def test_what_decides_a_length_before_a_layer_is_exact(tmp_path):
    """As a speech model repeats each phoneme for the frames that it predicts."""
    net = networks.Layers()
    scores = net.dense(net.op("Relu", net.dense("x", 8, 32)), 32, 1)
    frames = net.op("ReduceSum", net.op("Ceil", net.op("Exp", scores)), keepdims=0)
    steps = net.op(
        "Range", net.constant(np.float32(0)), frames, net.constant(np.float32(1))
    )
    waves = net.op(
        "Sin",
        net.op(
            "Mul",
            net.op("Unsqueeze", steps, net.constant(np.int64([1]))),
            net.random(24, scale=1),
        ),
    )
    net.dense(net.op("Relu", net.dense(waves, 24, 48)), 48, 5, output="y")
    build = check(
        net.model((6, 8)), {"x": normal(16, 6, 8, scale=0.5)}, tmp_path, floor=25
    )
    formats = [t["format"] for t in build.plan["tensors"] if t["kind"] == "weight"]
    assert [name == "fp32" for name in formats] == [True, True, False, False]
    assert "accuracy fell" not in build.stderr
